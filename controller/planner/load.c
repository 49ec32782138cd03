#include "controller/planner/load.h"

struct Loads {
    GHashTable *by_host; /* filled as hosts are asked about */
    int moves;
};

static void load_free(void *data)
{
    Load *load = data;
    g_array_unref(load->pins);
    g_free(load);
}

/* By the target's own word, which comes with its inventory: the source's may be ahead of that. */
static bool is_unseen_arrival(const Move *move)
{
    return move->target.phase < WIRE__PHASE__COMPLETE && !phase_has_given_up(move->source.phase);
}

static void count_arrival(Load *load, const Move *move)
{
    /* A guest takes its memory bit by bit, and the rest stays set aside. */
    const Wire__Guest *copy = host_find_guest(move->target.host, move->guest);
    uint64_t needed = move->guest->memory_mib;
    if (copy)
        load->free_memory_mib -= needed - MIN(copy->held_mib, needed);
    else
        load_reserve(load, move->guest, move->cpus);
}

Loads *loads_new(const Cluster *cluster)
{
    Loads *loads = g_new0(Loads, 1);
    loads->by_host = g_hash_table_new_full(NULL, NULL, NULL, load_free);
    for (unsigned i = 0; i < cluster->moves->len; i++) {
        const Move *move = cluster->moves->pdata[i];
        if (is_unseen_arrival(move))
            count_arrival(loads_of(loads, move->target.host), move);
        /* One in doubt must not hold up the others. */
        if (move->outcome == OUTCOME_UNDER_WAY && !move_is_stage(move))
            loads_count_move(loads, move->source.host, move->target.host);
    }
    return loads;
}

void loads_free(Loads *loads)
{
    g_hash_table_unref(loads->by_host);
    g_free(loads);
}

Load *loads_of(Loads *loads, const Host *host)
{
    Load *load = g_hash_table_lookup(loads->by_host, host);
    if (load)
        return load;
    load = g_new0(Load, 1);
    load->pins = g_array_new(false, false, sizeof(uint32_t));
    g_hash_table_insert(loads->by_host, (Host *)host, load);

    const Wire__Inventory *inventory = host->inventory;
    if (!inventory)
        return load;
    load->free_memory_mib = inventory->free_memory_mib;
    load->free_cores = load->cores = (int)inventory->cpus - (int)inventory->n_dom0_cpus;
    g_array_append_vals(load->pins, inventory->dom0_cpus, inventory->n_dom0_cpus);
    for (size_t i = 0; i < inventory->n_guests; i++) {
        const Wire__Guest *guest = inventory->guests[i];
        load->free_cores -= guest->vcpus;
        g_array_append_vals(load->pins, guest->pinned_cpus, guest->n_pinned_cpus);
    }
    return load;
}

int loads_moves(const Loads *loads)
{
    return loads->moves;
}

void loads_count_move(Loads *loads, const Host *source, const Host *target)
{
    loads->moves++;
    loads_of(loads, source)->leaving++;
    loads_of(loads, target)->arriving++;
}

void load_reserve(Load *load, const Wire__Guest *guest, const GArray *cpus)
{
    load->free_memory_mib -= guest->memory_mib;
    load->free_cores -= guest->vcpus;
    if (cpus)
        g_array_append_vals(load->pins, cpus->data, cpus->len);
}

void load_release(Load *load, const Wire__Guest *guest)
{
    load->free_memory_mib += guest->memory_mib;
    load->free_cores += guest->vcpus;
}

static int compare_numbers(const void *one, const void *other)
{
    uint32_t first = *(const uint32_t *)one, second = *(const uint32_t *)other;
    return (first > second) - (first < second);
}

static int compare_costs(const void *one, const void *other, void *data)
{
    const int *costs = data;
    return costs[*(const uint32_t *)one] - costs[*(const uint32_t *)other];
}

GArray *load_choose_cpus(const Load *load, const Host *target, const Wire__Guest *guest)
{
    GArray *cpus = g_array_new(false, false, sizeof(uint32_t));
    if (guest->n_pinned_cpus == 0)
        return cpus;

    uint32_t count = target->inventory->cpus;
    g_autofree int *costs = g_new0(int, count);
    for (unsigned i = 0; i < load->pins->len; i++) {
        if (g_array_index(load->pins, uint32_t, i) < count)
            costs[g_array_index(load->pins, uint32_t, i)] += 2;
    }
    for (size_t i = 0; i < guest->n_pinned_cpus; i++) {
        if (guest->pinned_cpus[i] < count)
            costs[guest->pinned_cpus[i]]--;
    }
    for (uint32_t cpu = 0; cpu < count; cpu++)
        g_array_append_val(cpus, cpu);
    g_array_sort_with_data(cpus, compare_costs, costs);

    /* Neighbours stay neighbours. A guest that was spread wider than the target has CPUs folds. */
    count = MIN(count, guest->n_pinned_cpus);
    g_array_sort(g_array_set_size(cpus, count), compare_numbers);
    while (cpus->len < guest->n_pinned_cpus) {
        uint32_t again = g_array_index(cpus, uint32_t, cpus->len - count);
        g_array_append_val(cpus, again);
    }
    return cpus;
}

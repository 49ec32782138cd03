/* What a host reports: that it is there, its state, and its samples, which it keeps until told. */
#include "controller/daemon/controller.h"

#include "common/text.h"

#include <inttypes.h>

enum {
    MAX_SOURCES = 8,
    MAX_FAULTS = 16,
    MAX_EVENTS_A_READING = 64,
    MAX_CPUS = 16384,
};

static const char SERIES_FAULT[] = "series";

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

Member *member_of(Controller *controller, Host *host)
{
    Member *member = g_hash_table_lookup(controller->members, host);
    if (member)
        return member;
    member = g_new(Member, 1);
    *member = (Member){
        .controller = controller,
        .host = host,
        .model = predictor_add_host(controller->predictor, &host->profile->policy),
        .series = series_store_add_host(controller->series, host->name),
        /* A host that was up before the controller restarted is not news. */
        .announce_return = !host->own_address || host->liveness == LIVENESS_DOWN,
        .source_sizes = new_table(),
        .reported_faults = new_table(),
        .decisions = new_table(),
    };
    g_hash_table_insert(controller->members, host, member);
    health_follow_profile(member);
    return member;
}

/* ---- Liveness ---- */

void member_join(Member *member, Link *link, const Wire__Hello *hello, const char *address)
{
    Controller *controller = member->controller;
    Host *host = member->host;
    member->link = link;
    member->joined = host->last_heard = controller_now(controller);
    member->reads_sensors = hello->reads_sensors;
    member->interval = hello->interval_ms / 1000.0;
    /* Spread out, so that hosts which joined together are not written together. */
    member->next_flush = member->joined + g_random_double() * controller->settings->flush_interval;
    if (text_replace(&member->boot_id, hello->boot_id))
        member->received_sequence = member->flushed_sequence = 0;

    text_replace(&host->own_address,
                 *hello->migration_address ? hello->migration_address : address);
    host->migration_port = hello->migration_port;
    host->liveness = LIVENESS_UP;
    g_clear_pointer(&host->inventory, wire_free); /* nothing is planned on the one from before */
    controller_save_host(controller, host, NULL, NULL);
    if (member->announce_return)
        controller_event(controller, WIRE__SEVERITY__INFO, "liveness", host, NULL, "%s is up",
                         host->name);
    member->announce_return = false;

    Wire__ControllerMessage welcome = WIRE__CONTROLLER_MESSAGE__INIT;
    welcome.body_case = WIRE__CONTROLLER_MESSAGE__BODY_RESUME_AFTER;
    welcome.resume_after = member->received_sequence;
    link_send(link, &welcome);
    moves_repeat_orders(member);
}

static void lose(Member *member, Liveness liveness, const char *cause)
{
    Host *host = member->host;
    g_autoptr(GPtrArray) guests = cluster_guests_on(member->controller->cluster, host);
    host->liveness = liveness;
    member->announce_return = true;
    controller_event(member->controller,
                     liveness == LIVENESS_DOWN && guests->len ? WIRE__SEVERITY__CRITICAL
                                                              : WIRE__SEVERITY__WARNING,
                     "liveness", host, NULL, "%s is %s: %s", host->name, liveness_names[liveness],
                     cause);
}

void member_leave(Member *member, const char *cause)
{
    member->link = NULL;
    lose(member, LIVENESS_SILENT, cause);
}

/* ---- State ---- */

static bool check_state(const Wire__HostState *state, GError **error)
{
    const Wire__Inventory *inventory = state->inventory;
    if (state->n_faults > MAX_FAULTS)
        return fail(error, "it reports more than %d faults", MAX_FAULTS);
    if (inventory && (inventory->cpus == 0 || inventory->cpus > MAX_CPUS ||
                      inventory->free_memory_mib > G_MAXINT32))
        return fail(error, "its capacity is impossible");
    for (size_t i = 0; inventory && i < inventory->n_guests; i++) {
        const Wire__Guest *guest = inventory->guests[i];
        if (!g_uuid_string_is_valid(guest->uuid) || guest->vcpus > MAX_CPUS ||
            guest->n_pinned_cpus > MAX_CPUS || guest->memory_mib > G_MAXINT32)
            return fail(error, "its guest '%s' is impossible", guest->name);
    }
    return true;
}

static void take_faults(Member *member, const Wire__HostState *state)
{
    g_autoptr(GHashTable) earlier = member->reported_faults;
    member->reported_faults = new_table();
    for (size_t i = 0; i < state->n_faults; i++) {
        const Wire__Fault *fault = state->faults[i];
        g_hash_table_remove(earlier, fault->source);
        g_hash_table_add(member->reported_faults, g_strdup(fault->source));
        health_set_fault(member, fault->source, fault->text);
    }
    GHashTableIter mended;
    g_hash_table_iter_init(&mended, earlier);
    for (void *source; g_hash_table_iter_next(&mended, &source, NULL);)
        health_set_fault(member, source, NULL);
}

static Activity activity_of(const Wire__HostState *state, const Wire__Inventory *inventory)
{
    for (size_t i = 0; i < state->n_moves; i++) {
        if (!phase_has_ended(state->moves[i]->phase))
            return ACTIVITY_MOVING;
    }
    return inventory && inventory->n_guests > 0 ? ACTIVITY_BUSY : ACTIVITY_IDLE;
}

bool member_take_state(Member *member, Wire__HostState *state, GError **error)
{
    if (!check_state(state, error))
        return false;
    wire_free(member->host->inventory);
    member->host->inventory = g_steal_pointer(&state->inventory);
    host_model_set_activity(member->model, activity_of(state, member->host->inventory));
    take_faults(member, state);
    moves_take_reports(member, state);
    return true;
}

/* ---- Samples ---- */

typedef struct {
    Member *member;
    char *boot_id;
    uint64_t sequence;
    GError *error;
} Flush;

static void acknowledge(void *data)
{
    g_autofree Flush *flush = data;
    g_autofree char *boot_id = flush->boot_id;
    g_autoptr(GError) error = flush->error;
    Member *member = flush->member;
    member->flushing = false;
    health_set_fault(member, SERIES_FAULT, error ? error->message : NULL);
    if (error || !g_str_equal(boot_id, member->boot_id))
        return;
    member->flushed_sequence = flush->sequence;
    if (!member->link)
        return;

    Wire__ControllerMessage message = WIRE__CONTROLLER_MESSAGE__INIT;
    message.body_case = WIRE__CONTROLLER_MESSAGE__BODY_WRITTEN_SEQUENCE;
    message.written_sequence = flush->sequence;
    link_send(member->link, &message);
}

static void on_flushed(void *data, const GError *error)
{
    Flush *flush = data;
    flush->error = error ? g_error_copy(error) : NULL;
    loop_post(flush->member->controller->loop, acknowledge, flush);
}

static void flush_series(Member *member)
{
    if (member->flushing)
        return;
    member->flushing = true;
    member->next_flush =
        controller_now(member->controller) + member->controller->settings->flush_interval;
    Flush flush = {member, g_strdup(member->boot_id), member->received_sequence, NULL};
    series_flush(member->series, on_flushed, g_memdup2(&flush, sizeof flush));
}

static bool take_catalog(Member *member, const Wire__Samples *samples, GError **error)
{
    g_autoptr(Wire__Catalog) catalog =
        wire_unpack(&wire__catalog__descriptor, samples->catalog.data, samples->catalog.len, error);
    if (!catalog)
        return false;
    if (catalog->n_sensors > WIRE_MAX_SENSORS)
        return fail(error, "a source has more than %d sensors", WIRE_MAX_SENSORS);
    if (!g_hash_table_contains(member->source_sizes, samples->source) &&
        g_hash_table_size(member->source_sizes) == MAX_SOURCES)
        return fail(error, "it has more than %d sources", MAX_SOURCES);

    health_describe_sensors(member, samples->source, catalog);
    series_set_catalog(member->series, samples->source, catalog, member->interval);
    g_hash_table_insert(member->source_sizes, g_strdup(samples->source),
                        GSIZE_TO_POINTER(catalog->n_sensors));
    return true;
}

bool member_take_samples(Member *member, const Wire__Samples *samples, double age, GError **error)
{
    if (samples->catalog.len > 0 && !take_catalog(member, samples, error))
        return false;
    size_t sensors = GPOINTER_TO_SIZE(g_hash_table_lookup(member->source_sizes, samples->source));
    if (samples->n_values > 0 && samples->n_values != sensors)
        return fail(error, "it sent %zu values for %zu sensors", samples->n_values, sensors);
    if (samples->sequence <= member->received_sequence)
        return true;
    if (samples->lost > 0)
        controller_event(member->controller, WIRE__SEVERITY__WARNING, "storage", member->host, NULL,
                         "%s dropped %" PRIu64 " readings from its full backlog",
                         member->host->name, samples->lost);
    member->received_sequence = samples->sequence;

    double time = controller_now(member->controller) - age;
    if (samples->n_values > 0) {
        host_model_observe(member->model, samples->source, time, samples->values);
        series_add_row(member->series, samples->source,
                       (double)g_get_real_time() / G_USEC_PER_SEC - age, samples->values);
    }
    for (size_t i = 0; i < MIN(samples->n_events, MAX_EVENTS_A_READING); i++)
        health_note_event(member, time, samples->events[i]);
    if (samples->n_events > 0)
        member->next_flush = 0; /* until acknowledged, a restart would hear of them again */

    /* A backlog teaches the predictor, but only its end says how the host is now. */
    member->catching_up_until = age > 2 * member->interval + 1 ? time + age + 1 : 0;
    health_review(member);
    return true;
}

void member_tick(Member *member)
{
    Controller *controller = member->controller;
    Host *host = member->host;
    double now = controller_now(controller);
    if (host->liveness == LIVENESS_SILENT &&
        now > host->last_heard + controller->settings->down_after) {
        g_autofree char *silence = text_duration(now - host->last_heard);
        g_autofree char *cause = g_strdup_printf("nothing heard for %s", silence);
        lose(member, LIVENESS_DOWN, cause);
        controller_save_host(controller, host, NULL, NULL);
    }
    if (host->liveness == LIVENESS_UP && (!host->judged || host->health != HEALTH_HEALTHY))
        health_review(member);
    if (member->received_sequence > member->flushed_sequence && now >= member->next_flush)
        flush_series(member);
}

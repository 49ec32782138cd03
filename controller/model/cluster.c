#include "controller/model/cluster.h"

#include "common/text.h"

#include <math.h>

const char *const liveness_names[] = {"up", "silent", "down", NULL};
const char *const cause_names[] = {"health", "drain", "admin", NULL};
const char *const outcome_names[] = {"under way", "in doubt", "moved", "failed",
                                     "cancelled", "let go",   NULL};

static void host_free(void *data)
{
    Host *host = data;
    hold_set(&host->hold, NULL, NULL, 0);
    hold_set(&host->repair, NULL, NULL, 0);
    g_tree_unref(host->faults);
    g_hash_table_unref(host->link_speeds);
    wire_free(host->inventory);
    host_profile_free(host->profile);
    g_free(host->reason);
    g_free(host->own_address);
    g_free(host->name);
    g_free(host);
}

static void move_free(void *data)
{
    Move *move = data;
    hold_set(&move->veto, NULL, NULL, 0);
    g_free(move->dropped);
    g_free(move->source.reason);
    g_free(move->target.reason);
    g_array_unref(move->cpus);
    wire_free(move->guest);
    g_free(move->id);
    g_free(move);
}

Cluster *cluster_new(const Settings *settings)
{
    Cluster *cluster = g_new0(Cluster, 1);
    cluster->settings = settings;
    cluster->hosts = g_ptr_array_new_with_free_func(host_free);
    cluster->hosts_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    cluster->moves = g_ptr_array_new_with_free_func(move_free);
    cluster->habits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return cluster;
}

void cluster_free(Cluster *cluster)
{
    hold_set(&cluster->pause, NULL, NULL, 0);
    g_free(cluster->room_event);
    g_hash_table_unref(cluster->habits);
    g_ptr_array_unref(cluster->moves);
    g_hash_table_unref(cluster->hosts_by_name);
    g_ptr_array_unref(cluster->hosts);
    g_free(cluster);
}

Host *cluster_add_host(Cluster *cluster, const char *name)
{
    Host *host = g_new0(Host, 1);
    host->name = g_strdup(name);
    host->profile = settings_profile(cluster->settings, name);
    host->liveness = LIVENESS_SILENT;
    host->failure = NO_PROGNOSIS;
    host->faults = text_table_new();
    host->link_speeds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_ptr_array_add(cluster->hosts, host);
    g_hash_table_insert(cluster->hosts_by_name, host->name, host);
    return host;
}

Host *cluster_find_host(const Cluster *cluster, const char *name)
{
    return g_hash_table_lookup(cluster->hosts_by_name, name);
}

Move *cluster_add_move(Cluster *cluster, const char *id, const Wire__Guest *guest, GArray *cpus,
                       Host *source, Host *target)
{
    Move *move = g_new0(Move, 1);
    move->id = g_strdup(id);
    move->guest = wire_copy(guest);
    move->cpus = g_array_ref(cpus);
    move->source.host = source;
    move->target.host = target;
    wire__progress__init(&move->progress);
    move->lag = NAN;
    move->revision = 1;
    g_ptr_array_add(cluster->moves, move);
    return move;
}

Move *cluster_find_move(const Cluster *cluster, const char *id)
{
    for (unsigned i = cluster->moves->len; i-- > 0;) {
        Move *move = cluster->moves->pdata[i];
        if (g_str_equal(move->id, id))
            return move;
    }
    return NULL;
}

Move *cluster_move_of(const Cluster *cluster, const char *uuid)
{
    for (unsigned i = cluster->moves->len; i-- > 0;) {
        Move *move = cluster->moves->pdata[i];
        if (!move_is_decided(move) && g_str_equal(move->guest->uuid, uuid))
            return move;
    }
    return NULL;
}

static bool is_passing_copy(const Cluster *cluster, const Host *host, const char *uuid)
{
    for (unsigned i = cluster->moves->len; i-- > 0;) {
        const Move *move = cluster->moves->pdata[i];
        const MoveEnd *away = move->outcome == OUTCOME_MOVED ? &move->source : &move->target;
        if (away->host == host && (!move_is_decided(move) || !phase_has_ended(away->phase)) &&
            g_str_equal(move->guest->uuid, uuid))
            return true;
    }
    return false;
}

GPtrArray *cluster_guests_on(const Cluster *cluster, const Host *host)
{
    GPtrArray *guests = g_ptr_array_new();
    for (size_t i = 0; host->inventory && i < host->inventory->n_guests; i++) {
        Wire__Guest *guest = host->inventory->guests[i];
        if (!is_passing_copy(cluster, host, guest->uuid))
            g_ptr_array_add(guests, guest);
    }
    return guests;
}

const Wire__Guest *host_find_guest(const Host *host, const Wire__Guest *guest)
{
    for (size_t i = 0; host->inventory && i < host->inventory->n_guests; i++) {
        const Wire__Guest *other = host->inventory->guests[i];
        if (g_str_equal(other->uuid, guest->uuid) || g_str_equal(other->name, guest->name))
            return other;
    }
    return NULL;
}

char *host_migration_address(const Host *host)
{
    if (!host->profile->migration_address)
        return g_strdup(host->own_address);
    GString *address = g_string_new(host->profile->migration_address);
    g_string_replace(address, "%h", host->name, 0);
    return g_string_free(address, false);
}

double host_time_left(const Host *host, double now)
{
    if (host->health == HEALTH_HEALTHY || isnan(host->failure.likely))
        return INFINITY;
    return fmax(host->failure.likely - now, 0);
}

void hold_set(Hold *hold, const char *by, const char *note, double since)
{
    Hold old = *hold;
    *hold = (Hold){g_strdup(by), g_strdup(note), since};
    g_free(old.by);
    g_free(old.note);
}

/* The calls that look at hosts, guests and events. */
#include "controller/api/api.h"

#include "controller/planner/fit.h"
#include "controller/store/records.h"

#include <event2/http.h>

enum {
    DEFAULT_EVENTS = 50,
    MAX_EVENTS = 10000,
};

static int compare_hosts(const void *one, const void *other)
{
    return strverscmp((*(Host *const *)one)->name, (*(Host *const *)other)->name);
}

GPtrArray *hosts_in_order(const Cluster *cluster)
{
    GPtrArray *hosts = g_ptr_array_sized_new(cluster->hosts->len);
    g_ptr_array_extend(hosts, cluster->hosts, NULL, NULL);
    g_ptr_array_sort(hosts, compare_hosts);
    return hosts;
}

static gboolean add_fault(void *source, void *text, void *faults)
{
    json_object_set_new(faults, source, json_string(text));
    return false;
}

static json_t *view_capacity(const Wire__Inventory *inventory)
{
    if (!inventory)
        return json_null();
    const JsonMember members[] = {
        {"cpus", json_integer(inventory->cpus)},
        {"memory_mib", json_integer(inventory->memory_mib)},
        {"free_memory_mib", json_integer(inventory->free_memory_mib)},
        {"xen", json_sprintf("%u.%u", inventory->xen_major, inventory->xen_minor)},
    };
    return JSON_OBJECT_OF(members);
}

static json_t *view_time_left(const Controller *controller, double time)
{
    double seconds = time - controller_now(controller);
    return json_real_or_null(seconds < 0 ? 0 : seconds);
}

json_t *view_host(const Controller *controller, const Host *host)
{
    const HostProfile *profile = host->profile;
    g_autoptr(GPtrArray) guests = cluster_guests_on(controller->cluster, host);
    g_autofree char *address = host_migration_address(host);
    json_t *faults = json_object();
    g_tree_foreach(host->faults, add_fault, faults);
    const JsonMember members[] = {
        {"name", json_string(host->name)},
        {"liveness", json_string(liveness_names[host->liveness])},
        {"health", json_string(health_names[host->health])},
        {"reason", json_string_or_null(host->reason)},
        {"time_to_failure", view_time_left(controller, host->failure.likely)},
        {"soonest", view_time_left(controller, host->failure.soonest)},
        {"latest", view_time_left(controller, host->failure.latest)},
        {"in_warm_room", json_boolean(host->in_warm_room)},
        {"on_probation", json_boolean(host->on_probation)},
        {"repair", record_of_hold(&host->repair)},
        {"judged", json_boolean(host->judged)},
        {"awaits_resume", json_boolean(host->condemned)},
        {"hold", record_of_hold(&host->hold)},
        {"faults", faults},
        {"guests", host->inventory ? json_integer(guests->len) : json_null()},
        {"mode", json_string(mode_names[profile->mode])},
        {"spare", json_boolean(profile->spare)},
        {"pool", json_string(profile->pool)},
        {"rack", json_string_or_null(profile->rack)},
        {"migration_address", json_string_or_null(address)},
        {"capacity", view_capacity(host->inventory)},
    };
    return JSON_OBJECT_OF(members);
}

static json_t *view_guest(const Cluster *cluster, const Host *host, const Wire__Guest *guest)
{
    const Move *move = cluster_move_of(cluster, guest->uuid);
    g_autoptr(GError) obstacle = NULL;
    if (!move)
        guest_can_move(guest, &obstacle);
    const char *target = move ? move->target.host->name : NULL;
    bool is_staged = move && move_is_stage(move);
    bool is_current = host->liveness == LIVENESS_UP;
    const JsonMember members[] = {
        {"name", json_string(guest->name)},
        {"uuid", json_string(guest->uuid)},
        {"host", json_string(host->name)},
        {"state", json_string(is_current ? guest_state_name(guest->state) : "unknown")},
        {"toolstack", json_string(toolstack_name(guest->toolstack))},
        {"type", json_string(guest->type)},
        {"memory_mib", json_integer(guest->memory_mib)},
        {"vcpus", json_integer(guest->vcpus)},
        {"excluded", json_boolean(settings_exclude_guest(cluster->settings, guest))},
        {"obstacle", json_string_or_null(obstacle ? obstacle->message : NULL)},
        {"moving_to", json_string_or_null(is_staged ? NULL : target)},
        {"staged_on", json_string_or_null(is_staged ? target : NULL)},
        {"must_stop", json_boolean(guest->must_stop)},
    };
    return JSON_OBJECT_OF(members);
}

static json_t *view_counts(const Cluster *cluster)
{
    unsigned liveness[LIVENESS_DOWN + 1] = {0}, health[HEALTH_FAILING + 1] = {0};
    unsigned held = 0, free_spares = 0, all_guests = 0;
    for (unsigned i = 0; i < cluster->hosts->len; i++) {
        const Host *host = cluster->hosts->pdata[i];
        g_autoptr(GPtrArray) guests = cluster_guests_on(cluster, host);
        liveness[host->liveness]++;
        health[host->health]++;
        held += host->hold.by != NULL;
        free_spares += host->profile->spare && guests->len == 0 && host_takes_guests(host, NULL);
        all_guests += guests->len;
    }
    const JsonMember members[] = {
        {"hosts", json_integer(cluster->hosts->len)},
        {"up", json_integer(liveness[LIVENESS_UP])},
        {"silent", json_integer(liveness[LIVENESS_SILENT])},
        {"down", json_integer(liveness[LIVENESS_DOWN])},
        {"healthy", json_integer(health[HEALTH_HEALTHY])},
        {"suspect", json_integer(health[HEALTH_SUSPECT])},
        {"failing", json_integer(health[HEALTH_FAILING])},
        {"held", json_integer(held)},
        {"spares", json_integer(free_spares)},
        {"guests", json_integer(all_guests)},
    };
    return JSON_OBJECT_OF(members);
}

/* An empty host in an admin's hands may be in any state. */
static bool needs_attention(const Cluster *cluster, const Host *host)
{
    if (!host->hold.by)
        return host->liveness != LIVENESS_UP || host->health != HEALTH_HEALTHY ||
               g_tree_nnodes(host->faults) > 0;
    g_autoptr(GPtrArray) guests = cluster_guests_on(cluster, host);
    return guests->len > 0;
}

void get_status(Call *call)
{
    const Controller *controller = call->controller;
    const Cluster *cluster = controller->cluster;
    json_t *troubled = json_array();
    g_autoptr(GPtrArray) hosts = hosts_in_order(cluster);
    for (unsigned i = 0; i < hosts->len; i++) {
        if (needs_attention(cluster, hosts->pdata[i]))
            json_array_append_new(troubled, view_host(controller, hosts->pdata[i]));
    }

    bool ok = json_array_size(troubled) == 0 && !cluster->pause.by && !controller->reload_problem &&
              !controller->storage_fault && !cluster->room_event;
    json_t *moves = json_array();
    for (unsigned i = 0; i < cluster->moves->len; i++) {
        const Move *move = cluster->moves->pdata[i];
        ok = ok && move->outcome != OUTCOME_IN_DOUBT;
        if (!move_is_decided(move))
            json_array_append_new(moves, view_move(controller, move));
    }
    const JsonMember members[] = {
        {"ok", json_boolean(ok)},
        {"counts", view_counts(cluster)},
        {"pause", record_of_hold(&cluster->pause)},
        {"room_event", json_string_or_null(cluster->room_event)},
        {"reload_problem", json_string_or_null(controller->reload_problem)},
        {"storage_fault", json_string_or_null(controller->storage_fault)},
        {"troubled_hosts", troubled},
        {"moves", moves},
    };
    call_reply(call, JSON_OBJECT_OF(members));
}

void get_hosts(Call *call)
{
    json_t *list = json_array();
    g_autoptr(GPtrArray) hosts = hosts_in_order(call->controller->cluster);
    for (unsigned i = 0; i < hosts->len; i++)
        json_array_append_new(list, view_host(call->controller, hosts->pdata[i]));
    call_reply(call, json_pack("{s:o}", "hosts", list));
}

void get_guests(Call *call)
{
    const Cluster *cluster = call->controller->cluster;
    json_t *list = json_array();
    g_autoptr(GPtrArray) hosts = hosts_in_order(cluster);
    for (unsigned i = 0; i < hosts->len; i++) {
        g_autoptr(GPtrArray) guests = cluster_guests_on(cluster, hosts->pdata[i]);
        for (unsigned j = 0; j < guests->len; j++)
            json_array_append_new(list, view_guest(cluster, hosts->pdata[i], guests->pdata[j]));
    }
    call_reply(call, json_pack("{s:o}", "guests", list));
}

static void on_events_listed(void *call, json_t *rows, const GError *error)
{
    if (error)
        call_refuse(call, HTTP_INTERNAL, "%s", error->message);
    else
        call_reply(call, json_pack("{s:O}", "events", rows));
}

static bool read_number(const Call *call, const char *key, int64_t min, int64_t max,
                        int64_t *number)
{
    const char *text = json_text(call->arguments, key);
    return !text || g_ascii_string_to_signed(text, 10, min, max, number, NULL);
}

void get_events(Call *call)
{
    const char *host = json_text(call->arguments, "host");
    if (host && !call_host(call))
        return;
    int64_t after = -1, limit = DEFAULT_EVENTS;
    if (read_number(call, "after", 0, G_MAXINT64, &after) &&
        read_number(call, "limit", 1, MAX_EVENTS, &limit))
        state_store_list_events(call->controller->state, host, after, limit, on_events_listed,
                                call);
    else
        call_refuse(call, HTTP_BADREQUEST,
                    "'after' must be an event's id, and 'limit' from 1 to %d", MAX_EVENTS);
}

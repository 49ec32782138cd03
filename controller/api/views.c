/* The calls that only look. */
#include "controller/api/api.h"

#include "controller/executor/executor.h"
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

static GPtrArray *hosts_in_order(const Cluster *cluster)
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
    return json_pack("{s:i s:I s:I s:o}", "cpus", inventory->cpus, "memory_mib",
                     (json_int_t)inventory->memory_mib, "free_memory_mib",
                     (json_int_t)inventory->free_memory_mib, "xen",
                     json_sprintf("%u.%u", inventory->xen_major, inventory->xen_minor));
}

static json_t *view_host(const Controller *controller, const Host *host)
{
    const HostProfile *profile = host->profile;
    g_autoptr(GPtrArray) guests = cluster_guests_on(controller->cluster, host);
    g_autofree char *address = host_migration_address(host);
    double time_left = host->failure_time - controller_now(controller);
    json_t *faults = json_object();
    g_tree_foreach(host->faults, add_fault, faults);
    return json_pack(
        "{s:s s:s s:s s:s? s:o s:b s:b s:o s:o s:o s:s s:b s:s s:s? s:s? s:o}", "name", host->name,
        "liveness", liveness_names[host->liveness], "health", health_names[host->health], "reason",
        host->reason, "time_to_failure", json_real_or_null(time_left < 0 ? 0 : time_left), "judged",
        host->judged, "awaits_resume", host->condemned, "hold", record_of_hold(&host->hold),
        "faults", faults, "guests", host->inventory ? json_integer(guests->len) : json_null(),
        "mode", mode_names[profile->mode], "spare", profile->spare, "pool", profile->pool, "rack",
        profile->rack, "migration_address", address, "capacity", view_capacity(host->inventory));
}

static json_t *view_guest(const Cluster *cluster, const Host *host, const Wire__Guest *guest)
{
    const Move *move = cluster_move_of(cluster, guest->uuid);
    g_autoptr(GError) obstacle = NULL;
    if (!move)
        guest_can_move(guest, &obstacle);
    return json_pack("{s:s s:s s:s s:s s:s s:s s:I s:i s:b s:s? s:s?}", "name", guest->name, "uuid",
                     guest->uuid, "host", host->name, "state",
                     host->liveness == LIVENESS_UP ? guest_state_name(guest->state) : "unknown",
                     "toolstack", toolstack_name(guest->toolstack), "type", guest->type,
                     "memory_mib", (json_int_t)guest->memory_mib, "vcpus", guest->vcpus, "excluded",
                     settings_exclude_guest(cluster->settings, guest->name, guest->uuid),
                     "obstacle", obstacle ? obstacle->message : NULL, "moving_to",
                     move ? move->target.host->name : NULL);
}

json_t *view_move(const Controller *controller, const Move *move)
{
    g_autofree char *reason = move_reason(move);
    double end = move_is_decided(move) ? move->decided : controller_now(controller);
    return json_pack("{s:s s:s s:s s:s s:s s:s s:s s:s s:s s:s? s:I s:I s:f s:f}", "id", move->id,
                     "guest", move->guest->name, "uuid", move->guest->uuid, "source",
                     move->source.host->name, "target", move->target.host->name, "cause",
                     cause_names[move->cause], "outcome", outcome_names[move->outcome],
                     "source_phase", phase_name(move->source.phase), "target_phase",
                     phase_name(move->target.phase), "reason", *reason ? reason : NULL,
                     "memory_mib", (json_int_t)move->guest->memory_mib, "copied_mib",
                     (json_int_t)(move->copied_bytes >> 20), "started", move->started, "seconds",
                     end - move->started);
}

static json_t *view_placement(const Placement *placement)
{
    json_t *refusals = json_array();
    for (unsigned i = 0; i < placement->refusals->len; i++) {
        const Refusal *refusal = &g_array_index(placement->refusals, Refusal, i);
        json_array_append_new(refusals, json_pack("{s:s s:s}", "host", refusal->host->name,
                                                  "reason", refusal->reason));
    }
    return json_pack("{s:s s:s s:s s:s? s:s? s:o}", "guest", placement->guest->name, "uuid",
                     placement->guest->uuid, "decision", decision_names[placement->decision],
                     "target", placement->target ? placement->target->name : NULL, "reason",
                     placement->reason, "refusals", refusals);
}

static void tally(json_t *counts, const char *key, json_int_t more)
{
    json_object_set_new(counts, key,
                        json_integer(json_integer_value(json_object_get(counts, key)) + more));
}

void get_status(Call *call)
{
    const Controller *controller = call->controller;
    const Cluster *cluster = controller->cluster;
    json_t *counts = json_pack("{s:i s:i s:i s:i s:i s:i s:i s:i s:i s:i}", "hosts",
                               cluster->hosts->len, "up", 0, "silent", 0, "down", 0, "healthy", 0,
                               "suspect", 0, "failing", 0, "held", 0, "spares", 0, "guests", 0);
    json_t *troubled = json_array();
    g_autoptr(GPtrArray) hosts = hosts_in_order(cluster);
    for (unsigned i = 0; i < hosts->len; i++) {
        const Host *host = hosts->pdata[i];
        g_autoptr(GPtrArray) guests = cluster_guests_on(cluster, host);
        bool usable = host->liveness == LIVENESS_UP && host->health == HEALTH_HEALTHY;
        tally(counts, liveness_names[host->liveness], 1);
        tally(counts, health_names[host->health], 1);
        tally(counts, "held", host->hold.by != NULL);
        tally(counts, "spares",
              host->profile->spare && usable && !host->hold.by && guests->len == 0);
        tally(counts, "guests", guests->len);
        /* An empty host in an admin's hands may be in any state. */
        if ((!usable || g_tree_nnodes(host->faults) > 0 || host->hold.by) &&
            (!host->hold.by || guests->len > 0))
            json_array_append_new(troubled, view_host(controller, host));
    }

    json_t *moves = json_array();
    bool doubt = false;
    for (unsigned i = 0; i < cluster->moves->len; i++) {
        const Move *move = cluster->moves->pdata[i];
        doubt = doubt || move->outcome == OUTCOME_IN_DOUBT;
        if (!move_is_decided(move))
            json_array_append_new(moves, view_move(controller, move));
    }
    bool ok = json_array_size(troubled) == 0 && !doubt && !cluster->pause.by &&
              !controller->reload_problem && !controller->storage_fault;
    call_reply(call,
               json_pack("{s:b s:o s:o s:s? s:s? s:o s:o}", "ok", ok, "counts", counts, "pause",
                         record_of_hold(&cluster->pause), "reload_problem",
                         controller->reload_problem, "storage_fault", controller->storage_fault,
                         "troubled_hosts", troubled, "moves", moves));
}

void get_hosts(Call *call)
{
    json_t *list = json_array();
    g_autoptr(GPtrArray) hosts = hosts_in_order(call->controller->cluster);
    for (unsigned i = 0; i < hosts->len; i++)
        json_array_append_new(list, view_host(call->controller, hosts->pdata[i]));
    call_reply(call, json_pack("{s:o}", "hosts", list));
}

static json_t *view_moves(const Controller *controller, const char *id, const Host *host)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < controller->cluster->moves->len; i++) {
        const Move *move = controller->cluster->moves->pdata[i];
        if ((!id || g_str_equal(move->id, id)) &&
            (!host || move->source.host == host || move->target.host == host))
            json_array_append_new(list, view_move(controller, move));
    }
    return list;
}

void get_why(Call *call)
{
    const Host *host = call_host(call);
    if (!host)
        return;
    const Controller *controller = call->controller;
    json_t *plan = json_array();
    g_autoptr(GPtrArray) rescues =
        plan_rescues(controller->cluster, controller_now(controller), host);
    for (unsigned i = 0; i < rescues->len; i++) {
        const Rescue *rescue = rescues->pdata[i];
        for (unsigned j = 0; rescue->source == host && j < rescue->placements->len; j++)
            json_array_append_new(plan, view_placement(rescue->placements->pdata[j]));
    }
    call_reply(call, json_pack("{s:o s:o s:o s:s?}", "host", view_host(controller, host), "plan",
                               plan, "moves", view_moves(controller, NULL, host), "storage_fault",
                               controller->storage_fault));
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

void get_moves(Call *call)
{
    call_reply(call,
               json_pack("{s:o}", "moves",
                         view_moves(call->controller, json_text(call->arguments, "id"), NULL)));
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

/* The calls that look at moves: those that were made, are planned, or could be. */
#include "controller/api/api.h"

#include "controller/executor/executor.h"
#include "controller/planner/estimate.h"
#include "controller/planner/fit.h"

static double percent_done(const Move *move)
{
    const Wire__Progress *progress = &move->progress;
    if (move->outcome == OUTCOME_MOVED)
        return 100;
    double whole = (double)progress->copied_bytes + progress->left_bytes;
    if (progress->copy_seconds == 0) /* an older host does not say what is left */
        whole = ldexp(move->guest->memory_mib, 20);
    return fmin(floor(100.0 * progress->copied_bytes / fmax(whole, 1)), 99);
}

static json_t *view_progress(const Move *move)
{
    const Wire__Progress *progress = &move->progress;
    bool is_known = progress->copy_seconds > 0, is_estimated = move->estimate.seconds > 0;
    bool goes_on = move->outcome == OUTCOME_UNDER_WAY && move->intent != WIRE__INTENT__CANCEL;
    Wire__Method method = move->guest->must_stop ? WIRE__METHOD__STOP_AND_COPY : progress->method;
    const JsonMember members[] = {
        {"intent", json_string(wire_enum_name(&wire__intent__descriptor, move->intent))},
        {"staged", json_boolean(move_is_held(move))},
        {"method", json_string(method_name(method))},
        {"percent", json_integer(percent_done(move))},
        {"copied_mib", json_integer(progress->copied_bytes >> 20)},
        {"sent_mib", json_real_or_null(is_known ? ldexp(progress->sent_bytes, -20) : NAN)},
        {"rate", json_real_or_null(progress->sent_bytes / progress->copy_seconds / MBIT)},
        {"bandwidth", json_real_or_null(move->bandwidth > 0 ? move->bandwidth / MBIT : NAN)},
        {"pause", json_real_or_null(is_known ? progress->pause_seconds : NAN)},
        {"estimated_seconds", json_real_or_null(is_estimated ? move->estimate.seconds : NAN)},
        {"seconds_left",
         json_real_or_null(is_estimated && goes_on ? estimate_rest(move).seconds : NAN)},
    };
    return JSON_OBJECT_OF(members);
}

json_t *view_move(const Controller *controller, const Move *move)
{
    g_autofree char *reason = move_reason(move);
    double end = move_is_decided(move) ? move->decided : controller_now(controller);
    const JsonMember members[] = {
        {"id", json_string(move->id)},
        {"guest", json_string(move->guest->name)},
        {"uuid", json_string(move->guest->uuid)},
        {"source", json_string(move->source.host->name)},
        {"target", json_string(move->target.host->name)},
        {"cause", json_string(cause_names[move->cause])},
        {"outcome", json_string(outcome_names[move->outcome])},
        {"source_phase", json_string(phase_name(move->source.phase))},
        {"target_phase", json_string(phase_name(move->target.phase))},
        {"reason", json_string_or_null(*reason ? reason : NULL)},
        {"memory_mib", json_integer(move->guest->memory_mib)},
        {"started", json_real(move->started)},
        {"ordered", json_real_or_null(move_is_stage(move) ? NAN : move_ordered_at(move))},
        {"seconds", json_real(end - move->started)},
    };
    json_t *view = JSON_OBJECT_OF(members);
    json_object_update_new(view, view_progress(move));
    return view;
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

void get_moves(Call *call)
{
    call_reply(call,
               json_pack("{s:o}", "moves",
                         view_moves(call->controller, json_text(call->arguments, "id"), NULL)));
}

static json_t *view_estimate(const Placement *placement)
{
    const Estimate *estimate = &placement->estimate;
    const Host *target = placement->target;
    const JsonMember members[] = {
        {"guest", json_string(placement->guest->name)},
        {"uuid", json_string(placement->guest->uuid)},
        {"target", json_string_or_null(target ? target->name : NULL)},
        {"method", json_string_or_null(target ? method_name(estimate->method) : NULL)},
        {"seconds", json_real_or_null(target ? estimate->seconds : NAN)},
        {"pause", json_real_or_null(target ? estimate->pause : NAN)},
        {"measured", json_boolean(target && estimate->measured)},
    };
    return JSON_OBJECT_OF(members);
}

static json_t *view_placement(const Placement *placement)
{
    json_t *refusals = json_array();
    for (unsigned i = 0; i < placement->refusals->len; i++) {
        const Refusal *refusal = &g_array_index(placement->refusals, Refusal, i);
        json_array_append_new(refusals, json_pack("{s:s s:s}", "host", refusal->host->name,
                                                  "reason", refusal->reason));
    }
    const JsonMember members[] = {
        {"decision", json_string(decision_names[placement->decision])},
        {"too_late", json_boolean(placement->too_late)},
        {"reason", json_string_or_null(placement->reason)},
        {"refusals", refusals},
    };
    json_t *view = view_estimate(placement);
    json_object_update_new(view, JSON_OBJECT_OF(members));
    return view;
}

void get_why(Call *call)
{
    const Host *host = call_host(call);
    if (!host)
        return;
    const Controller *controller = call->controller;
    json_t *plan = json_array();
    g_autoptr(Plan) whole = plan_rescues(controller->cluster, controller_now(controller), host);
    for (unsigned i = 0; i < whole->rescues->len; i++) {
        const Rescue *rescue = whole->rescues->pdata[i];
        for (unsigned j = 0; rescue->source == host && j < rescue->placements->len; j++)
            json_array_append_new(plan, view_placement(rescue->placements->pdata[j]));
    }
    const JsonMember members[] = {
        {"host", view_host(controller, host)},
        {"plan", plan},
        {"moves", view_moves(controller, NULL, host)},
        {"storage_fault", json_string_or_null(controller->storage_fault)},
    };
    call_reply(call, JSON_OBJECT_OF(members));
}

static json_t *view_rehearsal(const Cluster *cluster, const Rescue *rescue)
{
    const Host *host = rescue->source;
    g_autofree char *obstacle = NULL;
    if (host->liveness != LIVENESS_UP)
        obstacle = g_strconcat("it is ", liveness_names[host->liveness], NULL);
    else if (!host->inventory)
        obstacle = g_strdup("its hypervisor does not answer");

    json_t *guests = json_array();
    bool ready = !obstacle, measured = true;
    double seconds = 0, pause = 0;
    for (unsigned i = 0; i < rescue->placements->len; i++) {
        const Placement *placement = rescue->placements->pdata[i];
        json_t *guest = view_estimate(placement);
        json_object_set_new(guest, "obstacle",
                            json_string_or_null(placement->target ? NULL : placement->reason));
        json_array_append_new(guests, guest);
        ready = ready && placement->target;
        if (placement->target) {
            seconds += placement->estimate.seconds;
            pause = fmax(pause, placement->estimate.pause);
            measured = measured && placement->estimate.measured;
        }
    }
    g_autoptr(GPtrArray) stranded = obstacle ? cluster_guests_on(cluster, host) : NULL;
    for (unsigned i = 0; stranded && i < stranded->len; i++) {
        json_t *guest = view_estimate(&(Placement){.guest = stranded->pdata[i]});
        json_object_set_new(guest, "obstacle", json_string("its host does not answer"));
        json_array_append_new(guests, guest);
    }
    const JsonMember members[] = {
        {"name", json_string(host->name)},
        {"ready", json_boolean(ready)},
        {"seconds", json_real(seconds)},
        {"pause", json_real(pause)},
        {"measured", json_boolean(measured)},
        {"obstacle", json_string_or_null(obstacle)},
        {"withheld", json_string_or_null(rescue->withheld)},
        {"guests", guests},
    };
    return JSON_OBJECT_OF(members);
}

void get_readiness(Call *call)
{
    const Cluster *cluster = call->controller->cluster;
    Host *only = NULL;
    if (json_object_get(call->arguments, "host") && !(only = call_host(call)))
        return;
    g_autoptr(GPtrArray) hosts = only ? g_ptr_array_new() : hosts_in_order(cluster);
    if (only)
        g_ptr_array_add(hosts, only);

    g_autoptr(Plan) plan = plan_rehearsals(cluster, controller_now(call->controller), hosts);
    json_t *list = json_array();
    bool ok = true;
    for (unsigned i = 0; i < plan->rescues->len; i++) {
        json_t *host = view_rehearsal(cluster, plan->rescues->pdata[i]);
        ok = ok &&
             (json_flag(host, "ready") || json_array_size(json_object_get(host, "guests")) == 0);
        json_array_append_new(list, host);
    }
    call_reply(call, json_pack("{s:b s:o}", "ok", ok, "hosts", list));
}

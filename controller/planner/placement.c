/* What becomes of one guest. */
#include "common/text.h"
#include "controller/planner/estimate.h"
#include "controller/planner/fit.h"
#include "controller/planner/planning.h"

static const double VETO_SECONDS = 3600;

const char *const decision_names[] = {"move",  "moving", "wait",     "withhold", "stuck",
                                      "stage", "staged", "unstaged", NULL};

/* An admin's cancel stands until there is news that they cannot have known. */
static bool respects_veto(const Planning *planning, const Host *source, const Wire__Guest *guest,
                          GError **error)
{
    const Move *move = history_latest(planning->history, guest);
    if (!move || !move->veto.by || move->outcome == OUTCOME_MOVED ||
        move->veto.since < fmax(source->health_since, source->hold.since))
        return true;
    double left = move->veto.since + VETO_SECONDS - planning->now;
    if (left <= 0)
        return true;
    g_autofree char *wait = text_duration(ceil(left));
    return fail(error, "%s cancelled its move; next try in %s, or after a new drain", move->veto.by,
                wait);
}

static bool may_move(Planning *planning, const Request *request, const Wire__Guest *guest,
                     GError **error)
{
    const Settings *settings = planning->cluster->settings;
    if (!guest_can_move(guest, error))
        return false;
    if (request->cause == CAUSE_ADMIN)
        return true;
    if (settings_exclude_guest(settings, guest))
        return fail(error, "it is in exclude_guests");
    if (request->cause == CAUSE_HEALTH &&
        history_flights(planning->history, guest) >= settings->limits.per_guest_hourly)
        return fail(error, "it has fled %d failing hosts within an hour, and may be the cause",
                    settings->limits.per_guest_hourly);
    /* A rehearsal supposes a failure, which would be such news. */
    bool is_news =
        request->purpose == PURPOSE_REHEARSE && request->source->health != HEALTH_FAILING;
    return (is_news || respects_veto(planning, request->source, guest, error)) &&
           target_may_retry(planning, guest, NULL, error);
}

/* The source keeps any other guest within the limit by itself, by capping it. */
static bool pause_is_allowed(const Request *request, const Placement *placement, GError **error)
{
    double longest = request->source->profile->longest_pause;
    if (!placement->guest->must_stop || request->may_pause_long ||
        placement->estimate.pause <= longest)
        return true;
    g_autofree char *pause = text_duration(ceil(placement->estimate.pause));
    return fail(error,
                "it would stand still for about %s, and longest_pause is %g s; it moves when its "
                "host is about to fail, or by 'lifeboat migrate --force'",
                pause, longest);
}

static void decide(Placement *placement, Decision decision, const char *reason)
{
    placement->decision = decision;
    text_replace(&placement->reason, reason);
}

static void refuse(const Request *request, Placement *placement, const char *reason)
{
    placement->target = NULL;
    decide(placement, request->purpose == PURPOSE_STAGE ? DECISION_UNSTAGED : DECISION_STUCK,
           reason);
}

static void await_stage(Placement *placement, const char *reason)
{
    placement->awaits_stage = true;
    decide(placement, DECISION_WAIT, reason);
}

static void propose(const Request *request, Placement *placement)
{
    if (request->withheld)
        decide(placement, DECISION_WITHHOLD, request->withheld);
    else
        decide(placement, request->purpose == PURPOSE_STAGE ? DECISION_STAGE : DECISION_MOVE, NULL);
}

static bool find_target(Planning *planning, const Request *request, Placement *placement,
                        GError **error)
{
    const Wire__Guest *guest = placement->guest;
    placement->target = target_choose(planning, request, guest);
    Route route = {request->source, placement->target, request->bandwidth,
                   host_time_left(request->source, planning->now)};
    placement->estimate = estimate_move(planning->cluster, guest, &route);
    if (!pause_is_allowed(request, placement, error))
        return false;

    if (!placement->target && request->purpose == PURPOSE_MOVE && !request->withheld)
        placement->target = stages_make_room(planning, request, guest);
    if (!placement->target || request->explain)
        target_list_refusals(planning, request, placement);
    if (placement->target)
        return true;
    g_autofree char *summary = target_sum_up_refusals(planning, request, placement);
    return fail(error, "%s", summary);
}

static void place_afresh(Planning *planning, const Request *request, Placement *placement)
{
    const Wire__Guest *guest = placement->guest;
    g_autoptr(GError) error = NULL;
    if (!may_move(planning, request, guest, &error) ||
        (request->purpose == PURPOSE_STAGE &&
         !stage_may_begin(planning, request->source, guest, &error)) ||
        !find_target(planning, request, placement, &error)) {
        refuse(request, placement, error->message);
        return;
    }
    Load *load = loads_of(planning->loads, placement->target);
    if (request->purpose != PURPOSE_REHEARSE)
        placement->cpus = load_choose_cpus(load, placement->target, guest);
    load_reserve(load, guest, placement->cpus);
    if (load->clearing && !request->withheld)
        await_stage(placement, "a stage has yet to give up its room there");
    else
        propose(request, placement);
}

static void place_staged(Planning *planning, const Request *request, Placement *placement,
                         Move *stage)
{
    bool is_elsewhere = request->only_target && request->only_target != stage->target.host;
    g_autoptr(GError) error = NULL;
    if (request->purpose == PURPOSE_STAGE) {
        if (stage_is_dropped(planning, stage))
            refuse(request, placement, "its stage is being let go");
        else
            decide(placement, DECISION_STAGED, NULL);
    } else if (!may_move(planning, request, placement->guest, &error) ||
               (is_elsewhere && !find_target(planning, request, placement, &error))) {
        refuse(request, placement, error->message);
    } else if (is_elsewhere || stage_is_dropped(planning, stage)) {
        stage_drop(planning, stage, "an admin sends the guest elsewhere");
        await_stage(placement, "its stage has yet to be let go");
    } else {
        placement->stage = stage;
        if (!request->withheld) /* it is as good as a real move now, and gives way to none */
            g_ptr_array_remove(planning->stages, stage);
        propose(request, placement);
    }
}

static void refusal_clear(void *refusal)
{
    g_free(((Refusal *)refusal)->reason);
}

Placement *placement_new(Planning *planning, const Request *request, const Wire__Guest *guest)
{
    Placement *placement = g_new0(Placement, 1);
    placement->guest = guest;
    placement->bandwidth = request->bandwidth;
    placement->may_pause_long = request->may_pause_long;
    placement->refusals = g_array_new(false, false, sizeof(Refusal));
    g_array_set_clear_func(placement->refusals, refusal_clear);

    Move *move = history_latest(planning->history, guest);
    if (!move || move_is_decided(move)) {
        place_afresh(planning, request, placement);
        return placement;
    }
    placement->target = move->target.host;
    placement->estimate = estimate_rest(move);
    if (move_is_stage(move))
        place_staged(planning, request, placement, move);
    else
        decide(placement, DECISION_MOVING, "it is already being moved");
    return placement;
}

void placement_free(Placement *placement)
{
    g_clear_pointer(&placement->cpus, g_array_unref);
    g_array_unref(placement->refusals);
    g_free(placement->reason);
    g_free(placement);
}

const char *limit_reached(Planning *planning, const Host *source, const Host *target)
{
    const MoveLimits *limits = &planning->cluster->settings->limits;
    if (loads_of(planning->loads, source)->leaving >= limits->per_source)
        return "the source is at its limit of moves at once";
    if (target && loads_of(planning->loads, target)->arriving >= limits->per_target)
        return "the target is at its limit of moves at once";
    if (loads_moves(planning->loads) >= limits->per_cluster)
        return "the cluster is at its limit of moves at once";
    return NULL;
}

void placement_take_turn(Planning *planning, const Host *source, Placement *placement,
                         bool others_wait)
{
    if (placement->decision != DECISION_MOVE && placement->decision != DECISION_STAGE)
        return;
    const char *wait = placement->too_late && others_wait
                           ? "those that can still be saved go first"
                           : limit_reached(planning, source, placement->target);
    if (wait) {
        decide(placement, DECISION_WAIT, wait);
        return;
    }
    loads_count_move(planning->loads, source, placement->target);
    planning->live_stages += placement->decision == DECISION_STAGE;
}

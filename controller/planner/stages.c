/* A stage is a bet that a move will be needed. When one is worth making, and when it is given up.
 */
#include "common/text.h"
#include "controller/planner/planning.h"

/* A guest that rewrites more than this share of its copy would have to send it all again. */
static const double TOO_BUSY = 0.8;

bool stage_is_dropped(const Planning *planning, const Move *stage)
{
    return stage->intent == WIRE__INTENT__CANCEL || move_is_decided(stage) ||
           g_hash_table_contains(planning->plan->drops, stage);
}

void stage_drop(Planning *planning, Move *stage, const char *why)
{
    if (stage_is_dropped(planning, stage))
        return;
    g_hash_table_insert(planning->plan->drops, stage, (char *)why);
    planning->live_stages--;
}

/* Laxer than for a new guest: after the controller's restart, every host is silent for a moment. */
static bool target_is_unfit(const Planning *planning, const Host *source, const Host *target)
{
    bool is_gone = target->liveness != LIVENESS_UP &&
                   planning->now > target->last_heard + planning->cluster->settings->silent_after;
    return is_gone || target->hold.by || target->health != HEALTH_HEALTHY ||
           (source->blames_room && target->in_warm_room) ||
           !g_str_equal(source->profile->pool, target->profile->pool);
}

static const char *reason_to_drop(const Planning *planning, const Move *stage)
{
    const Host *source = stage->source.host;
    if (source->health == HEALTH_HEALTHY && !source->hold.by)
        return "its host has recovered";
    if (target_is_unfit(planning, source, stage->target.host))
        return "the target is no longer fit to take it";
    if (planning->now >= stage->started + source->profile->stage_time)
        return "stage_time has passed";
    return NULL;
}

void stages_review(Planning *planning)
{
    const GPtrArray *moves = planning->cluster->moves;
    for (unsigned i = 0; i < moves->len; i++) {
        Move *stage = moves->pdata[i];
        if (!move_is_stage(stage) || move_is_over(stage))
            continue;
        planning->live_stages += !stage_is_dropped(planning, stage);
        const char *why = reason_to_drop(planning, stage);
        if (why)
            stage_drop(planning, stage, why);
        /* Those that are going anyway come first, so that they are the first to be asked. */
        if (!phase_has_ended(stage->target.phase))
            g_ptr_array_insert(planning->stages, stage_is_dropped(planning, stage) ? 0 : -1, stage);
    }
}

void stages_give_way(Planning *planning)
{
    for (unsigned i = 0; i < planning->stages->len; i++) {
        Move *stage = planning->stages->pdata[i];
        if (stage->was_held || stage_is_dropped(planning, stage))
            continue;
        if (limit_reached(planning, stage->source.host, stage->target.host))
            stage_drop(planning, stage, "a real move needs the link");
        else
            loads_count_move(planning->loads, stage->source.host, stage->target.host);
    }
}

/* The first few of the target's stages, if without them it would take the guest; or NULL. */
static GPtrArray *stages_in_the_way(Planning *planning, const Request *request,
                                    const Wire__Guest *guest, const Host *target)
{
    g_autoptr(GPtrArray) stages = g_ptr_array_new();
    Load trial = *loads_of(planning->loads, target);
    for (unsigned i = 0; i < planning->stages->len; i++) {
        Move *stage = planning->stages->pdata[i];
        if (stage->target.host != target)
            continue;
        g_ptr_array_add(stages, stage);
        load_release(&trial, stage->guest);
        if (target_accepts(planning, request, guest, target, &trial, NULL))
            return g_steal_pointer(&stages);
    }
    return NULL;
}

Host *stages_make_room(Planning *planning, const Request *request, const Wire__Guest *guest)
{
    for (unsigned i = 0; i < planning->stages->len; i++) {
        Host *target = ((Move *)planning->stages->pdata[i])->target.host;
        g_autoptr(GPtrArray) stages = stages_in_the_way(planning, request, guest, target);
        if (!stages)
            continue;
        Load *load = loads_of(planning->loads, target);
        load->clearing = true;
        for (unsigned j = 0; j < stages->len; j++) {
            Move *stage = stages->pdata[j];
            stage_drop(planning, stage, "a real move needs its room");
            load_release(load, stage->guest);
            g_ptr_array_remove(planning->stages, stage);
        }
        return target;
    }
    return NULL;
}

/* A host may be suspect for weeks. Only a forecast that has come near earns it a second stage. */
static bool may_stage_again(const Planning *planning, const Host *source, const Wire__Guest *guest,
                            GError **error)
{
    bool is_near = source->failure.soonest < planning->now + source->profile->stage_time;
    if (history_expired_stages(planning->history, guest, source) >= (is_near ? 2 : 1))
        return fail(error, "it has been staged for stage_time already");

    Setbacks let_go = history_setbacks(planning->history, guest, NULL, OUTCOME_LET_GO);
    double delay = history_delay(planning->history, let_go, 1);
    if (delay == 0)
        return true;
    g_autofree char *wait = text_duration(ceil(delay));
    return fail(error, "its last stage was let go; next try in %s", wait);
}

bool stage_may_begin(Planning *planning, const Host *source, const Wire__Guest *guest,
                     GError **error)
{
    const Habits *habits = g_hash_table_lookup(planning->cluster->habits, guest->uuid);
    if (!host_can_steer(source))
        return fail(error, "its host's lifeboat-dom0d is too old to hold a stage");
    if (guest->must_stop)
        return fail(error, "it cannot be copied while it runs");
    if (habits && habits->outruns_copier && habits->busy_share > TOO_BUSY)
        return fail(error, "it rewrites nearly all that would be copied");
    if (!may_stage_again(planning, source, guest, error))
        return false;
    if (planning->live_stages >= planning->cluster->settings->limits.stages)
        return fail(error, "the cluster is at its limit of stages");
    const char *limit = limit_reached(planning, source, NULL);
    return !limit || fail(error, "%s", limit);
}

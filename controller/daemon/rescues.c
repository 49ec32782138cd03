/* Carries out what the planner decides, and tells the admin. */
#include "controller/daemon/controller.h"

#include "common/text.h"
#include "controller/executor/executor.h"

/* With no news, plans are remade every second, or more rarely where that would take more than this
 * share of the time. */
static const double IDLE_PLANNING_SHARE = 0.01;
static const double LONGEST_PLAN_AGE = 10;

/* Once for each guest and decision, though the plan is made again every second. */
static void announce_decision(Controller *controller, const Rescue *rescue,
                              const Placement *placement)
{
    GHashTable *told = member_of(controller, rescue->source)->decisions;
    const Wire__Guest *guest = placement->guest;
    if (g_hash_table_lookup(told, guest->uuid) == decision_names[placement->decision])
        return;
    g_hash_table_insert(told, g_strdup(guest->uuid), (char *)decision_names[placement->decision]);

    Wire__Severity severity = rescue->source->health == HEALTH_FAILING ? WIRE__SEVERITY__CRITICAL
                                                                       : WIRE__SEVERITY__WARNING;
    if (placement->decision == DECISION_STUCK)
        controller_event(controller, severity, "guest_stuck", rescue->source, guest->name,
                         "%s cannot leave %s: %s", guest->name, rescue->source->name,
                         placement->reason);
    else if (placement->decision == DECISION_WITHHOLD)
        controller_event(controller, severity, "move_withheld", rescue->source, guest->name,
                         "would move %s from %s to %s, but %s", guest->name, rescue->source->name,
                         placement->target->name, placement->reason);
}

static void announce_lateness(Controller *controller, Host *host, const Placement *placement)
{
    GHashTable *told = member_of(controller, host)->decisions;
    const Wire__Guest *guest = placement->guest;
    if (!placement->too_late || !g_hash_table_add(told, g_strconcat("late ", guest->uuid, NULL)))
        return;
    g_autofree char *left = text_duration(host_time_left(host, controller_now(controller)));
    g_autofree char *needed = text_duration(ceil(placement->estimate.seconds));
    controller_event(controller, WIRE__SEVERITY__CRITICAL, "too_late", host, guest->name,
                     "it is probably too late for %s: %s is expected to fail in %s, and its move "
                     "takes %s%s after those before it. It is tried all the same",
                     guest->name, host->name, left, placement->estimate.measured ? "" : "perhaps ",
                     needed);
}

static void announce_rescue(Controller *controller, const Rescue *rescue)
{
    for (unsigned i = 0; i < rescue->placements->len; i++) {
        announce_decision(controller, rescue, rescue->placements->pdata[i]);
        if (!rescue->withheld)
            announce_lateness(controller, rescue->source, rescue->placements->pdata[i]);
    }
    GHashTable *told = member_of(controller, rescue->source)->decisions;
    if (rescue->placements->len == 0 && g_hash_table_size(told) > 0) {
        g_hash_table_remove_all(told);
        controller_event(controller, WIRE__SEVERITY__INFO, "host_empty", rescue->source, NULL,
                         "%s has no guests left", rescue->source->name);
    }
}

static void carry_out(Controller *controller, const Rescue *rescue)
{
    if (!rescue->staging)
        announce_rescue(controller, rescue);
    for (unsigned i = 0; i < rescue->placements->len && !controller->storage_fault; i++) {
        const Placement *placement = rescue->placements->pdata[i];
        if (placement->decision == DECISION_MOVE || placement->decision == DECISION_STAGE)
            moves_begin(controller, rescue->source, placement, rescue->cause);
    }
}

void rescues_drop_stages(Controller *controller, const Plan *plan)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, plan->drops);
    for (void *stage, *why; g_hash_table_iter_next(&each, &stage, &why);) {
        if (move_cancel(stage, why, NULL))
            moves_save(controller, stage);
    }
}

void rescues_review(Controller *controller)
{
    double now = controller_now(controller);
    if (now < controller->next_plan)
        return;
    g_autoptr(Plan) plan = plan_rescues(controller->cluster, now, NULL);
    double cost = controller_now(controller) - now;
    controller->next_plan = now + fmin(cost / IDLE_PLANNING_SHARE, LONGEST_PLAN_AGE);

    rescues_drop_stages(controller, plan);
    for (unsigned i = 0; i < plan->rescues->len; i++)
        carry_out(controller, plan->rescues->pdata[i]);
}

/* Carries out what the planner and the executor decide, and tells the admin. */
#include "controller/daemon/controller.h"

#include "common/text.h"
#include "controller/executor/executor.h"
#include "controller/store/records.h"

enum {
    DAY = 86400,
    KEPT_MOVES = 1000, /* or a day's worth, if that is more */
    KEPT_MOVE_DAYS = 30,
};

/* ---- Moves ---- */

typedef struct {
    Controller *controller;
    char *id;
    unsigned revision;
} MoveSaving;

static void send_forget(Controller *controller, const Move *move, Host *host)
{
    Member *member = member_of(controller, host);
    if (!member->link || !move_is_over(move) || move->stored_revision != move->revision)
        return;
    Wire__ControllerMessage message = WIRE__CONTROLLER_MESSAGE__INIT;
    message.body_case = WIRE__CONTROLLER_MESSAGE__BODY_FORGET_MOVE;
    message.forget_move = move->id;
    link_send(member->link, &message);
}

static void on_move_saved(void *data, json_t *rows G_GNUC_UNUSED, const GError *error)
{
    g_autofree MoveSaving *saving = data;
    g_autofree char *id = saving->id;
    Move *move = cluster_find_move(saving->controller->cluster, id);
    if (error || !move || move->stored_revision == saving->revision)
        return;
    move->stored_revision = saving->revision;
    send_forget(saving->controller, move, move->source.host);
    send_forget(saving->controller, move, move->target.host);
    controller_review_soon(saving->controller);
}

void rescues_save_move(Controller *controller, Move *move)
{
    g_autofree char *key = record_move_key(move);
    MoveSaving saving = {controller, g_strdup(move->id), move->revision};
    controller_save(controller, key, record_of_move(move), on_move_saved,
                    g_memdup2(&saving, sizeof saving));
}

Move *rescues_begin_move(Controller *controller, Host *source, const Placement *placement,
                         Cause cause)
{
    if (cause != CAUSE_ADMIN && source->health == HEALTH_FAILING && !source->condemned) {
        source->condemned = true;
        controller_save_host(controller, source, NULL, NULL);
    }
    g_autofree char *id = g_uuid_string_random();
    Move *move = cluster_add_move(controller->cluster, id, placement->guest, placement->cpus,
                                  source, placement->target);
    move->cause = cause;
    move->started = move->last_news = controller_now(controller);
    rescues_save_move(controller, move);
    controller_event(controller, WIRE__SEVERITY__INFO, "move_started", source, move->guest->name,
                     "moving %s from %s to %s", move->guest->name, source->name,
                     placement->target->name);
    return move;
}

static void announce_outcome(Controller *controller, const Move *move)
{
    const char *guest = move->guest->name, *from = move->source.host->name,
               *to = move->target.host->name;
    const Host *host = move->source.host;
    g_autofree char *reason = move_reason(move);
    g_autofree char *duration = text_duration(move->decided - move->started);
    if (move->outcome == OUTCOME_MOVED)
        controller_event(controller, WIRE__SEVERITY__INFO, "move_done", host, guest,
                         "moved %s from %s to %s in %s", guest, from, to, duration);
    else if (move->outcome == OUTCOME_FAILED)
        controller_event(controller, WIRE__SEVERITY__WARNING, "move_failed", host, guest,
                         "could not move %s from %s to %s: %s", guest, from, to, reason);
    else if (move->outcome == OUTCOME_IN_DOUBT)
        controller_event(
            controller, WIRE__SEVERITY__CRITICAL, "move_in_doubt", host, guest,
            "the move of %s from %s (%s) to %s (%s) is stuck, and the guest may be paused. "
            "It goes on when both hosts are back; if one is off for good, see 'lifeboat settle'",
            guest, from, phase_name(move->source.phase), to, phase_name(move->target.phase));
}

static void send_order(Controller *controller, Move *move, MoveEnd *end)
{
    g_autoptr(Wire__MoveOrder) order = move_take_order(move, end, controller_now(controller));
    if (!order)
        return;
    Wire__ControllerMessage message = WIRE__CONTROLLER_MESSAGE__INIT;
    message.body_case = WIRE__CONTROLLER_MESSAGE__BODY_MOVE;
    message.move = order;
    link_send(member_of(controller, end->host)->link, &message);
}

static void advance_move(Controller *controller, Move *move)
{
    if (move_review(move, controller->settings, controller_now(controller))) {
        announce_outcome(controller, move);
        rescues_save_move(controller, move);
    }
    send_order(controller, move, &move->target);
    send_order(controller, move, &move->source);
}

/* Only an admin who starts a guest by hand, or vouches wrongly, can bring this about. */
static void check_single_copy(Controller *controller, const Move *move)
{
    if (!move_is_over(move) || !phase_has_started(move->target.phase) ||
        !host_find_guest(move->source.host, move->guest) ||
        !host_find_guest(move->target.host, move->guest))
        return;
    controller_event(controller, WIRE__SEVERITY__CRITICAL, "guest_doubled", move->source.host,
                     move->guest->name, "%s is on both %s and %s: stop one of them now",
                     move->guest->name, move->source.host->name, move->target.host->name);
}

void rescues_take_reports(Member *member, const Wire__HostState *state)
{
    Controller *controller = member->controller;
    for (size_t i = 0; i < state->n_moves; i++) {
        Move *move = cluster_find_move(controller->cluster, state->moves[i]->id);
        if (!move)
            continue;
        unsigned revision = move->revision;
        move_observe(move, member->host, state->moves[i], controller_now(controller));
        if (move->revision == revision) {
            send_forget(controller, move, member->host);
            continue;
        }
        rescues_save_move(controller, move);
        advance_move(controller, move);
        check_single_copy(controller, move);
        controller_review_soon(controller);
    }
}

void rescues_repeat_orders(Member *member)
{
    GPtrArray *moves = member->controller->cluster->moves;
    for (unsigned i = 0; i < moves->len; i++) {
        Move *move = moves->pdata[i];
        move->source.ordered &= move->source.host != member->host;
        move->target.ordered &= move->target.host != member->host;
    }
}

static void forget_old_moves(Controller *controller)
{
    GPtrArray *moves = controller->cluster->moves;
    double now = controller_now(controller);
    for (unsigned i = 0; i < moves->len;) {
        Move *move = moves->pdata[i];
        double days = (now - move->started) / DAY;
        if (days < 1)
            return;
        if (move_is_decided(move) &&
            (days > KEPT_MOVE_DAYS || (move_is_over(move) && moves->len > KEPT_MOVES))) {
            g_autofree char *key = record_move_key(move);
            controller_save(controller, key, NULL, NULL, NULL);
            g_ptr_array_remove_index(moves, i);
        } else {
            i++;
        }
    }
}

/* ---- Plans ---- */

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

static void carry_out(Controller *controller, const Rescue *rescue)
{
    for (unsigned i = 0; i < rescue->placements->len; i++) {
        const Placement *placement = rescue->placements->pdata[i];
        announce_decision(controller, rescue, placement);
        if (placement->decision == DECISION_MOVE && !controller->storage_fault)
            rescues_begin_move(controller, rescue->source, placement, rescue->cause);
    }
    GHashTable *told = member_of(controller, rescue->source)->decisions;
    if (rescue->placements->len == 0 && g_hash_table_size(told) > 0) {
        g_hash_table_remove_all(told);
        controller_event(controller, WIRE__SEVERITY__INFO, "host_empty", rescue->source, NULL,
                         "%s has no guests left", rescue->source->name);
    }
}

void rescues_review(Controller *controller)
{
    Cluster *cluster = controller->cluster;
    forget_old_moves(controller);
    for (unsigned i = 0; i < cluster->moves->len; i++)
        advance_move(controller, cluster->moves->pdata[i]);

    g_autoptr(GPtrArray) rescues = plan_rescues(cluster, controller_now(controller), NULL);
    for (unsigned i = 0; i < rescues->len; i++)
        carry_out(controller, rescues->pdata[i]);
}

/* Sees each move through as the executor says, stores it, and tells the admin. */
#include "controller/daemon/controller.h"

#include "common/text.h"
#include "controller/executor/executor.h"
#include "controller/planner/estimate.h"
#include "controller/store/records.h"

enum {
    DAY = 86400,
    KEPT_MOVES = 1000, /* or a day's worth, if that is more */
    KEPT_MOVE_DAYS = 30,
    KEPT_HABITS_DAYS = 365,
};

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

void moves_save(Controller *controller, Move *move)
{
    g_autofree char *key = record_move_key(move);
    MoveSaving saving = {controller, g_strdup(move->id), move->revision};
    controller_save(controller, key, record_of_move(move), on_move_saved,
                    g_memdup2(&saving, sizeof saving));
}

static Move *add_move(Controller *controller, Host *source, const Placement *placement)
{
    g_autofree char *id = g_uuid_string_random();
    Move *move = cluster_add_move(controller->cluster, id, placement->guest, placement->cpus,
                                  source, placement->target);
    move->staged = placement->decision == DECISION_STAGE;
    move->intent = move->told_intent = move->staged ? WIRE__INTENT__STAGE : WIRE__INTENT__FINISH;
    move->started = move->last_news = controller_now(controller);
    return move;
}

Move *moves_begin(Controller *controller, Host *source, const Placement *placement, Cause cause)
{
    bool staging = placement->decision == DECISION_STAGE;
    bool flees =
        cause == CAUSE_HEALTH || (cause == CAUSE_DRAIN && source->health == HEALTH_FAILING);
    if (flees && !staging && !source->condemned) {
        source->condemned = true;
        controller_save_host(controller, source, NULL, NULL);
    }
    Move *move = placement->stage;
    if (move)
        move_finish(move, controller_now(controller));
    else
        move = add_move(controller, source, placement);
    move->cause = cause;
    move->bandwidth = placement->bandwidth;
    move->may_pause_long = placement->may_pause_long;
    move->estimate = placement->estimate;
    moves_save(controller, move);
    controller_event(controller, WIRE__SEVERITY__INFO, staging ? "stage_started" : "move_started",
                     source, move->guest->name, "%s %s from %s to %s%s",
                     staging ? "staging" : "moving", move->guest->name, source->name,
                     placement->target->name, placement->stage ? ", where it is staged" : "");
    return move;
}

static void announce_outcome(Controller *controller, const Move *move)
{
    const char *guest = move->guest->name, *from = move->source.host->name,
               *to = move->target.host->name;
    const Host *host = move->source.host;
    g_autofree char *reason = move_reason(move);
    g_autofree char *duration = text_duration(move->decided - move_ordered_at(move));
    if (move->outcome == OUTCOME_MOVED)
        controller_event(controller, WIRE__SEVERITY__INFO, "move_done", host, guest,
                         "moved %s from %s to %s in %s", guest, from, to, duration);
    else if (move->outcome == OUTCOME_FAILED)
        controller_event(controller, WIRE__SEVERITY__WARNING, "move_failed", host, guest,
                         "could not move %s from %s to %s: %s", guest, from, to, reason);
    else if (move->outcome == OUTCOME_CANCELLED)
        controller_event(controller, WIRE__SEVERITY__INFO, "move_cancelled", host, guest,
                         "%s stays on %s: %s", guest, from, reason);
    else if (move->outcome == OUTCOME_LET_GO)
        controller_event(controller, WIRE__SEVERITY__INFO, "stage_let_go", host, guest,
                         "let go of the stage of %s on %s: %s", guest, to, reason);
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
        moves_save(controller, move);
        controller_review_soon(controller);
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

static void check_running(Controller *controller, const Move *move)
{
    if (move->target.phase == WIRE__PHASE__ARRIVED && move->target.reason)
        controller_event(controller, WIRE__SEVERITY__CRITICAL, "guest_unwell", move->target.host,
                         move->guest->name, "%s has moved to %s, but does not seem to run: %s",
                         move->guest->name, move->target.host->name, move->target.reason);
}

static gboolean forget_old_habits(void *uuid, void *habits, void *controller)
{
    if ((controller_now(controller) - ((Habits *)habits)->learnt) / DAY < KEPT_HABITS_DAYS)
        return false;
    g_autofree char *key = record_habits_key(uuid);
    controller_save(controller, key, NULL, NULL, NULL);
    return true;
}

/* What is learnt has records of its own, which outlast the move's. */
static void learn(Controller *controller, const Move *move)
{
    Cluster *cluster = controller->cluster;
    if (move->source.phase != WIRE__PHASE__MOVED ||
        !estimate_learn(cluster, move, controller_now(controller)))
        return;
    g_autofree char *key = record_habits_key(move->guest->uuid);
    const Habits *habits = g_hash_table_lookup(cluster->habits, move->guest->uuid);
    controller_save(controller, key, record_of_habits(habits), NULL, NULL);
    controller_save_host(controller, move->source.host, NULL, NULL);
    controller_save_host(controller, move->target.host, NULL, NULL);
    g_hash_table_foreach_remove(cluster->habits, forget_old_habits, controller);
}

void moves_take_reports(Member *member, const Wire__HostState *state)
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
        moves_save(controller, move);
        advance_move(controller, move);
        check_single_copy(controller, move);
        if (member->host == move->source.host)
            learn(controller, move);
        else
            check_running(controller, move);
        controller_review_soon(controller);
    }
}

void moves_repeat_orders(Member *member)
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

void moves_review(Controller *controller)
{
    forget_old_moves(controller);
    for (unsigned i = 0; i < controller->cluster->moves->len; i++)
        advance_move(controller, controller->cluster->moves->pdata[i]);
}

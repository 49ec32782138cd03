#include "controller/executor/executor.h"

#include "common/text.h"

/* A host that is up acknowledges an order well within this. */
static const double ACKNOWLEDGE_SECONDS = 10;

static bool belongs_to(const Move *move, const MoveEnd *end, Wire__Phase phase)
{
    return phase == WIRE__PHASE__ANNOUNCED || phase_is_targets(phase) == (end == &move->target);
}

void move_observe(Move *move, const Host *host, const Wire__MoveReport *report, double now)
{
    MoveEnd *end = host == move->source.host ? &move->source : &move->target;
    if (end->host != host || !belongs_to(move, end, report->phase))
        return;
    if (end == &move->source && report->copied_bytes > move->copied_bytes) {
        move->copied_bytes = report->copied_bytes;
        move->last_news = now;
    }
    if (report->phase > end->phase) {
        end->phase = report->phase;
        text_replace(&end->reason, *report->reason ? report->reason : NULL);
        move->last_news = now;
        move->revision++;
    }
}

static Outcome judge(const Move *move, const Settings *settings, double now)
{
    Wire__Phase source = move->source.phase, target = move->target.phase;
    bool source_is_up = move->source.host->liveness == LIVENESS_UP;
    double quiet = now - move->last_news;

    if (target == WIRE__PHASE__ARRIVED || source == WIRE__PHASE__MOVED)
        return OUTCOME_MOVED;
    if (move_is_decided(move))
        return move->outcome;
    if (source == WIRE__PHASE__ABORTED)
        return OUTCOME_FAILED;
    if (target == WIRE__PHASE__REFUSED && quiet > ACKNOWLEDGE_SECONDS &&
        (!source_is_up || source <= WIRE__PHASE__ANNOUNCED))
        return OUTCOME_FAILED;

    bool may_be_stuck = source >= WIRE__PHASE__RELEASED || target >= WIRE__PHASE__COMPLETE ||
                        !source_is_up || move->target.host->liveness != LIVENESS_UP;
    return may_be_stuck && quiet > 2 * settings->silent_after ? OUTCOME_IN_DOUBT
                                                              : OUTCOME_UNDER_WAY;
}

bool move_review(Move *move, const Settings *settings, double now)
{
    Outcome outcome = judge(move, settings, now);
    if (outcome == move->outcome)
        return false;
    move->outcome = outcome;
    move->decided = now;
    move->revision++;
    return true;
}

static Wire__MoveOrder *write_order(const Move *move, const MoveEnd *other, Wire__Phase peer_phase)
{
    g_autofree char *address = host_migration_address(other->host);
    Wire__MoveOrder order = WIRE__MOVE_ORDER__INIT;
    order.id = move->id;
    order.incoming = other == &move->source;
    order.guest_uuid = move->guest->uuid;
    order.guest_name = move->guest->name;
    order.toolstack = move->guest->toolstack;
    order.peer = other->host->name;
    order.peer_address = address;
    order.peer_port = other->host->migration_port;
    order.n_from_cpus = order.n_to_cpus = move->cpus->len;
    order.from_cpus = move->guest->pinned_cpus;
    order.to_cpus = (uint32_t *)move->cpus->data;
    order.peer_phase = peer_phase;
    return wire_copy(&order);
}

Wire__MoveOrder *move_take_order(Move *move, MoveEnd *end, double now)
{
    const MoveEnd *other = end == &move->source ? &move->target : &move->source;
    if (move->stored_revision == 0 || end->host->liveness != LIVENESS_UP ||
        phase_has_ended(end->phase))
        return NULL;

    /* Past this wait the source is ordered anyway: it will fail to call, and so end the move. */
    if (end == &move->source && other->phase == WIRE__PHASE__UNKNOWN &&
        now < move->started + ACKNOWLEDGE_SECONDS)
        return NULL;

    if (other->admins_word > end->told && move->stored_revision != move->revision)
        return NULL; /* or a restart could let an admin vouch for the opposite too */

    Wire__Phase peer_phase = MAX(other->phase, other->admins_word);
    if (end->ordered && end->told == peer_phase)
        return NULL;
    end->ordered = true;
    end->told = peer_phase;
    return write_order(move, other, peer_phase);
}

bool move_settle(Move *move, const Host *keeper, GError **error)
{
    bool on_source = keeper == move->source.host;
    MoveEnd *other = on_source ? &move->target : &move->source;
    if (!on_source && keeper != move->target.host)
        return fail(error, "the move is from %s to %s", move->source.host->name,
                    move->target.host->name);
    if (other->host->liveness == LIVENESS_UP && other->phase != WIRE__PHASE__LOST)
        return fail(error, "%s is up, so the hosts will settle this themselves", other->host->name);
    if (on_source ? phase_has_started(other->phase) : phase_has_given_up(other->phase))
        return fail(error, "the guest has already run on %s", other->host->name);
    if (!on_source && move->target.phase != WIRE__PHASE__COMPLETE)
        return fail(error, "%s has no whole copy of the guest", keeper->name);
    if ((on_source ? &move->source : &move->target)->admins_word != WIRE__PHASE__UNKNOWN)
        return fail(error, "it was already settled on %s", other->host->name);

    other->admins_word = on_source ? WIRE__PHASE__REFUSED : WIRE__PHASE__RELEASED;
    move->revision++;
    return true;
}

char *move_reason(const Move *move)
{
    const char *source = move->source.reason ? move->source.reason : "";
    const char *target = move->target.reason;
    if (!target || strstr(source, target))
        return g_strdup(source);
    return g_strdup_printf("%s%son %s, %s", source, *source ? "; " : "", move->target.host->name,
                           target);
}

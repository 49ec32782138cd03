#include "controller/executor/executor.h"

#include "common/text.h"

/* A host that is up acknowledges an order well within this. */
static const double ACKNOWLEDGE_SECONDS = 10;

/* On the wire, 0 seconds left would mean no deadline at all. */
static const double LEAST_SECONDS_LEFT = 1;

/* A deadline is news once it has moved by this share of the time left, and by some seconds. */
static const double DEADLINE_DRIFT = 0.25;
static const double DEADLINE_DRIFT_SECONDS = 5;

static bool belongs_to(const Move *move, const MoveEnd *end, Wire__Phase phase)
{
    return phase == WIRE__PHASE__ANNOUNCED || phase_is_targets(phase) == (end == &move->target);
}

/* These figures are stored and learnt from, so one absurd report would last. */
static bool is_plausible(const Wire__Progress *progress)
{
    const double figures[] = {progress->seconds,      progress->copy_seconds,
                              progress->link_seconds, progress->pause_seconds,
                              progress->copied_bytes, progress->left_bytes,
                              progress->sent_bytes,   progress->busy_bytes};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        if (!(figures[i] >= 0 && figures[i] < 1e18))
            return false;
    }
    return true;
}

static void observe_progress(Move *move, const Wire__MoveReport *report, double now)
{
    const Wire__Progress *progress = report->progress;
    uint64_t copied = MAX(move->progress.copied_bytes, report->copied_bytes);
    if (copied > move->progress.copied_bytes)
        move->last_news = now;
    if (progress && is_plausible(progress) && report->phase >= move->source.phase) {
        if (progress->held && !move->was_held) {
            move->was_held = true;
            move->revision++;
        }
        /* The freshest report gives the least, and one from after a hold never does. */
        move->lag = fmin(move->lag, fmax(now - move->started - progress->seconds, 0));
        ProtobufCMessage own = move->progress.base; /* the report's points at its unknown fields */
        move->progress = *progress;
        move->progress.base = own;
    }
    move->progress.copied_bytes = MAX(move->progress.copied_bytes, copied);
}

void move_observe(Move *move, const Host *host, const Wire__MoveReport *report, double now)
{
    MoveEnd *end = host == move->source.host ? &move->source : &move->target;
    if (end->host != host || !belongs_to(move, end, report->phase))
        return;
    if (end == &move->source)
        observe_progress(move, report, now);
    if (report->phase > end->phase) {
        end->phase = report->phase;
        text_replace(&end->reason, *report->reason ? report->reason : NULL);
        move->last_news = now;
        move->revision++;
    }
}

static Outcome outcome_of_staying(const Move *move)
{
    if (move->staged && move->finish_ordered == 0)
        return OUTCOME_LET_GO;
    return move->intent == WIRE__INTENT__CANCEL ? OUTCOME_CANCELLED : OUTCOME_FAILED;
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
        return outcome_of_staying(move);
    if (target == WIRE__PHASE__REFUSED && quiet > ACKNOWLEDGE_SECONDS &&
        (!source_is_up || source <= WIRE__PHASE__ANNOUNCED))
        return outcome_of_staying(move);
    if (move_is_stage(move))
        return OUTCOME_UNDER_WAY; /* however quiet: its guest has not been stopped */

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

/* A stage has no deadline, or the source might stop the guest to meet it. */
static double seconds_left(const Move *move, double now)
{
    if (move->told_intent != WIRE__INTENT__FINISH)
        return INFINITY;
    return fmax(host_time_left(move->source.host, now), LEAST_SECONDS_LEFT);
}

static bool deadline_has_moved(const Move *move, double now)
{
    double left = seconds_left(move, now);
    double told = fmax(move->told_deadline - now, LEAST_SECONDS_LEFT);
    return left != told &&
           fabs(left - told) > fmax(DEADLINE_DRIFT * fmin(left, told), DEADLINE_DRIFT_SECONDS);
}

/* Makes the source's order due again if what it was told is out of date. */
static void review_terms(Move *move, double now)
{
    if (move->told_intent != move->intent && move->stored_revision >= move->intent_revision) {
        move->told_intent = move->intent;
        move->source.ordered = false;
    }
    if (move->source.phase < WIRE__PHASE__RELEASED && deadline_has_moved(move, now))
        move->source.ordered = false;
    if (!move->source.ordered)
        move->told_deadline = now + seconds_left(move, now);
}

static void write_terms(Wire__MoveOrder *order, const Move *move, double now)
{
    const HostProfile *profile = move->source.host->profile;
    double left = seconds_left(move, now);
    order->intent = move->told_intent;
    /* Any other guest begins live: the source sees its writes, of which we know only the past. */
    order->method = move->guest->must_stop ? WIRE__METHOD__STOP_AND_COPY : WIRE__METHOD__LIVE;
    order->longest_pause = move->may_pause_long ? 0 : profile->longest_pause;
    order->seconds_left = isfinite(left) ? left : 0;
    order->stage_seconds = profile->stage_time;
    order->bandwidth = move->bandwidth;
}

static Wire__MoveOrder *write_order(const Move *move, const MoveEnd *other, Wire__Phase peer_phase,
                                    double now)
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
    write_terms(&order, move, now);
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

    review_terms(move, now);
    Wire__Phase peer_phase = MAX(other->phase, other->admins_word);
    if (end->ordered && end->told == peer_phase)
        return NULL;
    end->ordered = true;
    end->told = peer_phase;
    return write_order(move, other, peer_phase, now);
}

static void set_intent(Move *move, Wire__Intent intent)
{
    move->intent = intent;
    move->intent_revision = ++move->revision;
}

void move_finish(Move *move, double now)
{
    move->finish_ordered = move->last_news = now;
    set_intent(move, WIRE__INTENT__FINISH);
}

bool move_cancel(Move *move, const char *why, GError **error)
{
    const Host *source = move->source.host;
    if (move->source.phase == WIRE__PHASE__RELEASED || phase_has_started(move->target.phase))
        return fail(error, "it is too late: %s has released the guest", source->name);
    if (!move->staged && !host_can_steer(source))
        return fail(error,
                    source->inventory ? "the lifeboat-dom0d of %s is too old to cancel a move"
                                      : "%s or its hypervisor does not answer",
                    source->name);
    text_replace(&move->dropped, why);
    set_intent(move, WIRE__INTENT__CANCEL);
    return true;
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
    if (move->dropped && move->outcome != OUTCOME_MOVED)
        return g_strdup(move->dropped);
    const char *source = move->source.reason ? move->source.reason : "";
    const char *target = move->target.reason;
    if (!target || strstr(source, target))
        return g_strdup(source);
    return g_strdup_printf("%s%son %s, %s", source, *source ? "; " : "", move->target.host->name,
                           target);
}

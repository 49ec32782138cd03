#include "dom0d/move/handover.h"

static const Step END = {.action = ACTION_END};
static const Step WAIT = {.action = ACTION_WAIT};

static Step enter(Wire__Phase phase, const char *reason)
{
    return (Step){ACTION_NONE, phase, reason};
}

static Step act(Action action, Wire__Phase next)
{
    return (Step){action, next, NULL};
}

static Step after_copying(const Situation *now)
{
    Wire__Phase peer = now->peer_phase;
    if (peer == WIRE__PHASE__REFUSING || peer == WIRE__PHASE__REFUSED)
        return enter(WIRE__PHASE__UNDOING, "the target refused the guest");
    if (peer > WIRE__PHASE__COMPLETE) /* an admin said go for us */
        return enter(WIRE__PHASE__RELEASED, NULL);

    /* After a reboot, the target's copy is the only one left, if it is whole. */
    bool wiped_out = now->copy == COPY_NONE && now->rebooted;
    if (now->called_off && !wiped_out)
        return enter(WIRE__PHASE__UNDOING, CALLED_OFF);
    if (peer == WIRE__PHASE__COMPLETE && (now->copy == COPY_STOPPED || wiped_out))
        return enter(WIRE__PHASE__RELEASED, NULL);
    return wiped_out ? WAIT : enter(WIRE__PHASE__UNDOING, "the copy was interrupted");
}

static Step after_release(const Situation *now)
{
    if (phase_has_started(now->peer_phase))
        return act(ACTION_RETIRE, WIRE__PHASE__MOVED);
    if (now->peer_phase == WIRE__PHASE__REFUSED)
        return enter(WIRE__PHASE__UNDOING, "the target refused the guest");
    if (now->copy == COPY_RUNNING || now->copy == COPY_OTHER)
        return enter(WIRE__PHASE__UNDOING, "someone started the guest on the source");
    if (now->copy == COPY_NONE && now->peer_phase == WIRE__PHASE__LOST)
        return enter(WIRE__PHASE__UNDOING, "both hosts lost the guest");
    return WAIT;
}

Step handover_source_step(const Situation *now)
{
    switch (now->phase) {
    case WIRE__PHASE__ANNOUNCED:
        if (now->peer_phase > WIRE__PHASE__ANNOUNCED)
            return enter(WIRE__PHASE__ABORTED, "the target no longer expects the guest");
        if (now->called_off)
            return enter(WIRE__PHASE__ABORTED, CALLED_OFF);
        return act(ACTION_SEND, WIRE__PHASE__UNKNOWN);
    case WIRE__PHASE__COPYING:
        return after_copying(now);
    case WIRE__PHASE__RELEASED:
        return after_release(now);
    case WIRE__PHASE__UNDOING:
        return act(ACTION_REVIVE, WIRE__PHASE__ABORTED);
    case WIRE__PHASE__ABORTED:
        return phase_has_ended(now->peer_phase) ? END : WAIT;
    default:
        return END;
    }
}

static bool has_said_go(Wire__Phase source)
{
    return source == WIRE__PHASE__RELEASED || source == WIRE__PHASE__MOVED;
}

static Step before_receiving(const Situation *now)
{
    if (has_said_go(now->peer_phase)) /* refusing would promise that the guest never ran here */
        return enter(WIRE__PHASE__LOST, "the target has lost its record of the move");
    if (phase_has_given_up(now->peer_phase))
        return enter(WIRE__PHASE__REFUSED, NULL);
    return now->overdue ? enter(WIRE__PHASE__REFUSED, "the source never sent the guest") : WAIT;
}

static Step with_whole_copy(const Situation *now)
{
    bool starting = now->phase == WIRE__PHASE__STARTING;
    if (now->copy == COPY_RUNNING)
        return enter(WIRE__PHASE__STARTED, NULL);
    if (now->copy == COPY_OTHER || (now->copy == COPY_NONE && starting))
        return enter(WIRE__PHASE__LOST, "the guest may have run on the target, which then lost it");
    if (now->copy == COPY_NONE)
        return enter(WIRE__PHASE__REFUSING, "the target lost its copy");
    if (phase_has_given_up(now->peer_phase))
        return enter(WIRE__PHASE__REFUSING, NULL);
    if (starting)
        return act(ACTION_START, WIRE__PHASE__STARTED);
    return has_said_go(now->peer_phase) ? enter(WIRE__PHASE__STARTING, NULL) : WAIT;
}

Step handover_target_step(const Situation *now)
{
    switch (now->phase) {
    case WIRE__PHASE__ANNOUNCED:
        return before_receiving(now);
    case WIRE__PHASE__RECEIVING:
        return enter(WIRE__PHASE__REFUSING, "the copy was interrupted");
    case WIRE__PHASE__COMPLETE:
    case WIRE__PHASE__STARTING:
        return with_whole_copy(now);
    case WIRE__PHASE__STARTED:
        return act(ACTION_ADOPT, WIRE__PHASE__ARRIVED);
    case WIRE__PHASE__REFUSING:
        return act(ACTION_DISCARD, WIRE__PHASE__REFUSED);
    default:
        return END;
    }
}

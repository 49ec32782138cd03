/* The source's end of a move. It leads: it calls the target, and goes on until the move ends. */
#include "dom0d/move/worker.h"

#include "common/files.h"
#include "common/process.h"
#include "common/text.h"
#include "dom0d/move/journal.h"
#include "dom0d/move/pilot.h"

static const double FIRST_RETRY_SECONDS = 0.25;
static const double LAST_RETRY_SECONDS = 4;

/* How long a guest may take to obey a request to suspend that a killed worker left behind. */
static const double SUSPEND_GRACE_SECONDS = 3;

static bool greet(Worker *worker, Peer **called, GError **error)
{
    if (*called && peer_greet(*called, worker->settings, error))
        worker->peer = g_steal_pointer(called);
    return worker->peer != NULL;
}

static bool ensure_link(Worker *worker, GError **error)
{
    g_autoptr(Peer) called =
        worker->peer ? NULL : peer_call(worker->settings, worker->record->order, error);
    return greet(worker, &called, error);
}

static bool hear_answer(Worker *worker, GError **error)
{
    g_autoptr(Wire__PeerMessage) answer = worker_hear(worker, error);
    if (answer && *answer->reason && !phase_has_started(answer->phase)) {
        g_autofree char *reason =
            g_strdup_printf("on %s, %s", worker->record->order->peer, answer->reason);
        worker_blame(worker, reason);
    }
    return answer != NULL;
}

static bool ask(Worker *worker, Wire__Phase phase, Wire__Offer *offer, GError **error)
{
    Wire__PeerMessage message = WIRE__PEER_MESSAGE__INIT;
    message.phase = phase;
    message.offer = offer;
    return ensure_link(worker, error) && worker_say(worker, &message, error) &&
           hear_answer(worker, error);
}

static bool describe_guest(Worker *worker, GError **error)
{
    Wire__MoveRecord *record = worker->record;
    Domain domain;
    if (!worker_check_alone(worker, error) ||
        !hypervisor_find(worker->hypervisor, record->order, &domain, error))
        return false;
    if (!domain.present || domain.namesake || domain.state != WIRE__GUEST__STATE__RUNNING)
        return fail(error, "the guest is not running on the source");

    record->domid = domain.domid;
    record->may_be_capped =
        hypervisor_get_cap(worker->hypervisor, record->domid, &record->own_cap, NULL);
    g_clear_pointer(&record->offer, wire_free);
    record->offer = worker->toolstack->describe(worker->hypervisor, record, error);
    return record->offer &&
           (!*record->offer->guest->obstacle || fail(error, "%s", record->offer->guest->obstacle));
}

/* Closes the toolstack's stream. */
static bool relay_memory(Worker *worker, Watch *watch, int memory, char *cookie, GError **error)
{
    Opening opening;
    if (!outbound_read_opening(memory, &opening)) {
        descriptor_close(&memory);
        return worker_do(worker, worker->toolstack->finish_sending, error) &&
               fail(error, "the toolstack sent no memory");
    }
    Wire__PeerMessage header = WIRE__PEER_MESSAGE__INIT;
    header.cookie = cookie;
    header.opening = (ProtobufCBinaryData){sizeof opening, (uint8_t *)&opening};
    bool relayed = worker_say(worker, &header, error);
    g_autoptr(Shipper) shipper = shipper_new(worker->peer, worker->peer_stream_version);
    relayed = relayed && pilot_fly(worker, watch, memory, shipper, error);
    g_autoptr(GError) rival = NULL;
    if (!relayed && !worker_check_unrivalled(worker, watch, &rival))
        worker_blame(worker, rival->message);
    descriptor_close(&memory);
    bool sent = worker_do(worker, worker->toolstack->finish_sending, relayed ? error : NULL);
    return relayed && sent && shipper_end(shipper, error);
}

static bool send_memory(Worker *worker, GError **error)
{
    const Wire__MoveRecord *record = worker->record;
    bool live =
        record->order->method != WIRE__METHOD__STOP_AND_COPY && !record->offer->guest->must_stop;
    if (!live && record->order->intent == WIRE__INTENT__STAGE)
        return fail(error, "a guest that must stop to be copied cannot be staged");
    g_autoptr(Watch) watch = watch_open(worker->hypervisor, record, error);
    if (!watch) {
        worker->record->disowned = true; /* we have not touched it, and someone else may have */
        return false;
    }
    if (worker->toolstack->locks_guest && !worker_disable_autostart(worker, error))
        return false;
    if (!live) {
        worker->progress.method = WIRE__METHOD__STOP_AND_COPY;
        worker_note_stop(worker);
    }

    g_autofree char *cookie = NULL;
    int memory = worker->toolstack->start_sending(worker->hypervisor, record, live, &cookie, error);
    if (memory < 0)
        return false;
    if (relay_memory(worker, watch, memory, cookie, error))
        return hear_answer(worker, error);
    if (worker->peer && peer_wait(worker->peer, 0))
        hear_answer(worker, NULL); /* a target that hung up may have said why */
    return false;
}

static bool copy_guest(Worker *worker, GError **error)
{
    Wire__MoveRecord *record = worker->record;
    worker->ordered = monotonic_seconds() - journal_age(worker->settings, record->order->id);
    /* The target's worker starts up while we look at the guest. */
    g_autoptr(Peer) called = peer_call(worker->settings, record->order, error);
    if (!called || !describe_guest(worker, error) || !greet(worker, &called, error) ||
        !worker_enter(worker, WIRE__PHASE__COPYING, error) ||
        !ask(worker, record->phase, record->offer, error))
        return false;
    return worker->peer_phase != WIRE__PHASE__RECEIVING || send_memory(worker, error);
}

/* One try only. Whatever comes of it, the handover's rules decide what follows. */
static bool send_guest(Worker *worker, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!*worker->record->reason && copy_guest(worker, &cause))
        return true;
    if (cause)
        worker_blame(worker, cause->message);
    worker_hang_up(worker);
    return worker->record->phase != WIRE__PHASE__ANNOUNCED ||
           worker_enter(worker, WIRE__PHASE__ABORTED, error);
}

static bool retire(Worker *worker, const Situation *now, GError **error)
{
    if (now->copy == COPY_RUNNING || now->copy == COPY_OTHER) {
        worker_blame(worker, "someone has also started the guest on the source");
        return true;
    }
    return (now->copy == COPY_NONE || worker_do(worker, worker->toolstack->destroy, error)) &&
           worker_do(worker, worker->toolstack->undefine, error);
}

/* Also from a copy that the guest has rebooted into, which inherits it. The target never had it. */
static bool uncap(Worker *worker, const Situation *now, GError **error)
{
    const Wire__MoveRecord *record = worker->record;
    Domain domain;
    if (!record->may_be_capped || now->rebooted)
        return true;
    return hypervisor_find(worker->hypervisor, record->order, &domain, error) &&
           (!domain.present || domain.namesake ||
            hypervisor_set_cap(worker->hypervisor, domain.domid, record->own_cap, error));
}

static bool revive(Worker *worker, const Situation *now, GError **error)
{
    bool ours = now->copy == COPY_STOPPED || now->copy == COPY_RUNNING;
    bool uncapped = uncap(worker, now, error);
    return (!ours || worker_do(worker, worker->toolstack->revive, uncapped ? error : NULL)) &&
           uncapped && worker_keep_guest(worker, now, error);
}

/*
 * The disk of a failing host may refuse the next phase. The guest need not stay suspended for
 * that: once the target has refused it, no record of ours can make it run there.
 */
static void give_up_unrecorded(Worker *worker, const GError *cause)
{
    worker_blame(worker, cause->message);
    if (worker->peer_phase == WIRE__PHASE__REFUSED)
        worker->record->phase = WIRE__PHASE__UNDOING;
    else
        ask(worker, WIRE__PHASE__UNDOING, NULL, NULL);
}

static bool take_step(Worker *worker, const Situation *now, Step step, GError **error)
{
    switch (step.action) {
    case ACTION_SEND:
        return send_guest(worker, error);
    case ACTION_WAIT:
        return ask(worker, now->phase, NULL, error) && worker->peer_phase != now->peer_phase;
    case ACTION_RETIRE:
        if (worker->ordered)
            worker_report(worker);
        worker->ordered = 0;
        return retire(worker, now, error) && worker_conclude(worker, step, error);
    case ACTION_REVIVE:
        return revive(worker, now, error) && worker_conclude(worker, step, error);
    default:
        if (worker_conclude(worker, step, error))
            return true;
        if (now->phase != WIRE__PHASE__ANNOUNCED)
            give_up_unrecorded(worker, *error);
        return false;
    }
}

static void await_late_suspension(Worker *worker)
{
    const double pause = 0.1;
    Situation now;
    if (worker_observe(worker, &now, NULL))
        uncap(worker, &now, NULL);
    for (int i = 0; i < SUSPEND_GRACE_SECONDS / pause; i++) {
        if (!worker_observe(worker, &now, NULL) || now.copy != COPY_RUNNING)
            return;
        g_usleep(pause * G_USEC_PER_SEC);
    }
}

void sender_run(Worker *worker)
{
    if (worker->record->phase == WIRE__PHASE__COPYING)
        await_late_suspension(worker);

    g_autofree char *last_complaint = NULL;
    double delay = FIRST_RETRY_SECONDS;
    while (journal_has(worker->settings, worker->record->order->id)) {
        g_autoptr(GError) error = NULL;
        Situation now;
        if (worker_observe(worker, &now, &error)) {
            Step step = handover_source_step(&now);
            if (step.action == ACTION_END)
                return;
            if (take_step(worker, &now, step, &error)) {
                delay = FIRST_RETRY_SECONDS;
                continue;
            }
        }
        if (error && text_replace(&last_complaint, error->message))
            g_warning("%s: %s; retrying", worker->record->order->guest_name, error->message);
        g_usleep(delay * G_USEC_PER_SEC);
        delay = MIN(2 * delay, LAST_RETRY_SECONDS);
    }
}

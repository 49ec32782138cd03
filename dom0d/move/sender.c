/* The source's end of a move. It leads: it calls the target, and goes on until the move ends. */
#include "dom0d/move/worker.h"

#include "common/files.h"
#include "common/text.h"
#include "dom0d/move/journal.h"
#include "dom0d/move/relay.h"

static const double FIRST_RETRY_SECONDS = 0.25;
static const double LAST_RETRY_SECONDS = 4;

/* How long a guest may take to obey a request to suspend that a killed worker left behind. */
static const double SUSPEND_GRACE_SECONDS = 3;

static bool ensure_link(Worker *worker, GError **error)
{
    if (!worker->peer)
        worker->peer = peer_connect(worker->settings, worker->record->order, error);
    return worker->peer != NULL;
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
    g_clear_pointer(&record->offer, wire_free);
    record->offer = worker->toolstack->describe(worker->hypervisor, record, error);
    return record->offer &&
           (!*record->offer->guest->obstacle || fail(error, "%s", record->offer->guest->obstacle));
}

static void note_progress(void *data, uint64_t bytes)
{
    Worker *worker = data;
    journal_note_progress(worker->settings, worker->record->order->id, bytes);
}

static bool send_memory(Worker *worker, GError **error)
{
    g_autofree char *cookie = NULL;
    int memory =
        worker->toolstack->start_sending(worker->hypervisor, worker->record, &cookie, error);
    if (memory < 0)
        return false;

    Opening opening;
    if (!relay_read_opening(memory, &opening)) {
        descriptor_close(&memory);
        return worker_do(worker, worker->toolstack->finish_sending, error) &&
               fail(error, "the toolstack sent no memory");
    }
    Wire__PeerMessage header = WIRE__PEER_MESSAGE__INIT;
    header.cookie = cookie;
    header.opening = (ProtobufCBinaryData){sizeof opening.bytes, opening.bytes};
    bool relayed = worker_say(worker, &header, error) &&
                   relay_send(worker->peer, memory, note_progress, worker, error);
    descriptor_close(&memory);
    bool sent = worker_do(worker, worker->toolstack->finish_sending, relayed ? error : NULL);

    if (!relayed && worker->peer && peer_wait(worker->peer, 0))
        hear_answer(worker, NULL); /* a target that hung up may have said why */
    return relayed && sent && relay_send_end(worker->peer, error) && hear_answer(worker, error);
}

static bool copy_guest(Worker *worker, GError **error)
{
    Wire__MoveRecord *record = worker->record;
    if (!describe_guest(worker, error) || !ensure_link(worker, error) ||
        !worker_enter(worker, WIRE__PHASE__COPYING, error) ||
        !ask(worker, record->phase, record->offer, error))
        return false;
    if (worker->peer_phase != WIRE__PHASE__RECEIVING)
        return true;
    return (!record->offer->definition->autostart ||
            worker_do(worker, worker->toolstack->disable_autostart, error)) &&
           send_memory(worker, error);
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

static bool revive(Worker *worker, const Situation *now, GError **error)
{
    bool ours = now->copy == COPY_STOPPED || now->copy == COPY_RUNNING;
    return (!ours || worker_do(worker, worker->toolstack->revive, error)) &&
           worker_keep_guest(worker, now, error);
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

/*
 * The target's end of a move. It follows: it does what it can, answers the source, and exits when
 * their link ends. The daemon starts another worker at the next call or word from the controller.
 */
#include "dom0d/move/worker.h"

#include "common/files.h"
#include "dom0d/move/journal.h"
#include "dom0d/move/storage.h"
#include "dom0d/stream/inbound.h"

#include <errno.h>
#include <inttypes.h>

static const double JOURNAL_POLL_SECONDS = 0.5;

static bool answer(Worker *worker, GError **error)
{
    return worker_say(worker, &(Wire__PeerMessage)WIRE__PEER_MESSAGE__INIT, error);
}

/* The controller has checked what it can see. This is what only the host itself can tell. */
static bool admit(Worker *worker, const Wire__Offer *offer, GError **error)
{
    const Wire__MoveOrder *order = worker->record->order;
    if (!offer)
        return fail(error, "the source lost its place in the move");
    if (!offer->guest || !offer->definition ||
        !g_str_equal(offer->guest->uuid, order->guest_uuid) ||
        !g_str_equal(offer->guest->name, order->guest_name))
        return fail(error, "the guest on offer is not the one that was announced");

    Domain domain;
    if (!worker_check_alone(worker, error) ||
        !hypervisor_find(worker->hypervisor, order, &domain, error))
        return false;
    if (domain.present)
        return fail(error, "a guest of that name or UUID is already there");

    uint64_t free_mib;
    if (!hypervisor_free_memory(worker->hypervisor, &free_mib, error))
        return false;
    if (free_mib < offer->guest->memory_mib)
        return fail(error, "%" PRIu64 " MiB are free, and the guest needs %" PRIu64, free_mib,
                    offer->guest->memory_mib);
    return storage_check_offer(&worker->settings->migration, offer, error);
}

static bool receive_memory(Worker *worker, GError **error)
{
    g_autoptr(Wire__PeerMessage) header = worker_hear(worker, error);
    if (!header)
        return false;
    if (header->opening.len != sizeof(Opening))
        return fail(error, "the stream has no opening");
    int memory = worker->toolstack->start_receiving(worker->hypervisor, worker->record,
                                                    header->cookie, error);
    if (memory < 0)
        return false;

    g_autoptr(GError) relay_error = NULL;
    bool relayed =
        inbound_receive(worker->peer, (Opening *)header->opening.data, memory, &relay_error);
    descriptor_close(&memory);
    bool blame_link = !relayed && relay_error->code != EPIPE;
    if (!worker_do(worker, worker->toolstack->finish_receiving, blame_link ? NULL : error) &&
        !blame_link)
        return false;
    return relayed || fail(error, "%s", relay_error->message);
}

static bool receive_guest(Worker *worker, GError **error)
{
    Domain domain;
    if (!answer(worker, error) || !receive_memory(worker, error) ||
        !hypervisor_find(worker->hypervisor, worker->record->order, &domain, error))
        return false;
    if (!domain.present || domain.namesake || domain.state != WIRE__GUEST__STATE__PAUSED)
        return fail(error, "the stream did not hold the guest that was announced");
    worker->record->domid = domain.domid;
    return worker_enter(worker, WIRE__PHASE__COMPLETE, error);
}

static bool consider_offer(Worker *worker, Wire__PeerMessage *message, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!admit(worker, message->offer, &cause)) {
        worker_blame(worker, cause->message);
        return worker_enter(worker, WIRE__PHASE__REFUSED, error);
    }
    worker->record->offer = g_steal_pointer(&message->offer);
    if (!worker_enter(worker, WIRE__PHASE__RECEIVING, error))
        return false;
    if (receive_guest(worker, &cause))
        return true;

    /* The source learns at once, so that its guest does not wait for our clean-up. */
    worker_blame(worker, cause->message);
    if (worker->peer)
        answer(worker, NULL);
    worker_hang_up(worker);
    return true;
}

static bool start(Worker *worker, Step step, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (worker_do(worker, worker->toolstack->unpause, &cause))
        return worker_conclude(worker, step, error);

    Situation now;
    if (!worker_observe(worker, &now, error))
        return false;
    if (now.copy != COPY_STOPPED)
        return true;
    worker_blame(worker, cause->message);
    return worker_enter(worker, WIRE__PHASE__REFUSING, error);
}

/*
 * There is no way back by now, so a guest that is not well is only reported. The paperwork comes
 * second, as it would slow the guest's taking up of its devices.
 */
static bool adopt(Worker *worker, const Situation *now, GError **error)
{
    g_autoptr(GError) trouble = NULL;
    if (!now->rebooted && !hypervisor_confirm_running(worker->hypervisor, worker->record, &trouble))
        worker_blame(worker, trouble->message);
    return worker_do(worker, worker->toolstack->define, error) &&
           worker_keep_guest(worker, now, error);
}

static bool act(Worker *worker, const Situation *now, Action action, GError **error)
{
    if (action == ACTION_ADOPT)
        return adopt(worker, now, error);
    if (action != ACTION_DISCARD)
        return true;
    if (now->copy == COPY_RUNNING || now->copy == COPY_OTHER)
        return fail(error, "someone has started the guest here; the source must not resume it");
    return now->rebooted || worker_do(worker, worker->toolstack->discard, error);
}

/* Takes every step that needs no further word from the source. */
static bool advance(Worker *worker, GError **error)
{
    for (;;) {
        Situation now;
        if (!worker_observe(worker, &now, error))
            return false;
        now.overdue = !worker->peer && receiver_is_overdue(worker->settings, worker->record);

        Step step = handover_target_step(&now);
        if (step.action == ACTION_END || step.action == ACTION_WAIT)
            return true;
        if (step.action == ACTION_START
                ? !start(worker, step, error)
                : !act(worker, &now, step.action, error) || !worker_conclude(worker, step, error))
            return false;
    }
}

bool receiver_is_overdue(const HostSettings *settings, const Wire__MoveRecord *record)
{
    return journal_age(settings, record->order->id) > 30 + 2 * settings->migration.link_timeout;
}

static bool serve_request(Worker *worker, GError **error)
{
    g_autoptr(GError) link_error = NULL;
    g_autoptr(Wire__PeerMessage) message = worker_hear(worker, &link_error);
    if (!message) {
        Wire__Phase phase = worker->record->phase;
        if (!phase_has_ended(phase) && !phase_has_started(phase))
            g_warning("%s: %s", worker->record->order->guest_name, link_error->message);
        return true;
    }
    if (worker->record->phase == WIRE__PHASE__ANNOUNCED && message->phase == WIRE__PHASE__COPYING &&
        !consider_offer(worker, message, error))
        return false;

    bool advanced = advance(worker, error);
    if (worker->peer)
        answer(worker, NULL);
    return advanced;
}

bool receiver_run(Worker *worker, GError **error)
{
    /* While the source is slow to speak, its word may come through the controller. */
    while (worker->peer && journal_has(worker->settings, worker->record->order->id)) {
        if (!(peer_wait(worker->peer, JOURNAL_POLL_SECONDS) ? serve_request(worker, error)
                                                            : advance(worker, error)))
            return false;
    }
    return worker->peer || advance(worker, error);
}

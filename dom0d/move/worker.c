#include "dom0d/move/worker.h"

#include "common/files.h"
#include "common/process.h"
#include "dom0d/move/journal.h"
#include "dom0d/stream/parcel.h"

#include <errno.h>
#include <sched.h>

static void worker_clear(Worker *worker)
{
    worker_hang_up(worker);
    g_clear_pointer(&worker->hypervisor, hypervisor_close);
    g_clear_pointer(&worker->record, wire_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Worker, worker_clear)

bool worker_run(const HostSettings *settings, const char *id, int connection, GError **error)
{
    if (!journal_has(settings, id)) /* it ended, and was forgotten, while we started */
        return true;
    g_autoptr(Wire__MoveRecord) announced = journal_load(settings, id, error);
    if (!announced)
        return false;
    auto_close int lock = -1;
    g_auto(Worker) worker = {.settings = settings, .progress = WIRE__PROGRESS__INIT};

    /* A caller proves who it is before it may hold up the move. */
    if (connection >= 0 &&
        !(worker.peer = peer_accept(settings, announced->order, connection, error)))
        return false;

    /* The worker of the link before this one may not have noticed yet that it broke. */
    double patience = worker.peer ? 2 * settings->migration.link_timeout : 1;
    g_autofree char *lock_path = journal_lock_path(settings, id);
    g_autoptr(GError) lock_error = NULL;
    if ((lock = process_lock(lock_path, patience, &lock_error)) < 0)
        return lock_error->code == EWOULDBLOCK || fail(error, "%s", lock_error->message);
    if (!(worker.record = journal_load(settings, id, error)) ||
        !(worker.hypervisor = hypervisor_open(settings, error)))
        return false;
    worker.toolstack = hypervisor_toolstack(worker.record->order->toolstack);
    if (!worker.toolstack)
        return fail(error, "the guest's toolstack is unknown to this version of Lifeboat");

    /* The stream's two ends then each fill or empty its buffer, and do not take turns at once. */
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    if (worker.record->order->incoming)
        return receiver_run(&worker, error);
    sender_run(&worker);
    return true;
}

Situation situation_from_journal(const HostSettings *settings, const Wire__MoveRecord *record)
{
    g_autofree char *boot_id = hypervisor_boot_id(settings);
    g_autoptr(Wire__MoveOrder) order =
        record->order->incoming ? NULL : journal_latest_order(settings, record, &(double){0});
    return (Situation){
        .called_off = order && order->intent == WIRE__INTENT__CANCEL,
        .phase = record->phase,
        .peer_phase = journal_peer_phase(settings, record->order->id),
        .rebooted = *record->host_boot_id && g_strcmp0(record->host_boot_id, boot_id) != 0,
    };
}

bool worker_observe(Worker *worker, Situation *situation, GError **error)
{
    const Wire__MoveRecord *record = worker->record;
    Domain domain;
    if (!hypervisor_find(worker->hypervisor, record->order, &domain, error))
        return false;

    *situation = situation_from_journal(worker->settings, record);
    situation->peer_phase = worker->peer_phase = MAX(worker->peer_phase, situation->peer_phase);
    Wire__Guest__State stopped =
        record->order->incoming ? WIRE__GUEST__STATE__PAUSED : WIRE__GUEST__STATE__SUSPENDED;
    if (!domain.present)
        situation->copy = COPY_NONE;
    else if (situation->rebooted || domain.namesake || record->disowned ||
             (record->domid && domain.domid != record->domid))
        situation->copy = COPY_OTHER;
    else
        situation->copy = domain.state == stopped ? COPY_STOPPED : COPY_RUNNING;
    return true;
}

bool worker_enter(Worker *worker, Wire__Phase phase, GError **error)
{
    Wire__MoveRecord *record = worker->record;
    if (record->phase == WIRE__PHASE__ANNOUNCED) {
        g_autofree char *boot_id = hypervisor_boot_id(worker->settings);
        wire_set_string(&record->host_boot_id, boot_id);
    }
    Wire__MoveRecord next = *record;
    next.phase = phase;
    if (!journal_store(worker->settings, &next, error))
        return false;
    record->phase = phase;
    g_message("%s %s %s: %s", record->order->guest_name, record->order->incoming ? "from" : "to",
              record->order->peer, phase_name(phase));
    return true;
}

bool worker_conclude(Worker *worker, Step step, GError **error)
{
    if (step.reason)
        worker_blame(worker, step.reason);
    return step.next == WIRE__PHASE__UNKNOWN || worker_enter(worker, step.next, error);
}

void worker_blame(Worker *worker, const char *reason)
{
    if (*worker->record->reason)
        return;
    wire_set_string(&worker->record->reason, reason);
    g_warning("%s: %s", worker->record->order->guest_name, reason);
}

bool worker_do(Worker *worker, ToolstackAction *action, GError **error)
{
    return action(worker->hypervisor, worker->record, error);
}

bool worker_check_alone(Worker *worker, GError **error)
{
    const Wire__MoveOrder *order = worker->record->order;
    g_autoptr(GPtrArray) records = journal_load_all(worker->settings, NULL);
    for (unsigned i = 0; i < records->len; i++) {
        const Wire__MoveRecord *other = records->pdata[i];
        if (other->phase > WIRE__PHASE__ANNOUNCED && !phase_has_ended(other->phase) &&
            g_str_equal(other->order->guest_uuid, order->guest_uuid) &&
            !g_str_equal(other->order->id, order->id))
            return fail(error, "an earlier move of the guest has not ended");
    }
    return true;
}

bool worker_check_unrivalled(Worker *worker, Watch *watch, GError **error)
{
    worker->record->disowned = worker->record->disowned || watch_yield_to_rival(watch);
    return !worker->record->disowned || fail(error, "someone else is saving the guest");
}

bool worker_disable_autostart(Worker *worker, GError **error)
{
    return !worker->record->offer->definition->autostart ||
           worker_do(worker, worker->toolstack->disable_autostart, error);
}

void worker_note_stop(Worker *worker)
{
    if (!worker->stopped)
        worker->stopped = monotonic_seconds();
}

void worker_report(Worker *worker)
{
    double now = monotonic_seconds();
    worker->progress.seconds = now - worker->ordered - worker->held_seconds;
    worker->progress.pause_seconds = worker->stopped ? now - worker->stopped : 0;
    journal_note_progress(worker->settings, worker->record->order->id, &worker->progress);
}

bool worker_keep_guest(Worker *worker, const Situation *situation, GError **error)
{
    if (!worker->record->offer->definition->autostart)
        return true;
    if (!worker_do(worker, worker->toolstack->enable_autostart, error))
        return false;

    g_autoptr(GError) boot_error = NULL;
    if (situation->rebooted && situation->copy == COPY_NONE &&
        !worker_do(worker, worker->toolstack->boot, &boot_error))
        g_warning("%s", boot_error->message); /* as at boot, it gets one try */
    return true;
}

bool worker_say(Worker *worker, Wire__PeerMessage *message, GError **error)
{
    if (message->phase == WIRE__PHASE__UNKNOWN)
        message->phase = worker->record->phase;
    message->reason = worker->record->reason;
    message->stream_version = STREAM_VERSION;
    if (peer_send(worker->peer, message, error))
        return true;
    worker_hang_up(worker);
    return false;
}

Wire__PeerMessage *worker_hear(Worker *worker, GError **error)
{
    Wire__PeerMessage *message = peer_receive(worker->peer, error);
    if (!message) {
        worker_hang_up(worker);
        return NULL;
    }
    worker->peer_phase = MAX(worker->peer_phase, message->phase);
    worker->peer_stream_version = message->stream_version;
    journal_note_peer_phase(worker->settings, message->move_id, message->phase);
    return message;
}

void worker_hang_up(Worker *worker)
{
    g_clear_pointer(&worker->peer, peer_close);
}

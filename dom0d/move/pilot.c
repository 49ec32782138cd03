#include "dom0d/move/pilot.h"

#include "common/process.h"
#include "common/text.h"
#include "dom0d/move/journal.h"

static const double ORDER_SECONDS = 0.05;
static const double REPORT_SECONDS = 1;

/* A stream that is silent for this long is waiting for the guest to suspend. */
static const double SILENCE_SECONDS = 0.1;

static void pilot_clear(Pilot *pilot)
{
    wire_free(pilot->order);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pilot, pilot_clear)

bool pilot_read_order(Pilot *pilot, GError **error)
{
    const Worker *worker = pilot->worker;
    double now = monotonic_seconds(), age;
    if (now < pilot->order_read + ORDER_SECONDS)
        return true;
    pilot->order_read = now;
    wire_free(pilot->order);
    pilot->order = journal_latest_order(worker->settings, worker->record, &age);
    pilot->deadline = pilot->order->seconds_left > 0 ? now - age + pilot->order->seconds_left : 0;
    shipper_limit(pilot->shipper, pilot->order->bandwidth);
    return pilot->order->intent != WIRE__INTENT__CANCEL || fail(error, CALLED_OFF);
}

static void tally(Pilot *pilot)
{
    const Passes *passes = &pilot->passes;
    Wire__Progress *progress = &pilot->worker->progress;
    Shipped shipped = shipper_total(pilot->shipper);
    progress->copied_bytes = passes->pages_copied * XEN_PAGE_BYTES;
    progress->left_bytes = (passes->pages_left + passes->n_rewritten) * XEN_PAGE_BYTES;
    progress->sent_bytes = shipped.bytes;
    progress->link_seconds = shipped.seconds;
    progress->pass = passes->number;
    progress->copy_seconds = monotonic_seconds() - pilot->began - pilot->worker->held_seconds;
}

void pilot_report(Pilot *pilot)
{
    tally(pilot);
    worker_report(pilot->worker);
    pilot->next_report = monotonic_seconds() + REPORT_SECONDS;
}

/* Rewritten pages are taken to be dense numbers, which do not compress. */
static Prospect prospect_of(Pilot *pilot)
{
    const Wire__MoveRecord *record = pilot->worker->record;
    const Wire__Progress *so_far = &pilot->worker->progress;
    tally(pilot);
    double reading = MAX(so_far->copy_seconds - so_far->link_seconds, 0);
    unsigned own = record->own_cap ? record->own_cap : 100 * record->offer->guest->vcpus;
    return (Prospect){
        .seconds_a_byte = reading / (double)MAX(so_far->copied_bytes, 1) +
                          so_far->link_seconds / (double)MAX(so_far->sent_bytes, 1),
        .cap = pilot->cap ? pilot->cap : own,
        .longest_pause = pilot->order->longest_pause,
        .seconds_left =
            pilot->deadline ? MAX(pilot->deadline - monotonic_seconds(), G_MINDOUBLE) : 0,
    };
}

static bool set_cap(Pilot *pilot, unsigned cap)
{
    Worker *worker = pilot->worker;
    return worker->record->may_be_capped &&
           hypervisor_set_cap(worker->hypervisor, worker->record->domid, cap, NULL);
}

/* It needs its CPUs to suspend. */
static void lift_cap(Pilot *pilot)
{
    if (pilot->cap && !pilot->cap_lifted)
        pilot->cap_lifted = set_cap(pilot, pilot->worker->record->own_cap);
}

static void restrain(Pilot *pilot, const Curve *last_pass)
{
    Worker *worker = pilot->worker;
    Prospect prospect = prospect_of(pilot);
    prospect.curve = *last_pass;
    Restraint restraint = throttle_decide(&prospect);
    bool tightens = restraint.method != WIRE__METHOD__LIVE && restraint.cap < prospect.cap;
    if (!tightens && !pilot->cap_lifted)
        return;
    if (!set_cap(pilot, restraint.cap))
        return;
    pilot->cap = restraint.cap;
    pilot->cap_lifted = false;
    if (!tightens)
        return;
    worker->progress.method = MAX(worker->progress.method, restraint.method);
    if (!worker->progress.busy_bytes)
        worker->progress.busy_bytes = pilot->passes.pages_left * XEN_PAGE_BYTES;
    if (restraint.method == WIRE__METHOD__STOP_AND_COPY)
        worker_note_stop(worker);
}

static bool begin_pass(Pilot *pilot, const Curve *last_pass, GError **error)
{
    Worker *worker = pilot->worker;
    if (!watch_is_suspended(pilot->passes.watch)) {
        restrain(pilot, last_pass);
        return true;
    }
    worker_note_stop(worker);
    if (!worker->progress.busy_bytes)
        worker->progress.busy_bytes =
            pilot->passes.number > 1 ? pilot->passes.pages_left * XEN_PAGE_BYTES : 0;
    return watch_check_devices(pilot->passes.watch, error);
}

/* The last chance to spare the guest a pause that nothing calls for. */
static bool check_pause(Pilot *pilot, GError **error)
{
    if (pilot->passes.number != LIVE_PASSES || !pilot->passes.rewritten)
        return true;
    Prospect prospect = prospect_of(pilot);
    if (throttle_may_stop(&prospect, (double)pilot->passes.n_rewritten * XEN_PAGE_BYTES))
        return true;
    g_autofree char *longest = text_duration(prospect.longest_pause);
    return fail(error, "it rewrites its memory so fast that it would pause for over %s", longest);
}

/* Where it can, a guest keeps its autostart while it is only staged. */
static bool commit(Pilot *pilot, GError **error)
{
    pilot->committed = true;
    return pilot->worker->toolstack->locks_guest || worker_disable_autostart(pilot->worker, error);
}

static bool send_batch(Pilot *pilot, Outbound *outbound, const Batch *batch, GError **error)
{
    Passes *passes = &pilot->passes;
    Curve last_pass;
    if (passes_enter(passes, batch, &last_pass) && !begin_pass(pilot, &last_pass, error))
        return false;
    if (!pilot->committed) {
        bool staging = pilot->order->intent == WIRE__INTENT__STAGE;
        bool holds = staging && passes_are_at_brink(passes, batch);
        if ((holds && !stage_hold(pilot, error)) || ((holds || !staging) && !commit(pilot, error)))
            return false;
    }
    if (!outbound_send(outbound, passes_look(passes, batch), error))
        return false;
    passes_leave(passes, batch);
    return check_pause(pilot, error);
}

bool pilot_fly(Worker *worker, Watch *watch, int toolstack, Shipper *shipper, GError **error)
{
    g_auto(Pilot) pilot = {worker, shipper, .passes.watch = watch, .began = monotonic_seconds()};
    g_autoptr(Outbound) outbound = outbound_new(toolstack, shipper);
    while (pilot_read_order(&pilot, error)) {
        Batch batch;
        Next next = outbound_next(outbound, SILENCE_SECONDS, &batch, error);
        if (next == NEXT_ERROR ||
            (next == NEXT_BATCH && !send_batch(&pilot, outbound, &batch, error)))
            return false;
        if (next == NEXT_END) {
            tally(&pilot);
            return pilot.committed || fail(error, "the stream ended while the move was staged");
        }
        if (next == NEXT_NOTHING_YET)
            lift_cap(&pilot);
        if (monotonic_seconds() >= pilot.next_report)
            pilot_report(&pilot);
    }
    return false;
}

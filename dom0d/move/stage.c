/*
 * Holds a stream just before its first pass ends, by not reading it. The guest runs on, Xen logs
 * what it writes, and finishing takes only that.
 */
#include "dom0d/move/pilot.h"

#include "common/process.h"
#include "common/text.h"

static const double POLL_SECONDS = 0.05;
static const double CHECK_SECONDS = 1;

static bool check_guest(const Pilot *pilot, bool thoroughly, GError **error)
{
    Watch *watch = pilot->passes.watch;
    if (watch_is_suspended(watch))
        return fail(error, "the guest suspended while its move was staged");
    return !thoroughly || (watch_check_devices(watch, error) && watch_check_log(watch, error));
}

static bool check_time(const Pilot *pilot, double held, GError **error)
{
    double limit = pilot->order->stage_seconds;
    if (limit == 0 || held < limit)
        return true;
    g_autofree char *time = text_duration(limit);
    return fail(error, "its move was staged for %s, and not needed", time);
}

static bool wait_for_word(Pilot *pilot, double began, GError **error)
{
    Peer *peer = pilot->worker->peer;
    double next_check = began;
    while (pilot->order->intent == WIRE__INTENT__STAGE) {
        double now = monotonic_seconds();
        bool due = now >= next_check;
        if (due)
            next_check = now + CHECK_SECONDS;
        if (!check_guest(pilot, due, error) || !check_time(pilot, now - began, error) ||
            (due && !shipper_send_idle(pilot->shipper, error)) ||
            !shipper_drain(pilot->shipper, error))
            return false;
        if (peer_wait(peer, POLL_SECONDS))
            return fail(error, "the link to %s ended while the move was staged",
                        pilot->order->peer);
        if (!pilot_read_order(pilot, error))
            return false;
    }
    return true;
}

bool stage_hold(Pilot *pilot, GError **error)
{
    Worker *worker = pilot->worker;
    double began = monotonic_seconds();
    worker->progress.held = true;
    pilot_report(pilot);
    bool released = wait_for_word(pilot, began, error);
    worker->progress.held = false;
    worker->held_seconds = monotonic_seconds() - began;
    pilot->passes.next_look = 0;
    return released && check_guest(pilot, true, error) &&
           worker_check_unrivalled(worker, pilot->passes.watch, error);
}

#include "dom0d/move/dispatcher.h"

#include "common/files.h"
#include "common/net.h"
#include "common/process.h"
#include "dom0d/detach.h"
#include "dom0d/move/journal.h"
#include "dom0d/move/worker.h"

#include <event2/listener.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    MAX_CALLS_A_SECOND = 20, /* that start a worker */
    MAX_WAITING_CALLS = 64,  /* that have not named their move yet */
    CALL_TIMEOUT_SECONDS = 5,
    FIRST_RESTART_SECONDS = 1,
    LAST_RESTART_SECONDS = 30,
    UNCLAIMED_RECORD_SECONDS = 30 * 86400,
};

/* Spaces out the workers of a move that makes no headway. */
typedef struct {
    Situation situation;
    double not_before;
    double delay;
} Restarts;

struct Dispatcher {
    struct event_base *loop;
    const HostSettings *settings;
    LoopFunction *changed;
    void *data;
    GHashTable *restarts; /* by move id */
    unsigned waiting_calls;
    unsigned recent_calls;
};

static bool has_work(const Wire__MoveRecord *record, const Situation *situation)
{
    if (!record->order->incoming)
        return handover_source_step(situation).action != ACTION_END;
    Action action = handover_target_step(situation).action;
    return action != ACTION_END && action != ACTION_WAIT;
}

static bool may_restart(Dispatcher *dispatcher, const char *id, const Situation *now)
{
    Restarts *restarts = g_hash_table_lookup(dispatcher->restarts, id);
    if (!restarts) {
        restarts = g_new0(Restarts, 1);
        g_hash_table_insert(dispatcher->restarts, g_strdup(id), restarts);
    }
    if (restarts->situation.phase != now->phase ||
        restarts->situation.peer_phase != now->peer_phase)
        *restarts = (Restarts){.situation = *now, .delay = FIRST_RESTART_SECONDS};
    if (monotonic_seconds() < restarts->not_before)
        return false;
    restarts->not_before = monotonic_seconds() + restarts->delay;
    restarts->delay = MIN(2 * restarts->delay, LAST_RESTART_SECONDS);
    return true;
}

static void start_worker(Dispatcher *dispatcher, const char *id, int connection)
{
    g_autoptr(GError) error = NULL;
    if (!detach_run(dispatcher->settings, "--worker", id, connection, &error))
        g_warning("cannot start a worker: %s", error->message);
}

static void attend_to(Dispatcher *dispatcher, const Wire__MoveRecord *record)
{
    const HostSettings *settings = dispatcher->settings;
    const char *id = record->order->id;
    if (phase_has_ended(record->phase) && journal_age(settings, id) > UNCLAIMED_RECORD_SECONDS) {
        dispatcher_forget(dispatcher, id);
        return;
    }

    /* The hypervisor is not asked from here: the worker will look for itself. */
    Situation likely = situation_from_journal(settings, record);
    likely.copy = likely.rebooted ? COPY_NONE : COPY_STOPPED;
    likely.overdue = receiver_is_overdue(settings, record);
    g_autofree char *lock = journal_lock_path(settings, id);
    if (has_work(record, &likely) && !detach_is_running(lock) &&
        may_restart(dispatcher, id, &likely))
        start_worker(dispatcher, id, -1);
}

static void attend_to_all(void *data)
{
    Dispatcher *dispatcher = data;
    dispatcher->recent_calls = 0;
    g_autoptr(GPtrArray) records = journal_load_all(dispatcher->settings, NULL);
    for (unsigned i = 0; i < records->len; i++)
        attend_to(dispatcher, records->pdata[i]);
}

bool dispatcher_take_order(Dispatcher *dispatcher, const Wire__MoveOrder *order, GError **error)
{
    const HostSettings *settings = dispatcher->settings;
    if (!g_uuid_string_is_valid(order->id) || !g_uuid_string_is_valid(order->guest_uuid) ||
        order->n_from_cpus != order->n_to_cpus)
        return fail(error, "the order is malformed");

    Wire__MoveRecord announced = WIRE__MOVE_RECORD__INIT;
    announced.order = (Wire__MoveOrder *)order;
    announced.phase = WIRE__PHASE__ANNOUNCED;
    if (!journal_has(settings, order->id) && !journal_store(settings, &announced, error))
        return false;
    journal_note_peer_phase(settings, order->id, order->peer_phase);
    bool noted = order->incoming || journal_note_order(settings, order, error);

    g_autoptr(Wire__MoveRecord) record = journal_load(settings, order->id, noted ? error : NULL);
    if (record)
        attend_to(dispatcher, record);
    return record && noted;
}

void dispatcher_forget(Dispatcher *dispatcher, const char *id)
{
    g_autoptr(Wire__MoveRecord) record = journal_load(dispatcher->settings, id, NULL);
    if (record && phase_has_ended(record->phase)) {
        journal_forget(dispatcher->settings, id);
        g_hash_table_remove(dispatcher->restarts, id);
    }
}

static void on_move_named(evutil_socket_t descriptor, short what G_GNUC_UNUSED, void *data)
{
    Dispatcher *dispatcher = data;
    auto_close int connection = descriptor;
    dispatcher->waiting_calls--;

    char id[MOVE_ID_LENGTH + 1] = "";
    if (read(connection, id, MOVE_ID_LENGTH) != MOVE_ID_LENGTH)
        return;
    g_autoptr(Wire__MoveRecord) record = journal_load(dispatcher->settings, id, NULL);
    if (!record || !record->order->incoming) {
        g_autofree char *caller = net_peer_address(connection);
        g_warning("refused a move from %s that nobody announced", caller);
    } else if (dispatcher->recent_calls++ < MAX_CALLS_A_SECOND) {
        start_worker(dispatcher, id, connection);
    }
}

static void on_call(struct evconnlistener *listener G_GNUC_UNUSED, evutil_socket_t connection,
                    struct sockaddr *address G_GNUC_UNUSED, int size G_GNUC_UNUSED, void *data)
{
    Dispatcher *dispatcher = data;
    if (dispatcher->waiting_calls == MAX_WAITING_CALLS) {
        close(connection);
        return;
    }
    dispatcher->waiting_calls++;
    event_base_once(dispatcher->loop, connection, EV_READ, on_move_named, dispatcher,
                    &(struct timeval){.tv_sec = CALL_TIMEOUT_SECONDS});
}

static void on_journal_changed(evutil_socket_t watch, short what G_GNUC_UNUSED, void *data)
{
    Dispatcher *dispatcher = data;
    char events[4096];
    if (read(watch, events, sizeof events) > 0)
        dispatcher->changed(dispatcher->data);
}

Dispatcher *dispatcher_start(struct event_base *loop, const HostSettings *settings,
                             LoopFunction *changed, void *data, GError **error)
{
    g_autofree char *journal = journal_directory(settings);
    auto_close int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (watch < 0 || g_mkdir_with_parents(journal, 0700) < 0 ||
        inotify_add_watch(watch, journal, IN_MOVED_TO | IN_CLOSE_WRITE | IN_DELETE) < 0) {
        fail_errno(error, "cannot watch %s", journal);
        return NULL;
    }
    int listener = net_listen(settings->migration.address, settings->migration.port, error);
    if (listener < 0)
        return NULL;

    Dispatcher *dispatcher = g_new(Dispatcher, 1);
    *dispatcher = (Dispatcher){
        .loop = loop,
        .settings = settings,
        .changed = changed,
        .data = data,
        .restarts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    evconnlistener_new(loop, on_call, dispatcher, LEV_OPT_CLOSE_ON_EXEC, 0, listener);
    event_add(
        event_new(loop, g_steal_fd(&watch), EV_READ | EV_PERSIST, on_journal_changed, dispatcher),
        NULL);
    loop_every(loop, 1, attend_to_all, dispatcher);
    attend_to_all(dispatcher);
    return dispatcher;
}

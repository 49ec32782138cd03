/* A host's guests against the clock: when they must start, and who goes first. */
#include "controller/planner/estimate.h"
#include "controller/planner/fit.h"
#include "controller/planner/planning.h"

/* For an estimate that is short, a move that fails, and the wait for the next reading. */
static const double MARGIN_FACTOR = 1.5;
static const double MARGIN_SECONDS = 30;

typedef enum {
    TURN_UNDER_WAY,
    TURN_STAGED, /* it has its room, and little left to send */
    TURN_FRESH,
    TURN_TOO_LATE,
} Turn;

typedef struct {
    const Wire__Guest *guest;
    Turn turn;
    double seconds; /* 0 if it is going nowhere */
} Task;

static Task task_for(const Planning *planning, const Host *host, const Wire__Guest *guest)
{
    const Move *move = history_latest(planning->history, guest);
    if (move && !move_is_decided(move))
        return (Task){guest, move_is_stage(move) ? TURN_STAGED : TURN_UNDER_WAY,
                      estimate_rest(move).seconds};
    if (!guest_can_move(guest, NULL) || settings_exclude_guest(planning->cluster->settings, guest))
        return (Task){guest, TURN_FRESH, 0};
    Route route = {host, NULL, host->profile->bandwidth, host_time_left(host, planning->now)};
    return (Task){guest, TURN_FRESH, estimate_move(planning->cluster, guest, &route).seconds};
}

static GArray *tasks_of(const Planning *planning, const Host *host)
{
    g_autoptr(GPtrArray) guests = cluster_guests_on(planning->cluster, host);
    GArray *tasks = g_array_sized_new(false, false, sizeof(Task), guests->len);
    for (unsigned i = 0; i < guests->len; i++) {
        Task task = task_for(planning, host, guests->pdata[i]);
        g_array_append_val(tasks, task);
    }
    return tasks;
}

bool agenda_is_due(const Planning *planning, const Host *host)
{
    if (!isfinite(host->failure.soonest))
        return false;
    /* Moves at once share the host's link, so they take as long as one after another. */
    g_autoptr(GArray) tasks = tasks_of(planning, host);
    double needed = 0;
    for (unsigned i = 0; i < tasks->len; i++)
        needed += g_array_index(tasks, Task, i).seconds;
    return needed > 0 &&
           host->failure.soonest - planning->now <= MARGIN_FACTOR * needed + MARGIN_SECONDS;
}

static int compare_times(const void *one, const void *other)
{
    const Task *first = one, *second = other;
    if ((first->turn == TURN_UNDER_WAY) != (second->turn == TURN_UNDER_WAY))
        return first->turn == TURN_UNDER_WAY ? -1 : 1;
    if (first->seconds != second->seconds)
        return first->seconds < second->seconds ? -1 : 1;
    return strverscmp(first->guest->name, second->guest->name);
}

/* Of those that start afresh and in time, the largest are the hardest to find room for. */
static int compare_turns(const void *one, const void *other)
{
    const Task *first = one, *second = other;
    if (first->turn != second->turn)
        return first->turn < second->turn ? -1 : 1;
    if (first->turn != TURN_FRESH)
        return compare_times(first, second);
    if (first->guest->memory_mib != second->guest->memory_mib)
        return first->guest->memory_mib > second->guest->memory_mib ? -1 : 1;
    return strverscmp(first->guest->name, second->guest->name);
}

/* With one deadline for all, taking the quickest first saves the most. */
static void mark_latecomers(GArray *tasks, double time_left)
{
    g_array_sort(tasks, compare_times);
    for (unsigned i = 0; i < tasks->len; i++) {
        Task *task = &g_array_index(tasks, Task, i);
        time_left -= task->seconds;
        if (time_left < 0 && task->turn != TURN_UNDER_WAY)
            task->turn = TURN_TOO_LATE;
    }
}

GPtrArray *agenda_of(const Planning *planning, const Host *host)
{
    g_autoptr(GArray) tasks = tasks_of(planning, host);
    double time_left = host_time_left(host, planning->now);
    if (time_left > 0) /* a host past its limit has outlived the forecast, which says no more */
        mark_latecomers(tasks, time_left);
    g_array_sort(tasks, compare_turns);

    GPtrArray *guests = g_ptr_array_sized_new(tasks->len);
    for (unsigned i = 0; i < tasks->len; i++)
        g_ptr_array_add(guests, (Wire__Guest *)g_array_index(tasks, Task, i).guest);
    return guests;
}

#include "dom0d/poller.h"

/* The loop keeps time; the thread only waits to be asked, so calls can never pile up. */
struct Poller {
    PollJob job;
    struct event_base *loop;
    struct event *watchdog;
    GAsyncQueue *requests;
    bool busy;
    bool hurried;
    /* The thread's while busy. */
    void *result;
    GError *error;
};

static void begin_call(void *data)
{
    Poller *poller = data;
    if (poller->busy)
        return;
    poller->busy = true;
    poller->hurried = false;
    struct timeval limit = timeval_of(poller->job.hung_after);
    evtimer_add(poller->watchdog, &limit);
    g_async_queue_push(poller->requests, poller);
}

static void end_call(void *data)
{
    Poller *poller = data;
    g_autoptr(GError) error = g_steal_pointer(&poller->error);
    evtimer_del(poller->watchdog);
    poller->busy = false;
    poller->job.deliver(poller->job.data, g_steal_pointer(&poller->result), error);
    if (poller->hurried)
        begin_call(poller);
}

static void report_hang(evutil_socket_t socket G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Poller *poller = data;
    g_autoptr(GError) error = NULL;
    fail(&error, "no answer for %.0f s", poller->job.hung_after);
    poller->job.deliver(poller->job.data, NULL, error);
}

static void *make_calls(void *data)
{
    Poller *poller = data;
    while (g_async_queue_pop(poller->requests)) {
        poller->result = poller->job.poll(poller->job.data, &poller->error);
        loop_post(poller->loop, end_call, poller);
    }
    return NULL;
}

Poller *poller_start(struct event_base *loop, PollJob job)
{
    Poller *poller = g_new0(Poller, 1);
    poller->job = job;
    poller->loop = loop;
    poller->watchdog = evtimer_new(loop, report_hang, poller);
    poller->requests = g_async_queue_new();
    g_thread_unref(g_thread_new(job.name, make_calls, poller));
    loop_every(loop, job.interval, begin_call, poller);
    begin_call(poller);
    return poller;
}

void poller_hurry(Poller *poller)
{
    poller->hurried = true;
    begin_call(poller);
}

#include "common/loop.h"

#include <event2/thread.h>
#include <glib.h>
#include <math.h>

typedef struct {
    LoopFunction *function;
    void *data;
} Call;

static Call *call_new(LoopFunction *function, void *data)
{
    return g_memdup2(&(Call){function, data}, sizeof(Call));
}

static void run_call(evutil_socket_t socket G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Call *call = data;
    call->function(call->data);
}

static void run_call_once(evutil_socket_t socket, short what, void *call)
{
    run_call(socket, what, call);
    g_free(call);
}

struct event_base *loop_new(void)
{
    evthread_use_pthreads();
    struct event_base *loop = event_base_new();
    if (!loop)
        g_error("cannot make an event loop");
    return loop;
}

void loop_post(struct event_base *loop, LoopFunction *function, void *data)
{
    event_base_once(loop, -1, EV_TIMEOUT, run_call_once, call_new(function, data), NULL);
}

void loop_every(struct event_base *loop, double seconds, LoopFunction *function, void *data)
{
    struct timeval period = timeval_of(seconds);
    event_add(event_new(loop, -1, EV_PERSIST, run_call, call_new(function, data)), &period);
}

void loop_on_signal(struct event_base *loop, int signal, LoopFunction *function, void *data)
{
    event_add(evsignal_new(loop, signal, run_call, call_new(function, data)), NULL);
}

struct timeval timeval_of(double seconds)
{
    return (struct timeval){(time_t)seconds, (suseconds_t)(fmod(seconds, 1) * G_USEC_PER_SEC)};
}

/* Calls something that may block, over and over, on a thread of its own. One call at a time. */
#pragma once

#include "common/error.h"
#include "common/loop.h"

typedef struct {
    const char *name;
    double interval;
    double hung_after; /* seconds */
    /* On the poller's thread. NULL comes with an error. */
    void *(*poll)(void *data, GError **error);
    /* On the loop, with a result to own or an error. A call that hangs is reported as an error. */
    void (*deliver)(void *data, void *result, const GError *error);
    void *data;
} PollJob;

typedef struct Poller Poller;

/* Lasts as long as the process. */
Poller *poller_start(struct event_base *loop, PollJob job);

/* Brings the next call forward. */
void poller_hurry(Poller *poller);

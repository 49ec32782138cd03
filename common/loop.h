/* Small additions to libevent. */
#pragma once

#include <event2/event.h>

typedef void LoopFunction(void *data);

/* A loop that other threads may post to. */
struct event_base *loop_new(void);

/* Calls the function on the loop's thread, soon. Calls keep their order. */
void loop_post(struct event_base *loop, LoopFunction *function, void *data);

/* Both last as long as the process. */
void loop_every(struct event_base *loop, double seconds, LoopFunction *function, void *data);
void loop_on_signal(struct event_base *loop, int signal, LoopFunction *function, void *data);

struct timeval timeval_of(double seconds);

/*
 * The daemon's part in moves: it writes orders into the journal, hands each calling source to a
 * worker, and sees that every move with something left to do has a worker.
 */
#pragma once

#include "common/host_settings.h"
#include "common/loop.h"
#include "common/wire.h"

typedef struct Dispatcher Dispatcher;

/* `changed` is called whenever the journal does. */
Dispatcher *dispatcher_start(struct event_base *loop, const HostSettings *settings,
                             LoopFunction *changed, void *data, GError **error);

bool dispatcher_take_order(Dispatcher *dispatcher, const Wire__MoveOrder *order, GError **error);
void dispatcher_forget(Dispatcher *dispatcher, const char *id);

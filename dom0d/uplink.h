/* The connection to the controller. It makes and remakes itself; callers never wait for it. */
#pragma once

#include "common/host_settings.h"
#include "common/loop.h"
#include "dom0d/backlog.h"

typedef struct Uplink Uplink;

/* For each message about a move. */
typedef void UplinkHandler(void *data, const Wire__ControllerMessage *message);

/* Lasts as long as the process. */
Uplink *uplink_start(struct event_base *loop, const HostSettings *settings, UplinkHandler *handler,
                     void *data, GError **error);

/* Takes the batch, and keeps it until the controller has stored it. */
void uplink_add_batch(Uplink *uplink, Batch *batch);

/* Sends the state if it has changed, and again on each new connection. */
void uplink_set_state(Uplink *uplink, const Wire__HostState *state);

/*
 * Control state and events, in SQLite: JSON records by key, and a list of what happened.
 *
 * A thread of the store's own does the work, in the order asked. Nothing is certain until its
 * callback has run, on the loop, and any commit may fail.
 */
#pragma once

#include "common/json.h"
#include "common/loop.h"

typedef struct StateStore StateStore;

/* `rows` is borrowed, and NULL unless something was asked for. */
typedef void StateDone(void *data, json_t *rows, const GError *error);

/* Blocks. Gives every record, as one object, and an epoch above that of every earlier opening. */
StateStore *state_store_open(const char *path, struct event_base *loop, json_t **records,
                             uint64_t *epoch, GError **error);

/* Waits for what has been asked. */
void state_store_close(StateStore *store);

/* Takes the record. NULL deletes it. */
void state_store_put(StateStore *store, const char *key, json_t *record, StateDone *done,
                     void *data);

typedef struct {
    double time;
    const char *severity;
    const char *type;
    const char *host; /* these two may be NULL */
    const char *guest;
    const char *text;
} Event;

void state_store_add_event(StateStore *store, const Event *event, StateDone *done, void *data);

/* The first `limit` events with ids above `after`, or the last if that is negative. Oldest first.
 */
void state_store_list_events(StateStore *store, const char *host, int64_t after, int limit,
                             StateDone *done, void *data);

/*
 * This host's record of its moves: a few files each, in one folder.
 *
 * The daemon creates a record; after that only the worker that holds the move's lock changes it.
 * Progress, the latest order and the other end's phase are notes beside the record, which a power
 * cut may lose.
 */
#pragma once

#include "common/host_settings.h"
#include "common/phase.h"

char *journal_directory(const HostSettings *settings);
char *journal_lock_path(const HostSettings *settings, const char *id);

bool journal_has(const HostSettings *settings, const char *id);
Wire__MoveRecord *journal_load(const HostSettings *settings, const char *id, GError **error);

/* Every record that can be read. The error tells of the first that cannot. */
GPtrArray *journal_load_all(const HostSettings *settings, GError **error);

/* Durable once it returns true. */
bool journal_store(const HostSettings *settings, const Wire__MoveRecord *record, GError **error);

void journal_forget(const HostSettings *settings, const char *id);

/* Seconds since the record last changed. */
double journal_age(const HostSettings *settings, const char *id);

Wire__Phase journal_peer_phase(const HostSettings *settings, const char *id);
void journal_note_peer_phase(const HostSettings *settings, const char *id, Wire__Phase phase);

/* The record keeps the first order. `age` is the seconds since the latest came. */
Wire__MoveOrder *journal_latest_order(const HostSettings *settings, const Wire__MoveRecord *record,
                                      double *age);
bool journal_note_order(const HostSettings *settings, const Wire__MoveOrder *order, GError **error);

/* NULL if there has been none. */
Wire__Progress *journal_progress(const HostSettings *settings, const char *id);
void journal_note_progress(const HostSettings *settings, const char *id,
                           const Wire__Progress *progress);

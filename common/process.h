/* What every Lifeboat process does around its own job. */
#pragma once

#include "common/error.h"

enum {
    EXIT_USAGE = 2,
};

/* Sends g_message() and g_warning() to standard error under `name`, and ignores SIGPIPE. */
void process_init(const char *name);

/* Removes the options from argv. Handles --help and --version, and exits on a bad option. */
void process_parse_options(GOptionContext *context, int *argc, char ***argv);

/* Prints the error and returns EXIT_FAILURE. */
int process_failure(const GError *error);

/*
 * Locks a file, creating it, until the descriptor is closed or the process ends.
 * Returns -1 with an error whose code is EWOULDBLOCK if another holds it for `patience` seconds.
 */
int process_lock(const char *path, double patience, GError **error);

/* Makes a daemon's private state folder and keeps every other daemon out of it. */
bool process_claim_directory(const char *directory, GError **error);

static inline double monotonic_seconds(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

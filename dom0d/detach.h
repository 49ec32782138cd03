/*
 * Processes that outlive the daemon: a move's worker, a guest's keeper.
 *
 * Each is this same program, and finds the daemon's settings on its standard input, so neither an
 * upgrade nor a half-edited configuration file can stop a move from being undone.
 */
#pragma once

#include "common/host_settings.h"

enum {
    DETACHED_CONNECTION = 3, /* the descriptor on which a process finds its connection */
};

/* For the daemon: reads the file, and leaves its text for the processes to come. */
HostSettings *detach_publish_settings(const char *path, GError **error);
HostSettings *detach_inherit_settings(const char *path, GError **error);

/* Runs `lifeboat-dom0d OPTION=ARGUMENT`. `connection` is -1 for none, and stays the caller's. */
bool detach_run(const HostSettings *settings, const char *option, const char *argument,
                int connection, GError **error);

/* Whether some process holds this lock file. */
bool detach_is_running(const char *lock);

/* One RRD file of gauges, through librrd. `sources` are the names of its DS, ending in NULL. */
#pragma once

#include "common/error.h"

#include <time.h>

enum {
    RRD_MAX_DS_NAME = 19
};

typedef enum {
    RRD_FILE_SOUND,
    RRD_FILE_MISSING,
    RRD_FILE_DAMAGED,     /* the error says how */
    RRD_FILE_UNAVAILABLE, /* the error says why; nothing is known to be wrong with the file */
} RrdFileState;

RrdFileState rrd_file_inspect(const char *path, const char *const *sources, time_t *last_update,
                              GError **error);

/* For rows that come every `interval` seconds after `start`. Never replaces a file. */
bool rrd_file_create(const char *path, const char *const *sources, double interval, time_t start,
                     GError **error);

/* Each update is "TIME:VALUE:VALUE...". */
bool rrd_file_update(const char *path, const char *const *updates, size_t count, GError **error);

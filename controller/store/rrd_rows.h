/*
 * Turns rows of numbers into the text of one update of an RRD file.
 *
 * Times go to whole seconds, and rows that share a second are averaged. librrd takes fractions,
 * but counts unknown time in whole seconds, which drags the values beside a gap towards zero.
 */
#pragma once

#include "common/error.h"

#include <time.h>

typedef struct RrdRows RrdRows;

RrdRows *rrd_rows_new(size_t n_columns, time_t last_update);
void rrd_rows_free(RrdRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RrdRows, rrd_rows_free)

/*
 * Starts a row, with every column unknown. One that comes far more than `interval` after the last
 * leaves the time between them unknown. Returns false, and takes no values, for a row in the past.
 */
bool rrd_rows_begin(RrdRows *rows, double time, double interval);
void rrd_rows_set(RrdRows *rows, size_t column, double value);

/* On success, `last_update` is the file's. */
bool rrd_rows_write(RrdRows *rows, const char *path, time_t *last_update, GError **error);

/* A track whose rows are gathered in memory, in any order. */
#pragma once

#include "controller/backtest/track.h"

/* Which sensors they are is told later, by memory_track_describe(). */
Track *memory_track_new(const char *host, const char *source, size_t n_sensors);

/* Returns the new row's values, all NAN, to be filled before the next call. */
double *memory_track_add_row(Track *track, double time);

/* Keeps only the values at these rising places, and borrows `sensors` to describe them. */
void memory_track_describe(Track *track, const size_t *places, const SensorInfo *sensors,
                           size_t n_sensors);

/* Two different readings of one sensor at one time. */
typedef struct {
    double time;
    size_t sensor;
} Clash;

/* Makes the track ready to play: sorts its rows, and joins those of one time unless they clash. */
bool memory_track_close(Track *track, Clash *clash);

/*
 * Finds steady climbs in a series, at every time scale from seconds to hours.
 *
 * Each scale averages the readings into buckets twice as wide as the last scale's, and keeps the
 * newest five. A climb is four steps of like size in one direction. A jump, however large, makes
 * two steps at most, which is what tells this from a fitted line.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    TREND_SCALES = 12
};

/* It may lead down: then slope and change are negative. */
typedef struct {
    double slope;     /* units a second */
    double span;      /* seconds for which it was seen */
    double change;    /* over the span */
    double pace;      /* each step as a share of the one before; under 1 it is levelling off */
    double projected; /* where it should have come to by the newest reading */
} Climb;

typedef struct Trend Trend;

/* Free it with g_free(). */
Trend *trend_new(void);
void trend_clear(Trend *trend);

/* A time before the last one starts the trend afresh. No climb longer than `window` is sought. */
void trend_add(Trend *trend, double time, double value, double window);

bool trend_is_climbing(const Trend *trend);

/* The climbs that the newest reading still follows, finest scale first. Returns how many. */
size_t trend_climbs(const Trend *trend, Climb climbs[TREND_SCALES]);

/* How much further it goes, in either direction, if its pace is `pace`. May be infinite. */
double climb_reach(const Climb *climb, double pace);

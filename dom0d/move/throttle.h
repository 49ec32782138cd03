/*
 * Decides, pass by pass, whether a guest must be slowed for its move to end. Pure.
 *
 * Within a pass, the memory that the guest has rewritten grows along a curve. From that follows how
 * much it will rewrite while the next pass is sent. If that is not much less, more passes gain
 * nothing: the guest is capped, which stalls it least, or stopped if there is no time for that.
 */
#pragma once

#include "common/wire.h"

enum {
    CURVE_POINTS = 48,
    LIVE_PASSES = 5, /* libxl stops the guest after so many, whatever is left */
    LEAST_CAP = 1,   /* in percent of a CPU: next to stopped, yet it can still be told to suspend */
};

/* It starts as all zeros. */
typedef struct {
    struct {
        double seconds; /* since the pass began */
        double bytes;
    } points[CURVE_POINTS];
    size_t count;
} Curve;

void curve_add(Curve *curve, double seconds, double bytes);

typedef struct {
    Curve curve; /* of the pass that has just ended */
    double seconds_a_byte;
    unsigned cap;         /* in force: percent of a CPU, or all of the guest's CPUs */
    double longest_pause; /* these two are 0 for no limit */
    double seconds_left;
} Prospect;

typedef struct {
    Wire__Method method; /* LIVE to leave all as it is */
    unsigned cap;
} Restraint;

Restraint throttle_decide(const Prospect *prospect);

/* Whether stopping the guest with that much left to send is allowed. */
bool throttle_may_stop(const Prospect *prospect, double bytes);

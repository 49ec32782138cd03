/* A regulated voltage, judged by its own past. */
#pragma once

#include "predictor/creep.h"
#include "predictor/departure.h"

typedef struct {
    double usual;
    double variance; /* of a reading, as a share of the usual */
    double seconds;  /* that it has learnt from */
    double far_for;
} RailNormal;

/* It starts as all zeros, but for the first. */
typedef struct {
    RailNormal *normal;
    double time; /* these of the last step; 0 if there was none */
    double distance;
    double surprise;
    Creep creep;
} Rail;

/* No host runs on a rail that is this far off. */
bool rail_rules_out(const RailNormal *normal, double value);

Departure rail_observe(Rail *rail, double value, Step step);

/* Lets the normal be learnt again. */
void rail_reopen(Rail *rail);

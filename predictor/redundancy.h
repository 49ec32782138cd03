/* The usual states of a power supply's or a fan's discrete sensor. Masks are as in SensorInfo. */
#pragma once

#include "predictor/predictor.h"

/* It starts as all zeros. */
typedef struct {
    double ever_set;   /* a mask */
    double ever_clear; /* another */
} RedundancyNormal;

/* It starts as all zeros, but for the first. */
typedef struct {
    RedundancyNormal *normal;
    unsigned shortages;  /* the states that say that a spare part is missing, and no more */
    unsigned assurances; /* those that say that it is there */
} Redundancy;

void redundancy_init(Redundancy *redundancy, RedundancyNormal *normal, const SensorInfo *sensor);
void redundancy_observe(Redundancy *redundancy, unsigned states);

/* The shortages that the host has never been seen without, as with one power cord by design. */
unsigned redundancy_as_built(const Redundancy *redundancy);

/* The assurances that it used to give, and `states` lacks. */
unsigned redundancy_lost(const Redundancy *redundancy, unsigned states);

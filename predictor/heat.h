/* Follows one temperature from step to step, against its normal. */
#pragma once

#include "predictor/creep.h"
#include "predictor/heat_normal.h"

/* It starts as all zeros, but for the first two. */
typedef struct {
    HeatNormal *normal;
    bool is_cpu;
    bool stuck;       /* the reading has ignored a change of work */
    bool gauge_stuck; /* the reverse */
    double time;      /* these of the last step; 0 if there was none */
    double value;
    double log_rise;
    double surprise;
    double doubt;
    Conditions conditions;
    Creep creep;
} Heat;

Departure heat_observe(Heat *heat, double value, const Conditions *conditions, Step step);

/* For one reading, in standard deviations. NAN unless the conditions can account for the heat. */
double heat_surprise(const Heat *heat, double value, const Conditions *conditions);

/* The logarithm of the thermal resistance at the last step, to compare hosts by. May be NAN. */
double heat_resistance(const Heat *heat, double fan_speed);

/* Whether the host's past shows what is much work for it, and whether the last step had that. */
bool heat_knows_load(const Heat *heat);
bool heat_is_under_load(const Heat *heat);

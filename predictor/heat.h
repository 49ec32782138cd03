/*
 * What a temperature should read, given the host's work, its inlet air and its fans.
 *
 * Heat flows through a resistance: a part's rise over the inlet air is about proportional to the
 * power, and to the airflow to the power of -0.7. In logarithms that is a line. Those exponents are
 * where the fit starts, so it is of use from the first hour; the host's own readings then bend it.
 */
#pragma once

#include "predictor/creep.h"
#include "predictor/regression.h"
#include "predictor/workload.h"

typedef struct {
    double inlet;
    Gauge gauge;
    double gauge_reading;
    double work;    /* the level of a Workload */
    double burst;   /* how far the reading is from that level */
    double airflow; /* the credited level of an Airflow */
} Conditions;

typedef struct {
    Regression fit; /* of the logarithm of the rise, on 1, the work and the airflow */
    double gauge;
    double first_work; /* from which the work is counted */
    double least_work;
    double most_work;
    double offset; /* what makes a reading a temperature, if it is a margin */
    double usual_peak;
    double steps;   /* that it has had with its gauge, less those without */
    double learnt;  /* seconds */
    double scatter; /* the variance that is left, from job to job */
    double far_for; /* seconds */
} HeatNormal;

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

/* Whether the last step's work was in the upper half of what the host has done; -1 if unknown. */
int heat_under_load(const Heat *heat);

/* Lets the level of the normal be learnt again. */
void heat_reopen(Heat *heat);

/*
 * What a temperature should read, given the host's work, its inlet air and its fans.
 *
 * Heat flows through a resistance: a part's rise over the inlet air is about proportional to the
 * power, and to the airflow to the power of -0.7. In logarithms that is a line. Those exponents are
 * where the fit starts, so it is of use from the first hour; the host's own readings then bend it.
 */
#pragma once

#include "predictor/regression.h"
#include "predictor/workload.h"

#define AIRFLOW_EXPONENT (-0.7)

typedef struct {
    double inlet; /* NAN where it is not read */
    Gauge gauge;
    double gauge_reading;
    double work;    /* the level of a Workload */
    double burst;   /* how far the reading is from that level */
    double airflow; /* the credited level of an Airflow */
    bool in_warm_room;
} Conditions;

/* All zeros until it is begun. */
typedef struct {
    Regression fit; /* of the logarithm of the rise, on 1, the work and the airflow */
    double gauge;
    double first_work; /* from which the work is counted */
    double least_work;
    double most_work;
    double offset; /* added to a reading, to make its rise one that follows the power */
    double usual_peak;
    double steps;         /* that it has had with its gauge, less those without */
    double learnt;        /* seconds */
    double scatter;       /* the variance that is left, from job to job */
    double least_scatter; /* whatever the gauge */
    double knows_inlet;   /* 0 or 1 */
    double inlet;         /* to assume where none is read */
    double far_for;       /* seconds for which the readings have been far above it */
} HeatNormal;

/* A reading held against the normal. */
typedef struct {
    double rise; /* in degrees */
    double log_rise;
    Estimate estimate;
    double surprise; /* in standard deviations */
} Comparison;

/* Begins afresh if the conditions tell more than it was learnt with, and returns whether it did. */
bool heat_normal_prepare(HeatNormal *normal, bool is_cpu, double value, const Conditions *now);

double heat_normal_rise(const HeatNormal *normal, double value, const Conditions *now);

/* `doubt` is a variance to allow for, beyond the usual. */
Comparison heat_normal_compare(const HeatNormal *normal, double value, const Conditions *now,
                               double doubt);

/* For a step that shows no creep. It declines what it should not learn from. */
void heat_normal_learn(HeatNormal *normal, double value, const Conditions *now,
                       const Comparison *comparison, double doubt, double elapsed);

/* Keeps the assumed inlet up to date. `excess` is in degrees. */
void heat_normal_follow_air(HeatNormal *normal, const Conditions *now, double excess,
                            double elapsed);

/* Lets its level be learnt again. */
void heat_normal_reopen(HeatNormal *normal);

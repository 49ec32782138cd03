/* What a model of a sensor's normal says of one step of its readings. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum {
    /* Readings are averaged over this long, so that a model sees the same at any interval. */
    STEP_SECONDS = 300,
    /* Steps further apart than this say little about each other. */
    SPARSE_SECONDS = 1000,
};

typedef struct {
    double time;
    double elapsed; /* since the step before */
    bool may_learn;
} Step;

/* Amounts are in the sensor's unit. All zeros where the model has nothing to say. */
typedef struct {
    double value;
    double normal;     /* what it should read */
    double usual_peak; /* the highest that it reads when all is well */
    double excused;    /* the highest that its present job could account for */
    double surprise;   /* standard deviations from the normal, towards failure */
    double far_for;    /* seconds for which that has been beyond doubt */
    double creep;      /* the logarithm of the odds that it is creeping away */
    double crept;      /* how far */
    double slope;      /* and how fast, a second; signed */
} Departure;

/* Sensors are not read at one instant, so a lone surprise means little. */
static inline double lasting_surprise(double surprise, double before, double elapsed)
{
    return MIN(surprise, before + (elapsed > SPARSE_SECONDS ? 3 : 0));
}

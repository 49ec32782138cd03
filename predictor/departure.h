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
    double surprise;   /* standard deviations towards failure, that the step before bears out */
    double far_for;    /* seconds for which that has been beyond doubt */
    double creep;      /* the logarithm of the odds that it is creeping away */
    double crept;      /* how far */
    double slope;      /* and how fast, a second; signed */
    bool is_first;     /* then it is a lone reading, with no step before to bear it out */
} Departure;

/* However sparse the steps are, it takes a few to be far off for long. */
static inline void note_far(double *far_for, bool far, Step step)
{
    *far_for = far ? *far_for + MIN(step.elapsed, 2 * STEP_SECONDS) : 0;
}

/* The usual air follows the seasons, but takes most of a day to accept a warm room. */
static inline double air_lesson(double degrees, double elapsed)
{
    return CLAMP(degrees, -3, 3) * elapsed / (elapsed + 6 * 3600);
}

static inline double square(double value)
{
    return value * value;
}

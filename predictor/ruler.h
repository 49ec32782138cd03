/*
 * Normalises one feature across hosts, so that a distance of 1 is both large enough to matter and
 * too large for chance. Scaling by the range or the standard deviation would do neither: some host
 * is always the furthest out, even in pure noise.
 */
#pragma once

#include "predictor/yardstick.h"

enum {
    FEWEST_PEERS = 5 /* fewer make no majority to differ from */
};

typedef struct {
    double median;   /* NAN if too few hosts have a value */
    size_t n_values; /* behind the median */
    double bend;     /* 0 for an even ruler; otherwise it is logarithmic beyond 1 / bend */
    double origin;
    double step;
} Ruler;

/* Values may be NAN, here and below. `scratch` has room for as many. */
Ruler ruler_centred_on(const double *values, size_t count, double *scratch);

/* Sets the ruler's step. `whole` is what the yardstick's share is of. False if there is no step. */
bool ruler_graduate(Ruler *ruler, const Yardstick *yardstick, double whole);

/* Replaces values by their readings, after widening the step to suit their spread. Returns how
 * many then lie a step or more from the median. */
size_t ruler_normalise(Ruler *ruler, double *values, size_t count, double *scratch);

/* Steps above the median. */
double ruler_read(const Ruler *ruler, double value);

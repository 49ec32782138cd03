/* How hard a host is working, by the best gauge that it has. */
#pragma once

#include "predictor/departure.h"

/* The better, the later. */
typedef enum {
    GAUGE_NONE,
    GAUGE_LOAD,
    GAUGE_CURRENT,
    GAUGE_POWER,
} Gauge;

/* It starts as all zeros. */
typedef struct {
    Gauge gauge;
    double reading;
    double level; /* its logarithm, with bursts smoothed away */
    double last_raw;
    double last_change;
    double noise;
} Workload;

double workload_level(Gauge gauge, double reading);
void workload_observe(Workload *workload, Gauge gauge, double reading);

/* Whether the gauge measures the heat itself, and does not merely hint at it. */
static inline bool gauge_is_exact(Gauge gauge)
{
    return gauge >= GAUGE_CURRENT;
}

#include "predictor/workload.h"

#include <math.h>

/* An idle host still makes heat. */
static const double IDLE_LOAD = 0.1;

static const double NOISE_GAIN = 0.05;
static const double LEAST_NOISE = 1e-4;

double workload_level(Gauge gauge, double reading)
{
    if (gauge == GAUGE_NONE)
        return 0;
    return log(gauge == GAUGE_LOAD ? reading + IDLE_LOAD : reading);
}

/* A meter catches bursts that a heat sink averages out. So follow what stands out from them. */
void workload_observe(Workload *workload, Gauge gauge, double reading)
{
    double raw = workload_level(gauge, reading);
    if (gauge != workload->gauge)
        *workload = (Workload){.gauge = gauge, .level = raw, .last_raw = raw};

    double change = raw - workload->last_raw;
    double taken_back = CLAMP(-2 * change * workload->last_change, 0, change * change);
    workload->noise += NOISE_GAIN * (taken_back - workload->noise);

    double error = raw - workload->level;
    double signal = error * error + LEAST_NOISE;
    workload->level += error * signal / (signal + 4 * workload->noise);
    workload->reading = reading;
    workload->last_raw = raw;
    workload->last_change = change;
}

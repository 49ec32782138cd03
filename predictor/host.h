/* The inside of a HostModel, for the files that keep it and judge it. */
#pragma once

#include "predictor/events.h"
#include "predictor/sensor.h"

typedef struct {
    char *name;
    size_t first; /* of its sensors, among the host's */
    size_t n_sensors;
    double time;     /* of the newest row */
    double interval; /* seconds between rows, erring long; NAN until there have been two */
    int late_rows;   /* in a row */
    int rows_read;   /* that held any reading */
} Source;

struct HostModel {
    const Policy *policy;
    Source *sources;
    size_t n_sources;
    Sensor *sensors; /* of all sources */
    size_t n_sensors;
    RecentEvents events;
};

HostModel *host_model_new(const Policy *policy);
void host_model_free(HostModel *model);

typedef struct {
    FanCondition condition;
    const Sensor *sensor; /* NULL if all are well */
} WorstFan;

WorstFan host_model_worst_fan(const HostModel *model, double now);

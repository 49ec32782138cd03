/* The inside of a Predictor and of a HostModel, for the files that keep them and judge them. */
#pragma once

#include "predictor/events.h"
#include "predictor/peers.h"
#include "predictor/room.h"
#include "predictor/sensor.h"

enum {
    LONGEST_INTERVAL_SECONDS = 3600
};

struct Predictor {
    GPtrArray *hosts;
    GHashTable *peer_groups; /* by a digest of what their hosts have in common */
    Room room;
};

typedef enum {
    CIRCLE_HARDWARE,
    CIRCLE_METRICS,
    N_CIRCLES,
} CircleId;

/* A source's place among its peers. */
typedef struct {
    Peer *peer; /* NULL if it has none */
    char *group;
    GArray *places; /* of guint: for each feature, its sensor's place in the source */
    double *values; /* room for a value of each */
} Circle;

/* What a source's temperatures depend on, as of the last step. */
typedef struct {
    double inlet; /* NAN while it is not being read */
    bool work_known;
    Workload workload;
    Airflow airflow;
} Surroundings;

typedef struct {
    char *name;
    size_t first; /* of its sensors, among the host's */
    size_t n_sensors;
    Fan **fans; /* of those sensors */
    size_t n_fans;
    double time;       /* of the newest row */
    double interval;   /* seconds between rows, erring long; NAN until there have been two */
    int late_rows;     /* in a row */
    int rows_read;     /* that held any reading */
    double step_began; /* NAN before the first */
    Surroundings surroundings;
    Circle circles[N_CIRCLES];
} Source;

typedef struct {
    bool on;
    double well_for; /* seconds under load, in a row */
} Probation;

struct HostModel {
    Predictor *predictor;
    const Policy *policy;
    char *rack;
    char *likeness;
    Activity activity;
    Source *sources;
    size_t n_sources;
    Sensor *sensors; /* of all sources */
    size_t n_sensors;
    RecentEvents events;
    ErrorRate errors; /* the corrected ones among the events */
    Health health_of_errors;
    Lessons *unclaimed; /* of sensors that it does not have at present */
    Probation probation;
    bool in_warm_rack;
    bool in_warm_room; /* or rack */
};

HostModel *host_model_new(Predictor *predictor, const Policy *policy);
void host_model_free(HostModel *model);

/* Forgets the source's rows. */
void source_restart(Source *source);

typedef struct {
    FanCondition condition;
    const Sensor *sensor; /* NULL if all are well */
} WorstFan;

WorstFan host_model_worst_fan(const HostModel *model, double now);

/* NULL if it has none that is being read. */
const Sensor *host_model_inlet(const HostModel *model, double now);

/* Degrees by which its air is warmer than usual. NAN if it cannot say. */
double host_model_warming(const HostModel *model, double now);

/* One sensor: what it has read, and which of its limits it is past. */
#pragma once

#include "predictor/criteria.h"
#include "predictor/latch.h"
#include "predictor/trend.h"

/* A warning that the sensor is heading for a critical limit. forecast.c keeps it. */
typedef struct {
    Health health; /* healthy if there is none */
    LimitId limit;
    double slope;     /* units a second */
    double confirmed; /* when the readings last bore it out */
    double value;     /* the reading then */
    double expires;
} Forecast;

typedef struct {
    double usual_speed; /* 0 until it has turned */
    Latch stopped;
    Latch slowed; /* far below its usual speed */
} FanState;

typedef struct {
    double value; /* NAN where there has been none */
    double time;
    double expires; /* when it is too old to count */
} Reading;

/* All that is learnt from readings, but for the trend. */
typedef struct {
    Reading reading; /* the newest that can be true */
    Reading junk;    /* the newest that cannot */
    Latch faulty;
    Latch crossed[N_LIMITS]; /* a discrete sensor's states use the upper two */
    unsigned states[N_LIMITS];
    FanState fan;
    Forecast forecast;
} SensorState;

typedef struct {
    SensorInfo info; /* owns its strings */
    Criteria criteria;
    SensorState state;
    Trend *trend; /* NULL for quantities that get no forecast */
} Sensor;

/* In rising order of how surely a fan leaves its host short of air. */
typedef enum {
    FAN_WELL,
    FAN_DOUBTFUL, /* it may have been slowed on purpose */
    FAN_FAILED,
} FanCondition;

void sensor_init(Sensor *sensor, const SensorInfo *info, const Policy *policy);
void sensor_clear(Sensor *sensor);

/* Takes over the past of the same sensor in an older catalog, unless it now measures otherwise. */
void sensor_inherit(Sensor *sensor, Sensor *older);

/* Judges the newest reading by each limit that has changed. Writes to nothing but `*sensor`. */
void sensor_set_policy(Sensor *sensor, const Policy *policy);

void sensor_observe(Sensor *sensor, Reading reading);
void sensor_reset(Sensor *sensor);

/* Whether its conclusions still count. */
bool sensor_is_current(const Sensor *sensor, double now);
bool sensor_is_faulty(const Sensor *sensor, double now);
FanCondition sensor_fan_condition(const Sensor *sensor, double now);

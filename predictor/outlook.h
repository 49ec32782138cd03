/* Weighs a sensor's departure from its normal, and says what it means for the host. */
#pragma once

#include "predictor/sensor.h"

/* What else is known of the host. */
typedef struct {
    double fan_weakness;
    double room_warming; /* degrees that a room event has added to its air */
    bool work_unknown;
    bool on_probation;
} Circumstances;

/* Brings the sensor's outlook up to its departure. Writes to nothing but `*sensor`. */
void outlook_update(Sensor *sensor, const Circumstances *circumstances);

/* The limit that the departure leads towards, and its value: a rail has one even if none is set. */
LimitId outlook_limit(const Sensor *sensor);
double outlook_limit_value(const Sensor *sensor);

/* Seconds until that limit at the present slope. NAN if it is not moving that way. */
double outlook_time_left(const Sensor *sensor);

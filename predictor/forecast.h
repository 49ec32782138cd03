/* Decides when a climb towards a critical limit is worth a warning, and how grave a one. */
#pragma once

#include "predictor/sensor.h"

/* Whether there is a climb to judge, or a forecast that may lapse. */
bool forecast_has_work(const Sensor *sensor);

/* Brings the sensor's forecast up to its newest reading. `fans` is the host's worst fan's. */
void forecast_update(Sensor *sensor, FanCondition fans, Blame blame);

/* Seconds from the newest reading until the limit, for a sensor that has a forecast. */
double forecast_time_left(const Sensor *sensor);

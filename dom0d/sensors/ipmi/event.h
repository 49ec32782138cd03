/* Puts a record of the event log into words. */
#pragma once

#include "dom0d/sensors/ipmi/bmc_sensor.h"
#include "dom0d/sensors/ipmi/event_log.h"

/* `sensors` holds BmcSensor. The event's text does not repeat the sensor's name. */
Wire__HardwareEvent *event_describe(const LogRecord *record, const GPtrArray *sensors);

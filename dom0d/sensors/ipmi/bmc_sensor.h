/* One of a BMC's sensors: what its record says, and what the replies about it mean. No I/O. */
#pragma once

#include "dom0d/sensors/ipmi/bmc.h"
#include "dom0d/sensors/ipmi/meaning.h"

typedef struct {
    Owner owner;
    uint8_t number;
    SensorType type;
    bool event_only;       /* it appears in the event log but has no reading */
    bool limits_are_fixed; /* then the BMC may report none, and the record has them */
    int64_t limits_due_us; /* when to ask for its thresholds next */
    double *scale;         /* the value of each raw byte; NULL unless analogue */
    Wire__Sensor *described;
} BmcSensor;

/* It has no limits yet, unless they are fixed. */
BmcSensor *bmc_sensor_new(ipmi_sensor_t *record);
void bmc_sensor_free(BmcSensor *sensor);

/* From the reply to QUERY_READING; NAN if there is no reading. */
double bmc_sensor_value(const BmcSensor *sensor, const Reply *reply);

/* From the reply to QUERY_THRESHOLDS. A refusal leaves the limits as they
 * were. */
void bmc_sensor_update_limits(BmcSensor *sensor, const Reply *reply);

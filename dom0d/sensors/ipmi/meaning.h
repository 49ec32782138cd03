/* What the IPMI specification's sensor types and state offsets mean (its tables 42-2 and 42-3). */
#pragma once

#include "common/wire.h"

typedef struct {
    uint8_t sensor;  /* what is watched: a fan, memory... */
    uint8_t reading; /* which set of states it uses: a generic one, or the sensor type's own */
} SensorType;

/* One of sensor_kinds[]. */
const char *type_kind(SensorType type);

char *state_name(SensorType type, unsigned offset);

/* INFO unless the state is trouble on every machine: presence and OEM states never are. */
Wire__Severity state_severity(SensorType type, unsigned offset);

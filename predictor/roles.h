/* What a sensor is for. BMCs say little of that, so it is read from the sensor's kind and name. */
#pragma once

#include "predictor/predictor.h"

typedef enum {
    ROLE_NONE,
    ROLE_CPU_HEAT,
    ROLE_PART_HEAT, /* any other temperature inside the host */
    ROLE_INLET,
    ROLE_FAN,
    ROLE_RAIL, /* a voltage that is held constant */
    ROLE_POWER,
    ROLE_CURRENT,
    ROLE_LOAD,
    ROLE_ERROR_COUNT, /* of corrected memory errors */
    ROLE_REDUNDANCY,  /* the states of power supplies and fans */
    N_ROLES,
} Role;

Role role_of(const SensorInfo *sensor);

/* Whether a temperature is counted from its limit, so that it is negative when all is well. */
bool is_thermal_margin(const SensorInfo *sensor);

static inline bool role_is_heat(Role role)
{
    return role == ROLE_CPU_HEAT || role == ROLE_PART_HEAT;
}

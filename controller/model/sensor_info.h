/* A sensor of the wire, as the predictor takes it. */
#pragma once

#include "common/wire.h"
#include "predictor/predictor.h"

/* The strings are borrowed. */
static inline SensorInfo sensor_info_of(const Wire__Sensor *sensor)
{
    return (SensorInfo){
        .key = sensor->key,
        .name = sensor->name,
        .kind = sensor->kind,
        .unit = sensor->unit,
        .limits = {sensor->warn_below, sensor->critical_below, sensor->warn_above,
                   sensor->critical_above},
        .discrete = sensor->discrete,
        .warn_states = sensor->warn_states,
        .critical_states = sensor->critical_states,
        .state_names = (const char *const *)sensor->state_names,
        .n_state_names = sensor->n_state_names,
    };
}

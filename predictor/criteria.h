/* What one sensor is judged by: its source's limits with the admin's rules laid over them. */
#pragma once

#include "predictor/predictor.h"

/* The kinds of sensor that the predictor knows something about. */
typedef enum {
    QUANTITY_OTHER,
    QUANTITY_TEMPERATURE,
    QUANTITY_FAN_SPEED,
    QUANTITY_VOLTAGE,
    QUANTITY_STATES,
} Quantity;

/* In the order of their values. */
typedef enum {
    CRITICAL_BELOW,
    WARN_BELOW,
    WARN_ABOVE,
    CRITICAL_ABOVE,
    N_LIMITS,
} LimitId;

typedef struct {
    double value;       /* NAN where there is none */
    double hysteresis;  /* in the sensor's unit */
    Health health;      /* of a host that is past it */
    const Rule *set_by; /* NULL for the source's own */
} Limit;

typedef struct {
    Quantity quantity;
    bool is_margin; /* a temperature that is counted from its limit */
    Limit limits[N_LIMITS];
    RuleAction action;
    int persistence;
    double patience;
    double forecast_evidence;
    double forecast_window;
    double forecast_horizon;
} Criteria;

/* The result borrows from the policy. */
Criteria criteria_for_sensor(const Policy *policy, const SensorInfo *sensor);

/* What a critical event makes of its host. */
Health health_after_event(const Policy *policy, const char *kind, const char *sensor_name);

static inline bool limit_is_upper(LimitId id)
{
    return id >= WARN_ABOVE;
}

static inline bool limit_is_critical(LimitId id)
{
    return id == CRITICAL_BELOW || id == CRITICAL_ABOVE;
}

/* +1 if a reading must rise to cross the limit, -1 if it must fall. */
static inline double limit_direction(LimitId id)
{
    return limit_is_upper(id) ? 1 : -1;
}

/* How far `value` is inside a limit: 0 or less once it has crossed, NAN if there is no limit. */
static inline double headroom(const Criteria *criteria, LimitId id, double value)
{
    return limit_direction(id) * (criteria->limits[id].value - value);
}

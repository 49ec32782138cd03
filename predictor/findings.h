/* A host is as ill as the gravest thing that any of its sensors, events or peers says. */
#pragma once

#include "predictor/host.h"

/* In rising order of what they tell an admin, which decides between findings of one level. */
typedef enum {
    FOUND_NOTHING,
    FOUND_ODD_WORK,
    FOUND_ODDITY,
    FOUND_EVENT,
    FOUND_ERRORS,
    FOUND_LOST_STATE,
    FOUND_WEAK_FAN,
    FOUND_WARNING,
    FOUND_DEPARTURE,
    FOUND_CLIMB,
    FOUND_CRITICAL,
    FOUND_STOPPED_FAN,
} Found;

typedef struct {
    Health health;
    Found what;
    double time_to_failure; /* NAN where unknown */
    const Sensor *sensor;   /* NULL for what the BMC logged */
    union {
        LimitId limit;
        const LoggedEvent *event;
        const ErrorRate *errors;
        const Oddity *oddity;
    };
} Finding;

Finding worst_finding(const HostModel *model, double now);

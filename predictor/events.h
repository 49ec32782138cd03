/* The critical events that a host's BMC has logged lately, the newest of each sensor. */
#pragma once

#include "predictor/predictor.h"

enum {
    MAX_EVENTS = 16
};

typedef struct {
    char *sensor_name;
    char *kind;
    char *text;
    double time;
    Health health;
} LoggedEvent;

typedef struct {
    LoggedEvent events[MAX_EVENTS];
    size_t count;
} RecentEvents;

void recent_events_clear(RecentEvents *recent);
void recent_events_add(RecentEvents *recent, const Policy *policy, double time,
                       const HostEvent *event);
void recent_events_set_policy(RecentEvents *recent, const Policy *policy);

/* The gravest event that still counts, or NULL. */
const LoggedEvent *recent_events_worst(const RecentEvents *recent, double now);

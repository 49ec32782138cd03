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
} EventLog;

void event_log_clear(EventLog *log);
void event_log_add(EventLog *log, const Policy *policy, double time, const HostEvent *event);
void event_log_set_policy(EventLog *log, const Policy *policy);

/* The gravest event that still counts, or NULL. */
const LoggedEvent *event_log_worst(const EventLog *log, double now);

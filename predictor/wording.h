/* Findings in words that an admin can check against the machine. The caller frees each result. */
#pragma once

#include "predictor/host.h"

char *describe_crossing(const HostModel *model, const Sensor *sensor, LimitId id);
char *describe_forecast(const HostModel *model, const Sensor *sensor, double now);
char *describe_stopped_fan(const HostModel *model, const Sensor *fan);
char *describe_event(const LoggedEvent *event);

/* NULL if every sensor's readings can be true. */
char *describe_faults(const HostModel *model, double now);

/* Who a host's peers are, and what it shows them. */
#pragma once

#include "predictor/host.h"

/* Joins the groups that suit the source's sensors and its host now, where it is not in them yet. */
void company_join(HostModel *model, Source *source);
void company_leave(HostModel *model, Source *source);

/* Metrics after each row, and hardware after each step. */
void company_show(const HostModel *model, const Source *source, CircleId id);

/* The sensor in which the host stands out in a way that matters, or NULL. */
const Sensor *company_odd_sensor(const HostModel *model, const Source *source, CircleId id,
                                 double now, const Oddity **oddity);

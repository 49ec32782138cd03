/* What recent moves say about the next one. */
#pragma once

#include "controller/model/cluster.h"

/* How often the guest has failed to move to `target`, or to anywhere if that is NULL, since it
 * last moved. `latest` may be NULL. */
int history_failures(const Cluster *cluster, const Wire__Guest *guest, const Host *target,
                     double now, const Move **latest);

/* Seconds until the guest may be tried on that host again, or on any if that is NULL. */
double history_retry_delay(const Cluster *cluster, const Wire__Guest *guest, const Host *target,
                           double now, const Move **latest);

/* How often bad health has moved the guest in the last hour. */
int history_flights(const Cluster *cluster, const Wire__Guest *guest, double now);

/* The set of hosts that guests have fled in the last hour. */
GHashTable *history_fled_hosts(const Cluster *cluster, double now);

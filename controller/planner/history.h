/* What recent moves say about the next one. */
#pragma once

#include "controller/model/cluster.h"

/* The cluster's moves by guest, as of one moment. */
typedef struct MoveHistory MoveHistory;

MoveHistory *move_history_new(const Cluster *cluster, double now);
void move_history_free(MoveHistory *history);

/* NULL if the guest has never moved. */
Move *history_latest(const MoveHistory *history, const Wire__Guest *guest);

/* A guest's moves that ended one way, since it last moved and within a day. */
typedef struct {
    int count;
    const Move *latest;
} Setbacks;

/* Those to `target`, or to anywhere if that is NULL. */
Setbacks history_setbacks(const MoveHistory *history, const Wire__Guest *guest, const Host *target,
                          Outcome outcome);

/* Seconds until the next try, where the first `prompt_tries` follow each other at once. */
double history_delay(const MoveHistory *history, Setbacks setbacks, int prompt_tries);

/* How many of the guest's stages have lasted their whole time since the host's health changed. */
int history_expired_stages(const MoveHistory *history, const Wire__Guest *guest, const Host *host);

/* How often bad health has moved the guest in the last hour. */
int history_flights(const MoveHistory *history, const Wire__Guest *guest);

/* The set of hosts that guests have fled in the last hour. */
GHashTable *history_fled_hosts(const MoveHistory *history);

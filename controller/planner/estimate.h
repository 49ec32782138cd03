/*
 * How long a move will take and how long its guest will stand still, learnt from earlier moves.
 *
 * A move is a fixed overhead and a copy. The copy's time is the source's own work and the link's,
 * which are learnt apart: the first belongs to the guest and goes where it goes, and the second
 * belongs to the two hosts and serves every guest.
 */
#pragma once

#include "controller/model/cluster.h"

typedef struct {
    const Host *source;
    const Host *target; /* NULL while it is not chosen */
    double bandwidth;   /* 0 for no limit */
    double time_left;
} Route;

/* By the method that arrives in time with the least stall, or else by the quickest. */
Estimate estimate_move(const Cluster *cluster, const Wire__Guest *guest, const Route *route);

/* What remains of a move under way, or of a stage if it were finished now. */
Estimate estimate_rest(const Move *move);

/* Takes the figures of a move that its source has seen through. False if there are none. */
bool estimate_learn(Cluster *cluster, const Move *move, double now);

/* For after the hosts' link speeds have changed. */
void estimate_average_links(Cluster *cluster);

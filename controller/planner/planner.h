/*
 * Decides which guest goes where. It is handed the cluster and the time, changes nothing, and
 * gives the same plan for the same facts. A plan points into the cluster, so use it at once.
 */
#pragma once

#include "controller/model/cluster.h"

typedef enum {
    DECISION_MOVE,     /* now */
    DECISION_MOVING,   /* already */
    DECISION_WAIT,     /* for its turn */
    DECISION_WITHHOLD, /* it would move, but the mode, a pause or a limit says no */
    DECISION_STUCK,
} Decision;

extern const char *const decision_names[];

typedef struct {
    const Host *host;
    char *reason;
} Refusal;

typedef struct {
    const Wire__Guest *guest;
    Decision decision;
    Host *target;     /* NULL if stuck */
    GArray *cpus;     /* for Move.cpus */
    char *reason;     /* unless it moves */
    GArray *refusals; /* of Refusal */
} Placement;

/* Guests that leave together, for one cause. */
typedef struct {
    Host *source;
    Cause cause;
    GPtrArray *placements;
} Rescue;

/* Whether the host's guests should leave it, and can be told to. */
bool host_needs_emptying(const Host *host);

/* An array of Rescue, the most urgent first. Refusals are listed for the host `explained` only. */
GPtrArray *plan_rescues(const Cluster *cluster, double now, const Host *explained);

/* For an admin's order, which no mode, pause, exclusion or hourly limit stops. `target` may be
 * NULL. */
Placement *plan_move(const Cluster *cluster, double now, const Wire__Guest *guest, Host *source,
                     const Host *target);

void placement_free(Placement *placement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Placement, placement_free)

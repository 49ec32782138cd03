/*
 * Decides which guest goes where, and when. It is handed the cluster and the time, changes nothing,
 * and gives the same plan for the same facts. A plan points into the cluster, so use it at once.
 */
#pragma once

#include "controller/model/cluster.h"

typedef enum {
    DECISION_MOVE,     /* now */
    DECISION_MOVING,   /* already */
    DECISION_WAIT,     /* for its turn */
    DECISION_WITHHOLD, /* it would move, but the mode, a pause or a limit says no */
    DECISION_STUCK,
    /* For the guests of a host that need not be emptied yet. */
    DECISION_STAGE,  /* now */
    DECISION_STAGED, /* already */
    DECISION_UNSTAGED,
} Decision;

extern const char *const decision_names[];

typedef struct {
    const Host *host;
    char *reason;
} Refusal;

typedef struct {
    const Wire__Guest *guest;
    Decision decision;
    Host *target;     /* NULL if stuck or unstaged */
    Move *stage;      /* that is finished in place of a fresh move, or NULL */
    GArray *cpus;     /* for Move.cpus */
    double bandwidth; /* for Move.bandwidth */
    bool may_pause_long;
    Estimate estimate; /* if there is a target */
    bool too_late;     /* the host is likely to fail before the guest has left */
    bool awaits_stage; /* it waits only until a stage has been let go */
    char *reason;      /* unless it moves or is staged */
    GArray *refusals;  /* of Refusal */
} Placement;

/* Guests that leave together, for one cause, in order. */
typedef struct {
    Host *source;
    Cause cause;
    bool staging;         /* they only get ready to */
    const char *withheld; /* why none of them starts by itself, or NULL */
    GPtrArray *placements;
} Rescue;

typedef struct {
    GPtrArray *rescues; /* the most urgent first */
    GHashTable *drops;  /* the stages to let go: Move -> why */
} Plan;

void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* Refusals are listed for the host `explained` only. */
Plan *plan_rescues(const Cluster *cluster, double now, const Host *explained);

/* An admin's order, which no mode, pause, exclusion or hourly limit stops. */
typedef struct {
    const Wire__Guest *guest;
    Host *source;
    const Host *target; /* NULL for the best */
    double bandwidth;   /* 0 for no limit */
    bool force;         /* it may pass the longest pause */
} Wish;

/* The plan has one rescue, of one placement. */
Plan *plan_move(const Cluster *cluster, double now, const Wish *wish);

static inline const Placement *plan_only_placement(const Plan *plan)
{
    return ((const Rescue *)plan->rescues->pdata[0])->placements->pdata[0];
}

/* For each of `hosts`, the rescue that would follow if it alone failed now. Not to be acted on. */
Plan *plan_rehearsals(const Cluster *cluster, double now, const GPtrArray *hosts);

/*
 * What the planner's files share. planner.c says which hosts are emptied or staged, agenda.c in
 * what order their guests go, and placement.c what becomes of each, asking targets.c where to and
 * stages.c about stages.
 */
#pragma once

#include "controller/planner/history.h"
#include "controller/planner/load.h"
#include "controller/planner/planner.h"

/* A plan in the making. */
typedef struct {
    const Cluster *cluster;
    double now;
    Plan *plan;
    Loads *loads;
    MoveHistory *history;
    GArray *candidates; /* targets.c's own; NULL until it needs them */
    GPtrArray *stages;  /* that have room on a target, which nobody has claimed yet */
    int live_stages;    /* for limits.stages */
} Planning;

typedef enum {
    PURPOSE_MOVE,
    PURPOSE_STAGE,
    PURPOSE_REHEARSE,
} Purpose;

typedef struct {
    Host *source;
    Purpose purpose;
    Cause cause;
    const Host *only_target; /* NULL for any */
    double bandwidth;
    bool may_pause_long;
    bool explain;
    const char *withheld; /* why nothing may start, or NULL */
} Request;

/* ---- agenda.c ---- */

/* Whether the host may fail so soon that its guests must start now if all are to leave. */
bool agenda_is_due(const Planning *planning, const Host *host);

/* The host's guests, in the order that saves the most of them. */
GPtrArray *agenda_of(const Planning *planning, const Host *host);

/* ---- placement.c ---- */

/* Finds the guest a target and sets its room aside, as if there were no limit to moves at once. */
Placement *placement_new(Planning *planning, const Request *request, const Wire__Guest *guest);
void placement_free(Placement *placement);

/* Counts it against those limits, or makes it wait. */
void placement_take_turn(Planning *planning, const Host *source, Placement *placement,
                         bool others_wait);

/* Why one more move between these two would be too many, or NULL. `target` may be NULL. */
const char *limit_reached(Planning *planning, const Host *source, const Host *target);

/* ---- targets.c ---- */

/* Whether the host would do, if it had `load`. */
bool target_accepts(const Planning *planning, const Request *request, const Wire__Guest *guest,
                    const Host *target, const Load *load, GError **error);

/* The best of those that would, or NULL. */
Host *target_choose(Planning *planning, const Request *request, const Wire__Guest *guest);

/* Adds the first few, or all where the request is to be explained. */
void target_list_refusals(Planning *planning, const Request *request, Placement *placement);
char *target_sum_up_refusals(const Planning *planning, const Request *request,
                             const Placement *placement);

/* Whether the wait after failed moves to `target`, or to anywhere if that is NULL, is over. */
bool target_may_retry(const Planning *planning, const Wire__Guest *guest, const Host *target,
                      GError **error);

/* ---- stages.c ---- */

/* Finds the stages, and drops those that no longer serve. It comes first. */
void stages_review(Planning *planning);

/* Drops those that are copying in the way of real moves, so it comes after those. */
void stages_give_way(Planning *planning);

/* A target where dropping stages makes room for the guest, having dropped them; or NULL. */
Host *stages_make_room(Planning *planning, const Request *request, const Wire__Guest *guest);

void stage_drop(Planning *planning, Move *stage, const char *why);
bool stage_is_dropped(const Planning *planning, const Move *stage);

/* Whether a new stage of the guest is worth its cost, and within bounds. */
bool stage_may_begin(Planning *planning, const Host *source, const Wire__Guest *guest,
                     GError **error);

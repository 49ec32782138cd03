/*
 * The rules by which a guest changes hosts, as two pure functions.
 *
 *      source                                   target
 *      ANNOUNCED                                ANNOUNCED
 *      COPYING    autostart off; memory -->     RECEIVING
 *                 guest suspended          <--  COMPLETE   a whole copy, paused
 *      RELEASED   "go" -->                      STARTING
 *                                          <--  STARTED    running
 *      MOVED      copy and definition gone      ARRIVED    definition and autostart in place
 *
 * Each end stores a phase before it acts on it or tells of it, so either may die at any moment.
 *
 * Until RELEASED the source may give up alone (UNDOING, ABORTED). From then on it resumes only
 * once the target has destroyed its copy and stored REFUSED. The target starts only on hearing
 * RELEASED, and keeps a complete copy until it hears one way or the other. A target that may have
 * started a guest and no longer has it is LOST: the disks may have changed under the source's
 * copy, so only an admin can say what comes next.
 *
 * An end hears the other's phase over their own link or through the controller; either is enough.
 */
#pragma once

#include "common/phase.h"

#define CALLED_OFF "the move was called off"

/* What this host has of the guest. */
typedef enum {
    COPY_NONE,
    COPY_STOPPED, /* this move's own, suspended on the source or paused on the target */
    COPY_RUNNING, /* this move's own, in any other state */
    COPY_OTHER,   /* someone started the guest afresh */
} Copy;

typedef struct {
    Wire__Phase phase;
    Wire__Phase peer_phase;
    Copy copy;
    bool rebooted;   /* this host, since the move began */
    bool overdue;    /* the source has not come with the guest in time */
    bool called_off; /* the controller has told the source so */
} Situation;

typedef enum {
    ACTION_END,
    ACTION_WAIT, /* for the other end */
    ACTION_NONE, /* only store the next phase */
    ACTION_SEND,
    ACTION_RETIRE,
    ACTION_REVIVE,
    ACTION_START,
    ACTION_ADOPT,
    ACTION_DISCARD,
} Action;

/* Do the action, then store the next phase unless it is UNKNOWN. */
typedef struct {
    Action action;
    Wire__Phase next;
    const char *reason; /* where the step gives the move up */
} Step;

Step handover_source_step(const Situation *situation);
Step handover_target_step(const Situation *situation);

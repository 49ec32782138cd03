/*
 * The process that carries out one end of one move.
 *
 * It needs neither the daemon nor the controller. If it is killed, the daemon starts another,
 * which goes on from the journal. This file has what both ends share.
 */
#pragma once

#include "dom0d/hypervisor.h"
#include "dom0d/move/handover.h"
#include "dom0d/move/peer.h"

typedef struct {
    const HostSettings *settings;
    Wire__MoveRecord *record;
    Hypervisor *hypervisor;
    const Toolstack *toolstack;
    Peer *peer; /* NULL while there is no link */
    Wire__Phase peer_phase;
    unsigned peer_stream_version;

    /* On a source that is sending the guest itself. Times are monotonic, and 0 for not yet. */
    Wire__Progress progress;
    double ordered;
    double stopped;
    double held_seconds;
} Worker;

/* `connection` is the source's socket, on a target that it has just called; otherwise -1. */
bool worker_run(const HostSettings *settings, const char *id, int connection, GError **error);

void sender_run(Worker *worker);
bool receiver_run(Worker *worker, GError **error);
bool receiver_is_overdue(const HostSettings *settings, const Wire__MoveRecord *record);

/* Leaves `copy` and `overdue` to the caller. */
Situation situation_from_journal(const HostSettings *settings, const Wire__MoveRecord *record);
bool worker_observe(Worker *worker, Situation *situation, GError **error);

/* Stores the phase, or leaves the record as it was. */
bool worker_enter(Worker *worker, Wire__Phase phase, GError **error);
bool worker_conclude(Worker *worker, Step step, GError **error);

/* Only the first reason is kept: later troubles follow from it. */
void worker_blame(Worker *worker, const char *reason);

/* Runs one of the toolstack's actions on the move. */
bool worker_do(Worker *worker, ToolstackAction *action, GError **error);

/* Fails if another move of the same guest is under way on this host. */
bool worker_check_alone(Worker *worker, GError **error);

/* Fails if someone else is saving the guest, which is then left to them. */
bool worker_check_unrivalled(Worker *worker, Watch *watch, GError **error);

bool worker_disable_autostart(Worker *worker, GError **error);

/* Notes that the guest stands still from now on, unless it already did. */
void worker_note_stop(Worker *worker);

/* Tells the controller of `progress`, with its clocks brought up to now. */
void worker_report(Worker *worker);

/* Gives the guest its autostart back, and the start that it missed if the host rebooted. */
bool worker_keep_guest(Worker *worker, const Situation *situation, GError **error);

/* A failure of either closes the link. */
bool worker_say(Worker *worker, Wire__PeerMessage *message, GError **error);
Wire__PeerMessage *worker_hear(Worker *worker, GError **error);
void worker_hang_up(Worker *worker);

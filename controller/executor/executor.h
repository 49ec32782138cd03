/*
 * The controller's part in a move, as pure functions.
 *
 * The two hosts carry a move out between themselves. The controller announces it, first to the
 * target; tells each end what it has heard from the other, in case their own link is cut; and
 * works out how it ended. It never invents a phase. Only an admin may vouch for one.
 */
#pragma once

#include "controller/model/cluster.h"

/* Takes a host's report. A host that is not one of the move's ends is ignored. */
void move_observe(Move *move, const Host *host, const Wire__MoveReport *report, double now);

/* Brings the outcome up to date, and says whether it changed. */
bool move_review(Move *move, const Settings *settings, double now);

/* The order that is due to one end, which then counts as given; or NULL. */
Wire__MoveOrder *move_take_order(Move *move, MoveEnd *end, double now);

/* Turns a stage into a move. Like a cancel, it is passed on only once it is stored. */
void move_finish(Move *move, double now);

/* It may still prove too late: the outcome tells. */
bool move_cancel(Move *move, const char *why, GError **error);

/* An admin's word that the guest is to run on `keeper`, the other host being off. */
bool move_settle(Move *move, const Host *keeper, GError **error);

/* Why it was cancelled, or what the two ends say went wrong; empty if nothing. */
char *move_reason(const Move *move);

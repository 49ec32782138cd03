/*
 * Finds the odd one out among like hosts, as FENCE does: each host's last few samples of every
 * feature make one point, PCA keeps the directions in which the points differ most, and a grid of
 * cells finds those that lie far from nearly all others.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct PeerGroup PeerGroup;
typedef struct Peer Peer;

typedef struct {
    const char *name;
    const char *unit;
    double least_difference; /* from the peers, that is worth a word; above 0, or NAN if unknown */
} Feature;

/* The feature in which a host differs most from its peers. */
typedef struct {
    size_t feature;
    double value;
    double peers_value; /* their median */
    size_t n_peers;
} Oddity;

/* The group copies what it keeps, and owns its peers. */
PeerGroup *peer_group_new(const Feature *features, size_t count);
void peer_group_free(PeerGroup *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PeerGroup, peer_group_free)

Peer *peer_group_join(PeerGroup *group);
void peer_leave(Peer *peer);
size_t peer_group_size(const PeerGroup *group);

/* One value for each feature, NAN where there is none. Hosts need not report in step. */
void peer_observe(Peer *peer, double time, const double *values);

/* Call it as often as you like: it does its work only when there is enough that is new. */
void peer_group_compare(PeerGroup *group, double now);

/* NULL unless the host has stood out for a while, and still does. */
const Oddity *peer_oddity(const Peer *peer, double now);

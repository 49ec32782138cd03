/*
 * The blocking TLS link between the two workers of a move.
 *
 * It opens with the move's id in clear, so that the target's daemon can hand the socket to a
 * worker without being part of the session. Every message then repeats the id under TLS.
 */
#pragma once

#include "common/host_settings.h"
#include "common/wire.h"

enum {
    MOVE_ID_LENGTH = 36,
};

typedef struct Peer Peer;

/* The target then starts its worker. The order outlives the link. */
Peer *peer_call(const HostSettings *settings, const Wire__MoveOrder *order, GError **error);

/* One of these comes first. Both insist that the other end is the host that the order names. */
bool peer_greet(Peer *called, const HostSettings *settings, GError **error);
Peer *peer_accept(const HostSettings *settings, const Wire__MoveOrder *order, int socket,
                  GError **error);

void peer_close(Peer *peer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Peer, peer_close)

/* Fills in the version and the move's id. */
bool peer_send(Peer *peer, Wire__PeerMessage *message, GError **error);
Wire__PeerMessage *peer_receive(Peer *peer, GError **error);

/* Whether something arrives, or the link breaks, within that time. */
bool peer_wait(Peer *peer, double seconds);

/* What is written may wait for more until it is flushed. */
bool peer_write(Peer *peer, const void *data, size_t size, GError **error);
bool peer_flush(Peer *peer, GError **error);
bool peer_read(Peer *peer, void *data, size_t size, GError **error);

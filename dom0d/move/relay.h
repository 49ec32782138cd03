/*
 * Carries a toolstack's stream over the link, whichever toolstack it is: chunks that each follow
 * their length, and a length of zero to say that the stream is whole.
 */
#pragma once

#include "dom0d/move/peer.h"

typedef void RelayProgress(void *data, uint64_t bytes);

/* Until the toolstack closes its end. Only it knows whether that was success. */
bool relay_send(Peer *peer, int toolstack, RelayProgress *progress, void *data, GError **error);
bool relay_send_end(Peer *peer, GError **error);

/* An error's code is EPIPE if it was the toolstack that gave up. */
bool relay_receive(Peer *peer, int toolstack, GError **error);

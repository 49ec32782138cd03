/*
 * Carries a toolstack's stream over the link, whichever toolstack it is: chunks that each follow
 * their length, and a length of zero to say that the stream is whole.
 */
#pragma once

#include "dom0d/move/peer.h"

/*
 * libxl crashes the process that it is in, which may be libvirtd, if a stream breaks within its
 * first 24 bytes. So the source always reads past those, and the target starts only with them.
 */
typedef struct {
    uint8_t bytes[32];
} Opening;

/* False if the toolstack has given up. */
bool relay_read_opening(int toolstack, Opening *opening);

typedef void RelayProgress(void *data, uint64_t bytes);

/* Until the toolstack closes its end. Only it knows whether that was success. */
bool relay_send(Peer *peer, int toolstack, RelayProgress *progress, void *data, GError **error);
bool relay_send_end(Peer *peer, GError **error);

/* An error's code is EPIPE if it was the toolstack that gave up. */
bool relay_receive(Peer *peer, const Opening *opening, int toolstack, GError **error);

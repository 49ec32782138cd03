/* Reads parcels from the link, and writes the stream that they stand for to a toolstack. */
#pragma once

#include "dom0d/move/peer.h"
#include "dom0d/stream/parcel.h"

/* Until the stream is whole. An error's code is EPIPE if it was the toolstack that gave up. */
bool inbound_receive(Peer *peer, const Opening *opening, int toolstack, GError **error);

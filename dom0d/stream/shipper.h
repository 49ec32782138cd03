/* Packs parcels and writes them to the link: without zero pages, compressed while that pays. */
#pragma once

#include "dom0d/move/peer.h"
#include "dom0d/stream/parcel.h"

typedef struct Shipper Shipper;

typedef struct {
    uint64_t bytes;
    double seconds; /* spent encrypting and waiting, also for the limit */
} Shipped;

/* `version` is the latest that the other end reads. */
Shipper *shipper_new(Peer *peer, unsigned version);
void shipper_free(Shipper *shipper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shipper, shipper_free)

/* In bytes a second; 0 for no limit. */
void shipper_limit(Shipper *shipper, double bandwidth);
Shipped shipper_total(Shipper *shipper);

/* Room for PARCEL_CAPACITY bytes, which one of the next two then sends. */
uint8_t *shipper_room(Shipper *shipper);
bool shipper_send_bytes(Shipper *shipper, size_t size, GError **error);
bool shipper_send_pages(Shipper *shipper, size_t count, GError **error);

bool shipper_send_idle(Shipper *shipper, GError **error);

/* Waits until the link has been given all, so that the caller may use the link. */
bool shipper_drain(Shipper *shipper, GError **error);

/* Says that the stream is whole, and drains. */
bool shipper_end(Shipper *shipper, GError **error);

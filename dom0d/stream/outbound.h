/*
 * Reads a toolstack's stream a batch of pages at a time, and hands it to a Shipper.
 *
 * Xen sends memory in passes: first all of it, then again and again what the guest has written
 * since. Between two calls the toolstack is held up by the stream's buffers being full.
 */
#pragma once

#include "dom0d/stream/shipper.h"

/* False if the toolstack has given up. */
bool outbound_read_opening(int toolstack, Opening *opening);

typedef struct Outbound Outbound;

Outbound *outbound_new(int toolstack, Shipper *shipper);
void outbound_free(Outbound *outbound);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outbound, outbound_free)

typedef struct {
    unsigned pass; /* from 1 */
    size_t frames;
    size_t pages; /* the frames that have one */
} Batch;

typedef enum {
    NEXT_BATCH,
    NEXT_NOTHING_YET,
    NEXT_END, /* the toolstack has closed its end. Only it knows whether that was success */
    NEXT_ERROR,
} Next;

/* Passes on whatever comes before the next batch, and waits at most that long for it. */
Next outbound_next(Outbound *outbound, double seconds, Batch *batch, GError **error);

/*
 * Sends that batch, less the pages that Xen is sure to send again; `rewritten` may be NULL.
 * Should Xen not, the stream is never let end.
 */
bool outbound_send(Outbound *outbound, const FrameSet *rewritten, GError **error);

/*
 * Where a stream has got to in Xen's passes over a guest's memory, and what the guest has
 * rewritten.
 *
 * A page that is rewritten during a pass comes again in a later one, so it need not be sent now.
 * That holds only for what Xen's log showed during this very pass, while the guest ran. Xen also
 * refuses the toolstack its log while we read it. So we look only while the toolstack is sure to be
 * in the pass: while more of that is left than the stream's buffers can hold.
 */
#pragma once

#include "dom0d/hypervisor.h"
#include "dom0d/move/throttle.h"
#include "dom0d/stream/outbound.h"

typedef struct {
    Watch *watch;
    unsigned number;
    double began;
    uint64_t frames_left; /* of this pass, at least, with the batch at hand */
    uint64_t pages_left;
    uint64_t pages_copied; /* in all passes */

    const FrameSet *rewritten; /* NULL until it has been seen in this pass */
    uint64_t n_rewritten;
    double next_look;
    Curve curve;
} Passes;

/* Returns whether the batch begins a pass. `last_curve` is then that of the one before. */
bool passes_enter(Passes *passes, const Batch *batch, Curve *last_curve);

/* Looks at the log if it is safe and worth it. Returns the pages to leave out, or NULL. */
const FrameSet *passes_look(Passes *passes, const Batch *batch);

void passes_leave(Passes *passes, const Batch *batch);

/* Whether sending the batch might let the toolstack out of this pass. */
bool passes_are_at_brink(const Passes *passes, const Batch *batch);

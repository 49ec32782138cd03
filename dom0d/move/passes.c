#include "dom0d/move/passes.h"

#include "common/process.h"

/* A look pauses the guest for a moment, which grows with its memory. */
static const double LOOK_SECONDS = 0.1;
static const double LOOK_SHARE = 0.01;

static uint64_t stream_bytes(uint64_t frames, uint64_t pages)
{
    return frames * sizeof(uint64_t) + pages * XEN_PAGE_BYTES;
}

bool passes_enter(Passes *passes, const Batch *batch, Curve *last_curve)
{
    if (batch->pass == passes->number)
        return false;
    const Extent extent = watch_extent(passes->watch);
    *last_curve = passes->curve;
    *passes = (Passes){
        .watch = passes->watch,
        .number = batch->pass,
        .began = monotonic_seconds(),
        .frames_left = batch->pass == 1 ? extent.frames : passes->n_rewritten,
        .pages_left = batch->pass == 1 ? extent.pages : passes->n_rewritten,
        .pages_copied = passes->pages_copied,
    };
    passes->next_look = passes->began + LOOK_SECONDS;
    return true;
}

const FrameSet *passes_look(Passes *passes, const Batch *batch)
{
    if (batch->frames > passes->frames_left)
        return NULL; /* the next pass may have begun unseen */
    double now = monotonic_seconds();
    uint64_t unread = stream_bytes(passes->frames_left - batch->frames, passes->pages_left);
    if (now < passes->next_look || unread <= watch_extent(passes->watch).buffer_bytes)
        return passes->rewritten;

    passes->rewritten = watch_rewritten(passes->watch, &passes->n_rewritten);
    if (passes->rewritten)
        curve_add(&passes->curve, now - passes->began,
                  (double)passes->n_rewritten * XEN_PAGE_BYTES);
    passes->next_look = now + MAX(LOOK_SECONDS, (monotonic_seconds() - now) / LOOK_SHARE);
    return passes->rewritten;
}

void passes_leave(Passes *passes, const Batch *batch)
{
    passes->frames_left -= MIN(batch->frames, passes->frames_left);
    passes->pages_left -= MIN(batch->pages, passes->pages_left);
    passes->pages_copied += batch->pages;
}

bool passes_are_at_brink(const Passes *passes, const Batch *batch)
{
    Passes after = *passes;
    passes_leave(&after, batch);
    /* The next batch's list is read before anyone can stop. */
    uint64_t frames = after.frames_left - MIN(batch->frames, after.frames_left);
    return stream_bytes(frames, after.pages_left) <= watch_extent(passes->watch).buffer_bytes;
}

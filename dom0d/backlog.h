/* Readings that the controller has not stored yet. Past its bound, the oldest make room. */
#pragma once

#include "common/wire.h"

typedef struct {
    Wire__Samples *samples; /* without their catalog */
    GBytes *catalog;        /* shared between batches for as long as it stays the same */
} Batch;

void batch_free(Batch *batch);

typedef struct Backlog Backlog;

Backlog *backlog_new(size_t max_bytes);
void backlog_free(Backlog *backlog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backlog, backlog_free)

/* Takes the batch and gives it the next sequence number. Returns how many it had to drop. */
unsigned backlog_add(Backlog *backlog, Batch *batch);

/* The next batch to send, or NULL. It is valid until the backlog changes. */
const Batch *backlog_next(Backlog *backlog);

void backlog_resume_after(Backlog *backlog, uint64_t sequence);
void backlog_acknowledge(Backlog *backlog, uint64_t sequence);

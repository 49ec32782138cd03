#include "dom0d/backlog.h"

enum {
    BATCH_OVERHEAD = 256, /* bytes of structures around a batch's values */
};

struct Backlog {
    GQueue batches;
    GList *unsent;            /* the first of them, or NULL */
    GHashTable *catalog_uses; /* GBytes -> how many batches share it */
    size_t bytes;
    size_t max_bytes;
    uint64_t last_sequence;
};

void batch_free(Batch *batch)
{
    wire_free(batch->samples);
    g_bytes_unref(batch->catalog);
    g_free(batch);
}

Backlog *backlog_new(size_t max_bytes)
{
    Backlog *backlog = g_new0(Backlog, 1);
    backlog->catalog_uses = g_hash_table_new(NULL, NULL);
    backlog->max_bytes = max_bytes;
    return backlog;
}

void backlog_free(Backlog *backlog)
{
    g_queue_clear_full(&backlog->batches, (GDestroyNotify)batch_free);
    g_hash_table_unref(backlog->catalog_uses);
    g_free(backlog);
}

/* Counts a batch in or out, and returns the memory that comes or goes with it. */
static size_t account_for(Backlog *backlog, const Batch *batch, int change)
{
    int before = GPOINTER_TO_INT(g_hash_table_lookup(backlog->catalog_uses, batch->catalog));
    int after = before + change;
    if (after > 0)
        g_hash_table_insert(backlog->catalog_uses, batch->catalog, GINT_TO_POINTER(after));
    else
        g_hash_table_remove(backlog->catalog_uses, batch->catalog);
    return BATCH_OVERHEAD + wire__samples__get_packed_size(batch->samples) +
           (before == 0 || after == 0 ? g_bytes_get_size(batch->catalog) : 0);
}

static void drop_oldest(Backlog *backlog)
{
    if (backlog->unsent == backlog->batches.head)
        backlog->unsent = backlog->unsent->next;
    Batch *batch = g_queue_pop_head(&backlog->batches);
    backlog->bytes -= account_for(backlog, batch, -1);
    batch_free(batch);
}

unsigned backlog_add(Backlog *backlog, Batch *batch)
{
    batch->samples->sequence = ++backlog->last_sequence;
    backlog->bytes += account_for(backlog, batch, +1);
    g_queue_push_tail(&backlog->batches, batch);
    if (!backlog->unsent)
        backlog->unsent = backlog->batches.tail;

    unsigned dropped = 0;
    for (; backlog->bytes > backlog->max_bytes && backlog->batches.length > 1; dropped++)
        drop_oldest(backlog);
    return dropped;
}

const Batch *backlog_next(Backlog *backlog)
{
    GList *next = backlog->unsent;
    if (!next)
        return NULL;
    backlog->unsent = next->next;
    return next->data;
}

static bool is_up_to(const GList *link, uint64_t sequence)
{
    return link && ((const Batch *)link->data)->samples->sequence <= sequence;
}

void backlog_resume_after(Backlog *backlog, uint64_t sequence)
{
    backlog->unsent = backlog->batches.head;
    while (is_up_to(backlog->unsent, sequence))
        backlog->unsent = backlog->unsent->next;
}

void backlog_acknowledge(Backlog *backlog, uint64_t sequence)
{
    while (is_up_to(backlog->batches.head, sequence))
        drop_oldest(backlog);
}

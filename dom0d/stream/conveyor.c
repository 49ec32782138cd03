#include "dom0d/stream/conveyor.h"

/* More would outrun one TLS session, and dom0's cores also serve the guests' disks and networks. */
enum {
    MOST_THREADS = 8
};

struct Conveyor {
    ParcelStep *prepare;
    ParcelStep *deliver;
    void *data;
    int threads;
    GThreadPool *pool; /* NULL with one core */
    Parcel *ring;
    size_t size;

    GMutex lock;
    GCond moved;
    size_t pushed;
    size_t delivered;
    GError *error;
};

/* Returns whether all is well so far. */
static bool await_delivered(Conveyor *conveyor, size_t count, GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&conveyor->lock);
    while (conveyor->delivered < count)
        g_cond_wait(&conveyor->moved, &conveyor->lock);
    if (conveyor->error && error)
        *error = g_error_copy(conveyor->error);
    return !conveyor->error;
}

/* Turns count from 1, as a pool takes no null task. */
static void work(void *task, void *data)
{
    Conveyor *conveyor = data;
    size_t turn = GPOINTER_TO_SIZE(task);
    Parcel *parcel = &conveyor->ring[(turn - 1) % conveyor->size];
    g_autoptr(GError) error = NULL;
    bool prepared = conveyor->prepare(conveyor->data, parcel, &error);
    if (await_delivered(conveyor, turn - 1, NULL) && prepared)
        conveyor->deliver(conveyor->data, parcel, &error);

    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&conveyor->lock);
    if (!conveyor->error)
        conveyor->error = g_steal_pointer(&error);
    conveyor->delivered = turn;
    g_cond_broadcast(&conveyor->moved);
}

Conveyor *conveyor_new(ParcelStep *prepare, ParcelStep *deliver, void *data)
{
    int threads = MIN((int)g_get_num_processors() - 1, MOST_THREADS);
    Conveyor *conveyor = g_new(Conveyor, 1);
    *conveyor = (Conveyor){prepare, deliver, data, threads, .size = threads ? 2 * threads + 2 : 1};
    conveyor->ring = g_new(Parcel, conveyor->size);
    g_mutex_init(&conveyor->lock);
    g_cond_init(&conveyor->moved);
    if (threads)
        conveyor->pool = g_thread_pool_new(work, conveyor, threads, true, NULL);
    return conveyor;
}

void conveyor_free(Conveyor *conveyor)
{
    if (conveyor->pool)
        g_thread_pool_free(conveyor->pool, false, true);
    g_mutex_clear(&conveyor->lock);
    g_cond_clear(&conveyor->moved);
    g_clear_error(&conveyor->error);
    g_free(conveyor->ring);
    g_free(conveyor);
}

int conveyor_threads(const Conveyor *conveyor)
{
    return MAX(conveyor->threads, 1);
}

Parcel *conveyor_next(Conveyor *conveyor)
{
    await_delivered(conveyor, conveyor->pushed + 1 - MIN(conveyor->pushed + 1, conveyor->size),
                    NULL);
    Parcel *parcel = &conveyor->ring[conveyor->pushed % conveyor->size];
    parcel->kind = PARCEL_BYTES;
    parcel->size = 0;
    parcel->wrapping = &parcel->plain;
    return parcel;
}

bool conveyor_push(Conveyor *conveyor, GError **error)
{
    void *task = GSIZE_TO_POINTER(++conveyor->pushed);
    if (conveyor->pool)
        g_thread_pool_push(conveyor->pool, task, NULL);
    else
        work(task, conveyor);
    return await_delivered(conveyor, 0, error);
}

bool conveyor_drain(Conveyor *conveyor, GError **error)
{
    return await_delivered(conveyor, conveyor->pushed, error);
}

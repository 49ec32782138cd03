#include "dom0d/stream/shipper.h"

#include "common/process.h"
#include "dom0d/stream/conveyor.h"

/* While compression does not pay, one parcel in so many is tried, since memory varies. */
enum {
    PARCELS_A_TRIAL = 16
};

/* The weight that the past keeps at each parcel. The link's is long, as it has a buffer. */
static const double COMPRESSION_MEMORY = 0.75;
static const double LINK_MEMORY = 0.99;

/* A limit is kept over this long, so that a late wake-up costs no throughput. */
static const double BURST_SECONDS = 0.05;

/* Seconds for a number of bytes, the recent counting most. */
typedef struct {
    double seconds;
    double bytes;
} Cost;

struct Shipper {
    Peer *peer;
    unsigned version;
    Conveyor *conveyor;
    Parcel *filling;
    double not_before; /* the next write, under a limit */

    GMutex lock;
    double bandwidth;
    Shipped total;
    Cost link;
    Cost saving; /* of the bytes that compression has saved */
    unsigned untried;
};

static void add_cost(Cost *cost, double memory, double seconds, double bytes)
{
    *cost = (Cost){memory * cost->seconds + seconds, memory * cost->bytes + bytes};
}

/* Whether saving a byte takes less time than sending it. */
static bool should_compress(Shipper *shipper)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&shipper->lock);
    const Cost *saving = &shipper->saving, *link = &shipper->link;
    return saving->seconds * link->bytes <= link->seconds * saving->bytes ||
           ++shipper->untried % PARCELS_A_TRIAL == 0;
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool pack(void *data, Parcel *parcel, GError **error G_GNUC_UNUSED)
{
    Shipper *shipper = data;
    if (parcel->kind != PARCEL_PAGES_PLAIN)
        return true;
    parcel_drop_zeros(parcel);
    if (parcel->size < XEN_PAGE_BYTES || !should_compress(shipper))
        return true;

    size_t size = parcel->size;
    double start = thread_seconds();
    parcel_compress(parcel);
    double seconds = (thread_seconds() - start) / conveyor_threads(shipper->conveyor);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&shipper->lock);
    add_cost(&shipper->saving, COMPRESSION_MEMORY, seconds, (double)(size - parcel->size));
    return true;
}

static bool ship(void *data, Parcel *parcel, GError **error)
{
    Shipper *shipper = data;
    size_t size = parcel_seal(parcel);
    double start = monotonic_seconds();
    if (start < shipper->not_before)
        g_usleep((shipper->not_before - start) * G_USEC_PER_SEC);
    /* Something else follows every batch of pages, so they can wait to share packets. */
    bool pages = parcel->kind == PARCEL_PAGES_PLAIN || parcel->kind == PARCEL_PAGES_LZ4;
    if (!peer_write(shipper->peer, &parcel->wrapping->word, size, error) ||
        (!pages && !peer_flush(shipper->peer, error)))
        return false;
    double seconds = monotonic_seconds() - start;

    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&shipper->lock);
    if (shipper->bandwidth > 0)
        shipper->not_before =
            MAX(shipper->not_before, start - BURST_SECONDS) + (double)size / shipper->bandwidth;
    shipper->total.bytes += size;
    shipper->total.seconds += seconds;
    if (size >= XEN_PAGE_BYTES)
        add_cost(&shipper->link, LINK_MEMORY, seconds, (double)size);
    return true;
}

Shipper *shipper_new(Peer *peer, unsigned version)
{
    Shipper *shipper = g_new(Shipper, 1);
    *shipper = (Shipper){peer, version, .conveyor = conveyor_new(pack, ship, shipper)};
    g_mutex_init(&shipper->lock);
    return shipper;
}

void shipper_free(Shipper *shipper)
{
    conveyor_free(shipper->conveyor);
    g_mutex_clear(&shipper->lock);
    g_free(shipper);
}

void shipper_limit(Shipper *shipper, double bandwidth)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&shipper->lock);
    shipper->bandwidth = bandwidth;
}

Shipped shipper_total(Shipper *shipper)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&shipper->lock);
    return shipper->total;
}

uint8_t *shipper_room(Shipper *shipper)
{
    if (!shipper->filling)
        shipper->filling = conveyor_next(shipper->conveyor);
    return shipper->filling->plain.body;
}

static bool send_as(Shipper *shipper, ParcelKind kind, size_t size, GError **error)
{
    shipper_room(shipper);
    Parcel *parcel = g_steal_pointer(&shipper->filling);
    parcel->kind = kind;
    parcel->size = size;
    return conveyor_push(shipper->conveyor, error);
}

bool shipper_send_bytes(Shipper *shipper, size_t size, GError **error)
{
    return size == 0 || send_as(shipper, PARCEL_BYTES, size, error);
}

bool shipper_send_pages(Shipper *shipper, size_t count, GError **error)
{
    ParcelKind kind = shipper->version >= 2 ? PARCEL_PAGES_PLAIN : PARCEL_BYTES;
    return count == 0 || send_as(shipper, kind, count * XEN_PAGE_BYTES, error);
}

bool shipper_send_idle(Shipper *shipper, GError **error)
{
    return shipper->version < 2 || send_as(shipper, PARCEL_IDLE, 0, error);
}

bool shipper_drain(Shipper *shipper, GError **error)
{
    return conveyor_drain(shipper->conveyor, error);
}

bool shipper_end(Shipper *shipper, GError **error)
{
    return send_as(shipper, PARCEL_BYTES, 0, error) && shipper_drain(shipper, error);
}

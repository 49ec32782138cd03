#include "dom0d/stream/outbound.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

typedef enum {
    AT_HEADERS,
    AT_RECORDS,
    AT_EPILOGUE, /* libxl's own records, after libxc's last */
    AT_END,
} Place;

struct Outbound {
    int toolstack;
    Shipper *shipper;
    Place place;
    bool is_hvm; /* a PV guest's entries also tell its page tables, so they all go as they are */
    PagesRecord *record;
    unsigned pass;
    uint64_t next_frame; /* the lowest that can follow in this pass */
    size_t largest_batch;
    FrameSet owed; /* the frames whose latest page was left out */
    uint64_t n_owed;
};

static bool read_all(int toolstack, void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(recv(toolstack, (char *)data + done, size - done, MSG_WAITALL));
        if (count <= 0)
            return false;
        done += count;
    }
    return true;
}

bool outbound_read_opening(int toolstack, Opening *opening)
{
    return read_all(toolstack, opening, sizeof *opening);
}

Outbound *outbound_new(int toolstack, Shipper *shipper)
{
    Outbound *outbound = g_new(Outbound, 1);
    *outbound = (Outbound){toolstack, shipper, .next_frame = UINT64_MAX};
    outbound->record = g_malloc(sizeof(PagesRecord) + XEN_MOST_PAGES * sizeof(uint64_t));
    return outbound;
}

void outbound_free(Outbound *outbound)
{
    g_free(outbound->owed.bits);
    g_free(outbound->record);
    g_free(outbound);
}

/* A stream that breaks off is the toolstack's to explain, so that is no error here. */
static bool take(Outbound *outbound, void *data, size_t size)
{
    if (outbound->place != AT_END && !read_all(outbound->toolstack, data, size))
        outbound->place = AT_END;
    return outbound->place != AT_END;
}

static bool put(Outbound *outbound, const void *data, size_t size, GError **error)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = MIN(size - done, PARCEL_CAPACITY);
        memcpy(shipper_room(outbound->shipper), (const char *)data + done, part);
        if (!shipper_send_bytes(outbound->shipper, part, error))
            return false;
    }
    return true;
}

static bool pass_headers(Outbound *outbound, GError **error)
{
    ImageHeader header;
    if (!take(outbound, &header, sizeof header))
        return true;
    if (memcmp(header.id, XEN_IMAGE_ID, sizeof header.id) != 0 ||
        1U << MIN(header.page_shift, 31) != XEN_PAGE_BYTES)
        return fail(error, "the toolstack's stream is in a format that Lifeboat does not know");
    outbound->is_hvm = header.guest_type == XEN_GUEST_HVM;
    outbound->place = AT_RECORDS;
    return put(outbound, &header, sizeof header, error);
}

static bool pass_record(Outbound *outbound, const RecordHeader *header, GError **error)
{
    if (header->type == XEN_RECORD_END && outbound->n_owed > 0)
        return fail(error, "Xen did not send %" G_GUINT64_FORMAT " rewritten pages again",
                    outbound->n_owed);
    if (header->type == XEN_RECORD_END)
        outbound->place = AT_EPILOGUE;

    size_t left =
        (header->length + (size_t)XEN_RECORD_ALIGNMENT - 1) & -(size_t)XEN_RECORD_ALIGNMENT;
    size_t filled = sizeof *header;
    memcpy(shipper_room(outbound->shipper), header, filled);
    do {
        size_t part = MIN(left, PARCEL_CAPACITY - filled);
        if (!take(outbound, shipper_room(outbound->shipper) + filled, part))
            return true;
        if (!shipper_send_bytes(outbound->shipper, filled + part, error))
            return false;
        left -= part;
        filled = 0;
    } while (left > 0);
    return true;
}

static bool pass_epilogue(Outbound *outbound, GError **error)
{
    ssize_t size = TEMP_FAILURE_RETRY(
        recv(outbound->toolstack, shipper_room(outbound->shipper), PARCEL_CAPACITY, 0));
    if (size <= 0)
        outbound->place = AT_END;
    return shipper_send_bytes(outbound->shipper, MAX(size, 0), error);
}

static size_t length_of(const PagesRecord *record, size_t pages)
{
    return sizeof *record - sizeof record->header + record->count * sizeof *record->entries +
           pages * XEN_PAGE_BYTES;
}

/* A pass goes through the frames in order, in batches that are full but for its last. */
static bool read_batch(Outbound *outbound, Batch *batch, GError **error)
{
    PagesRecord *record = outbound->record;
    if (!take(outbound, &record->count, sizeof *record - sizeof record->header))
        return true;
    if (record->count == 0 || record->count > XEN_MOST_PAGES)
        return fail(error, "the toolstack's stream has a batch of %u pages", record->count);
    if (!take(outbound, record->entries, record->count * sizeof *record->entries))
        return true;

    outbound->pass += entry_frame(record->entries[0]) < outbound->next_frame;
    outbound->largest_batch = MAX(outbound->largest_batch, record->count);
    outbound->next_frame = record->count < outbound->largest_batch
                               ? UINT64_MAX
                               : entry_frame(record->entries[record->count - 1]) + 1;
    *batch = (Batch){outbound->pass, record->count, 0};
    for (size_t i = 0; i < record->count; i++)
        batch->pages += entry_has_page(record->entries[i]);
    return record->header.length == length_of(record, batch->pages) ||
           fail(error, "the toolstack's stream has a batch of the wrong length");
}

Next outbound_next(Outbound *outbound, double seconds, Batch *batch, GError **error)
{
    RecordHeader *header = &outbound->record->header;
    struct pollfd readable = {.fd = outbound->toolstack, .events = POLLIN};
    for (bool well = true; well;) {
        if (outbound->place == AT_END)
            return NEXT_END;
        if (poll(&readable, 1, (int)(seconds * 1000)) <= 0)
            return NEXT_NOTHING_YET;

        if (outbound->place == AT_HEADERS)
            well = pass_headers(outbound, error);
        else if (outbound->place == AT_EPILOGUE)
            well = pass_epilogue(outbound, error);
        else if (!take(outbound, header, sizeof *header))
            continue;
        else if (header->type != XEN_RECORD_PAGES)
            well = pass_record(outbound, header, error);
        else if ((well = read_batch(outbound, batch, error)) && outbound->place != AT_END)
            return NEXT_BATCH;
    }
    return NEXT_ERROR;
}

static void note_owed(Outbound *outbound, uint64_t frame, bool owed, uint64_t frames)
{
    FrameSet *set = &outbound->owed;
    if (owed == frame_set_has(set, frame))
        return;
    if (!set->bits)
        *set = (FrameSet){g_malloc0(frames / 8 + 1), frames};
    set->bits[frame / 8] ^= 1U << frame % 8;
    outbound->n_owed += owed ? 1 : -1;
}

/* Rewrites the record's list, and marks which of the pages that follow it are still wanted. */
static size_t trim_batch(Outbound *outbound, const FrameSet *rewritten, bool *wanted)
{
    PagesRecord *record = outbound->record;
    size_t entries = 0, pages = 0, kept = 0;
    for (size_t i = 0; i < record->count; i++) {
        uint64_t entry = record->entries[i], frame = entry_frame(entry);
        bool later = entry_has_page(entry) && rewritten && frame_set_has(rewritten, frame);
        note_owed(outbound, frame, later, rewritten ? rewritten->size : 0);
        if (entry_has_page(entry)) {
            wanted[pages++] = !later;
            kept += !later;
        }
        if (entry < XEN_ENTRY_ABSENT || !outbound->is_hvm)
            record->entries[entries++] = later ? XEN_ENTRY_ALLOCATE | frame : entry;
    }
    record->count = entries;
    record->header.length = length_of(record, kept);
    return pages;
}

bool outbound_send(Outbound *outbound, const FrameSet *rewritten, GError **error)
{
    const PagesRecord *record = outbound->record;
    g_autofree bool *wanted = g_new(bool, record->count);
    size_t pages = trim_batch(outbound, outbound->is_hvm ? rewritten : NULL, wanted);
    if (record->count > 0 &&
        !put(outbound, record, sizeof *record + record->count * sizeof *record->entries, error))
        return false;

    for (size_t first = 0; first < pages; first += PARCEL_PAGES) {
        size_t count = MIN(pages - first, PARCEL_PAGES), kept = 0;
        uint8_t *room = shipper_room(outbound->shipper);
        if (!take(outbound, room, count * XEN_PAGE_BYTES))
            return true;
        for (size_t i = 0; i < count; i++) {
            if (wanted[first + i] && kept++ != i)
                memcpy(room + (kept - 1) * XEN_PAGE_BYTES, room + i * XEN_PAGE_BYTES,
                       XEN_PAGE_BYTES);
        }
        if (!shipper_send_pages(outbound->shipper, kept, error))
            return false;
    }
    return true;
}

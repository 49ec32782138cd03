/* Writes and reads streams in Xen's format, as libxl's two helpers would, for a guest's memory. */
#pragma once

#include "dom0d/stream/xen_format.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const char EPILOGUE[24] = "libxl's own last records";

static inline bool stream_put(int stream, const void *data, size_t size)
{
    for (ssize_t count; size > 0; size -= count, data = (const char *)data + count) {
        if ((count = send(stream, data, size, MSG_NOSIGNAL)) <= 0)
            return false;
    }
    return true;
}

static inline bool stream_get(int stream, void *data, size_t size)
{
    for (ssize_t count; size > 0; size -= count, data = (char *)data + count) {
        if ((count = recv(stream, data, size, MSG_WAITALL)) <= 0)
            return false;
    }
    return true;
}

static inline bool stream_begin(int stream, uint32_t guest_type)
{
    Opening opening = {XEN_IDENT, .first_record = 1, .marker = UINT64_MAX};
    ImageHeader header = {XEN_IMAGE_ID, .guest_type = guest_type, .page_shift = 12};
    struct {
        RecordHeader header;
        char padded[8];
    } policy = {{0x11, 5}, "cpuid"};
    return stream_put(stream, &opening, sizeof opening) &&
           stream_put(stream, &header, sizeof header) && stream_put(stream, &policy, sizeof policy);
}

/* One batch, in rising order. Frames from `pages` on are holes. */
static inline bool stream_put_batch(int stream, const uint8_t *memory, uint64_t pages,
                                    const uint64_t *frames, uint32_t count)
{
    size_t size = sizeof(PagesRecord) + count * sizeof(uint64_t);
    g_autofree PagesRecord *record = g_malloc0(size);
    size_t present = 0;
    for (uint32_t i = 0; i < count; i++) {
        record->entries[i] = frames[i] | (frames[i] < pages ? 0 : XEN_ENTRY_ABSENT);
        present += frames[i] < pages;
    }
    record->count = count;
    record->header =
        (RecordHeader){XEN_RECORD_PAGES, size - sizeof(RecordHeader) + present * XEN_PAGE_BYTES};
    bool well = stream_put(stream, record, size);
    for (size_t first = 0, end = 1; well && first < present; first = end++) {
        while (end < present && frames[end] == frames[end - 1] + 1)
            end++;
        well = stream_put(stream, memory + frames[first] * XEN_PAGE_BYTES,
                          (end - first) * XEN_PAGE_BYTES);
    }
    return well;
}

/* Every frame from `first` up to `end`, in batches. */
static inline bool stream_put_range(int stream, const uint8_t *memory, uint64_t pages,
                                    uint64_t first, uint64_t end, uint32_t batch)
{
    g_autofree uint64_t *frames = g_new(uint64_t, batch);
    for (bool well = true; well; first += batch) {
        if (first >= end)
            return true;
        uint32_t count = MIN(batch, end - first);
        for (uint32_t i = 0; i < count; i++)
            frames[i] = first + i;
        well = stream_put_batch(stream, memory, pages, frames, count);
    }
    return false;
}

static inline bool stream_end(int stream)
{
    return stream_put(stream, &(RecordHeader){XEN_RECORD_END, 0}, sizeof(RecordHeader)) &&
           stream_put(stream, EPILOGUE, sizeof EPILOGUE);
}

static inline bool restore_batch(const PagesRecord *record, GByteArray *memory)
{
    const uint8_t *page = (const uint8_t *)&record->entries[record->count];
    for (uint32_t i = 0; i < record->count; i++) {
        size_t start = entry_frame(record->entries[i]) * XEN_PAGE_BYTES, size = memory->len;
        if (record->entries[i] >= XEN_ENTRY_ABSENT)
            continue;
        if (start >= size) { /* Xen's fresh pages are not zeroed either */
            g_byte_array_set_size(memory, start + XEN_PAGE_BYTES);
            memset(memory->data + size, 0xc2, memory->len - size);
        }
        if (entry_has_page(record->entries[i])) {
            memcpy(memory->data + start, page, XEN_PAGE_BYTES);
            page += XEN_PAGE_BYTES;
        }
    }
    return record->count > 0 && page == (const uint8_t *)&record->count + record->header.length;
}

/* False unless the stream is whole and well formed. */
static inline bool stream_restore(int stream, GByteArray *memory)
{
    char headers[sizeof(Opening) + sizeof(ImageHeader)], epilogue[sizeof EPILOGUE];
    RecordHeader header = {.type = XEN_RECORD_PAGES};
    bool well = stream_get(stream, headers, sizeof headers);
    while (well && (well = stream_get(stream, &header, sizeof header)) &&
           header.type != XEN_RECORD_END) {
        size_t size = ((size_t)header.length + 7) / 8 * 8;
        g_autofree PagesRecord *record = g_malloc0(sizeof *record + size);
        record->header = header;
        well = stream_get(stream, &record->count, size) &&
               (header.type != XEN_RECORD_PAGES || restore_batch(record, memory));
    }
    return well && stream_get(stream, epilogue, sizeof epilogue) &&
           memcmp(epilogue, EPILOGUE, sizeof epilogue) == 0;
}

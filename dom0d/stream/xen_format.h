/*
 * What Lifeboat needs to know of the stream that libxl writes, whichever toolstack asked for it.
 * Xen's docs/specs describe it. Its headers are followed by records, in the host's byte order.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    XEN_PAGE_BYTES = 4096,
    XEN_RECORD_ALIGNMENT = 8,
    XEN_MOST_PAGES = 32768, /* in a record, by libxc's limit on its length */
};

/*
 * libxl crashes the process that it is in, which may be libvirtd, if a stream breaks within its
 * first 24 bytes. So the source always reads past those, and the target starts only with them.
 */
typedef struct {
    char ident[8];
    uint32_t version;
    uint32_t options;
    uint32_t first_record; /* which holds all of libxc's stream */
    uint32_t first_length;
    uint64_t marker;
} Opening;

#define XEN_IDENT "LibxlFmt"
#define XEN_IMAGE_ID "XENF"

/* The rest of libxc's headers. */
typedef struct {
    char id[4];
    uint32_t version;
    uint64_t options;
    uint32_t guest_type;
    uint16_t page_shift;
    uint16_t reserved;
    uint32_t xen_major;
    uint32_t xen_minor;
} ImageHeader;

enum {
    XEN_GUEST_HVM = 2, /* or PVH */
    XEN_RECORD_END = 0,
    XEN_RECORD_PAGES = 1,
};

typedef struct {
    uint32_t type;
    uint32_t length; /* without the padding */
} RecordHeader;

/* Then a page follows for each entry that has one. An entry is a type and a frame's number. */
typedef struct {
    RecordHeader header;
    uint32_t count;
    uint32_t reserved;
    uint64_t entries[];
} PagesRecord;

#define XEN_ENTRY_BROKEN (UINT64_C(0xd) << 60)
#define XEN_ENTRY_ALLOCATE (UINT64_C(0xe) << 60) /* the frame exists, but this is not its page */
#define XEN_ENTRY_ABSENT (UINT64_C(0xf) << 60)

static inline uint64_t entry_frame(uint64_t entry)
{
    return entry & ((UINT64_C(1) << 52) - 1);
}

static inline bool entry_has_page(uint64_t entry)
{
    return entry < XEN_ENTRY_BROKEN;
}

/* A set of frames, laid out as Xen's dirty bitmap is. */
typedef struct {
    uint8_t *bits;
    uint64_t size; /* frames from this one on are not in it */
} FrameSet;

static inline bool frame_set_has(const FrameSet *set, uint64_t frame)
{
    return frame < set->size && (set->bits[frame / 8] >> frame % 8 & 1);
}

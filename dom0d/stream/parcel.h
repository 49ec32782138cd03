/*
 * The stream on the link: parcels, each behind a big-endian word of its kind and length.
 *
 * Version 1 had only PARCEL_BYTES, so a host that reads no more than that is sent nothing else.
 */
#pragma once

#include "common/error.h"
#include "dom0d/stream/xen_format.h"

#include <sys/uio.h>

enum {
    STREAM_VERSION = 2,
    PARCEL_PAGES = 64,
    PARCEL_CAPACITY = PARCEL_PAGES * XEN_PAGE_BYTES,
};

typedef enum {
    PARCEL_BYTES, /* as they are. None at all say that the stream is whole */
    PARCEL_PAGES_PLAIN,
    PARCEL_PAGES_LZ4,
    PARCEL_IDLE, /* the source is still there */
    N_PARCEL_KINDS,
} ParcelKind;

/* Pages travel as the ones that are not all zeros, then this. */
typedef struct {
    uint8_t count;
    uint8_t present[PARCEL_PAGES / 8];
} PageList;

typedef struct {
    uint8_t room[60]; /* so that the pages are aligned */
    uint32_t word;
    uint8_t body[PARCEL_CAPACITY + sizeof(PageList)];
} Wrapping;

typedef struct {
    ParcelKind kind;
    size_t size;        /* of the body */
    Wrapping *wrapping; /* one of the next two */
    Wrapping plain;
    Wrapping compressed;
} Parcel;

/* Sets the word. Returns the size of all that goes on the link, which starts there. */
size_t parcel_seal(Parcel *parcel);

/* Takes the kind and size from a word of the link, and chooses the wrapping for the body. */
bool parcel_unseal(Parcel *parcel, uint32_t word, GError **error);

/* Turns PARCEL_BYTES that are whole pages into PARCEL_PAGES_PLAIN. */
void parcel_drop_zeros(Parcel *parcel);

/* Turns PARCEL_PAGES_PLAIN into PARCEL_PAGES_LZ4 if that is much smaller, and back. */
void parcel_compress(Parcel *parcel);
bool parcel_expand(Parcel *parcel, GError **error);

/* The bytes of the toolstack's stream that it stands for. Returns how many pieces, or -1. */
int parcel_pieces(const Parcel *parcel, struct iovec pieces[PARCEL_PAGES], GError **error);

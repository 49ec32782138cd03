#include "dom0d/stream/parcel.h"

#include <lz4.h>
#include <string.h>

enum {
    KIND_SHIFT = 28
};

/* Never written, so all of it is one page of memory. */
static uint8_t zeros[PARCEL_CAPACITY];

size_t parcel_seal(Parcel *parcel)
{
    parcel->wrapping->word = GUINT32_TO_BE((uint32_t)parcel->kind << KIND_SHIFT | parcel->size);
    return sizeof parcel->wrapping->word + parcel->size;
}

bool parcel_unseal(Parcel *parcel, uint32_t word, GError **error)
{
    word = GUINT32_FROM_BE(word);
    parcel->kind = word >> KIND_SHIFT;
    parcel->size = word & ((1U << KIND_SHIFT) - 1);
    parcel->wrapping = parcel->kind == PARCEL_PAGES_LZ4 ? &parcel->compressed : &parcel->plain;
    return (parcel->kind < N_PARCEL_KINDS && parcel->size <= sizeof parcel->plain.body) ||
           fail(error, "the stream has a parcel of kind %d and %zu bytes, which cannot be",
                parcel->kind, parcel->size);
}

/* A line at a time, since most pages that are not zero show it at once. */
static bool is_zero(const uint8_t *page)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) Word;
    const Word *words = (const Word *)page;
    for (const Word *end = words + XEN_PAGE_BYTES / sizeof(Word); words < end; words += 8) {
        if (words[0] | words[1] | words[2] | words[3] | words[4] | words[5] | words[6] | words[7])
            return false;
    }
    return true;
}

void parcel_drop_zeros(Parcel *parcel)
{
    PageList list = {.count = parcel->size / XEN_PAGE_BYTES};
    uint8_t *kept = parcel->plain.body;
    for (size_t i = 0; i < list.count; i++) {
        const uint8_t *page = parcel->plain.body + i * XEN_PAGE_BYTES;
        if (is_zero(page))
            continue;
        if (kept != page)
            memcpy(kept, page, XEN_PAGE_BYTES);
        kept += XEN_PAGE_BYTES;
        list.present[i / 8] |= 1U << i % 8;
    }
    memcpy(kept, &list, sizeof list);
    parcel->size = kept + sizeof list - parcel->plain.body;
    parcel->kind = PARCEL_PAGES_PLAIN;
}

void parcel_compress(Parcel *parcel)
{
    int size = (int)parcel->size;
    int packed = LZ4_compress_default((char *)parcel->plain.body, (char *)parcel->compressed.body,
                                      size, size - size / 16);
    if (packed <= 0)
        return;
    parcel->kind = PARCEL_PAGES_LZ4;
    parcel->size = packed;
    parcel->wrapping = &parcel->compressed;
}

bool parcel_expand(Parcel *parcel, GError **error)
{
    int size = LZ4_decompress_safe((char *)parcel->compressed.body, (char *)parcel->plain.body,
                                   (int)parcel->size, sizeof parcel->plain.body);
    parcel->kind = PARCEL_PAGES_PLAIN;
    parcel->size = MAX(size, 0);
    parcel->wrapping = &parcel->plain;
    return size >= 0 || fail(error, "the stream has pages that do not decompress");
}

static bool read_list(const Parcel *parcel, PageList *list)
{
    if (parcel->size % XEN_PAGE_BYTES != sizeof *list)
        return false;
    memcpy(list, parcel->plain.body + parcel->size - sizeof *list, sizeof *list);
    size_t present = 0;
    for (size_t i = 0; i < MIN(list->count, PARCEL_PAGES); i++)
        present += list->present[i / 8] >> i % 8 & 1;
    return list->count <= PARCEL_PAGES && present == parcel->size / XEN_PAGE_BYTES;
}

int parcel_pieces(const Parcel *parcel, struct iovec pieces[PARCEL_PAGES], GError **error)
{
    uint8_t *next = (uint8_t *)parcel->plain.body;
    if (parcel->kind != PARCEL_PAGES_PLAIN) {
        pieces[0] = (struct iovec){next, parcel->size};
        return parcel->kind == PARCEL_BYTES;
    }
    PageList list;
    if (!read_list(parcel, &list)) {
        fail(error, "the stream has pages that do not match their list");
        return -1;
    }

    int count = 0;
    for (size_t i = 0; i < list.count; i++) {
        bool present = list.present[i / 8] >> i % 8 & 1;
        if (count == 0 || present == (pieces[count - 1].iov_base == zeros))
            pieces[count++] = (struct iovec){present ? next : zeros, 0};
        pieces[count - 1].iov_len += XEN_PAGE_BYTES;
        next += present ? XEN_PAGE_BYTES : 0;
    }
    return count;
}

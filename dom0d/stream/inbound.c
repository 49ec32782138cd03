#include "dom0d/stream/inbound.h"

#include "dom0d/stream/conveyor.h"

#include <errno.h>

static bool write_all(int toolstack, struct iovec *pieces, int count, GError **error)
{
    while (count > 0) {
        ssize_t written = TEMP_FAILURE_RETRY(writev(toolstack, pieces, count));
        if (written < 0) {
            errno = errno == ECONNRESET ? EPIPE : errno;
            return fail_errno(error, "the toolstack stopped taking the guest's memory");
        }
        for (; count > 0 && (size_t)written >= pieces->iov_len; pieces++, count--)
            written -= (ssize_t)pieces->iov_len;
        if (count > 0)
            *pieces = (struct iovec){(char *)pieces->iov_base + written, pieces->iov_len - written};
    }
    return true;
}

static bool unpack(void *toolstack G_GNUC_UNUSED, Parcel *parcel, GError **error)
{
    return parcel->kind != PARCEL_PAGES_LZ4 || parcel_expand(parcel, error);
}

static bool hand_over(void *toolstack, Parcel *parcel, GError **error)
{
    struct iovec pieces[PARCEL_PAGES];
    int count = parcel_pieces(parcel, pieces, error);
    return count >= 0 && write_all(*(int *)toolstack, pieces, count, error);
}

static bool read_parcel(Peer *peer, Parcel *parcel, GError **error)
{
    uint32_t word;
    return peer_read(peer, &word, sizeof word, error) && parcel_unseal(parcel, word, error) &&
           peer_read(peer, parcel->wrapping->body, parcel->size, error);
}

bool inbound_receive(Peer *peer, const Opening *opening, int toolstack, GError **error)
{
    if (!write_all(toolstack, &(struct iovec){(void *)opening, sizeof *opening}, 1, error))
        return false;
    g_autoptr(Conveyor) conveyor = conveyor_new(unpack, hand_over, &toolstack);
    for (;;) {
        Parcel *parcel = conveyor_next(conveyor);
        if (!read_parcel(peer, parcel, error))
            return false;
        if (parcel->kind == PARCEL_BYTES && parcel->size == 0)
            return conveyor_drain(conveyor, error);
        if (!conveyor_push(conveyor, error))
            return false;
    }
}

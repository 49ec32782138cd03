#include "dom0d/move/relay.h"

#include "common/process.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    uint32_t length; /* big-endian */
    uint8_t data[256 << 10];
} Chunk;

bool relay_read_opening(int toolstack, Opening *opening)
{
    for (size_t done = 0; done < sizeof opening->bytes;) {
        ssize_t count = TEMP_FAILURE_RETRY(
            read(toolstack, opening->bytes + done, sizeof opening->bytes - done));
        if (count <= 0)
            return false;
        done += count;
    }
    return true;
}

bool relay_send(Peer *peer, int toolstack, RelayProgress *progress, void *data, GError **error)
{
    g_autofree Chunk *chunk = g_new(Chunk, 1);
    uint64_t total = 0;
    double next_report = 0;
    for (;;) {
        ssize_t size = TEMP_FAILURE_RETRY(read(toolstack, chunk->data, sizeof chunk->data));
        if (size <= 0) {
            progress(data, total);
            return size == 0 || fail_errno(error, "cannot read the guest's memory");
        }
        chunk->length = GUINT32_TO_BE(size);
        if (!peer_write(peer, chunk, sizeof chunk->length + size, error))
            return false;

        total += size;
        if (monotonic_seconds() >= next_report) {
            progress(data, total);
            next_report = monotonic_seconds() + 1;
        }
    }
}

bool relay_send_end(Peer *peer, GError **error)
{
    return peer_write(peer, &(uint32_t){0}, sizeof(uint32_t), error);
}

static bool write_all(int toolstack, const uint8_t *data, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(toolstack, data + done, size - done));
        if (count < 0) {
            errno = errno == ECONNRESET ? EPIPE : errno;
            return fail_errno(error, "the toolstack stopped taking the guest's memory");
        }
        done += count;
    }
    return true;
}

bool relay_receive(Peer *peer, const Opening *opening, int toolstack, GError **error)
{
    if (!write_all(toolstack, opening->bytes, sizeof opening->bytes, error))
        return false;
    g_autofree Chunk *chunk = g_new(Chunk, 1);
    while (peer_read(peer, &chunk->length, sizeof chunk->length, error)) {
        size_t size = GUINT32_FROM_BE(chunk->length);
        if (size == 0)
            return true;
        if (size > sizeof chunk->data)
            return fail(error, "the stream has a chunk of %zu bytes, which is too large", size);
        if (!peer_read(peer, chunk->data, size, error) ||
            !write_all(toolstack, chunk->data, size, error))
            return false;
    }
    return false;
}

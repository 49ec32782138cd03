#include "dom0d/sensors/gmond/download.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>
#include <zlib.h>

enum {
    CHUNK = 64 * 1024,
    GZIP_FIRST_BYTE = 0x1f, /* never in XML */
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
};

typedef struct {
    Dump *dump;
    int64_t deadline_us;
    int socket;
    bool started;
    bool gzipped;
    z_stream gzip;
} Download;

static bool wait_for_data(const Download *download, GError **error)
{
    struct pollfd socket = {.fd = download->socket, .events = POLLIN};
    int64_t left_us;
    while ((left_us = download->deadline_us - g_get_monotonic_time()) > 0) {
        if (poll(&socket, 1, left_us / 1000 + 1) > 0)
            return true;
    }
    return fail(error, "no %sanswer within the timeout", download->started ? "complete " : "");
}

static bool feed_gzipped(Download *download, char *data, size_t size, GError **error)
{
    z_stream *gzip = &download->gzip;
    gzip->next_in = (Bytef *)data;
    gzip->avail_in = size;
    do {
        char xml[CHUNK];
        gzip->next_out = (Bytef *)xml;
        gzip->avail_out = sizeof xml;
        int status = inflate(gzip, Z_NO_FLUSH);
        if (status < 0 && status != Z_BUF_ERROR)
            return fail(error, "the gzip stream is broken: %s",
                        gzip->msg ? gzip->msg : zError(status));
        if (!dump_feed(download->dump, xml, sizeof xml - gzip->avail_out, error))
            return false;
    } while (gzip->avail_out == 0);
    return true;
}

static bool feed(Download *download, char *data, size_t size, GError **error)
{
    if (!download->started && data[0] == GZIP_FIRST_BYTE)
        download->gzipped = inflateInit2(&download->gzip, GZIP_WINDOW_BITS) == Z_OK;
    download->started = true;
    return download->gzipped ? feed_gzipped(download, data, size, error)
                             : dump_feed(download->dump, data, size, error);
}

static bool receive_all(Download *download, GError **error)
{
    while (wait_for_data(download, error)) {
        char data[CHUNK];
        ssize_t size = read(download->socket, data, sizeof data);
        if (size == 0)
            return true;
        if (size < 0 && errno != EAGAIN && errno != EINTR)
            return fail_errno(error, "cannot read the dump");
        if (size > 0 && !feed(download, data, size, error))
            return false;
    }
    return false;
}

bool download_dump(int socket, int64_t deadline_us, Dump *dump, GError **error)
{
    Download download = {.dump = dump, .deadline_us = deadline_us, .socket = socket};
    bool complete = receive_all(&download, error);
    if (download.gzipped)
        inflateEnd(&download.gzip);
    return complete;
}

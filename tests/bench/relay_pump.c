/*
 * usage: relay-pump FOLDER BYTES
 *
 * Sends that many random bytes, in Xen's format, through the stream code and TLS from one process
 * to another, and prints the seconds that it took. FOLDER has the credentials of the hosts "source"
 * and "target". A thread at each end stands in for the toolstack.
 */
#include "common/files.h"
#include "common/net.h"
#include "common/process.h"
#include "dom0d/stream/inbound.h"
#include "dom0d/stream/outbound.h"
#include "tests/standin/xen_stream.h"

#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/wait.h>

enum {
    PAGES = 16384, /* sent again and again */
    BATCH = 1024,
    BUFFER_BYTES = 512 << 10,
};

typedef struct {
    int stream;
    uint64_t bytes;
    const uint8_t *memory;
} Toolstack;

static void check(bool well, const GError *error)
{
    if (!well)
        g_error("%s", error ? error->message : "the stream broke");
}

static void *save(void *data)
{
    Toolstack *toolstack = data;
    auto_close int stream = toolstack->stream;
    check(stream_begin(stream, XEN_GUEST_HVM), NULL);
    for (uint64_t left = toolstack->bytes / XEN_PAGE_BYTES; left > 0; left -= MIN(left, PAGES))
        check(stream_put_range(stream, toolstack->memory, PAGES, 0, MIN(left, PAGES), BATCH), NULL);
    check(stream_end(stream), NULL);
    return NULL;
}

static void *discard(void *data)
{
    Toolstack *toolstack = data;
    g_autofree char *buffer = g_malloc(PARCEL_CAPACITY);
    for (ssize_t size; (size = read(toolstack->stream, buffer, PARCEL_CAPACITY)) > 0;)
        toolstack->bytes += size;
    return NULL;
}

static GThread *start_toolstack(GThreadFunc work, Toolstack *toolstack, int *our_end)
{
    int ends[2];
    check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, NULL);
    for (int i = 0; i < 2; i++)
        setsockopt(ends[i], SOL_SOCKET, SO_SNDBUFFORCE, &(int){BUFFER_BYTES}, sizeof(int));
    *our_end = ends[0];
    toolstack->stream = ends[1];
    return g_thread_new("toolstack", work, toolstack);
}

static void be_target(HostSettings *settings, Wire__MoveOrder *order, int listener, uint64_t bytes)
{
    g_autoptr(GError) error = NULL;
    poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, -1);
    int connection = accept(listener, NULL, NULL);
    check(stream_get(connection, (char[MOVE_ID_LENGTH]){0}, MOVE_ID_LENGTH), NULL);
    Peer *peer = peer_accept(settings, order, connection, &error);
    Opening opening;
    check(peer && peer_read(peer, &opening, sizeof opening, &error), error);

    int stream;
    Toolstack toolstack = {0};
    GThread *thread = start_toolstack(discard, &toolstack, &stream);
    check(inbound_receive(peer, &opening, stream, &error), error);
    close(stream);
    g_thread_join(thread);
    check(toolstack.bytes >= bytes && peer_write(peer, "!", 1, &error) && peer_flush(peer, &error),
          error);
}

static double be_source(HostSettings *settings, Wire__MoveOrder *order, uint64_t bytes)
{
    g_autofree uint8_t *memory = g_malloc_n(PAGES, XEN_PAGE_BYTES);
    for (size_t i = 0; i < PAGES; i++)
        check(getrandom(memory + i * XEN_PAGE_BYTES, XEN_PAGE_BYTES, 0) == XEN_PAGE_BYTES, NULL);
    g_autoptr(GError) error = NULL;
    Peer *peer = peer_call(settings, order, &error);
    check(peer && peer_greet(peer, settings, &error), error);

    double start = monotonic_seconds();
    int stream;
    Toolstack toolstack = {.bytes = bytes, .memory = memory};
    GThread *thread = start_toolstack(save, &toolstack, &stream);
    Opening opening;
    check(outbound_read_opening(stream, &opening) &&
              peer_write(peer, &opening, sizeof opening, &error),
          error);
    g_autoptr(Shipper) shipper = shipper_new(peer, STREAM_VERSION);
    g_autoptr(Outbound) outbound = outbound_new(stream, shipper);
    Batch batch;
    for (Next next; (next = outbound_next(outbound, 1, &batch, &error)) != NEXT_END;)
        check(next == NEXT_NOTHING_YET ||
                  (next == NEXT_BATCH && outbound_send(outbound, NULL, &error)),
              error);
    check(shipper_end(shipper, &error) && peer_read(peer, &(char){0}, 1, &error), error);
    g_thread_join(thread);
    return monotonic_seconds() - start;
}

int main(int argc, char **argv)
{
    process_init("relay-pump");
    if (argc != 3) {
        fprintf(stderr, "usage: relay-pump FOLDER BYTES\n");
        return EXIT_USAGE;
    }
    uint64_t bytes = g_ascii_strtoull(argv[2], NULL, 10) / XEN_PAGE_BYTES * XEN_PAGE_BYTES;
    g_autoptr(GError) error = NULL;
    int listener = net_listen("127.0.0.1", 0, &error);
    check(listener >= 0, error);

    g_autofree char *id = g_uuid_string_random();
    pid_t target = fork();
    Wire__MoveOrder order = WIRE__MOVE_ORDER__INIT;
    order.id = id;
    order.incoming = target == 0;
    order.peer = order.incoming ? "source" : "target";
    order.peer_address = "127.0.0.1";
    order.peer_port = net_local_port(listener);
    g_autofree char *credential =
        g_strdup_printf("%s/hosts/%s.pem", argv[1], order.incoming ? "target" : "source");
    HostSettings settings = {.credential = credential, .migration.link_timeout = 15};
    if (order.incoming) {
        be_target(&settings, &order, listener, bytes);
        return EXIT_SUCCESS;
    }
    printf("%.4f\n", be_source(&settings, &order, bytes));
    int status;
    return waitpid(target, &status, 0) == target && status == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

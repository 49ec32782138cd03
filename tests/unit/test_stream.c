/* The stream from toolstack to toolstack, over a link that is a piece of memory. */
#include "common/files.h"
#include "common/process.h"
#include "dom0d/move/throttle.h"
#include "dom0d/stream/inbound.h"
#include "dom0d/stream/outbound.h"
#include "tests/standin/xen_stream.h"

#include <setjmp.h>
#include <signal.h>

#include <cmocka.h>

enum {
    PAGES = 700,
    HOLES = 3000,
    BATCH = 256,
    PASSES = 4,
    MEMORY_BYTES = PAGES * XEN_PAGE_BYTES,
    XEN_GUEST_PV = 1,
};

struct Peer {
    GByteArray *bytes;
    size_t read;
    double seconds_a_byte;
};

bool peer_write(Peer *peer, const void *data, size_t size, GError **error G_GNUC_UNUSED)
{
    g_byte_array_append(peer->bytes, data, size);
    if (peer->seconds_a_byte > 0)
        g_usleep(peer->seconds_a_byte * (double)size * G_USEC_PER_SEC);
    return true;
}

bool peer_flush(Peer *peer G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

bool peer_read(Peer *peer, void *data, size_t size, GError **error)
{
    if (size > peer->bytes->len - peer->read) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_IO, "the link ended");
        return false;
    }
    memcpy(data, peer->bytes->data + peer->read, size);
    peer->read += size;
    return true;
}

typedef enum {
    ZEROS,
    TEXT,
    NOISE,
    ONE_BIT,
    N_CONTENTS,
} Content;

typedef struct {
    GRand *random;
    uint32_t guest_type;
    int content; /* -1 for any */
    int passes;
    bool forgets_a_page;
    uint8_t memory[MEMORY_BYTES];
    uint8_t rewritten[PASSES][(PAGES + HOLES) / 8 + 1]; /* during each pass */
    int stream;
    Peer link;
    Opening opening;
} Move;

static void write_page(Move *move, size_t frame)
{
    uint8_t *page = move->memory + frame * XEN_PAGE_BYTES;
    Content content =
        move->content >= 0 ? move->content : g_rand_int_range(move->random, 0, N_CONTENTS);
    memset(page, content == TEXT ? 'a' + (int)frame % 26 : 0, XEN_PAGE_BYTES);
    if (content == ONE_BIT)
        page[g_rand_int_range(move->random, 0, XEN_PAGE_BYTES)] = 0x10;
    for (size_t i = 0; content == NOISE && i < XEN_PAGE_BYTES; i += sizeof(guint32))
        memcpy(page + i, &(guint32){g_rand_int(move->random)}, sizeof(guint32));
}

static Move *move_new(unsigned seed, int content, int passes)
{
    Move *move = g_new0(Move, 1);
    move->random = g_rand_new_with_seed(seed);
    move->guest_type = XEN_GUEST_HVM;
    move->content = content;
    move->passes = passes;
    move->link.bytes = g_byte_array_new();
    for (size_t frame = 0; frame < PAGES; frame++) {
        write_page(move, frame);
        for (int pass = 0; pass < passes - 1; pass++) {
            if (frame == 0 || g_rand_int_range(move->random, 0, 2 + pass) == 0)
                move->rewritten[pass][frame / 8] |= 1U << frame % 8;
        }
    }
    return move;
}

static void move_free(Move *move)
{
    g_rand_free(move->random);
    g_byte_array_unref(move->link.bytes);
    g_free(move);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Move, move_free)

static FrameSet rewritten_in(Move *move, unsigned pass)
{
    return (FrameSet){move->rewritten[pass - 1], PAGES + HOLES};
}

static void *save(void *data)
{
    Move *move = data;
    auto_close int stream = move->stream;
    stream_begin(stream, move->guest_type);
    stream_put_range(stream, move->memory, PAGES, 0, PAGES + HOLES, BATCH);
    for (int pass = 1; pass < move->passes; pass++) {
        FrameSet rewritten = rewritten_in(move, pass);
        uint64_t frames[PAGES];
        uint32_t count = 0;
        for (size_t frame = 0; frame < PAGES; frame++) {
            if (frame_set_has(&rewritten, frame))
                write_page(move, frames[count++] = frame);
        }
        count -= move->forgets_a_page && pass == move->passes - 1;
        for (uint32_t first = 0; first < count; first += BATCH)
            stream_put_batch(stream, move->memory, PAGES, frames + first,
                             MIN(BATCH, count - first));
    }
    stream_end(stream);
    return NULL;
}

static bool send_all(Move *move, unsigned version, double bandwidth, GError **error)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    move->stream = ends[1];
    GThread *toolstack = g_thread_new("save", save, move);
    assert_true(outbound_read_opening(ends[0], &move->opening));

    g_autoptr(Shipper) shipper = shipper_new(&move->link, version);
    g_autoptr(Outbound) outbound = outbound_new(ends[0], shipper);
    shipper_limit(shipper, bandwidth);
    Batch batch;
    Next next;
    while ((next = outbound_next(outbound, 60, &batch, error)) == NEXT_BATCH) {
        assert_in_range(batch.pass, 1, move->passes);
        FrameSet rewritten = rewritten_in(move, batch.pass);
        assert_true(outbound_send(outbound, &rewritten, NULL));
    }
    close(ends[0]);
    g_thread_join(toolstack);
    return next == NEXT_END && shipper_end(shipper, error);
}

static void *restore(void *stream)
{
    auto_close int descriptor = GPOINTER_TO_INT(stream);
    g_autoptr(GByteArray) memory = g_byte_array_new();
    return stream_restore(descriptor, memory) ? g_steal_pointer(&memory) : NULL;
}

static void *swallow(void *stream)
{
    auto_close int descriptor = GPOINTER_TO_INT(stream);
    for (char bytes[1 << 16]; read(descriptor, bytes, sizeof bytes) > 0;)
        continue;
    return NULL;
}

static bool receive_all(Move *move, GThreadFunc take, GByteArray **memory, GError **error)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    GThread *toolstack = g_thread_new("restore", take, GINT_TO_POINTER(ends[1]));
    move->link.read = 0;
    bool received = inbound_receive(&move->link, &move->opening, ends[0], error);
    close(ends[0]);
    *memory = g_thread_join(toolstack);
    return received;
}

/* Returns the bytes on the link, as a share of the memory. */
static double check_arrives(Move *move, unsigned version)
{
    g_autoptr(GByteArray) memory = NULL;
    assert_true(send_all(move, version, 0, NULL));
    assert_true(receive_all(move, restore, &memory, NULL));
    assert_non_null(memory);
    assert_int_equal(memory->len, MEMORY_BYTES);
    assert_true(memcmp(memory->data, move->memory, MEMORY_BYTES) == 0);
    return (double)move->link.bytes->len / MEMORY_BYTES;
}

static void memory_arrives_as_it_was_last_written(void **state G_GNUC_UNUSED)
{
    for (unsigned seed = 0; seed < 24; seed++) {
        g_autoptr(Move) move = move_new(seed, -1, 1 + (int)seed % PASSES);
        move->guest_type = seed / PASSES % 2 ? XEN_GUEST_PV : XEN_GUEST_HVM;
        check_arrives(move, seed % 3 ? STREAM_VERSION : 0);
    }
}

static void zeros_holes_and_rewritten_pages_stay_off_the_link(void **state G_GNUC_UNUSED)
{
    g_autoptr(Move) empty = move_new(0, ZEROS, 1);
    assert_true(check_arrives(empty, STREAM_VERSION) < 0.003);

    /* A page goes again only if it was left alone for a whole pass. */
    g_autoptr(Move) busy = move_new(0, NOISE, 2);
    assert_true(check_arrives(busy, STREAM_VERSION) < 1.01);
}

static void a_slow_link_gets_compressed_pages(void **state G_GNUC_UNUSED)
{
    g_autoptr(Move) move = move_new(0, TEXT, 1);
    move->link.seconds_a_byte = 1e-5;
    assert_true(check_arrives(move, STREAM_VERSION) < 0.05);
}

static void the_first_version_gets_only_plain_bytes(void **state G_GNUC_UNUSED)
{
    g_autoptr(Move) move = move_new(0, -1, PASSES);
    check_arrives(move, 0);
    const GByteArray *link = move->link.bytes;
    for (uint32_t at = 0, word; at < link->len; at += sizeof word + GUINT32_FROM_BE(word)) {
        memcpy(&word, link->data + at, sizeof word);
        assert_true(GUINT32_FROM_BE(word) <= 256 << 10);
    }
}

static void a_limit_is_never_outrun(void **state G_GNUC_UNUSED)
{
    g_autoptr(Move) move = move_new(0, NOISE, 1);
    double start = monotonic_seconds();
    assert_true(send_all(move, STREAM_VERSION, MEMORY_BYTES / 0.4, NULL));
    assert_true(monotonic_seconds() - start > 0.3);
}

static void a_page_that_never_comes_again_ends_the_move(void **state G_GNUC_UNUSED)
{
    g_autoptr(Move) move = move_new(0, -1, 2);
    g_autoptr(GError) error = NULL;
    g_autoptr(GByteArray) memory = NULL;
    move->forgets_a_page = true;
    assert_false(send_all(move, STREAM_VERSION, 0, &error));
    assert_string_equal(error->message, "Xen did not send 1 rewritten pages again");
    assert_false(receive_all(move, restore, &memory, NULL));
    assert_null(memory);
}

static void a_damaged_link_gives_an_error_or_bytes_and_nothing_worse(void **state G_GNUC_UNUSED)
{
    g_autoptr(Move) move = move_new(0, TEXT, 2);
    move->link.seconds_a_byte = 1e-6;
    assert_true(send_all(move, STREAM_VERSION, 0, NULL));
    GByteArray *link = move->link.bytes;
    int refused = 0;
    for (int trial = 0; trial < 300; trial++) {
        uint8_t *byte = &link->data[g_rand_int_range(move->random, 0, MIN((int)link->len, 8000))];
        uint8_t flip = g_rand_int_range(move->random, 1, 256);
        g_autoptr(GError) error = NULL;
        GByteArray *nothing;
        *byte ^= flip;
        bool received = receive_all(move, swallow, &nothing, &error);
        assert_int_equal(received, error == NULL);
        *byte ^= flip;
        refused += error != NULL;
    }
    assert_true(refused > 0);
}

/* ---- Slowing a guest ---- */

static const double GIB = 1 << 30;

/* A guest of 8 CPUs that rewrites at that rate, up to that much, for a pass of a minute. */
static Prospect prospect_of(double gib_a_second, double gib)
{
    Prospect prospect = {.seconds_a_byte = 1 / GIB, .cap = 800, .longest_pause = 30};
    for (int tenths = 1; tenths <= 600; tenths++)
        curve_add(&prospect.curve, tenths / 10.0, MIN(gib_a_second * tenths / 10, gib) * GIB);
    return prospect;
}

static void the_least_restraint_that_will_do_is_chosen(void **state G_GNUC_UNUSED)
{
    static const struct {
        double rate, gib, seconds_left;
        Wire__Method method;
    } cases[] = {
        {20, 0.1, 0, WIRE__METHOD__LIVE},          /* little to send */
        {0.2, 100, 0, WIRE__METHOD__LIVE},         /* each pass is a fifth of the last */
        {5, 10, 0, WIRE__METHOD__CAPPED},          /* though the pause would be short */
        {5, 50, 600, WIRE__METHOD__CAPPED},        /* there is time */
        {200, 20, 0, WIRE__METHOD__STOP_AND_COPY}, /* no cap is low enough */
        {5, 50, 60, WIRE__METHOD__STOP_AND_COPY},  /* no time to be gentle */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Prospect prospect = prospect_of(cases[i].rate, cases[i].gib);
        prospect.seconds_left = cases[i].seconds_left;
        assert_int_equal(throttle_decide(&prospect).method, cases[i].method);
    }
}

static void a_cap_makes_each_pass_much_shorter_than_the_last(void **state G_GNUC_UNUSED)
{
    for (int rate = 1; rate <= 32; rate *= 2) {
        Prospect prospect = prospect_of(rate, 50);
        double gib_a_second = rate * throttle_decide(&prospect).cap / 800.0;
        assert_true(gib_a_second > 0.15 && gib_a_second < 0.45);
    }
}

static void only_a_deadline_allows_a_longer_pause(void **state G_GNUC_UNUSED)
{
    Prospect prospect = prospect_of(5, 50);
    assert_true(throttle_may_stop(&prospect, 20 * GIB));
    assert_false(throttle_may_stop(&prospect, 50 * GIB));
    prospect.seconds_left = 7200;
    assert_false(throttle_may_stop(&prospect, 50 * GIB));
    prospect.seconds_left = 500;
    assert_true(throttle_may_stop(&prospect, 50 * GIB));
}

int main(void)
{
    signal(SIGPIPE, SIG_IGN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_arrives_as_it_was_last_written),
        cmocka_unit_test(zeros_holes_and_rewritten_pages_stay_off_the_link),
        cmocka_unit_test(a_slow_link_gets_compressed_pages),
        cmocka_unit_test(the_first_version_gets_only_plain_bytes),
        cmocka_unit_test(a_limit_is_never_outrun),
        cmocka_unit_test(a_page_that_never_comes_again_ends_the_move),
        cmocka_unit_test(a_damaged_link_gives_an_error_or_bytes_and_nothing_worse),
        cmocka_unit_test(the_least_restraint_that_will_do_is_chosen),
        cmocka_unit_test(a_cap_makes_each_pass_much_shorter_than_the_last),
        cmocka_unit_test(only_a_deadline_allows_a_longer_pause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

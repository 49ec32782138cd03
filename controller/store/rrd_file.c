#include "controller/store/rrd_file.h"

#include "controller/store/rrd_header.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <rrd.h>
#include <string.h>
#include <unistd.h>

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR
};

/* Longer than any interval, so that a file suits them all. rrd_rows.c marks the gaps instead. */
enum {
    HEARTBEAT = DAY
};

/* 15,210 rows of 8 bytes in all, which leaves room for the header in 125 KB a series. */
enum {
    FINEST_ROWS = 3600
};
static const struct {
    int seconds;
    int rows;
} summaries[] = {{MINUTE, 1440}, {15 * MINUTE, 960}, {6 * HOUR, 1470}};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(rrd_info_t, rrd_info_free)

static void add_archives(GPtrArray *definitions, int step)
{
    static const char *const functions[] = {"MIN", "AVERAGE", "MAX"};

    /* A single step is its own minimum and maximum, and librrd serves it for all three. */
    g_ptr_array_add(definitions, g_strdup_printf("RRA:AVERAGE:0.99:1:%d", FINEST_ROWS));
    for (size_t i = 0; i < G_N_ELEMENTS(summaries); i++) {
        int steps = (summaries[i].seconds + step - 1) / step;
        for (size_t j = 0; steps > 1 && j < G_N_ELEMENTS(functions); j++)
            g_ptr_array_add(definitions, g_strdup_printf("RRA:%s:0.99:%d:%d", functions[j], steps,
                                                         summaries[i].rows));
    }
}

bool rrd_file_create(const char *path, const char *const *sources, double interval, time_t start,
                     GError **error)
{
    int step = (int)round(CLAMP(interval, 1, HOUR));
    g_autoptr(GPtrArray) definitions = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; sources[i]; i++)
        g_ptr_array_add(definitions, g_strdup_printf("DS:%s:GAUGE:%d:U:U", sources[i], HEARTBEAT));
    add_archives(definitions, step);

    rrd_clear_error();
    errno = 0;
    if (rrd_create_r2(path, step, start, true, NULL, NULL, (int)definitions->len,
                      (const char **)definitions->pdata) != 0) {
        /* For a failed write, librrd leaves the cause in errno alone. */
        const char *cause = rrd_test_error() ? rrd_get_error() : g_strerror(errno);
        return fail(error, "cannot create %s: %s", path, cause);
    }

    /* Nor does it notice every short write. */
    time_t last_update;
    g_autoptr(GError) damage = NULL;
    if (rrd_file_inspect(path, sources, &last_update, &damage) != RRD_FILE_DAMAGED)
        return true;
    unlink(path);
    return fail(error, "cannot create %s, perhaps for lack of space: %s", path, damage->message);
}

/* librrd's errors are only text, so the causes that lie outside the file are tried first. */
static RrdFileState try_opening(const char *path, GError **error)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor >= 0) {
        close(descriptor);
        return RRD_FILE_SOUND;
    }
    if (errno == ENOENT)
        return RRD_FILE_MISSING;
    fail_errno(error, "cannot open %s", path);
    return RRD_FILE_UNAVAILABLE;
}

static RrdFileState blame_failed_read(const char *path, GError **error)
{
    bool passing = errno == ENOMEM || errno == EMFILE || errno == ENFILE;
    if (passing || g_str_has_prefix(rrd_get_error(), "could not lock")) {
        fail(error, "cannot read %s: %s", path, rrd_get_error());
        return RRD_FILE_UNAVAILABLE;
    }
    fail(error, "%s", rrd_get_error());
    return RRD_FILE_DAMAGED;
}

RrdFileState rrd_file_inspect(const char *path, const char *const *sources, time_t *last_update,
                              GError **error)
{
    RrdFileState state = try_opening(path, error);
    if (state != RRD_FILE_SOUND)
        return state;

    rrd_clear_error();
    errno = 0;
    g_autoptr(rrd_info_t) info = rrd_info_r(path);
    if (!info || rrd_test_error())
        return blame_failed_read(path, error);

    g_autoptr(RrdHeader) header = rrd_header_parse(info, error);
    if (!header || !rrd_header_check_gauges(header, sources, error))
        return RRD_FILE_DAMAGED;
    *last_update = header->last_update;
    return RRD_FILE_SOUND;
}

bool rrd_file_update(const char *path, const char *const *updates, size_t count, GError **error)
{
    rrd_clear_error();
    return rrd_updatex_r(path, NULL, RRD_SKIP_PAST_UPDATES, (int)count, (const char **)updates) ==
               0 ||
           fail(error, "cannot write %s: %s", path, rrd_get_error());
}

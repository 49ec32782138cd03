/*
 * librrd brings cairo, pango and some forty more libraries with it, which would triple the time
 * that every `lifeboat` command takes to start. So it is loaded only when there is a file to read.
 */
#include "controller/store/rrd_reader.h"

#include <dlfcn.h>

#define LIBRRD "librrd.so.8"

/* A writer's lock is brief, and librrd does not wait for it. */
enum {
    TRIES = 20,
    LOCK_PAUSE_MICROSECONDS = 10000,
};

static struct {
    typeof(rrd_info_r) *info_r;
    typeof(rrd_info_free) *info_free;
    typeof(rrd_fetch_r) *fetch_r;
    typeof(rrd_clear_error) *clear_error;
    typeof(rrd_get_error) *get_error;
} librrd;

#define RESOLVE(library, function) (librrd.function = dlsym(library, "rrd_" #function))

bool rrd_reader_load_library(GError **error)
{
    void *library = dlopen(LIBRRD, RTLD_LAZY);
    return (library && RESOLVE(library, info_r) && RESOLVE(library, info_free) &&
            RESOLVE(library, fetch_r) && RESOLVE(library, clear_error) &&
            RESOLVE(library, get_error)) ||
           fail(error, "reading RRD files takes librrd: %s", dlerror());
}

static bool waited_for_lock(int tries)
{
    if (tries >= TRIES || !g_str_has_prefix(librrd.get_error(), "could not lock"))
        return false;
    g_usleep(LOCK_PAUSE_MICROSECONDS);
    return true;
}

static RrdHeader *read_header(const char *path, GError **error)
{
    rrd_info_t *info;
    int tries = 0;
    do {
        librrd.clear_error();
        info = librrd.info_r(path);
    } while (!info && waited_for_lock(++tries));

    RrdHeader *header = NULL;
    if (!info || *librrd.get_error())
        fail(error, "%s", librrd.get_error());
    else
        header = rrd_header_parse(info, error);
    librrd.info_free(info);
    if (!header)
        g_prefix_error(error, "cannot read %s: ", path);
    return header;
}

RrdReader *rrd_reader_new(const char *path, GError **error)
{
    RrdHeader *header = read_header(path, error);
    return header ? g_memdup2(&(RrdReader){g_strdup(path), header}, sizeof(RrdReader)) : NULL;
}

void rrd_reader_free(RrdReader *reader)
{
    g_free(reader->path);
    rrd_header_free(reader->header);
    g_free(reader);
}

void rrd_block_clear(RrdBlock *block)
{
    free(block->means);
    free(block->lowest);
    free(block->highest);
    *block = (RrdBlock){0};
}

/* Each archive serves up to where a finer one begins. The coarsest with rows left is the oldest. */
static RrdBlock plan_block(const RrdHeader *header, const RrdQuery *query)
{
    RrdBlock block = {0};
    time_t limit = MIN(query->until, header->last_update);
    for (size_t i = 0; i < header->averages->len; i++) {
        const RrdArchive *archive = &g_array_index(header->averages, RrdArchive, i);
        time_t step = archive->step;
        time_t oldest = (header->last_update / step - archive->rows) * step;
        time_t start = MAX(oldest, query->after / step * step);
        if (limit - start >= step)
            block = (RrdBlock){.start = start, .step = step, .n_rows = (limit - start) / step};
        limit = MIN(limit, oldest);
    }
    block.n_rows = MIN(block.n_rows, query->max_rows);
    return block;
}

/* NULL without an error if the archive no longer reaches that far back. */
static double *fetch(const RrdReader *reader, const char *function, const RrdBlock *block,
                     GError **error)
{
    time_t start = block->start, end = start + (time_t)block->n_rows * block->step;
    unsigned long step = block->step, n_sources;
    char **names;
    double *values;
    for (int tries = 1;; tries++) {
        librrd.clear_error();
        if (librrd.fetch_r(reader->path, function, &start, &end, &step, &n_sources, &names,
                           &values) == 0)
            break;
        if (!waited_for_lock(tries)) {
            fail(error, "cannot read %s: %s", reader->path, librrd.get_error());
            return NULL;
        }
    }
    for (size_t i = 0; i < n_sources; i++)
        free(names[i]);
    free(names);
    if ((time_t)step != block->step || n_sources != reader->header->sources->len)
        g_clear_pointer(&values, free);
    return values;
}

static bool fill_block(const RrdReader *reader, bool extremes, RrdBlock *block, GError **error)
{
    if (!(block->means = fetch(reader, "AVERAGE", block, error)))
        return false;
    if (!extremes || block->step == g_array_index(reader->header->averages, RrdArchive, 0).step)
        return true;
    return (block->lowest = fetch(reader, "MIN", block, error)) &&
           (block->highest = fetch(reader, "MAX", block, error));
}

/* While a file is being written, its archives move on, and a plan must be made again. */
static bool catch_up(RrdReader *reader, GError **error)
{
    g_autoptr(RrdHeader) header = read_header(reader->path, error);
    if (!header)
        return false;
    if (header->last_update == reader->header->last_update ||
        header->sources->len != reader->header->sources->len)
        return fail(error, "cannot read %s: its archives are not as its header says", reader->path);
    rrd_header_free(reader->header);
    reader->header = g_steal_pointer(&header);
    return true;
}

bool rrd_reader_fetch(RrdReader *reader, const RrdQuery *query, RrdBlock *block, GError **error)
{
    do {
        rrd_block_clear(block);
        *block = plan_block(reader->header, query);
        GError *cause = NULL;
        if (block->n_rows == 0 || fill_block(reader, query->extremes, block, &cause))
            return true;
        if (cause) {
            g_propagate_error(error, cause);
            return false;
        }
    } while (catch_up(reader, error));
    return false;
}

#include "controller/backtest/rrd_track.h"

enum {
    BUFFERED_VALUES = 32 << 20, /* by all tracks together */
    FEWEST_BLOCK_ROWS = 128,
    MOST_BLOCK_ROWS = 4096,
};

/* librrd's averaging leaves a steady value a little off. */
static const double ROUNDING = 1e-6;

typedef struct {
    RrdReader *reader;
    const Meaning *meaning;
    size_t first_sensor;
    size_t width;
    bool has_masks;
    RrdBlock block;
    size_t row;
    double time; /* of that row: 0 before the first, infinite after the last */
} Cursor;

typedef struct {
    Track track;
    const History *history;
    GArray *cursors;
    GArray *sensors;
    double *values;
    double *last_masks; /* by sensor: the row before, as it was stored */
} RrdTrack;

/*
 * The mean of two masks is a third that no sensor showed: 1 and 5 give 3. So a mask counts only
 * if it held for the whole row, or, in the finest archive, was the same in the row before.
 */
static void keep_steady_masks(const RrdBlock *block, size_t column, size_t width, double *last)
{
    for (size_t i = column; i < block->n_rows * width; i += width) {
        double mean = block->means[i], mask = round(mean);
        double spread = block->lowest ? block->highest[i] - block->lowest[i] : mean - *last;
        *last = mean;
        block->means[i] = fabs(spread) < ROUNDING && fabs(mean - mask) < ROUNDING ? mask : NAN;
    }
}

static bool fetch_block(RrdTrack *rrd, Cursor *cursor, GError **error)
{
    const History *history = rrd->history;
    RrdBlock *block = &cursor->block;
    RrdQuery query = {
        .after = block->n_rows ? block->start + (time_t)block->n_rows * block->step
                               : (time_t)fmax(ceil(history->options.from) - 1, 0),
        .until = (time_t)fmin(history->options.to, G_MAXUINT32),
        .max_rows = CLAMP(BUFFERED_VALUES / history->n_series, FEWEST_BLOCK_ROWS, MOST_BLOCK_ROWS),
        .extremes = cursor->has_masks,
    };
    if (!rrd_reader_fetch(cursor->reader, &query, block, error))
        return false;

    for (size_t column = 0; column < cursor->width; column++) {
        size_t sensor = cursor->first_sensor + column;
        if (rrd->track.sensors[sensor].discrete)
            keep_steady_masks(block, column, cursor->width, &rrd->last_masks[sensor]);
    }
    for (size_t i = 0; cursor->meaning && i < block->n_rows * cursor->width; i++)
        block->means[i] = meaning_convert(*cursor->meaning, block->means[i]);
    return true;
}

static const double *row_of(const Cursor *cursor)
{
    return &cursor->block.means[cursor->row * cursor->width];
}

static bool has_reading(const Cursor *cursor)
{
    for (size_t i = 0; i < cursor->width; i++) {
        if (!isnan(row_of(cursor)[i]))
            return true;
    }
    return false;
}

/* Most of a young file is unknown, and is passed over. */
static bool step_cursor(RrdTrack *rrd, Cursor *cursor, GError **error)
{
    const RrdBlock *block = &cursor->block;
    do {
        if (++cursor->row < block->n_rows)
            continue;
        if (!fetch_block(rrd, cursor, error))
            return false;
        cursor->row = 0;
    } while (block->n_rows > 0 && !has_reading(cursor));

    time_t time = block->start + (time_t)(cursor->row + 1) * block->step;
    cursor->time = block->n_rows > 0 ? (double)time : INFINITY;
    return true;
}

static bool advance(Track *track, GError **error)
{
    RrdTrack *rrd = (RrdTrack *)track;
    Cursor *first = (Cursor *)rrd->cursors->data, *end = first + rrd->cursors->len;
    double next = INFINITY;
    for (Cursor *cursor = first; cursor < end; cursor++) {
        if (cursor->time == track->time && !step_cursor(rrd, cursor, error))
            return false;
        next = MIN(next, cursor->time);
    }

    track->time = next;
    track->interval = INFINITY;
    for (const Cursor *cursor = first; cursor < end && isfinite(next); cursor++) {
        bool is_due = cursor->time == next;
        for (size_t i = 0; i < cursor->width; i++)
            rrd->values[cursor->first_sensor + i] = is_due ? row_of(cursor)[i] : NAN;
        if (is_due)
            track->interval = MIN(track->interval, (double)cursor->block.step);
    }
    return true;
}

static void cursor_clear(void *data)
{
    Cursor *cursor = data;
    rrd_reader_free(cursor->reader);
    rrd_block_clear(&cursor->block);
}

static void destroy(Track *track)
{
    RrdTrack *rrd = (RrdTrack *)track;
    g_free(track->host);
    g_array_unref(rrd->cursors);
    g_array_unref(rrd->sensors);
    g_free(rrd->values);
    g_free(rrd->last_masks);
    g_free(rrd);
}

Track *rrd_track_new(const History *history, const char *host, const char *source)
{
    RrdTrack *rrd = g_new(RrdTrack, 1);
    *rrd = (RrdTrack){
        .track = {.host = g_strdup(host),
                  .source = g_intern_string(source),
                  .advance = advance,
                  .destroy = destroy},
        .history = history,
        .cursors = g_array_new(false, false, sizeof(Cursor)),
        .sensors = g_array_new(false, false, sizeof(SensorInfo)),
    };
    g_array_set_clear_func(rrd->cursors, cursor_clear);
    return &rrd->track;
}

void rrd_track_add_file(Track *track, RrdReader *reader, const SensorInfo *sensors,
                        const Meaning *meaning)
{
    RrdTrack *rrd = (RrdTrack *)track;
    Cursor cursor = {
        .reader = reader,
        .meaning = meaning,
        .first_sensor = track->n_sensors,
        .width = reader->header->sources->len,
    };
    g_array_append_vals(rrd->sensors, sensors, cursor.width);
    track->sensors = (SensorInfo *)rrd->sensors->data;
    track->n_sensors = rrd->sensors->len;
    track->values = rrd->values = g_renew(double, rrd->values, track->n_sensors);
    rrd->last_masks = g_renew(double, rrd->last_masks, track->n_sensors);
    for (size_t i = 0; i < cursor.width; i++) {
        cursor.has_masks |= sensors[i].discrete;
        rrd->last_masks[cursor.first_sensor + i] = NAN;
    }
    g_array_append_val(rrd->cursors, cursor);
}

#include "controller/store/series_batch.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_INTERVAL = 6 * 3600
};

/* Unpacking mends any text that is not UTF-8. */
static Wire__Catalog *mended_copy(const Wire__Catalog *catalog)
{
    g_autoptr(GBytes) packed = wire_pack(catalog);
    return wire_unpack(&wire__catalog__descriptor, g_bytes_get_data(packed, NULL),
                       g_bytes_get_size(packed), NULL);
}

Layout *layout_new(const char *source, const Wire__Catalog *catalog, double interval)
{
    Layout *layout = g_atomic_rc_box_new0(Layout);
    /* The index is JSON, which holds nothing but UTF-8. */
    bool valid = g_utf8_validate(source, -1, NULL);
    layout->source = valid ? g_strdup(source) : g_strescape(source, NULL);
    layout->catalog = mended_copy(catalog);
    layout->interval = fmin(fmax(interval, 1), LONGEST_INTERVAL);
    return layout;
}

static void layout_clear(void *data)
{
    Layout *layout = data;
    g_free(layout->source);
    wire_free(layout->catalog);
    g_free(layout->series);
}

void layout_unref(void *layout)
{
    g_atomic_rc_box_release_full(layout, layout_clear);
}

RowBatch *row_batch_new(Layout *layout)
{
    RowBatch *batch = g_new(RowBatch, 1);
    batch->layout = g_atomic_rc_box_acquire(layout);
    batch->numbers = g_array_new(false, false, sizeof(double));
    return batch;
}

void row_batch_free(void *data)
{
    RowBatch *batch = data;
    layout_unref(batch->layout);
    g_array_unref(batch->numbers);
    g_free(batch);
}

static size_t row_width(const RowBatch *batch)
{
    return 1 + batch->layout->catalog->n_sensors;
}

static double *row_at(const RowBatch *batch, size_t row)
{
    return &g_array_index(batch->numbers, double, row *row_width(batch));
}

void row_batch_add_row(RowBatch *batch, double time, const double *values)
{
    g_array_append_val(batch->numbers, time);
    g_array_append_vals(batch->numbers, values, batch->layout->catalog->n_sensors);
}

size_t row_batch_count_rows(const RowBatch *batch)
{
    return batch->numbers->len / row_width(batch);
}

double row_batch_time(const RowBatch *batch, size_t row)
{
    return *row_at(batch, row);
}

const double *row_batch_values(const RowBatch *batch, size_t row)
{
    return row_at(batch, row) + 1;
}

size_t row_batch_drop_oldest(RowBatch *batch, size_t numbers)
{
    size_t width = row_width(batch);
    size_t dropped = MIN((numbers + width - 1) / width * width, batch->numbers->len);

    /* A copy, because an array never gives its memory back. */
    GArray *kept = g_array_new(false, false, sizeof(double));
    g_array_append_vals(kept, row_at(batch, dropped / width), batch->numbers->len - dropped);
    g_array_unref(batch->numbers);
    batch->numbers = kept;
    return dropped;
}

bool row_batch_drop_outside(RowBatch *batch, double earliest, double latest)
{
    size_t count = row_batch_count_rows(batch);
    size_t kept = 0;
    for (size_t row = 0; row < count; row++) {
        double time = row_batch_time(batch, row);
        if (time >= earliest && time <= latest)
            memmove(row_at(batch, kept++), row_at(batch, row), row_width(batch) * sizeof(double));
    }
    g_array_set_size(batch->numbers, kept * row_width(batch));
    return kept < count;
}

/* Rows on their way from the caller's thread to the writer's. */
#pragma once

#include "controller/store/series_index.h"

/* What a source's rows hold. Both threads share it, and only the writer touches `series`. */
typedef struct {
    char *source;
    Wire__Catalog *catalog;
    double interval;
    const Series **series; /* for each sensor, NULL where it is not stored; NULL until placed */
} Layout;

Layout *layout_new(const char *source, const Wire__Catalog *catalog, double interval);
void layout_unref(void *layout);

typedef struct {
    Layout *layout;
    GArray *numbers; /* each row is its time, then its values */
} RowBatch;

RowBatch *row_batch_new(Layout *layout);
void row_batch_free(void *data);
void row_batch_add_row(RowBatch *batch, double time, const double *values);
size_t row_batch_count_rows(const RowBatch *batch);
double row_batch_time(const RowBatch *batch, size_t row);
const double *row_batch_values(const RowBatch *batch, size_t row);

/* Drops whole rows, oldest first, until at least `numbers` are gone. Returns how many are. */
size_t row_batch_drop_oldest(RowBatch *batch, size_t numbers);

/* Drops each row whose time is not from `earliest` to `latest`. Returns whether there was one. */
bool row_batch_drop_outside(RowBatch *batch, double earliest, double latest);

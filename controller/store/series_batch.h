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
} Batch;

Batch *batch_new(Layout *layout);
void batch_free(void *data);
void batch_add_row(Batch *batch, double time, const double *values);
size_t batch_count_rows(const Batch *batch);
double batch_time(const Batch *batch, size_t row);
const double *batch_values(const Batch *batch, size_t row);

/* Drops whole rows, oldest first, until at least `numbers` are gone. Returns how many are. */
size_t batch_drop_oldest(Batch *batch, size_t numbers);

/* Drops each row whose time is not from `earliest` to `latest`. Returns whether there was one. */
bool batch_drop_outside(Batch *batch, double earliest, double latest);

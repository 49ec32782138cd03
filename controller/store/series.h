/*
 * Every series of every host, in RRD files of fixed size.
 *
 * Rows gather in memory and are written in batches by a thread of the store's own, so no call
 * here waits for the disk. All calls come from one thread.
 */
#pragma once

#include "common/wire.h"

typedef struct SeriesStore SeriesStore;
typedef struct HostSeries HostSeries;

/* Runs on the store's thread. `error` is NULL once all rows added before the flush are written. */
typedef void SeriesFlushed(void *data, const GError *error);

/* Runs on the store's thread, for something that the admin should know but that lost no new row. */
typedef void SeriesNotice(void *data, const char *host, const char *text);

SeriesStore *series_store_open(const char *directory, SeriesNotice *notice, void *data,
                               GError **error);

/* Writes every row that is left, and waits for that. */
void series_store_close(SeriesStore *store);

/* The store owns the result. `host` is any text. */
HostSeries *series_store_add_host(SeriesStore *store, const char *host);

/* Names the columns of the rows that follow from a source, which is read every `interval` s. */
void series_set_catalog(HostSeries *series, const char *source, const Wire__Catalog *catalog,
                        double interval);

/* `time` is in epoch seconds. One value for each sensor of the catalog, NAN where there is none. */
void series_add_row(HostSeries *series, const char *source, double time, const double *values);

/* `done` is called exactly once. Rows that fail are kept, up to a bound, for the next flush. */
void series_flush(HostSeries *series, SeriesFlushed *done, void *data);

/* Writes one host's rows to its folder. Only the store's thread may call series_writer_write(). */
#pragma once

#include "controller/store/series.h"
#include "controller/store/series_batch.h"

/* Times and values that a host keeps for another try: 2 MiB. */
enum {
    MAX_KEPT_NUMBERS = 256 * 1024
};

typedef struct SeriesWriter SeriesWriter;

SeriesWriter *series_writer_new(const char *directory, const char *host, SeriesNotice *notice,
                                void *data);
void series_writer_free(SeriesWriter *writer);

/* Takes the batches out of the queue, and writes them after those that failed before. */
bool series_writer_write(SeriesWriter *writer, GQueue *batches, GError **error);

void series_writer_notify(const SeriesWriter *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);

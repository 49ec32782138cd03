/* The caller's side of the store. A flush hands the rows over whole, so neither thread locks. */
#include "controller/store/series.h"

#include "controller/store/series_writer.h"

#include <unistd.h>

struct SeriesStore {
    char *directory;
    SeriesNotice *notice;
    void *notice_data;
    GHashTable *hosts; /* name -> HostSeries */
    GThreadPool *thread;
};

typedef struct {
    Layout *layout;
    RowBatch *filling; /* in the host's queue; NULL until the next row */
} Feed;

struct HostSeries {
    SeriesStore *store;
    SeriesWriter *writer;
    GHashTable *feeds; /* source -> Feed */
    GQueue batches;
};

typedef struct {
    SeriesWriter *writer;
    GQueue batches;
    SeriesFlushed *done;
    void *data;
} Flush;

static void run_flush(void *data, G_GNUC_UNUSED void *pool_data)
{
    g_autofree Flush *flush = data;
    g_autoptr(GError) error = NULL;
    series_writer_write(flush->writer, &flush->batches, &error);
    if (flush->done)
        flush->done(flush->data, error);
}

static void feed_free(void *data)
{
    Feed *feed = data;
    layout_unref(feed->layout);
    g_free(feed);
}

static void host_free(void *data)
{
    HostSeries *series = data;
    series_writer_free(series->writer);
    g_hash_table_unref(series->feeds);
    g_queue_clear_full(&series->batches, row_batch_free);
    g_free(series);
}

SeriesStore *series_store_open(const char *directory, SeriesNotice *notice, void *data,
                               GError **error)
{
    if (g_mkdir_with_parents(directory, 0755) != 0 || access(directory, W_OK | X_OK) != 0) {
        fail_errno(error, "cannot keep series in %s", directory);
        return NULL;
    }
    GThreadPool *thread = g_thread_pool_new(run_flush, NULL, 1, true, error);
    if (!thread)
        return NULL;

    SeriesStore *store = g_new(SeriesStore, 1);
    *store = (SeriesStore){
        .directory = g_strdup(directory),
        .notice = notice,
        .notice_data = data,
        .hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, host_free),
        .thread = thread,
    };
    return store;
}

static void report_last_flush(void *writer, const GError *error)
{
    if (error)
        series_writer_notify(writer, "the last readings were not stored: %s", error->message);
}

void series_store_close(SeriesStore *store)
{
    if (!store)
        return;
    g_autoptr(GList) hosts = g_hash_table_get_values(store->hosts);
    for (GList *link = hosts; link; link = link->next) {
        HostSeries *series = link->data;
        series_flush(series, report_last_flush, series->writer);
    }
    g_thread_pool_free(store->thread, false, true);
    g_hash_table_unref(store->hosts);
    g_free(store->directory);
    g_free(store);
}

HostSeries *series_store_add_host(SeriesStore *store, const char *host)
{
    HostSeries *series = g_hash_table_lookup(store->hosts, host);
    if (series)
        return series;

    series = g_new0(HostSeries, 1);
    series->store = store;
    series->writer = series_writer_new(store->directory, host, store->notice, store->notice_data);
    series->feeds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, feed_free);
    g_hash_table_insert(store->hosts, g_strdup(host), series);
    return series;
}

void series_set_catalog(HostSeries *series, const char *source, const Wire__Catalog *catalog,
                        double interval)
{
    Feed *feed = g_new0(Feed, 1);
    feed->layout = layout_new(source, catalog, interval);
    g_hash_table_insert(series->feeds, g_strdup(source), feed);
}

void series_add_row(HostSeries *series, const char *source, double time, const double *values)
{
    Feed *feed = g_hash_table_lookup(series->feeds, source);
    if (!feed)
        return;
    if (!feed->filling) {
        feed->filling = row_batch_new(feed->layout);
        g_queue_push_tail(&series->batches, feed->filling);
    }
    row_batch_add_row(feed->filling, time, values);
}

void series_flush(HostSeries *series, SeriesFlushed *done, void *data)
{
    GHashTableIter iterator;
    void *feed;
    g_hash_table_iter_init(&iterator, series->feeds);
    while (g_hash_table_iter_next(&iterator, NULL, &feed))
        ((Feed *)feed)->filling = NULL;

    Flush *flush = g_new(Flush, 1);
    *flush = (Flush){series->writer, series->batches, done, data};
    g_queue_init(&series->batches);
    g_thread_pool_push(series->store->thread, flush, NULL);
}

/*
 * A file is named in the saved index before it is created, so a crash at any point leaves at
 * worst a name without a file. Rows that fail are tried again whole: a file skips those it has.
 */
#include "controller/store/series_writer.h"

#include "controller/store/rrd_file.h"
#include "controller/store/rrd_rows.h"
#include "controller/store/series_index_json.h"
#include "controller/store/series_paths.h"

#include <math.h>

/* A file takes nothing until its last update has passed, so one further ahead is begun anew. */
enum {
    FUTURE_SECONDS = 3600
};

/* 1980, before which librrd keeps no time. */
enum {
    EARLIEST_TIME = 315532800
};

struct SeriesWriter {
    char *host;
    char *folder;
    SeriesNotice *notice;
    void *notice_data;
    SeriesIndex *index; /* NULL until it has been read */
    GQueue batches;     /* not yet written, oldest first */
    /* So that a lasting trouble gets one notice. */
    bool is_full;
    bool has_bad_times;
    bool is_dropping;
};

SeriesWriter *series_writer_new(const char *directory, const char *host, SeriesNotice *notice,
                                void *data)
{
    g_autofree char *name = path_component(host);
    SeriesWriter *writer = g_new0(SeriesWriter, 1);
    writer->host = g_strdup(host);
    writer->folder = g_build_filename(directory, name, NULL);
    writer->notice = notice;
    writer->notice_data = data;
    return writer;
}

void series_writer_free(SeriesWriter *writer)
{
    g_queue_clear_full(&writer->batches, row_batch_free);
    g_clear_pointer(&writer->index, series_index_free);
    g_free(writer->host);
    g_free(writer->folder);
    g_free(writer);
}

void series_writer_notify(const SeriesWriter *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (writer->notice)
        writer->notice(writer->notice_data, writer->host, text);
}

/* One row from the far future would roll every archive over and wipe the past. */
static void accept_batches(SeriesWriter *writer, GQueue *batches)
{
    bool bad_times = false;
    for (RowBatch *batch; (batch = g_queue_pop_head(batches));) {
        bad_times |= row_batch_drop_outside(batch, EARLIEST_TIME, time(NULL) + FUTURE_SECONDS - 1);
        if (row_batch_count_rows(batch) > 0)
            g_queue_push_tail(&writer->batches, batch);
        else
            row_batch_free(batch);
    }
    if (bad_times && !writer->has_bad_times)
        series_writer_notify(writer, "readings dated before 1980 or over an hour ahead are not "
                                     "stored; check the controller's clock");
    writer->has_bad_times = bad_times;
}

static void place_sensors(SeriesWriter *writer, Layout *layout)
{
    layout->series = g_new(const Series *, layout->catalog->n_sensors);
    for (size_t i = 0; i < layout->catalog->n_sensors; i++) {
        const Wire__Sensor *sensor = layout->catalog->sensors[i];
        layout->series[i] = series_index_place(writer->index, layout->source, sensor);
        if (!layout->series[i] && !writer->is_full) {
            writer->is_full = true;
            series_writer_notify(writer,
                                 "%s holds its limit of %d series, so %s and any further "
                                 "new sensors are not stored",
                                 writer->folder, MAX_SERIES_IN_HOST, sensor->name);
        }
    }
}

static bool update_index(SeriesWriter *writer, GError **error)
{
    if (!writer->index) {
        g_autofree char *notice = NULL;
        writer->index = series_index_load(writer->folder, writer->host, &notice, error);
        if (!writer->index)
            return false;
        if (notice)
            series_writer_notify(writer, "%s", notice);
    }
    for (GList *link = writer->batches.head; link; link = link->next) {
        const RowBatch *batch = link->data;
        if (!batch->layout->series)
            place_sensors(writer, batch->layout);
    }
    return !writer->index->unsaved || series_index_save(writer->index, error);
}

static const RowBatch *first_batch_for(const SeriesWriter *writer, const SeriesFile *file)
{
    for (GList *link = writer->batches.head; link; link = link->next) {
        const RowBatch *batch = link->data;
        for (size_t i = 0; i < batch->layout->catalog->n_sensors; i++) {
            if (batch->layout->series[i] && batch->layout->series[i]->file == file)
                return batch;
        }
    }
    return NULL;
}

static bool is_in_future(const SeriesFile *file)
{
    return file->last_update > time(NULL) + FUTURE_SECONDS;
}

static const char *const *ds_names_of(const SeriesFile *file)
{
    return (const char *const *)file->ds_names->pdata;
}

static bool create_file(SeriesWriter *writer, SeriesFile *file, const char *path,
                        const RowBatch *first, GError **error)
{
    /* Someone may have removed the host's whole folder. */
    if (!g_file_test(writer->folder, G_FILE_TEST_IS_DIR) &&
        !series_index_save(writer->index, error))
        return false;

    double interval = first->layout->interval;
    file->last_update = (time_t)(ceil(row_batch_time(first, 0)) - ceil(interval));
    return rrd_file_create(path, ds_names_of(file), interval, file->last_update, error);
}

static bool retire_file(const SeriesWriter *writer, const char *path, const GError *damage,
                        GError **error)
{
    g_autofree char *aside = set_aside(path, damage ? "damaged" : "future", error);
    if (aside)
        series_writer_notify(writer, "%s is begun anew, and the old file kept as %s: %s", path,
                             aside, damage ? damage->message : "its last update is in the future");
    return aside;
}

static bool prepare_file(SeriesWriter *writer, SeriesFile *file, const char *path,
                         const RowBatch *first, GError **error)
{
    g_autoptr(GError) cause = NULL;
    RrdFileState state = rrd_file_inspect(path, ds_names_of(file), &file->last_update, &cause);
    if (state == RRD_FILE_UNAVAILABLE)
        return fail(error, "%s", cause->message);
    if (state == RRD_FILE_SOUND && !is_in_future(file))
        return true;
    return (state == RRD_FILE_MISSING || retire_file(writer, path, cause, error)) &&
           create_file(writer, file, path, first, error);
}

static void add_batch(RrdRows *rows, const RowBatch *batch, const SeriesFile *file)
{
    const Layout *layout = batch->layout;
    for (size_t row = 0; row < row_batch_count_rows(batch); row++) {
        if (!rrd_rows_begin(rows, row_batch_time(batch, row), layout->interval))
            continue;
        const double *values = row_batch_values(batch, row);
        for (size_t i = 0; i < layout->catalog->n_sensors; i++) {
            if (layout->series[i] && layout->series[i]->file == file)
                rrd_rows_set(rows, layout->series[i]->column, values[i]);
        }
    }
}

static bool update_file(const SeriesWriter *writer, SeriesFile *file, const char *path,
                        GError **error)
{
    g_autoptr(RrdRows) rows = rrd_rows_new(file->series->len, file->last_update);
    for (GList *link = writer->batches.head; link; link = link->next) {
        const RowBatch *batch = link->data;
        if (g_str_equal(batch->layout->source, file->source))
            add_batch(rows, batch, file);
    }
    return rrd_rows_write(rows, path, &file->last_update, error);
}

static bool write_file(SeriesWriter *writer, SeriesFile *file, GError **error)
{
    /* A file in use goes on getting rows when all its sensors leave, to show that they did. */
    g_autofree char *path = g_build_filename(writer->folder, file->name, NULL);
    if (file->inspected && !is_in_future(file) && update_file(writer, file, path, NULL))
        return true;

    file->inspected = false;
    const RowBatch *first = first_batch_for(writer, file);
    if (!first)
        return true;
    file->inspected =
        prepare_file(writer, file, path, first, error) && update_file(writer, file, path, error);
    return file->inspected;
}

static void keep_batches_of(SeriesWriter *writer, GPtrArray *sources)
{
    for (size_t left = writer->batches.length; left > 0; left--) {
        RowBatch *batch = g_queue_pop_head(&writer->batches);
        if (g_ptr_array_find_with_equal_func(sources, batch->layout->source, g_str_equal, NULL))
            g_queue_push_tail(&writer->batches, batch);
        else
            row_batch_free(batch);
    }
}

/* One bad file stops no other. The first error is the one reported. */
static bool write_files(SeriesWriter *writer, GError **error)
{
    g_autoptr(GPtrArray) failed_sources = g_ptr_array_new();
    for (size_t i = 0; i < writer->index->files->len; i++) {
        SeriesFile *file = writer->index->files->pdata[i];
        if (!write_file(writer, file, failed_sources->len ? NULL : error))
            g_ptr_array_add(failed_sources, file->source);
    }
    keep_batches_of(writer, failed_sources);
    return failed_sources->len == 0;
}

static void bound_kept_rows(SeriesWriter *writer)
{
    size_t kept = 0;
    for (GList *link = writer->batches.head; link; link = link->next)
        kept += ((const RowBatch *)link->data)->numbers->len;

    if (kept > MAX_KEPT_NUMBERS && !writer->is_dropping)
        series_writer_notify(writer,
                             "too many readings wait to be written to %s, so the oldest "
                             "are being dropped",
                             writer->folder);
    writer->is_dropping = kept > MAX_KEPT_NUMBERS || (writer->is_dropping && kept > 0);

    while (kept > MAX_KEPT_NUMBERS) {
        RowBatch *oldest = g_queue_peek_head(&writer->batches);
        kept -= row_batch_drop_oldest(oldest, kept - MAX_KEPT_NUMBERS);
        if (row_batch_count_rows(oldest) == 0)
            row_batch_free(g_queue_pop_head(&writer->batches));
    }
}

bool series_writer_write(SeriesWriter *writer, GQueue *batches, GError **error)
{
    accept_batches(writer, batches);
    if (g_queue_is_empty(&writer->batches))
        return true;
    bool written = update_index(writer, error) && write_files(writer, error);
    bound_kept_rows(writer);
    return written;
}

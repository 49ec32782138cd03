/*
 * Finds hosts' folders of RRD files: Lifeboat's, which have an index, and gmetad's, which have a
 * file for each metric. A tree of thousands of files has some bad ones, so those are only warned
 * of.
 */
#include "controller/backtest/history.h"

#include "controller/backtest/rrd_track.h"
#include "controller/model/sensor_info.h"
#include "controller/store/series_index_json.h"

/* From /var/lib/ganglia to a host are three folders, and grids add theirs. */
enum {
    MAX_DEPTH = 5
};

typedef struct {
    History *history;
    GHashTable *folders;       /* "SOURCE/HOST" -> where it was found */
    size_t n_without_criteria; /* sensors */
} Search;

static void leave_out(History *history, GError **cause)
{
    history_warn(history, "%s; it is left out", (*cause)->message);
    g_clear_error(cause);
}

/* Two clusters may well call different machines by one name. */
static bool add_track(Search *search, Track *track, const char *folder, GError **error)
{
    if (track->n_sensors == 0) {
        track_free(track);
        return true;
    }
    if (!history_add_track(search->history, track, error)) {
        g_prefix_error(error, "%s: ", folder);
        return false;
    }
    g_autofree char *key = g_strjoin("/", track->source, track->host, NULL);
    const char *other = g_hash_table_lookup(search->folders, key);
    if (other)
        return fail(error, "%s is both in %s and in %s: give one cluster at a time", track->host,
                    other, folder);
    g_hash_table_insert(search->folders, g_steal_pointer(&key), g_strdup(folder));
    return true;
}

static SensorInfo sensor_of_series(const Series *series)
{
    SensorInfo sensor = sensor_info_of(series->sensor);

    /* A key that came back with another unit has two series. */
    g_autofree char *key = g_strjoin(" ", sensor.key, sensor.unit, NULL);
    sensor.key = g_intern_string(key);

    /* Lest a fan's mask be taken for its speed. */
    sensor.discrete |=
        series->lacks_criteria && !*sensor.unit && !g_str_equal(sensor.kind, "metric");
    return sensor;
}

static bool add_series_file(Search *search, Track *track, const char *folder,
                            const SeriesFile *file, GError **error)
{
    g_autofree char *path = g_build_filename(folder, file->name, NULL);
    g_autoptr(RrdReader) reader = rrd_reader_new(path, error);
    if (!reader)
        return false;
    if (!rrd_header_check_gauges(reader->header, (const char *const *)file->ds_names->pdata,
                                 error)) {
        g_prefix_error(error, "cannot read %s: ", path);
        return false;
    }
    g_autofree SensorInfo *sensors = g_new(SensorInfo, file->series->len);
    for (size_t i = 0; i < file->series->len; i++) {
        const Series *series = file->series->pdata[i];
        sensors[i] = sensor_of_series(series);
        search->n_without_criteria +=
            series->lacks_criteria && !g_str_equal(sensors[i].kind, "metric");
    }
    rrd_track_add_file(track, g_steal_pointer(&reader), sensors, NULL);
    return true;
}

static bool add_series_source(Search *search, const SeriesIndex *index, const char *source,
                              GError **error)
{
    Track *track = rrd_track_new(search->history, index->host, source);
    for (size_t i = 0; i < index->files->len; i++) {
        const SeriesFile *file = index->files->pdata[i];
        GError *cause = NULL;
        if (g_str_equal(file->source, source) &&
            !add_series_file(search, track, index->folder, file, &cause))
            leave_out(search->history, &cause);
    }
    return add_track(search, track, index->folder, error);
}

static bool add_lifeboat_host(Search *search, const char *folder, GError **error)
{
    GError *cause = NULL;
    SeriesIndex *index = series_index_read(folder, &cause);
    if (!index) {
        leave_out(search->history, &cause);
        return true;
    }
    g_ptr_array_add(search->history->indexes, index);
    g_autoptr(GHashTable) sources = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < index->files->len; i++) {
        char *source = ((SeriesFile *)index->files->pdata[i])->source;
        if (g_hash_table_add(sources, source) && !add_series_source(search, index, source, error))
            return false;
    }
    return true;
}

static bool add_metric_file(Track *track, const char *path, const Column *column, GError **error)
{
    g_autoptr(RrdReader) reader = rrd_reader_new(path, error);
    if (!reader)
        return false;
    if (reader->header->sources->len != 1 || reader->header->averages->len == 0)
        return fail(error,
                    "%s is not a metric of gmetad's, and no " SERIES_INDEX_NAME " describes it",
                    path);
    SensorInfo sensor = meaning_sensor(column->meaning, column->key, column->name);
    rrd_track_add_file(track, g_steal_pointer(&reader), &sensor, &column->meaning);
    return true;
}

static bool add_gmetad_host(Search *search, const char *folder, const GPtrArray *files,
                            GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    g_autofree char *host = g_filename_display_basename(absolute);
    Track *track = rrd_track_new(search->history, host, "gmetad");
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < files->len; i++) {
        g_autofree char *name = g_filename_display_basename(files->pdata[i]);
        *strrchr(name, '.') = '\0';
        const Column *column = history_column(search->history, name, taken);
        GError *cause = NULL;
        if (column->meaning.nature->kind &&
            !add_metric_file(track, files->pdata[i], column, &cause))
            leave_out(search->history, &cause);
    }
    return add_track(search, track, folder, error);
}

static int compare_paths(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static bool list_folder(const char *folder, GPtrArray *files, GPtrArray *folders, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, ".rrd") && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(files, g_steal_pointer(&path));
        else if (!g_str_equal(name, "__SummaryInfo__") && g_file_test(path, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(folders, g_steal_pointer(&path));
    }
    g_ptr_array_sort(files, compare_paths);
    return listing != NULL;
}

/* Adds the folder's host, if it has one. Folders that may hold more go to `deeper`. */
static bool visit(Search *search, const char *folder, GPtrArray *deeper, GError **error)
{
    g_autofree char *index = g_build_filename(folder, SERIES_INDEX_NAME, NULL);
    if (g_file_test(index, G_FILE_TEST_IS_REGULAR))
        return add_lifeboat_host(search, folder, error);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    GError *cause = NULL;
    if (!list_folder(folder, files, deeper, &cause))
        leave_out(search->history, &cause);
    return files->len == 0 || add_gmetad_host(search, folder, files, error);
}

static bool search_tree(Search *search, const char *root, GError **error)
{
    History *history = search->history;
    size_t n_tracks = history->tracks->len, n_warnings = history->warnings->len;
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(root));
    for (size_t depth = 0, i = 0; depth <= MAX_DEPTH; depth++) {
        qsort(&folders->pdata[i], folders->len - i, sizeof(char *), compare_paths);
        for (size_t end = folders->len; i < end; i++) {
            if (!visit(search, folders->pdata[i], folders, error))
                return false;
        }
    }
    if (history->tracks->len > n_tracks)
        return true;
    if (history->warnings->len > n_warnings)
        return fail(error, "%s, and no other host is found",
                    (char *)history->warnings->pdata[n_warnings]);
    return fail(error, "%s holds no RRD files of Lifeboat's or of gmetad's", root);
}

bool history_read_rrd(History *history, GPtrArray *folders, GError **error)
{
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Search search = {.history = history, .folders = found};
    if (!rrd_reader_load_library(error))
        return false;
    for (size_t i = 0; i < folders->len; i++) {
        if (!search_tree(&search, folders->pdata[i], error))
            return false;
    }
    if (search.n_without_criteria > 0)
        history_warn(history,
                     "%zu sensors were indexed without their BMC's limits and states, and are "
                     "judged without them",
                     search.n_without_criteria);
    return true;
}

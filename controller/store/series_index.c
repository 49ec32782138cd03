#include "controller/store/series_index.h"

#include "controller/store/rrd_file.h"
#include "controller/store/series_paths.h"

#include <string.h>

static void series_free(void *data)
{
    Series *series = data;
    wire_free(series->sensor);
    g_free(series);
}

static void file_free(void *data)
{
    SeriesFile *file = data;
    g_free(file->name);
    g_free(file->source);
    g_ptr_array_unref(file->series);
    g_ptr_array_unref(file->ds_names);
    g_free(file);
}

static guint series_hash(const void *series)
{
    return g_str_hash(((const Series *)series)->sensor->key);
}

/* A key that comes back with another unit measures something else. */
static gboolean series_equal(const void *first, const void *second)
{
    const Series *one = first, *other = second;
    return g_str_equal(one->sensor->key, other->sensor->key) &&
           g_str_equal(one->sensor->unit, other->sensor->unit) &&
           g_str_equal(one->file->source, other->file->source);
}

SeriesIndex *series_index_new(const char *folder, const char *host)
{
    SeriesIndex *index = g_new0(SeriesIndex, 1);
    index->folder = g_strdup(folder);
    index->host = g_utf8_make_valid(host, -1);
    index->files = g_ptr_array_new_with_free_func(file_free);
    index->series = g_hash_table_new(series_hash, series_equal);
    return index;
}

void series_index_free(SeriesIndex *index)
{
    g_free(index->folder);
    g_free(index->host);
    g_hash_table_unref(index->series);
    g_ptr_array_unref(index->files);
    g_free(index);
}

SeriesFile *series_index_add_file(SeriesIndex *index, const char *name, const char *source)
{
    SeriesFile *file = g_new0(SeriesFile, 1);
    file->name = g_strdup(name);
    file->source = g_strdup(source);
    file->series = g_ptr_array_new_with_free_func(series_free);
    file->ds_names = g_ptr_array_new_null_terminated(1, g_free, true);
    g_ptr_array_add(index->files, file);
    return file;
}

bool series_index_has_file(const SeriesIndex *index, const char *name)
{
    for (size_t i = 0; i < index->files->len; i++) {
        const SeriesFile *file = index->files->pdata[i];
        if (g_str_equal(file->name, name))
            return true;
    }
    return false;
}

Series *series_index_add_series(SeriesIndex *index, SeriesFile *file, const char *ds_name,
                                const Wire__Sensor *sensor)
{
    Series *series = g_new(Series, 1);
    *series = (Series){
        .file = file,
        .column = file->series->len,
        .sensor = wire_copy(sensor),
    };
    g_ptr_array_add(file->series, series);
    g_ptr_array_add(file->ds_names, g_strdup(ds_name));
    g_hash_table_add(index->series, series);
    return series;
}

/* A name on disk is taken even if the index lacks it, since an index can be lost. */
static SeriesFile *start_file(SeriesIndex *index, const char *source)
{
    g_autofree char *stem = path_component(source);
    for (unsigned n = 1;; n++) {
        g_autofree char *name = g_strdup_printf("%s-%u.rrd", stem, n);
        if (series_index_has_file(index, name))
            continue;
        g_autofree char *path = g_build_filename(index->folder, name, NULL);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return series_index_add_file(index, name, source);
    }
}

static SeriesFile *file_with_room(SeriesIndex *index, const char *source)
{
    for (size_t i = 0; i < index->files->len; i++) {
        SeriesFile *file = index->files->pdata[i];
        if (!file->sealed && file->series->len < MAX_SERIES_IN_FILE &&
            g_str_equal(file->source, source))
            return file;
    }
    return start_file(index, source);
}

/* "BB +12.0V" gives "BB_12_0V". */
static char *ds_stem(const char *sensor_name)
{
    GString *stem = g_string_new(NULL);
    for (const char *c = sensor_name; *c; c++) {
        if (!g_ascii_isalnum(*c))
            continue;
        if (stem->len && !g_ascii_isalnum(c[-1]))
            g_string_append_c(stem, '_');
        g_string_append_c(stem, *c);
    }
    return g_string_free(stem->len ? stem : g_string_append(stem, "sensor"), false);
}

static char *unused_ds_name(const SeriesFile *file, const char *sensor_name)
{
    g_autofree char *stem = ds_stem(sensor_name);
    char *name = g_strndup(stem, RRD_MAX_DS_NAME);
    for (unsigned n = 2; g_ptr_array_find_with_equal_func(file->ds_names, name, g_str_equal, NULL);
         n++) {
        g_autofree char *suffix = g_strdup_printf("_%u", n);
        g_free(name);
        name = g_strdup_printf("%.*s%s", RRD_MAX_DS_NAME - (int)strlen(suffix), stem, suffix);
    }
    return name;
}

static void revise(SeriesIndex *index, Series *series, const Wire__Sensor *sensor)
{
    if (!series->lacks_criteria && wire_equal(series->sensor, sensor))
        return;
    wire_free(series->sensor);
    series->sensor = wire_copy(sensor);
    series->lacks_criteria = false;
    index->unsaved = true;
}

const Series *series_index_place(SeriesIndex *index, const char *source, const Wire__Sensor *sensor)
{
    const SeriesFile any_file = {.source = (char *)source};
    const Series wanted = {.file = &any_file, .sensor = (Wire__Sensor *)sensor};
    Series *known = g_hash_table_lookup(index->series, &wanted);
    if (known) {
        revise(index, known, sensor);
        return known;
    }
    if (g_hash_table_size(index->series) >= MAX_SERIES_IN_HOST)
        return NULL;

    SeriesFile *file = file_with_room(index, source);
    g_autofree char *ds_name = unused_ds_name(file, sensor->name);
    index->unsaved = true;
    return series_index_add_series(index, file, ds_name, sensor);
}

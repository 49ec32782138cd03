#include "controller/store/series_index_json.h"

#include "common/json.h"
#include "controller/store/rrd_file.h"
#include "controller/store/series_paths.h"

#include <string.h>

#define STRANDED "the host's RRD files are kept, and new readings go to new ones"

static bool is_ds_name(const char *name)
{
    size_t length = strlen(name);
    return length > 0 && length <= RRD_MAX_DS_NAME &&
           length == strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
}

static double read_limit(const json_t *limits, const char *key)
{
    const json_t *limit = json_object_get(limits, key);
    return json_is_number(limit) ? json_number_value(limit) : NAN;
}

static void read_criteria(Series *series, const json_t *json)
{
    const json_t *limits = json_object_get(json, "limits");
    const json_t *states = json_object_get(json, "states");
    series->lacks_criteria = !limits && !states;

    Wire__Sensor *sensor = series->sensor;
    sensor->warn_below = read_limit(limits, "warn_below");
    sensor->critical_below = read_limit(limits, "critical_below");
    sensor->warn_above = read_limit(limits, "warn_above");
    sensor->critical_above = read_limit(limits, "critical_above");
    sensor->discrete = states != NULL;
    sensor->warn_states = json_integer_value(json_object_get(states, "warn"));
    sensor->critical_states = json_integer_value(json_object_get(states, "critical"));
    const json_t *names = json_object_get(states, "names");
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        WIRE_APPEND(sensor, state_names, g_strdup(name ? name : ""));
    }
}

static bool read_series(SeriesIndex *index, SeriesFile *file, json_t *json)
{
    const char *ds_name;
    Wire__Sensor sensor = WIRE__SENSOR__INIT;
    if (json_unpack(json, "{s:s, s:s, s:s, s:s, s:s}", "ds", &ds_name, "key", &sensor.key, "name",
                    &sensor.name, "kind", &sensor.kind, "unit", &sensor.unit) != 0 ||
        !is_ds_name(ds_name) ||
        g_ptr_array_find_with_equal_func(file->ds_names, ds_name, g_str_equal, NULL))
        return false;
    read_criteria(series_index_add_series(index, file, ds_name, &sensor), json);
    return true;
}

static bool read_file(SeriesIndex *index, json_t *json)
{
    const char *name, *source;
    json_t *list;
    if (json_unpack(json, "{s:s, s:s, s:o}", "file", &name, "source", &source, "series", &list) ||
        strchr(name, '/') || !g_str_has_suffix(name, ".rrd") || series_index_has_file(index, name))
        return false;

    SeriesFile *file = series_index_add_file(index, name, source);
    file->sealed = true;
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!read_series(index, file, json_array_get(list, i)))
            return false;
    }
    return file->series->len > 0;
}

static json_int_t version_of(const json_t *json)
{
    return json_integer_value(json_object_get(json, "version"));
}

static SeriesIndex *read_index(const char *folder, const char *host, const json_t *json)
{
    json_t *files = json_object_get(json, "files");
    if (version_of(json) != SERIES_INDEX_VERSION || !json_is_array(files))
        return NULL;
    g_autoptr(SeriesIndex) index = series_index_new(folder, host);
    for (size_t i = 0; i < json_array_size(files); i++) {
        if (!read_file(index, json_array_get(files, i)))
            return NULL;
    }
    return g_steal_pointer(&index);
}

static bool check_version(const char *path, const json_t *json, GError **error)
{
    return version_of(json) <= SERIES_INDEX_VERSION ||
           fail(error, "%s is of version %lld, from a newer Lifeboat; this one reads version %d",
                path, version_of(json), SERIES_INDEX_VERSION);
}

SeriesIndex *series_index_read(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, SERIES_INDEX_NAME, NULL);
    json_error_t cause;
    json_auto_t *json = json_load_file(path, 0, &cause);
    if (!check_version(path, json, error))
        return NULL;
    const char *host = json_text(json, "host");
    SeriesIndex *index = host ? read_index(folder, host, json) : NULL;
    if (!index)
        fail(error, "cannot read %s: %s", path, json ? "it is damaged" : cause.text);
    return index;
}

static bool holds_rrd_files(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (g_str_has_suffix(name, ".rrd"))
            return true;
    }
    return false;
}

SeriesIndex *series_index_load(const char *folder, const char *host, char **notice, GError **error)
{
    g_autofree char *path = g_build_filename(folder, SERIES_INDEX_NAME, NULL);
    g_autofree char *text = NULL;
    g_autoptr(GError) unread = NULL;
    size_t length;
    if (!g_file_get_contents(path, &text, &length, &unread)) {
        if (!g_error_matches(unread, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
            g_propagate_error(error, g_steal_pointer(&unread));
            return NULL;
        }
        if (holds_rrd_files(folder))
            *notice = g_strdup_printf("%s is missing; " STRANDED, path);
        return series_index_new(folder, host);
    }

    json_auto_t *json = json_loadb(text, length, 0, NULL);
    if (!check_version(path, json, error))
        return NULL;
    SeriesIndex *index = read_index(folder, host, json);
    if (index)
        return index;

    g_autofree char *aside = set_aside(path, "damaged", error);
    if (!aside)
        return NULL;
    *notice = g_strdup_printf("%s was damaged and is now %s; " STRANDED, path, aside);
    return series_index_new(folder, host);
}

static json_t *limit_to_json(double limit)
{
    return isfinite(limit) ? json_real(limit) : NULL;
}

static json_t *limits_to_json(const Wire__Sensor *sensor)
{
    return json_pack(
        "{s:o*, s:o*, s:o*, s:o*}", "critical_below", limit_to_json(sensor->critical_below),
        "warn_below", limit_to_json(sensor->warn_below), "warn_above",
        limit_to_json(sensor->warn_above), "critical_above", limit_to_json(sensor->critical_above));
}

static json_t *states_to_json(const Wire__Sensor *sensor)
{
    json_t *names = json_array();
    for (size_t i = 0; i < sensor->n_state_names; i++)
        json_array_append_new(names, json_string(sensor->state_names[i]));
    return json_pack("{s:I, s:I, s:o}", "warn", (json_int_t)sensor->warn_states, "critical",
                     (json_int_t)sensor->critical_states, "names", names);
}

static json_t *series_to_json(const Series *series, const char *ds_name)
{
    const Wire__Sensor *sensor = series->sensor;
    json_t *json = json_pack("{s:s, s:s, s:s, s:s, s:s}", "ds", ds_name, "key", sensor->key, "name",
                             sensor->name, "kind", sensor->kind, "unit", sensor->unit);
    if (sensor->discrete)
        json_object_set_new(json, "states", states_to_json(sensor));
    else if (!series->lacks_criteria)
        json_object_set_new(json, "limits", limits_to_json(sensor));
    return json;
}

static json_t *file_to_json(const SeriesFile *file)
{
    json_t *list = json_array();
    for (size_t i = 0; i < file->series->len; i++)
        json_array_append_new(list,
                              series_to_json(file->series->pdata[i], file->ds_names->pdata[i]));
    return json_pack("{s:s, s:s, s:o}", "file", file->name, "source", file->source, "series", list);
}

static char *index_to_text(const SeriesIndex *index)
{
    json_t *files = json_array();
    for (size_t i = 0; i < index->files->len; i++)
        json_array_append_new(files, file_to_json(index->files->pdata[i]));
    json_auto_t *json = json_pack("{s:i, s:s, s:o}", "version", SERIES_INDEX_VERSION, "host",
                                  index->host, "files", files);
    return json_dumps(json, JSON_INDENT(2));
}

bool series_index_save(SeriesIndex *index, GError **error)
{
    if (g_mkdir_with_parents(index->folder, 0755) != 0)
        return fail_errno(error, "cannot create %s", index->folder);

    g_autofree char *path = g_build_filename(index->folder, SERIES_INDEX_NAME, NULL);
    g_autofree char *text = index_to_text(index);
    if (!g_file_set_contents_full(path, text, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0644, error))
        return false;

    for (size_t i = 0; i < index->files->len; i++)
        ((SeriesFile *)index->files->pdata[i])->sealed = true;
    index->unsaved = false;
    return true;
}

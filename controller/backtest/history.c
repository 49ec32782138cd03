#include "controller/backtest/history.h"

#include "controller/store/series_index.h"

static void index_free(void *index)
{
    series_index_free(index);
}

static void column_free(void *data)
{
    Column *column = data;
    g_free(column->key);
    g_free(column->name);
    g_free(column);
}

void history_free(History *history)
{
    g_ptr_array_unref(history->tracks);
    g_hash_table_unref(history->columns_by_key);
    g_ptr_array_unref(history->columns);
    g_ptr_array_unref(history->warnings);
    g_free(history->csv_sensors);
    g_ptr_array_unref(history->indexes);
    g_clear_pointer(&history->naming, naming_free);
    g_free(history);
}

static Column *nth_column(History *history, const char *name, unsigned repeat)
{
    g_autofree char *folded = g_utf8_casefold(name, -1);
    g_autofree char *key = g_strdup_printf("%s#%u", folded, repeat + 1);
    Column *column = g_hash_table_lookup(history->columns_by_key, key);
    if (column)
        return column;

    column = g_new(Column, 1);
    *column = (Column){
        .key = g_steal_pointer(&key),
        .name = g_strdup(name),
        .meaning = naming_explain(history->naming, name),
    };
    g_hash_table_insert(history->columns_by_key, column->key, column);
    g_ptr_array_add(history->columns, column);
    return column;
}

Column *history_column(History *history, const char *name, GHashTable *taken)
{
    Column *first = nth_column(history, name, 0);
    unsigned repeat = GPOINTER_TO_UINT(g_hash_table_lookup(taken, first));
    g_hash_table_insert(taken, first, GUINT_TO_POINTER(repeat + 1));
    return nth_column(history, name, repeat);
}

static int compare_columns(const void *one, const void *other)
{
    return strcmp((*(Column *const *)one)->key, (*(Column *const *)other)->key);
}

void history_sort_columns(History *history)
{
    g_ptr_array_sort(history->columns, compare_columns);
}

bool history_add_track(History *history, Track *track, GError **error)
{
    g_ptr_array_add(history->tracks, track);
    history->n_series += track->n_sensors;
    if (history->tracks->len > HISTORY_MAX_HOSTS)
        return fail(error, "this is over the limit of %d hosts", HISTORY_MAX_HOSTS);
    return history->n_series <= HISTORY_MAX_SERIES ||
           fail(error, "this is over the limit of %d sensors in all hosts", HISTORY_MAX_SERIES);
}

void history_warn(History *history, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(history->warnings, g_utf8_make_valid(text, -1));
}

History *history_load(char *const *sources, const HistoryOptions *options, GError **error)
{
    g_autoptr(History) history = g_new(History, 1);
    *history = (History){
        .tracks = g_ptr_array_new_with_free_func(track_free),
        .columns = g_ptr_array_new_with_free_func(column_free),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .options = *options,
        .naming = naming_new(options->kinds, error),
        .columns_by_key = g_hash_table_new(g_str_hash, g_str_equal),
        .indexes = g_ptr_array_new_with_free_func(index_free),
    };
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    for (; *sources; sources++)
        g_ptr_array_add(g_file_test(*sources, G_FILE_TEST_IS_DIR) ? folders : files, *sources);
    if (!history->naming || (files->len && !history_read_csv(history, files, error)) ||
        (folders->len && !history_read_rrd(history, folders, error)))
        return NULL;

    history_sort_columns(history);
    const char *idle = naming_idle_correction(history->naming);
    if (idle) {
        fail(error, "--kind '%s' matches no column or metric", idle);
        return NULL;
    }
    return g_steal_pointer(&history);
}

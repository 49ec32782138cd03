/* Gathers CSV files into one track a host. Sensors go by name, whatever the columns' order. */
#include "controller/backtest/history.h"

#include "common/text.h"
#include "controller/backtest/memory_track.h"
#include "controller/backtest/readings.h"
#include "controller/backtest/times.h"

typedef struct {
    Sheet *sheet;
    GArray *fields;
} Input;

typedef struct {
    History *history;
    GArray *inputs;
    GPtrArray *columns;    /* by key */
    GHashTable *tracks;    /* by host, in lower case */
    GHashTable *spellings; /* the same, by host as written */
} Import;

static void input_clear(void *data)
{
    Input *input = data;
    sheet_close(input->sheet);
    g_array_unref(input->fields);
}

static void import_clear(Import *import)
{
    g_hash_table_unref(import->tracks);
    g_hash_table_unref(import->spellings);
    g_ptr_array_unref(import->columns);
    g_array_unref(import->inputs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Import, import_clear)

static GArray *list_fields(History *history, const Sheet *sheet)
{
    GArray *fields = g_array_new(false, false, sizeof(Field));
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < sheet->n_columns; i++) {
        const char *name = sheet->headings[i];
        if (i == sheet->time_column || i == sheet->host_column || !*name)
            continue;
        Field field = {.column = history_column(history, name, taken), .cell = i};
        if (field.column->meaning.nature->kind)
            g_array_append_val(fields, field);
    }
    return fields;
}

static bool open_input(Import *import, const char *path, GError **error)
{
    History *history = import->history;
    Input input = {.sheet = sheet_open(path, history->options.dialect.encoding, error)};
    if (!input.sheet)
        return false;
    input.fields = list_fields(history, input.sheet);
    g_array_append_val(import->inputs, input);
    if (input.fields->len == 0)
        return fail(error, "%s:%zu: the header names no sensor", input.sheet->name,
                    input.sheet->header_line);
    return history->columns->len <= SHEET_MAX_COLUMNS ||
           fail(error, "%s:%zu: the files together are over the limit of %d columns",
                input.sheet->name, input.sheet->header_line, SHEET_MAX_COLUMNS);
}

static void place_fields(Import *import)
{
    GPtrArray *all = import->history->columns;
    history_sort_columns(import->history);
    for (size_t i = 0; i < all->len; i++) {
        if (((Column *)all->pdata[i])->meaning.nature->kind)
            g_ptr_array_add(import->columns, all->pdata[i]);
    }

    for (size_t i = 0; i < import->inputs->len; i++) {
        GArray *fields = g_array_index(import->inputs, Input, i).fields;
        for (size_t j = 0; j < fields->len; j++) {
            Field *field = &g_array_index(fields, Field, j);
            unsigned place = 0;
            g_ptr_array_find(import->columns, field->column, &place);
            field->sensor = place;
        }
    }
}

static Track *add_track(Import *import, const SheetRow *row, const char *host, GError **error)
{
    Track *track = memory_track_new(host, "csv", import->columns->len);
    g_autoptr(GError) cause = NULL;
    if (history_add_track(import->history, track, &cause))
        return track;
    sheet_fail(row, error, "%s", cause->message);
    return NULL;
}

/* As in the configuration, "Node1" is "node1". Whatever the rows' order, the latter is shown. */
static Track *track_of(Import *import, const SheetRow *row, GError **error)
{
    const char *host = row->cells[row->sheet->host_column];
    Track *track = g_hash_table_lookup(import->spellings, host);
    if (track || !sheet_check_host(row, error))
        return track;

    g_autofree char *folded = g_ascii_strdown(host, -1);
    track = g_hash_table_lookup(import->tracks, folded);
    if (!track && !(track = add_track(import, row, host, error)))
        return NULL;
    if (strcmp(host, track->host) > 0)
        text_replace(&track->host, host);
    g_hash_table_insert(import->tracks, g_steal_pointer(&folded), track);
    g_hash_table_insert(import->spellings, g_strdup(host), track);
    return track;
}

static bool read_rows(Import *import, const Input *input, GError **error)
{
    const HistoryOptions *options = &import->history->options;
    RowReader readings = {import->history->naming, input->fields, options->dialect.decimal_mark};
    TimeReader times = {.dialect = options->dialect};
    g_autoptr(GError) cause = NULL;
    g_auto(SheetRow) row = sheet_rows(input->sheet);
    for (double time; sheet_next(&row, &cause) && time_reader_read(&times, &row, &time, &cause);) {
        if (time < options->from || time > options->to)
            continue;
        Track *track = track_of(import, &row, &cause);
        if (!track || !row_reader_read(&readings, &row, memory_track_add_row(track, time), &cause))
            break;
    }
    return !cause || fail(error, "%s", cause->message);
}

/* A column of names may hold numbers too, as of jobs. Text among a sensor's readings is amiss. */
static bool judge_text(History *history, const Input *input, GError **error)
{
    for (size_t i = 0; i < input->fields->len; i++) {
        const Field *field = &g_array_index(input->fields, Field, i);
        Column *column = field->column;
        bool is_sensor = column_is_sensor(column);
        if (!field->text_line)
            continue;
        if (is_sensor && field->has_numbers)
            return fail(error,
                        "%s:%zu: '%.60s' is not a reading of %s: empty the cell, or give "
                        "--kind '%s=ignore'",
                        input->sheet->name, field->text_line, field->text, column->name,
                        column->name);
        if (is_sensor || field->has_numbers)
            history_warn(history, "%s:%zu: the column %s is left out, as it holds the text '%.60s'",
                         input->sheet->name, field->text_line, column->name, field->text);
        column->holds_text = true;
    }
    return true;
}

/* Rows do not remember their lines, so those that clash are looked for again. */
static bool report_clash(const Import *import, const Track *track, Clash clash, GError **error)
{
    g_autoptr(GString) places = g_string_new(NULL);
    for (size_t i = 0, found = 0; i < import->inputs->len; i++) {
        const Sheet *sheet = g_array_index(import->inputs, Input, i).sheet;
        TimeReader times = {.dialect = import->history->options.dialect};
        g_auto(SheetRow) row = sheet_rows(sheet);
        for (double time; found < 3 && sheet_next(&row, NULL);) {
            if (g_ascii_strcasecmp(row.cells[sheet->host_column], track->host) == 0 &&
                time_reader_read(&times, &row, &time, NULL) && time == clash.time)
                g_string_append_printf(places, "%s%s:%zu", found++ ? " and " : "", sheet->name,
                                       row.line);
        }
    }
    g_autofree char *when = time_format(clash.time, import->history->options.dialect.zone);
    return fail(error, "%s: %s has different readings of %s for one time, %s", places->str,
                track->host, track->sensors[clash.sensor].name, when);
}

static bool close_tracks(Import *import, GError **error)
{
    History *history = import->history;
    SensorInfo *sensors = history->csv_sensors = g_new(SensorInfo, import->columns->len);
    g_autofree size_t *places = g_new(size_t, import->columns->len);
    size_t count = 0;
    for (size_t i = 0; i < import->columns->len; i++) {
        const Column *column = import->columns->pdata[i];
        if (column->holds_text)
            continue;
        sensors[count] = meaning_sensor(column->meaning, column->key, column->name);
        places[count++] = i;
    }

    for (size_t i = 0; i < history->tracks->len; i++) {
        Track *track = history->tracks->pdata[i];
        Clash clash;
        memory_track_describe(track, places, sensors, count);
        if (!memory_track_close(track, &clash))
            return report_clash(import, track, clash, error);
    }
    return true;
}

bool history_read_csv(History *history, GPtrArray *paths, GError **error)
{
    g_auto(Import) import = {
        .history = history,
        .inputs = g_array_new(false, false, sizeof(Input)),
        .columns = g_ptr_array_new(),
        .tracks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .spellings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_array_set_clear_func(import.inputs, input_clear);
    for (size_t i = 0; i < paths->len; i++) {
        if (!open_input(&import, paths->pdata[i], error))
            return false;
    }
    place_fields(&import);
    for (size_t i = 0; i < import.inputs->len; i++) {
        const Input *input = &g_array_index(import.inputs, Input, i);
        if (!read_rows(&import, input, error) || !judge_text(history, input, error))
            return false;
    }
    return close_tracks(&import, error);
}

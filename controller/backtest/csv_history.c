/* Gathers CSV files into one track a host. Sensors go by name, whatever the columns' order. */
#include "controller/backtest/history.h"

#include "controller/backtest/memory_track.h"
#include "controller/backtest/readings.h"
#include "controller/backtest/times.h"

typedef struct {
    CsvFile *file;
    GArray *fields;
} Sheet;

typedef struct {
    History *history;
    GArray *sheets;
    GPtrArray *columns; /* by key */
    GHashTable *tracks; /* by the host's cell */
} Import;

static void sheet_clear(void *data)
{
    Sheet *sheet = data;
    csv_close(sheet->file);
    g_array_unref(sheet->fields);
}

static void import_clear(Import *import)
{
    g_hash_table_unref(import->tracks);
    g_ptr_array_unref(import->columns);
    g_array_unref(import->sheets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Import, import_clear)

static guint host_hash(const void *key)
{
    const Cell *cell = key;
    guint hash = 5381;
    for (size_t i = 0; i < cell->length; i++)
        hash = hash * 33 + cell->text[i];
    return hash;
}

static gboolean host_equal(const void *one, const void *other)
{
    return cell_equal(*(const Cell *)one, *(const Cell *)other);
}

static GArray *list_fields(History *history, const CsvFile *file)
{
    GArray *fields = g_array_new(false, false, sizeof(Field));
    g_autoptr(GHashTable) repeats = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < file->n_columns; i++) {
        const char *name = file->headings[i];
        if (i == file->time_column || i == file->host_column || !*name)
            continue;
        Column *first = history_column(history, name, 0);
        unsigned repeat = GPOINTER_TO_UINT(g_hash_table_lookup(repeats, first));
        g_hash_table_insert(repeats, first, GUINT_TO_POINTER(repeat + 1));
        Field field = {.column = history_column(history, name, repeat), .cell = i};
        if (field.column->meaning.nature->kind)
            g_array_append_val(fields, field);
    }
    return fields;
}

static bool open_sheet(Import *import, const char *path, GError **error)
{
    History *history = import->history;
    Sheet sheet = {.file = csv_open(path, history->options.dialect.encoding, error)};
    if (!sheet.file)
        return false;
    sheet.fields = list_fields(history, sheet.file);
    g_array_append_val(import->sheets, sheet);
    if (sheet.fields->len == 0)
        return fail(error, "%s:%zu: the header names no sensor", sheet.file->name,
                    sheet.file->header_line);
    return history->columns->len <= CSV_MAX_COLUMNS ||
           fail(error, "%s:%zu: the files together are over the limit of %d columns",
                sheet.file->name, sheet.file->header_line, CSV_MAX_COLUMNS);
}

static int compare_columns(const void *one, const void *other)
{
    return strcmp((*(Column *const *)one)->key, (*(Column *const *)other)->key);
}

static void place_fields(Import *import)
{
    GPtrArray *all = import->history->columns;
    for (size_t i = 0; i < all->len; i++) {
        if (((Column *)all->pdata[i])->meaning.nature->kind)
            g_ptr_array_add(import->columns, all->pdata[i]);
    }
    g_ptr_array_sort(import->columns, compare_columns);

    for (size_t i = 0; i < import->sheets->len; i++) {
        GArray *fields = g_array_index(import->sheets, Sheet, i).fields;
        for (size_t j = 0; j < fields->len; j++) {
            Field *field = &g_array_index(fields, Field, j);
            unsigned place = 0;
            g_ptr_array_find(import->columns, field->column, &place);
            field->sensor = place;
        }
    }
}

static Track *track_of(Import *import, const CsvRow *row, GError **error)
{
    const Cell *cell = &row->cells[row->file->host_column];
    Track *track = g_hash_table_lookup(import->tracks, cell);
    if (track)
        return track;

    g_autofree char *host = csv_host(row, error);
    if (!host)
        return NULL;
    track = memory_track_new(host, "csv", NULL, import->columns->len);
    g_autoptr(GError) cause = NULL;
    if (!history_add_track(import->history, track, &cause)) {
        csv_fail(row, error, "%s", cause->message);
        return NULL;
    }
    g_hash_table_insert(import->tracks, g_memdup2(cell, sizeof *cell), track);
    return track;
}

static bool read_rows(Import *import, const Sheet *sheet, GError **error)
{
    const HistoryOptions *options = &import->history->options;
    RowReader readings = {import->history->naming, sheet->fields, options->dialect.decimal_mark};
    TimeReader times = {.dialect = options->dialect};
    g_autoptr(GError) cause = NULL;
    g_auto(CsvRow) row = csv_rows(sheet->file);
    for (double time; csv_next(&row, &cause) && time_reader_read(&times, &row, &time, &cause);) {
        if (time < options->from || time > options->to)
            continue;
        Track *track = track_of(import, &row, &cause);
        if (!track || !row_reader_read(&readings, &row, memory_track_add_row(track, time), &cause))
            break;
    }
    return !cause || fail(error, "%s", cause->message);
}

/* A column of names may hold numbers too, as of jobs. Text among a sensor's readings is amiss. */
static bool judge_text(History *history, const Sheet *sheet, GError **error)
{
    for (size_t i = 0; i < sheet->fields->len; i++) {
        const Field *field = &g_array_index(sheet->fields, Field, i);
        Column *column = field->column;
        bool is_sensor = !g_str_equal(column->meaning.nature->kind, "metric");
        if (!field->text_line)
            continue;
        if (is_sensor && field->has_numbers)
            return fail(error,
                        "%s:%zu: '%.*s' is not a reading of %s: empty the cell, or give "
                        "--kind '%s=ignore'",
                        sheet->file->name, field->text_line, CELL_EXCERPT(field->text),
                        column->name, column->name);
        if (is_sensor || field->has_numbers)
            history_warn(history, "%s:%zu: the column %s is left out, as it holds the text '%.*s'",
                         sheet->file->name, field->text_line, column->name,
                         CELL_EXCERPT(field->text));
        column->holds_text = true;
    }
    return true;
}

/* Rows do not remember their lines, so those that clash are looked for again. */
static bool report_clash(const Import *import, const Track *track, Clash clash, GError **error)
{
    g_autoptr(GString) places = g_string_new(NULL);
    for (size_t i = 0, found = 0; i < import->sheets->len; i++) {
        const CsvFile *file = g_array_index(import->sheets, Sheet, i).file;
        TimeReader times = {.dialect = import->history->options.dialect};
        g_auto(CsvRow) row = csv_rows(file);
        for (double time; found < 3 && csv_next(&row, NULL);) {
            if (g_hash_table_lookup(import->tracks, &row.cells[file->host_column]) == track &&
                time_reader_read(&times, &row, &time, NULL) && time == clash.time)
                g_string_append_printf(places, "%s%s:%zu", found++ ? " and " : "", file->name,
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
    SensorInfo *sensors = g_new(SensorInfo, import->columns->len);
    g_ptr_array_add(history->borrowed, sensors);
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
        memory_track_narrow(track, places, sensors, count);
        if (!memory_track_close(track, &clash))
            return report_clash(import, track, clash, error);
    }
    return true;
}

bool history_read_csv(History *history, GPtrArray *paths, GError **error)
{
    g_auto(Import) import = {
        .history = history,
        .sheets = g_array_new(false, false, sizeof(Sheet)),
        .columns = g_ptr_array_new(),
        .tracks = g_hash_table_new_full(host_hash, host_equal, g_free, NULL),
    };
    g_array_set_clear_func(import.sheets, sheet_clear);
    for (size_t i = 0; i < paths->len; i++) {
        if (!open_sheet(&import, paths->pdata[i], error))
            return false;
    }
    place_fields(&import);
    for (size_t i = 0; i < import.sheets->len; i++) {
        const Sheet *sheet = &g_array_index(import.sheets, Sheet, i);
        if (!read_rows(&import, sheet, error) || !judge_text(history, sheet, error))
            return false;
    }
    return close_tracks(&import, error);
}

#include "controller/backtest/sheet.h"

#include "common/files.h"
#include "controller/backtest/naming.h"

#include <fcntl.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\uFEFF"

enum {
    MAX_TITLE_ROWS = 100,
    MAX_FILE_GIB = 8,
};

/* Patterns on a heading's words. Of the columns that match, the earliest pattern's is taken. */
#define TIME_UNIT "( (utc|gmt|iso|8601|unix|epoch|s|secs?|seconds|ms|millis(econds)?|us|ns))*$"
static const char *const time_headings[] = {
    "^((unix|epoch|utc) )?(time ?stamp|date ?time)" TIME_UNIT,
    "^((unix|epoch|utc) )?time" TIME_UNIT,
    "^(start(ed)?|failed|failure)( (time|at|date))?" TIME_UNIT,
    "^(epoch|ts|date)" TIME_UNIT,
    NULL,
};
static const char *const host_headings[] = {
    "^host( ?name)?$",
    "^(node|server|machine)( ?(name|id))?$",
    "^instance$",
    NULL,
};

bool sheet_fail(const SheetRow *row, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, "%s:%zu: %s", row->sheet->name, row->line, cause);
}

static bool fail_at(const Sheet *sheet, size_t offset, const char *cause, GError **error)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += sheet->text->str[i] == '\n';
    return fail(error, "%s:%zu: %s", sheet->name, line, cause);
}

/* Stops early in a line that is too long, which the splitter then refuses. */
static bool read_bytes(Sheet *sheet, const char *path, GError **error)
{
    auto_close int input =
        g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return fail_errno(error, "%s:1: cannot open the file", sheet->name);

    GString *text = sheet->text;
    for (size_t unbroken = 0; unbroken <= 4 * (size_t)SHEET_MAX_ROW;) {
        size_t had = text->len;
        if (had >> 30 >= MAX_FILE_GIB)
            return fail(error, "%s:1: the file is over the limit of %d GiB", sheet->name,
                        MAX_FILE_GIB);
        char *block = g_string_set_size(text, had + SHEET_MAX_ROW)->str + had;
        ssize_t got = read(input, block, SHEET_MAX_ROW);
        if (got < 0)
            return fail_errno(error, "%s:1: cannot read the file", sheet->name);
        g_string_truncate(text, had + got);
        if (got == 0)
            break;
        unbroken = memchr(block, '\n', got) || memchr(block, '\r', got) ? 0 : unbroken + got;
    }
    return true;
}

static bool decode(Sheet *sheet, const char *encoding, GError **error)
{
    GString *text = sheet->text;
    if (g_str_has_prefix(text->str, "\xFF\xFE") || g_str_has_prefix(text->str, "\xFE\xFF"))
        encoding = "UTF-16";
    if (encoding) {
        size_t length;
        g_autofree char *utf8 =
            g_convert(text->str, text->len, "UTF-8", encoding, NULL, &length, error);
        if (!utf8) {
            g_prefix_error(error, "%s:1: cannot read the file as %s: ", sheet->name, encoding);
            return false;
        }
        g_string_append_len(g_string_truncate(text, 0), utf8, length);
    }
    return strlen(text->str) == text->len ||
           fail_at(sheet, strlen(text->str),
                   "this is not UTF-8 text: unpack the file, save it as CSV or give --encoding",
                   error);
}

static void on_cell(void *text, size_t length, void *data)
{
    SheetRow *row = data;
    char *cell = memcpy(row->store_end, text, length + 1);
    row->store_end += length + 1;

    /* libcsv keeps the blanks inside quotes. */
    if (length > 0 && (cell[0] == ' ' || cell[length - 1] == ' '))
        g_strstrip(cell);
    if (row->n_cells < SHEET_MAX_COLUMNS)
        row->cells[row->n_cells] = cell;
    row->n_cells++;
    if (*cell)
        row->width = row->n_cells;
}

static void on_row_end(G_GNUC_UNUSED int terminator, void *row)
{
    ((SheetRow *)row)->complete = true;
}

/* Returns the line's length, with the first byte of its ending. */
static size_t pass_line(SheetRow *row)
{
    size_t length = strcspn(row->next, "\r\n") + 1;
    row->next += length;
    row->next += row->next[-1] == '\r' && row->next[0] == '\n';
    row->next_line++;
    return length;
}

/* A stray quote, as in 19" rack, is borne unless it might have swallowed the rows that follow. */
static bool split_row(SheetRow *row, GError **error)
{
    const char *start = row->next;
    row->line = row->next_line;
    row->store_end = row->store;
    row->n_cells = row->width = 0;
    for (row->complete = false; !row->complete;) {
        const char *line = row->next;
        size_t length = *line ? pass_line(row) : 0;
        if (line == start && length > SHEET_MAX_ROW)
            return sheet_fail(row, error, "the line is over the limit of %d MiB",
                              SHEET_MAX_ROW >> 20);
        csv_set_opts(&row->parser,
                     CSV_APPEND_NULL | CSV_REPALL_NL | (line == start ? 0 : CSV_STRICT));
        if (length == 0 || line + length - start > SHEET_MAX_ROW ||
            csv_parse(&row->parser, line, length, on_cell, on_row_end, row) < length)
            return sheet_fail(row, error, "a quote is not closed where its cell ends");
    }
    return row->width <= SHEET_MAX_COLUMNS ||
           sheet_fail(row, error, "the row is over the limit of %d columns", SHEET_MAX_COLUMNS);
}

static bool check_name(const SheetRow *row, const char *name, GError **error)
{
    if (strlen(name) > SHEET_MAX_NAME)
        return sheet_fail(row, error, "the name '%.60s...' is over the limit of %d bytes", name,
                          SHEET_MAX_NAME);
    return g_utf8_validate(name, -1, NULL) ||
           sheet_fail(row, error,
                      "'%s' is not UTF-8: save the file as UTF-8, or give its encoding, as in "
                      "--encoding windows-1252",
                      name);
}

bool sheet_check_host(const SheetRow *row, GError **error)
{
    const char *host = row->cells[row->sheet->host_column];
    return *host ? check_name(row, host, error) : sheet_fail(row, error, "the row names no host");
}

static bool find_column(GStrv words, const char *const *patterns, size_t *column)
{
    for (; *patterns; patterns++) {
        g_autoptr(GRegex) regex = g_regex_new(*patterns, 0, 0, NULL);
        for (*column = 0; words[*column]; ++*column) {
            if (g_regex_match(regex, words[*column], 0, NULL))
                return true;
        }
    }
    return false;
}

static bool is_header(const SheetRow *row, Sheet *sheet)
{
    g_auto(GStrv) words = g_new0(char *, row->width + 1);
    for (size_t i = 0; i < row->width; i++)
        words[i] = naming_words(strlen(row->cells[i]) <= SHEET_MAX_NAME ? row->cells[i] : "");
    return find_column(words, host_headings, &sheet->host_column) &&
           find_column(words, time_headings, &sheet->time_column);
}

static bool take_header(const SheetRow *row, Sheet *sheet, GError **error)
{
    sheet->header = sheet->body;
    sheet->header_line = row->line;
    sheet->body = row->next;
    sheet->body_line = row->next_line;
    sheet->n_columns = row->width;
    sheet->headings = g_new0(char *, row->width + 1);
    for (size_t i = 0; i < row->width; i++) {
        if (!check_name(row, row->cells[i], error))
            return false;
        sheet->headings[i] = g_strdup(row->cells[i]);
    }
    return true;
}

static const char *past_byte_order_mark(const char *text)
{
    bool marked = *text == *BYTE_ORDER_MARK && g_str_has_prefix(text, BYTE_ORDER_MARK);
    return marked ? text + strlen(BYTE_ORDER_MARK) : text;
}

/* The header is the first line that some delimiter splits into a time, a host and whatever else. */
static bool find_header(Sheet *sheet, GError **error)
{
    g_autoptr(GError) trouble = NULL;
    SheetRow title = {.next = past_byte_order_mark(sheet->text->str), .next_line = 1};
    for (; *title.next && title.next_line <= MAX_TITLE_ROWS; pass_line(&title)) {
        sheet->body = title.next;
        sheet->body_line = title.next_line;
        for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
            sheet->delimiter = *delimiter;
            g_auto(SheetRow) row = sheet_rows(sheet);
            bool is_first = !trouble && title.next_line == 1 && *delimiter == ',';
            if (split_row(&row, is_first ? &trouble : NULL) && is_header(&row, sheet))
                return take_header(&row, sheet, error);
        }
    }
    if (trouble)
        return fail(error, "%s", trouble->message);
    return fail(error, "%s:1: no header names the columns 'time' and 'host'", sheet->name);
}

Sheet *sheet_open(const char *path, const char *encoding, GError **error)
{
    g_autoptr(Sheet) sheet = g_new0(Sheet, 1);
    sheet->name = g_filename_display_name(g_str_equal(path, "-") ? "(standard input)" : path);
    sheet->text = g_string_new(NULL);
    if (!read_bytes(sheet, path, error) || !decode(sheet, encoding, error))
        return NULL;
    g_string_append_c(sheet->text, '\n'); /* so that every line has an ending */
    return find_header(sheet, error) ? g_steal_pointer(&sheet) : NULL;
}

void sheet_close(Sheet *sheet)
{
    g_free(sheet->name);
    g_string_free(sheet->text, true);
    g_strfreev(sheet->headings);
    g_free(sheet);
}

SheetRow sheet_rows(const Sheet *sheet)
{
    SheetRow row = {
        .sheet = sheet,
        .cells = g_new(char *, SHEET_MAX_COLUMNS),
        .next = sheet->body,
        .next_line = sheet->body_line,
        .store = g_malloc(SHEET_MAX_ROW), /* each cell's NUL takes its delimiter's place */
    };
    csv_init(&row.parser, 0);
    csv_set_delim(&row.parser, sheet->delimiter);
    csv_set_blk_size(&row.parser, SHEET_MAX_ROW);
    return row;
}

void sheet_row_clear(SheetRow *row)
{
    csv_free(&row->parser);
    g_free(row->cells);
    g_free(row->store);
}

/* A comment, or the header again, where files were joined end to end. "#N/A" is a cell. */
static bool is_aside(const SheetRow *row)
{
    const char *line = past_byte_order_mark(row->next), *header = row->sheet->header;
    if (*line == *header)
        return strncmp(line, header, strcspn(header, "\r\n") + 1) == 0;
    return line[0] == '#' && g_ascii_isspace(line[1]);
}

bool sheet_next(SheetRow *row, GError **error)
{
    const Sheet *sheet = row->sheet;
    do {
        while (is_aside(row))
            pass_line(row);
        if (!*row->next || !split_row(row, error))
            return false;
    } while (row->width == 0);

    size_t count = row->width > sheet->n_columns ? row->width : MIN(row->n_cells, sheet->n_columns);
    return count == sheet->n_columns ||
           sheet_fail(row, error, "the row has %zu cell%s, but the header on line %zu has %zu",
                      count, count == 1 ? "" : "s", sheet->header_line, sheet->n_columns);
}

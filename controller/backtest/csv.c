#include "controller/backtest/csv.h"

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

bool csv_fail(const CsvRow *row, GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return fail(error, "%s:%zu: %s", row->file->name, row->line, cause);
}

static bool fail_at(const CsvFile *file, size_t offset, const char *cause, GError **error)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += file->text->str[i] == '\n';
    return fail(error, "%s:%zu: %s", file->name, line, cause);
}

/* Stops early in a line that is too long, which the splitter then refuses. */
static bool read_bytes(CsvFile *file, const char *path, GError **error)
{
    auto_close int input =
        g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return fail_errno(error, "%s:1: cannot open the file", file->name);

    GString *text = file->text;
    for (size_t unbroken = 0; unbroken <= 4 * (size_t)CSV_MAX_LINE;) {
        size_t had = text->len;
        if (had >> 30 >= MAX_FILE_GIB)
            return fail(error, "%s:1: the file is over the limit of %d GiB", file->name,
                        MAX_FILE_GIB);
        char *block = g_string_set_size(text, had + CSV_MAX_LINE)->str + had;
        ssize_t got = read(input, block, CSV_MAX_LINE);
        if (got < 0)
            return fail_errno(error, "%s:1: cannot read the file", file->name);
        g_string_truncate(text, had + got);
        if (got == 0)
            break;
        unbroken = memchr(block, '\n', got) || memchr(block, '\r', got) ? 0 : unbroken + got;
    }
    return true;
}

static bool decode(CsvFile *file, const char *encoding, GError **error)
{
    GString *text = file->text;
    if (g_str_has_prefix(text->str, "\xFF\xFE") || g_str_has_prefix(text->str, "\xFE\xFF"))
        encoding = "UTF-16";
    if (encoding) {
        size_t length;
        g_autofree char *utf8 =
            g_convert(text->str, text->len, "UTF-8", encoding, NULL, &length, error);
        if (!utf8) {
            g_prefix_error(error, "%s:1: cannot read the file as %s: ", file->name, encoding);
            return false;
        }
        g_string_append_len(g_string_truncate(text, 0), utf8, length);
    }
    return strlen(text->str) == text->len ||
           fail_at(file, strlen(text->str),
                   "this is not UTF-8 text: unpack the file, save it as CSV or give --encoding",
                   error);
}

static bool is_blank(char c, char delimiter)
{
    return c == ' ' || (c == '\t' && delimiter != '\t');
}

static bool ends_cell(char c, char delimiter)
{
    return c == delimiter || (c <= '\r' && (c == '\n' || c == '\r' || c == '\0'));
}

/* Returns the closing quote, or NULL. */
static const char *skip_quoted(const char *c, size_t *line)
{
    for (; *c; c++) {
        if (*c == '"' && *++c != '"')
            return c - 1;
        *line += *c == '\n';
    }
    return NULL;
}

/* Returns what follows the cell, or NULL if its quotes are amiss. */
static const char *take_cell(const char *c, char delimiter, Cell *cell, size_t *line)
{
    while (is_blank(*c, delimiter))
        c++;
    const char *start = c, *end;
    if (*c == '"') {
        end = skip_quoted(++start, line);
        if (!end)
            return NULL;
        for (c = end + 1; is_blank(*c, delimiter);)
            c++;
        if (!ends_cell(*c, delimiter))
            return NULL;
        while (is_blank(*start, delimiter))
            start++;
    } else {
        while (!ends_cell(*c, delimiter))
            c++;
        end = c;
    }
    while (end > start && is_blank(end[-1], delimiter))
        end--;
    *cell = (Cell){start, end - start};
    return c;
}

static void pass_line_end(CsvRow *row, const char *end)
{
    row->next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    row->next_line++;
}

static void skip_line(CsvRow *row)
{
    pass_line_end(row, row->next + strcspn(row->next, "\r\n"));
}

static bool split_row(CsvRow *row, GError **error)
{
    const char delimiter = row->file->delimiter;
    const char *c = row->next;
    size_t count = 0;
    for (row->line = row->next_line;; c++) {
        Cell cell;
        c = take_cell(c, delimiter, &cell, &row->next_line);
        if (!c)
            return csv_fail(row, error, "a quote is not closed where its cell ends");
        if (count < CSV_MAX_COLUMNS)
            row->cells[count++] = cell;
        else if (cell.length > 0)
            return csv_fail(row, error, "this is over the limit of %d columns", CSV_MAX_COLUMNS);
        if (*c != delimiter)
            break;
    }
    if (c - row->next > CSV_MAX_LINE)
        return csv_fail(row, error, "the row is over the limit of %d MiB", CSV_MAX_LINE >> 20);
    row->n_cells = count;
    pass_line_end(row, c);
    return true;
}

/* The number of cells, without the empty ones at the end. */
static size_t filled_width(const CsvRow *row)
{
    size_t width = row->n_cells;
    while (width > 0 && row->cells[width - 1].length == 0)
        width--;
    return width;
}

static char *read_name(const CsvRow *row, size_t column, GError **error)
{
    Cell cell = row->cells[column];
    if (cell.length > CSV_MAX_NAME)
        csv_fail(row, error, "the name '%.*s...' is over the limit of %d bytes", CELL_EXCERPT(cell),
                 CSV_MAX_NAME);
    else if (!g_utf8_validate_len(cell.text, cell.length, NULL))
        csv_fail(row, error,
                 "'%.*s' is not UTF-8: save the file as UTF-8, or give its encoding, as in "
                 "--encoding windows-1252",
                 CELL_EXCERPT(cell));
    else
        return cell_string(cell);
    return NULL;
}

char *csv_host(const CsvRow *row, GError **error)
{
    if (row->cells[row->file->host_column].length > 0)
        return read_name(row, row->file->host_column, error);
    csv_fail(row, error, "the row names no host");
    return NULL;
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

static bool is_header(const CsvRow *row, CsvFile *file)
{
    g_auto(GStrv) words = g_new0(char *, row->n_cells + 1);
    for (size_t i = 0; i < row->n_cells; i++) {
        g_autofree char *heading = g_strndup(row->cells[i].text, MIN(row->cells[i].length, 64));
        words[i] = naming_words(heading);
    }
    return find_column(words, host_headings, &file->host_column) &&
           find_column(words, time_headings, &file->time_column);
}

static bool take_header(const CsvRow *row, const char *start, CsvFile *file, GError **error)
{
    file->header = (Cell){start, strcspn(start, "\r\n")};
    file->header_line = row->line;
    file->body = row->next;
    file->body_line = row->next_line;
    file->n_columns = filled_width(row);
    file->headings = g_new0(char *, file->n_columns + 1);
    for (size_t i = 0; i < file->n_columns; i++) {
        if (!(file->headings[i] = read_name(row, i, error)))
            return false;
    }
    return true;
}

static const char *past_byte_order_mark(const char *text)
{
    bool marked = *text == *BYTE_ORDER_MARK && g_str_has_prefix(text, BYTE_ORDER_MARK);
    return marked ? text + strlen(BYTE_ORDER_MARK) : text;
}

/* The header is the first line that some delimiter splits into a time, a host and whatever else. */
static bool find_header(CsvFile *file, GError **error)
{
    file->body = past_byte_order_mark(file->text->str);
    file->body_line = 1;
    g_autoptr(GError) trouble = NULL;
    g_auto(CsvRow) line = csv_rows(file);
    for (; *line.next && line.next_line <= MAX_TITLE_ROWS; skip_line(&line)) {
        for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
            CsvRow trial = line;
            file->delimiter = *delimiter;
            g_autoptr(GError) refusal = NULL;
            if (split_row(&trial, &refusal) && is_header(&trial, file))
                return take_header(&trial, line.next, file, error);
            if (!trouble && *delimiter == ',')
                trouble = g_steal_pointer(&refusal);
        }
    }
    if (trouble)
        return fail(error, "%s", trouble->message);
    return fail(error, "%s:1: no header names the columns 'time' and 'host'", file->name);
}

CsvFile *csv_open(const char *path, const char *encoding, GError **error)
{
    g_autoptr(CsvFile) file = g_new0(CsvFile, 1);
    file->name = g_filename_display_name(g_str_equal(path, "-") ? "(standard input)" : path);
    file->text = g_string_new(NULL);
    bool opened =
        read_bytes(file, path, error) && decode(file, encoding, error) && find_header(file, error);
    return opened ? g_steal_pointer(&file) : NULL;
}

void csv_close(CsvFile *file)
{
    g_free(file->name);
    g_string_free(file->text, true);
    g_strfreev(file->headings);
    g_free(file);
}

CsvRow csv_rows(const CsvFile *file)
{
    return (CsvRow){
        .file = file,
        .cells = g_new(Cell, CSV_MAX_COLUMNS),
        .next = file->body,
        .next_line = file->body_line,
    };
}

void csv_row_clear(CsvRow *row)
{
    g_free(row->cells);
}

/* Files that were joined end to end repeat their header. */
static bool is_aside(const CsvRow *row)
{
    Cell header = row->file->header;
    const char *line = past_byte_order_mark(row->next);
    if (*line == *header.text && strncmp(line, header.text, header.length) == 0)
        return ends_cell(line[header.length], '\n');
    return line[0] == '#' && line[1] != '#';
}

bool csv_next(CsvRow *row, GError **error)
{
    size_t wanted = row->file->n_columns;
    while (*row->next) {
        if (is_aside(row)) {
            skip_line(row);
            continue;
        }
        if (!split_row(row, error))
            return false;
        size_t width = filled_width(row);
        if (width > wanted || (width > 0 && row->n_cells < wanted))
            return csv_fail(row, error, "the row has %zu cells, but the header on line %zu has %zu",
                            width > wanted ? width : row->n_cells, row->file->header_line, wanted);
        if (width > 0)
            return true;
    }
    return false;
}

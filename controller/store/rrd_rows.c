#include "controller/store/rrd_rows.h"

#include "controller/store/rrd_file.h"

#include <math.h>
#include <string.h>

/* A row stands for the time since the one before, unless that is longer than both of these. */
enum {
    GAP_INTERVALS = 4,
    GAP_SECONDS = 30
};

enum {
    DECIMALS = 9,
    BILLION = 1000000000,
    LONGEST_NUMBER = 30
};

/* Outside these, librrd's parser refuses a number or its sums overflow. */
static const double SMALLEST = 1e-100;
static const double LARGEST = 1e100;

typedef struct {
    double sum;
    unsigned count;
} Mean;

struct RrdRows {
    size_t n_columns;
    time_t second; /* of the open row, or else of the last one */
    bool open;
    Mean *means;
    char *line;
    GStringChunk *text;
    GPtrArray *updates; /* point into the text */
};

RrdRows *rrd_rows_new(size_t n_columns, time_t last_update)
{
    RrdRows *rows = g_new(RrdRows, 1);
    *rows = (RrdRows){
        .n_columns = n_columns,
        .second = last_update,
        .means = g_new0(Mean, n_columns),
        .line = g_malloc_n(n_columns + 1, LONGEST_NUMBER + 1),
        .text = g_string_chunk_new(16384),
        .updates = g_ptr_array_new(),
    };
    return rows;
}

void rrd_rows_free(RrdRows *rows)
{
    g_free(rows->means);
    g_free(rows->line);
    g_string_chunk_free(rows->text);
    g_ptr_array_unref(rows->updates);
    g_free(rows);
}

/* Each put_ function returns the end of what it wrote. */
static char *put_digits(char *out, guint64 number, int at_least)
{
    char reversed[20];
    int count = 0;
    for (; number || count < at_least; number /= 10)
        reversed[count++] = (char)('0' + number % 10);
    while (count)
        *out++ = reversed[--count];
    return out;
}

static char *put_fixed(char *out, double size)
{
    guint64 billionths = llround(size * BILLION);
    guint64 fraction = billionths % BILLION;
    out = put_digits(out, billionths / BILLION, 1);
    if (!fraction)
        return out;

    int decimals = DECIMALS;
    for (; fraction % 10 == 0; fraction /= 10)
        decimals--;
    *out++ = '.';
    return put_digits(out, fraction, decimals);
}

/* At least nine digits of it. printf would cost more than all else that a value takes. */
static char *put_number(char *out, double value)
{
    double size = fabs(value);
    if (size < SMALLEST)
        return put_digits(out, 0, 1);
    if (value < 0)
        *out++ = '-';
    if (size < 1e18 && size == floor(size))
        return put_digits(out, (guint64)size, 1);
    if (size >= 0.1 && size < BILLION)
        return put_fixed(out, size);
    return out + strlen(g_ascii_formatd(out, LONGEST_NUMBER, "%.15g", size));
}

static void emit_row(RrdRows *rows, time_t second)
{
    char *out = put_digits(rows->line, second, 1);
    for (Mean *mean = rows->means; mean < rows->means + rows->n_columns; mean++) {
        *out++ = ':';
        if (mean->count)
            out = put_number(out, mean->sum / mean->count);
        else
            *out++ = 'U';
        *mean = (Mean){0};
    }
    g_ptr_array_add(rows->updates,
                    g_string_chunk_insert_len(rows->text, rows->line, out - rows->line));
    rows->open = false;
}

bool rrd_rows_begin(RrdRows *rows, double time, double interval)
{
    time_t second = (time_t)ceil(time);
    if (second <= rows->second)
        return second == rows->second && rows->open;

    if (rows->open)
        emit_row(rows, rows->second);
    if (second - rows->second > fmax(GAP_INTERVALS * interval, GAP_SECONDS))
        emit_row(rows, second - (time_t)ceil(interval));
    rows->second = second;
    rows->open = true;
    return true;
}

void rrd_rows_set(RrdRows *rows, size_t column, double value)
{
    if (fabs(value) <= LARGEST) {
        rows->means[column].sum += value;
        rows->means[column].count++;
    }
}

bool rrd_rows_write(RrdRows *rows, const char *path, time_t *last_update, GError **error)
{
    if (rows->open)
        emit_row(rows, rows->second);
    const char *const *updates = (const char *const *)rows->updates->pdata;
    if (rows->updates->len && !rrd_file_update(path, updates, rows->updates->len, error))
        return false;
    *last_update = rows->second;
    return true;
}

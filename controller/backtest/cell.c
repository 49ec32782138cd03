#include "controller/backtest/cell.h"

#include <math.h>

enum {
    MAX_PLAIN_DIGITS = 19, /* fit in 64 bits */
    LONGEST_NUMBER = 64,
};

char *cell_string(Cell cell)
{
    GString *string = g_string_new_len(cell.text, cell.length);
    g_string_replace(string, "\"\"", "\"", 0);
    return g_string_free(string, false);
}

bool cell_is_absent(Cell cell)
{
    static const char *const words[] = {
        "na",   "nan",   "n/a",      "null",    "no reading", "none",          "-",
        "--",   "–",     "—",        "?",       "nil",        "n.a.",          "<na>",
        "\\n",  "u",     "ns",       "-nan",    "inf",        "+inf",          "-inf",
        "#n/a", "#nv",   "#div/0!",  "#value!", "#num!",      "undefined",     "unknown",
        "err",  "error", "disabled", "missing", "no data",    "not available", "not readable",
    };
    for (size_t i = 0; cell.length > 0 && i < G_N_ELEMENTS(words); i++) {
        if (words[i][0] == g_ascii_tolower(cell.text[0]) && strlen(words[i]) == cell.length &&
            g_ascii_strncasecmp(words[i], cell.text, cell.length) == 0)
            return true;
    }
    return cell.length == 0;
}

/*
 * Nearly every cell is as plain as "-12.5", and strtod() would take longer over it than the
 * predictor does. This is exact up to 15 digits, and within the last bit beyond.
 */
static bool read_plain(Cell cell, char decimal_mark, double *number)
{
    static const double tens[MAX_PLAIN_DIGITS + 1] = {
        1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
        1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
    };
    const char *end = cell.text + cell.length;
    const char *first = cell.text + (cell.length > 0 && *cell.text == '-');
    const char *mark = NULL;
    guint64 digits = 0;
    for (const char *c = first; c < end; c++) {
        if (*c >= '0' && *c <= '9')
            digits = 10 * digits + (*c - '0');
        else if (*c == decimal_mark && !mark)
            mark = c;
        else
            return false;
    }
    ptrdiff_t count = end - first - (mark != NULL);
    if (count < 1 || count > MAX_PLAIN_DIGITS)
        return false;
    double size = mark ? (double)digits / tens[end - mark - 1] : (double)digits;
    *number = first == cell.text ? size : -size;
    return true;
}

/* The length of the thousands separator that the text starts with, if it does. */
static size_t separator_length(const char *text, char decimal_mark)
{
    static const char *const separators[] = {" ", "'", "\u00A0", "\u2009", "\u202F", "\u2019"};
    if (*text == '.' || *text == ',')
        return decimal_mark && *text != decimal_mark;
    for (size_t i = 0; *text && i < G_N_ELEMENTS(separators); i++) {
        if (g_str_has_prefix(text, separators[i]))
            return strlen(separators[i]);
    }
    return 0;
}

/* Rewrites the number in C's spelling, and leaves the rest to strtod(). */
static bool read_ornate(Cell cell, char decimal_mark, double *number)
{
    char text[LONGEST_NUMBER + 1] = "", plain[LONGEST_NUMBER + 1] = "";
    if (cell.length > LONGEST_NUMBER)
        return false;
    memcpy(text, cell.text, cell.length);

    const char *in = text;
    char *out = plain;
    if (*in == '-' || *in == '+' || g_str_has_prefix(in, "\u2212")) {
        *out++ = *in == '+' ? '+' : '-';
        in = g_utf8_next_char(in);
    }
    size_t leading = strspn(in, G_CSET_DIGITS);
    bool may_be_grouped = leading >= 1 && leading <= 3 && *in != '0';
    out = mempcpy(out, in, leading);
    in += leading;
    for (size_t gap; may_be_grouped && (gap = separator_length(in, decimal_mark)); in += gap + 3) {
        if (strspn(in + gap, G_CSET_DIGITS) != 3)
            return false;
        out = mempcpy(out, in + gap, 3);
    }
    if (*in && *in == decimal_mark) {
        *out++ = '.';
        in++;
    }
    size_t rest = strlen(in);
    if (strspn(in, G_CSET_DIGITS "eE+-") < rest)
        return false;
    memcpy(out, in, rest + 1);

    char *end;
    *number = g_ascii_strtod(plain, &end);
    return end > plain && !*end && isfinite(*number);
}

bool cell_number(Cell cell, char decimal_mark, double *number)
{
    return read_plain(cell, decimal_mark, number) || read_ornate(cell, decimal_mark, number);
}

Cell cell_take_unit(Cell *cell)
{
    size_t length = cell->length;
    while (cell->length > 0 && !g_ascii_isdigit(cell->text[cell->length - 1]))
        cell->length--;
    return (Cell){cell->text + cell->length, length - cell->length};
}

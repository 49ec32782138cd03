#include "controller/backtest/cell.h"

#include <glib.h>
#include <math.h>

enum {
    MAX_PLAIN_DIGITS = 19, /* fit in 64 bits */
    LONGEST_NUMBER = 64,
};

bool cell_is_absent(const char *cell)
{
    static const char *const words[] = {
        "",          "na",      "nan",      "n/a",     "null",    "no reading",    "none",
        "-",         "--",      "–",        "—",       "?",       "nil",           "n.a.",
        "<na>",      "\\n",     "u",        "ns",      "-nan",    "inf",           "+inf",
        "-inf",      "#n/a",    "#nv",      "#div/0!", "#value!", "#num!",         "#ref!",
        "undefined", "unknown", "disabled", "missing", "no data", "not available", "not readable",
    };
    char initial = g_ascii_tolower(*cell);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (*words[i] == initial && g_ascii_strcasecmp(words[i], cell) == 0)
            return true;
    }
    return false;
}

/*
 * Nearly every cell is as plain as "-12.5", and strtod() would take longer over it than the
 * predictor does. This is exact up to 15 digits, and within the last bit beyond.
 */
static bool read_plain(const char *cell, char decimal_mark, double *number)
{
    static const double tens[MAX_PLAIN_DIGITS + 1] = {
        1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,
        1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
    };
    const char *first = cell + (*cell == '-'), *mark = NULL, *c;
    guint64 digits = 0;
    for (c = first; *c; c++) {
        if (*c >= '0' && *c <= '9')
            digits = 10 * digits + (*c - '0');
        else if (*c == decimal_mark && !mark)
            mark = c;
        else
            return false;
    }
    ptrdiff_t count = c - first - (mark != NULL);
    if (count < 1 || count > MAX_PLAIN_DIGITS)
        return false;
    double size = mark ? (double)digits / tens[c - mark - 1] : (double)digits;
    *number = first == cell ? size : -size;
    return true;
}

/* The length of the thousands separator that the text starts with, or 0. */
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

/* Each copy_ function moves `*in` past what it copied, and returns the end of the copy. */
static char *copy_digits(char *out, const char **in)
{
    while (g_ascii_isdigit(**in))
        *out++ = *(*in)++;
    return out;
}

static char *copy_whole_part(char *out, const char **in, char decimal_mark)
{
    const char *first = *in;
    out = copy_digits(out, in);
    bool may_be_grouped = *in > first && *in - first <= 3 && *first != '0';
    for (size_t gap; may_be_grouped && (gap = separator_length(*in, decimal_mark)) &&
                     strspn(*in + gap, G_CSET_DIGITS) == 3;) {
        *in += gap;
        out = copy_digits(out, in);
    }
    return out;
}

static char *copy_exponent(char *out, const char **in)
{
    const char *e = *in;
    size_t lead = *e == 'e' || *e == 'E' ? 1 + (e[1] == '+' || e[1] == '-') : 0;
    if (!lead || !g_ascii_isdigit(e[lead]))
        return out;
    *in += lead;
    return copy_digits(mempcpy(out, e, lead), in);
}

/* Rewrites the number in C's spelling, for strtod(). */
const char *cell_leading_number(const char *cell, char decimal_mark, double *number)
{
    char plain[LONGEST_NUMBER + 1], *out = plain;
    if (strlen(cell) > LONGEST_NUMBER)
        return NULL;
    if (*cell == '-' || *cell == '+' || g_str_has_prefix(cell, "\u2212")) {
        *out++ = *cell == '+' ? '+' : '-';
        cell = g_utf8_next_char(cell);
    }
    out = copy_whole_part(out, &cell, decimal_mark);
    if (*cell && *cell == decimal_mark) {
        *out++ = '.';
        cell++;
        out = copy_digits(out, &cell);
    }
    *copy_exponent(out, &cell) = '\0';

    /* Digits in the rest make it a date, an address or a number with the other mark. */
    if (strpbrk(cell, G_CSET_DIGITS))
        return NULL;
    *number = g_ascii_strtod(plain, &out);
    return out > plain && isfinite(*number) ? cell : NULL;
}

bool cell_number(const char *cell, char decimal_mark, double *number)
{
    if (read_plain(cell, decimal_mark, number))
        return true;
    const char *rest = cell_leading_number(cell, decimal_mark, number);
    return rest && !*rest;
}

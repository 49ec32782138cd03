/* A piece of a file's text, and the number that it may spell. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Without the quotes or blanks around it. It does not end in a NUL. */
typedef struct {
    const char *text;
    size_t length;
} Cell;

/* For printf's "%.*s": enough of a cell for a message. */
#define CELL_EXCERPT(cell) (int)MIN((cell).length, 60), (cell).text

static inline bool cell_equal(Cell one, Cell other)
{
    return one.length == other.length && memcmp(one.text, other.text, one.length) == 0;
}

/* A copy, in which doubled quotes are single again. */
char *cell_string(Cell cell);

/* Whether it is a way to write "no reading", as "NA" is. */
bool cell_is_absent(Cell cell);

/* Thousands may be set apart. While `decimal_mark` is 0, a number can hold neither '.' nor ','. */
bool cell_number(Cell cell, char decimal_mark, double *number);

/* Takes a unit off the end, as from "45 °C", and returns it. */
Cell cell_take_unit(Cell *cell);

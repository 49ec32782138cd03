/* The number that a cell of a table may spell. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether it is a way to write "no reading", as "NA" is. */
bool cell_is_absent(const char *cell);

/* Thousands may be set apart. While `decimal_mark` is 0, a number can hold neither '.' nor ','. */
bool cell_number(const char *cell, char decimal_mark, double *number);

/* The same for a number at the start, as in "45 °C". Returns what follows it, or NULL. */
const char *cell_leading_number(const char *cell, char decimal_mark, double *number);

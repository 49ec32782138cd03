/* Turns the cells of a CSV file's row into readings. */
#pragma once

#include "controller/backtest/history.h"
#include "controller/backtest/sheet.h"

/* A column of one file. */
typedef struct {
    Column *column;
    size_t cell;   /* its place in the file's rows */
    size_t sensor; /* and in the track's */
    bool has_numbers;
    size_t text_line; /* of the first cell that is no number; 0 if there is none */
    char text[32];
    char last_suffix[32]; /* as in "45 °C", and the unit that it names */
    const Unit *last_unit;
} Field;

typedef struct {
    const Naming *naming;
    GArray *fields;
    char decimal_mark; /* 0 until a number needs one */
} RowReader;

/* Sets the values that the row has. Text is noted in its field, and is no error yet. */
bool row_reader_read(RowReader *reader, const SheetRow *row, double *values, GError **error);

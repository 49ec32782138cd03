/*
 * A table with a time and a host in each row, as people export it. Errors read "FILE:LINE: cause".
 *
 * The file is held whole, since a later row may settle how an earlier one is to be read.
 */
#pragma once

#include "common/error.h"
#include "controller/backtest/cell.h"
#include "controller/backtest/dialect.h"

enum {
    CSV_MAX_COLUMNS = 2050,
    CSV_MAX_LINE = 1 << 20,
    CSV_MAX_NAME = 255, /* of a column or a host */
};

typedef struct {
    char *name; /* for messages */
    GString *text;
    char delimiter;
    GStrv headings; /* "" for a column without one */
    size_t n_columns;
    size_t time_column;
    size_t host_column;
    size_t header_line;
    Cell header;
    const char *body;
    size_t body_line;
} CsvFile;

/* "-" is standard input. */
CsvFile *csv_open(const char *path, const char *encoding, GError **error);
void csv_close(CsvFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvFile, csv_close)

/* A walk over the rows below the header. Several may be under way at once. */
typedef struct {
    const CsvFile *file;
    size_t line;
    Cell *cells; /* one for each column */
    size_t n_cells;
    const char *next;
    size_t next_line;
} CsvRow;

CsvRow csv_rows(const CsvFile *file);
void csv_row_clear(CsvRow *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CsvRow, csv_row_clear)

/* Passes over blank rows, comments and repeats of the header. False at the end, or on an error. */
bool csv_next(CsvRow *row, GError **error);

/* NULL if the host's cell holds no name. */
char *csv_host(const CsvRow *row, GError **error);

/* As fail(), with the row's place in front. */
bool csv_fail(const CsvRow *row, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

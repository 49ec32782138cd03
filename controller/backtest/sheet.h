/*
 * A CSV file with a time and a host in each row, as people export it. Errors read
 * "FILE:LINE: cause". The file is held whole, since a later row may settle how to read an earlier.
 */
#pragma once

#include "common/error.h"

#include <csv.h>

enum {
    SHEET_MAX_COLUMNS = 2050,
    SHEET_MAX_ROW = 1 << 20, /* bytes */
    SHEET_MAX_NAME = 255,    /* of a column or a host */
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
    const char *header; /* these two point into the text */
    const char *body;
    size_t body_line;
} Sheet;

/* "-" is standard input. */
Sheet *sheet_open(const char *path, const char *encoding, GError **error);
void sheet_close(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_close)

/* A walk over the rows below the header. Several may be under way at once. */
typedef struct {
    const Sheet *sheet;
    size_t line;
    char **cells; /* one for each column, without the blanks around it, until the next row */

    /* The walk's own. */
    const char *next;
    size_t next_line;
    struct csv_parser parser;
    char *store, *store_end;
    size_t n_cells;
    size_t width; /* without the empty cells at the end */
    bool complete;
} SheetRow;

SheetRow sheet_rows(const Sheet *sheet);
void sheet_row_clear(SheetRow *row);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SheetRow, sheet_row_clear)

/* Passes over blank rows, comments and repeats of the header. False at the end, or on an error. */
bool sheet_next(SheetRow *row, GError **error);

/* Whether the host's cell holds a name. */
bool sheet_check_host(const SheetRow *row, GError **error);

/* As fail(), with the row's place in front. */
bool sheet_fail(const SheetRow *row, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

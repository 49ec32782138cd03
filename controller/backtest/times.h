/* Times as people write them. Results are epoch seconds. */
#pragma once

#include "controller/backtest/csv.h"

bool time_parse(Cell cell, const Dialect *dialect, double *time, GError **error);

/* "2020-04-24 17:00:00", in UTC if `zone` is NULL. */
char *time_format(double time, GTimeZone *zone);

/* Reads a file's time column. Start it with the dialect, and all else zero. */
typedef struct {
    Dialect dialect;
    Cell last_cell;
    double last_time;
    bool counts_seconds; /* and not days, as a spreadsheet does */
} TimeReader;

/* Whether 03/04 is in March is settled by any row of the file that leaves no doubt. */
bool time_reader_read(TimeReader *reader, const CsvRow *row, double *time, GError **error);

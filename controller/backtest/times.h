/* Times as people write them. Results are epoch seconds. */
#pragma once

#include "controller/backtest/dialect.h"
#include "controller/backtest/sheet.h"

enum {
    LONGEST_TIME = 64
};

bool time_parse(const char *cell, const Dialect *dialect, double *time, GError **error);

/* "2020-04-24 17:00:00", in UTC if `zone` is NULL. */
char *time_format(double time, GTimeZone *zone);

/* Reads a file's time column. Start it with the dialect, and all else zero. */
typedef struct {
    Dialect dialect;
    char last_cell[LONGEST_TIME + 1];
    double last_time;
    bool counts_seconds; /* and not days, as a spreadsheet does */
} TimeReader;

/* Whether 03/04 is in March is settled by any row of the file that leaves no doubt. */
bool time_reader_read(TimeReader *reader, const SheetRow *row, double *time, GError **error);

/* The readings that a backtest replays, and an account of how they were understood. */
#pragma once

#include "controller/backtest/dialect.h"
#include "controller/backtest/naming.h"
#include "controller/backtest/track.h"

enum {
    HISTORY_MAX_HOSTS = 100000,
    HISTORY_MAX_SERIES = 2000000, /* the sensors of all hosts together */
};

typedef struct {
    Dialect dialect;
    char *const *kinds; /* corrections for naming_new() */
    double from;        /* both are included, and may be infinite */
    double to;
} HistoryOptions;

#define WHOLE_HISTORY ((HistoryOptions){.from = -INFINITY, .to = INFINITY})

/* A CSV file's column or a gmetad metric, of which nothing is known but the name. */
typedef struct {
    char *key;
    char *name;
    Meaning meaning;
    bool holds_text; /* and so is left out */
} Column;

/* Whether its name says what it measures. */
static inline bool column_is_sensor(const Column *column)
{
    return g_strcmp0(column->meaning.nature->kind, "metric") != 0;
}

typedef struct {
    GPtrArray *tracks;
    GPtrArray *columns;  /* by key */
    GPtrArray *warnings; /* strings, on what was left out */

    /* For the readers. */
    HistoryOptions options;
    Naming *naming;
    GHashTable *columns_by_key;
    SensorInfo *csv_sensors; /* tracks borrow from these two */
    GPtrArray *indexes;
    size_t n_series;
} History;

/* A source is a CSV file, "-", or a folder with Lifeboat's or gmetad's RRD files somewhere below.
 */
History *history_load(char *const *sources, const HistoryOptions *options, GError **error);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/*
 * For the readers. Names may repeat, as Dell's "Temp" does: each call gives the next column of the
 * name. `taken` keeps count, and starts as an empty table of pointers for each file or folder.
 */
Column *history_column(History *history, const char *name, GHashTable *taken);
void history_sort_columns(History *history);

/* Takes the track, also when that is one too many. */
bool history_add_track(History *history, Track *track, GError **error);
void history_warn(History *history, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* csv_history.c: the files make one table, with the columns of all. */
bool history_read_csv(History *history, GPtrArray *paths, GError **error);

/* rrd_history.c */
bool history_read_rrd(History *history, GPtrArray *folders, GError **error);

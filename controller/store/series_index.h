/* Which DS of which file holds each of a host's series. Nothing is ever taken out of it. */
#pragma once

#include "common/wire.h"

#include <time.h>

enum {
    SERIES_INDEX_VERSION = 1,
    MAX_SERIES_IN_FILE = 128,
    MAX_SERIES_IN_HOST = 2048
};

typedef struct {
    char *name;
    char *source;
    GPtrArray *series;   /* by column */
    GPtrArray *ds_names; /* by column, ending in NULL */
    bool sealed;         /* it takes no more columns */
    /* The writer's. */
    bool inspected;
    time_t last_update;
} SeriesFile;

typedef struct {
    const SeriesFile *file;
    size_t column;
    Wire__Sensor *sensor; /* as its source last described it */
    bool lacks_criteria;  /* it was indexed without its limits or the meanings of its states */
} Series;

typedef struct {
    char *folder;
    char *host;
    GPtrArray *files;
    GHashTable *series; /* a set of Series, told apart by source, key and unit */
    bool unsaved;
} SeriesIndex;

SeriesIndex *series_index_new(const char *folder, const char *host);
void series_index_free(SeriesIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SeriesIndex, series_index_free)

SeriesFile *series_index_add_file(SeriesIndex *index, const char *name, const char *source);
bool series_index_has_file(const SeriesIndex *index, const char *name);
Series *series_index_add_series(SeriesIndex *index, SeriesFile *file, const char *ds_name,
                                const Wire__Sensor *sensor);

/* Finds a sensor's series, or gives it a column in a new file. NULL if the host has too many. */
const Series *series_index_place(SeriesIndex *index, const char *source,
                                 const Wire__Sensor *sensor);

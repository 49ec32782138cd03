/* A host's index as the file index.json in its folder. */
#pragma once

#include "controller/store/series_index.h"

#define SERIES_INDEX_NAME "index.json"

/* For a reader beside the controller: it changes nothing, and any trouble is an error. */
SeriesIndex *series_index_read(const char *folder, GError **error);

/*
 * An index that is missing or damaged gives an empty one, and a `notice` if that strands any data.
 * One that cannot be read, or that a newer Lifeboat wrote, is an error and is left as it is.
 */
SeriesIndex *series_index_load(const char *folder, const char *host, char **notice, GError **error);

/* Atomic and durable. */
bool series_index_save(SeriesIndex *index, GError **error);

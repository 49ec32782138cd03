/* What librrd tells of a file's layout. Nothing here calls librrd. */
#pragma once

#include "common/error.h"

#include <rrd.h>

typedef struct {
    time_t step;
    time_t rows;
} RrdArchive;

typedef struct {
    time_t last_update;
    GPtrArray *sources; /* the names of its DS, ending in NULL */
    bool all_gauges;
    GArray *averages; /* RrdArchive, the finest first */
} RrdHeader;

/* Refuses a header that librrd would take, and then crash on. */
RrdHeader *rrd_header_parse(const rrd_info_t *info, GError **error);
void rrd_header_free(RrdHeader *header);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RrdHeader, rrd_header_free)

/* Whether the file has just these gauges, in this order. */
bool rrd_header_check_gauges(const RrdHeader *header, const char *const *sources, GError **error);

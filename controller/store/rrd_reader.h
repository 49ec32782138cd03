/* Reads an RRD file from its oldest row to its newest, each period from the finest archive. */
#pragma once

#include "controller/store/rrd_header.h"

typedef struct {
    char *path;
    RrdHeader *header;
} RrdReader;

/* Call it first. It may be repeated. */
bool rrd_reader_load_library(GError **error);

/* The file is not kept open, and may go on being written. */
RrdReader *rrd_reader_new(const char *path, GError **error);
void rrd_reader_free(RrdReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RrdReader, rrd_reader_free)

/* Rows of one archive, each with a value for every DS. A row is dated at the end of its step. */
typedef struct {
    time_t start; /* of the first row's step */
    time_t step;
    size_t n_rows;
    double *means;
    double *lowest; /* both NULL unless asked for, and in the finest archive */
    double *highest;
} RrdBlock;

void rrd_block_clear(RrdBlock *block);

typedef struct {
    time_t after; /* rows are dated later than this */
    time_t until;
    size_t max_rows;
    bool extremes;
} RrdQuery;

/* Replaces the block with the earliest rows that fit, which at the end are none. */
bool rrd_reader_fetch(RrdReader *reader, const RrdQuery *query, RrdBlock *block, GError **error);

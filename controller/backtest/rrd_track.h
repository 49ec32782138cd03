/* A track that reads RRD files a block at a time, so that a year of a cluster need not fit. */
#pragma once

#include "controller/backtest/history.h"
#include "controller/store/rrd_reader.h"

/* The history is borrowed. It gives the period, and by its size that of the blocks. */
Track *rrd_track_new(const History *history, const char *host, const char *source);

/*
 * Takes the reader, and borrows the strings of the sensors, of which there is one for each DS.
 * `meaning` is NULL if the file holds what the predictor takes.
 */
void rrd_track_add_file(Track *track, RrdReader *reader, const SensorInfo *sensors,
                        const Meaning *meaning);

/* What one source read on one host, row by row in order of time. */
#pragma once

#include "common/error.h"
#include "predictor/predictor.h"

typedef struct Track Track;

struct Track {
    char *host;
    const char *source; /* no two tracks of a host have the same */
    const SensorInfo *sensors;
    size_t n_sensors;

    /* The row at hand, once advance() has been called. */
    double time;          /* epoch seconds; infinite after the last row */
    double interval;      /* how long the row stands for */
    const double *values; /* one for each sensor, NAN where there is no reading */

    bool (*advance)(Track *track, GError **error);
    void (*destroy)(Track *track);
};

static inline void track_free(void *track)
{
    ((Track *)track)->destroy(track);
}

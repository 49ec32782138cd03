/* Holds a replay's `failing` alarms against the failures that really came. */
#pragma once

#include "controller/backtest/dialect.h"
#include "controller/backtest/replay.h"

typedef enum {
    FAILURE_PREDICTED,
    FAILURE_MISSED,
    FAILURE_UNKNOWN_HOST, /* these two count neither way */
    FAILURE_OUTSIDE_HISTORY,
    N_FAILURE_OUTCOMES,
} FailureOutcome;

extern const char *const failure_outcome_names[N_FAILURE_OUTCOMES];

typedef struct {
    char *host;
    double time;
    /* Set by score_replay(). */
    FailureOutcome outcome;
    double warning; /* seconds from the first alarm that counts for it; NAN if there is none */
} Failure;

/* From a CSV file of `time,host`: an array of Failure, by time and then by host, each once. */
GArray *failures_load(const char *path, const Dialect *dialect, GError **error);

/* A figure is NAN where there is nothing to take it from. */
typedef struct {
    double window;
    size_t outcomes[N_FAILURE_OUTCOMES];
    size_t true_alarms;
    size_t false_alarms;
    double precision;
    double recall;
    double median_warning; /* of the predicted failures */
} Score;

/* An alarm counts for its host's next failure, if that comes within `window` seconds. */
Score score_replay(const Replay *replay, GArray *failures, double window);

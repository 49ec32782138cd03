/* What a backtest found, as JSON and for people. */
#pragma once

#include "common/json.h"
#include "controller/backtest/history.h"
#include "controller/backtest/score.h"

typedef struct {
    const History *history;
    const Replay *replay;
    const GArray *failures; /* NULL if none were listed */
    Score score;
} Report;

/* report_json.c */
json_t *report_to_json(const Report *report);

/* report_text.c */
void report_print(const Report *report);

static inline double report_host_seconds(const Report *report)
{
    const double *seconds = report->replay->seconds_at;
    return seconds[HEALTH_HEALTHY] + seconds[HEALTH_SUSPECT] + seconds[HEALTH_FAILING];
}

static inline double report_time_share(const Report *report, Health level)
{
    double seconds = report->replay->seconds_at[level];
    return seconds > 0 ? seconds / report_host_seconds(report) : 0;
}

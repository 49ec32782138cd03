#include "predictor/error_rate.h"

#include <math.h>

static const double DAY = 86400;
static const double WEEK = 7 * 86400;

static const double FEWEST_ALARMING = 20;
static const double TIMES_THE_USUAL = 5;

/* However slowly a host gets there, more than this a day is not normal. */
static const double MOST_USUAL = 50;

/* One storm must not keep a host suspect for weeks. */
static const double MOST_RECENT = 1000;

double error_rate_recent(const ErrorRate *rate, double now)
{
    return rate->recent ? rate->recent * exp(-fmax(now - rate->time, 0) / DAY) : 0;
}

bool error_rate_is_high(const ErrorRate *rate, double now)
{
    if (rate->recent < FEWEST_ALARMING / 2)
        return false;
    double alarming = fmax(FEWEST_ALARMING, TIMES_THE_USUAL * rate->usual);
    return round(error_rate_recent(rate, now)) >= (rate->alarmed ? alarming / 2 : alarming);
}

void error_rate_add(ErrorRate *rate, double time, double errors)
{
    double recent = error_rate_recent(rate, time);
    double elapsed = fmax(time - rate->time, 0);
    rate->alarmed = error_rate_is_high(rate, time);
    rate->usual += (fmin(recent, MOST_USUAL) - rate->usual) * elapsed / (elapsed + WEEK);
    rate->recent = fmin(recent + errors, MOST_RECENT);
    rate->time = time;
    rate->alarmed = error_rate_is_high(rate, time);
}

void error_rate_count(ErrorRate *rate, double time, double total)
{
    error_rate_add(rate, time, rate->counter ? fmax(total + 1 - rate->counter, 0) : 0);
    rate->counter = fmax(total, 0) + 1;
}

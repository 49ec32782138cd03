#include "predictor/trend.h"

#include <glib.h>
#include <math.h>

enum {
    STEPS = 4,
    FINEST_BUCKET_SECONDS = 3
};

/* Each step's slope, as a share of the whole climb's. */
static const double SHALLOWEST_STEP = 0.4;
static const double STEEPEST_STEP = 1.8;

typedef struct {
    double time;
    double value;
} Point;

typedef struct {
    Point means[STEPS + 1]; /* oldest first */
    int n_means;
    bool steady;
    /* The bucket that is filling. */
    double opened;
    Point sum;
    int count;
} Scale;

struct Trend {
    bool started;
    Point newest;
    double last_gap;
    int first; /* the scales in use */
    int end;
    Scale scales[TREND_SCALES];
};

Trend *trend_new(void)
{
    return g_new0(Trend, 1);
}

void trend_clear(Trend *trend)
{
    *trend = (Trend){0};
}

static double slope_between(const Point *means, int from, int to)
{
    return (means[to].value - means[from].value) / (means[to].time - means[from].time);
}

static bool is_steady(const Point *means)
{
    /* Most series go both ways, which takes no division to see. */
    if ((means[1].value - means[0].value) * (means[STEPS].value - means[STEPS - 1].value) <= 0)
        return false;
    double overall = slope_between(means, 0, STEPS);
    for (int i = 0; i < STEPS; i++) {
        double share = slope_between(means, i, i + 1) / overall;
        if (!(share >= SHALLOWEST_STEP && share <= STEEPEST_STEP))
            return false;
    }
    return true;
}

static void close_bucket(Scale *scale, double time)
{
    for (int i = 0; i < STEPS; i++)
        scale->means[i] = scale->means[i + 1];
    scale->means[STEPS] = (Point){scale->sum.time / scale->count, scale->sum.value / scale->count};
    scale->n_means = MIN(scale->n_means + 1, STEPS + 1);
    scale->steady = scale->n_means > STEPS && is_steady(scale->means);
    scale->opened = time;
    scale->sum = (Point){0};
    scale->count = 0;
}

/* The slack keeps a reading that comes a moment early from widening its bucket. */
static double bucket_seconds(int scale)
{
    return 0.95 * (FINEST_BUCKET_SECONDS << scale);
}

/* All scales that are finer than the readings see the same, so the widest of them is enough. */
static void choose_scales(Trend *trend, double interval, double window)
{
    int first = 0, end = 0;
    while (first + 1 < TREND_SCALES && bucket_seconds(first + 1) <= interval)
        first++;
    while (end < TREND_SCALES && STEPS * bucket_seconds(end) <= window)
        end++;
    for (int i = first; i < end; i++) {
        if (i < trend->first || i >= trend->end)
            trend->scales[i] = (Scale){.opened = -INFINITY};
    }
    trend->first = first;
    trend->end = end;
}

void trend_add(Trend *trend, double time, double value, double window)
{
    if (trend->started && time == trend->newest.time)
        return;
    if (time < trend->newest.time)
        trend_clear(trend);

    double gap = trend->started ? time - trend->newest.time : 0;
    choose_scales(trend, MIN(gap, trend->last_gap), window);
    for (Scale *scale = &trend->scales[trend->first]; scale < &trend->scales[trend->end]; scale++) {
        scale->sum.time += time;
        scale->sum.value += value;
        scale->count++;
        if (time - scale->opened >= bucket_seconds((int)(scale - trend->scales)))
            close_bucket(scale, time);
    }
    trend->started = true;
    trend->last_gap = gap;
    trend->newest = (Point){time, value};
}

/* Slopes over two steps, because one is too noisy. The first may hold the climb's flat start. */
static double pace_of(const Point *means)
{
    double early = slope_between(means, 0, 2);
    double middle = slope_between(means, 1, 3);
    double late = slope_between(means, 2, 4);
    return fmin(sqrt(late / early), late / middle);
}

static Climb climb_through(const Point *means, double now)
{
    const Point *last = &means[STEPS];
    double slope = slope_between(means, 1, STEPS);
    return (Climb){
        .slope = slope,
        .span = last->time - means[0].time,
        .change = last->value - means[0].value,
        .pace = pace_of(means),
        .projected = last->value + slope * (now - last->time),
    };
}

bool trend_is_climbing(const Trend *trend)
{
    bool any = false;
    for (int i = trend->first; i < trend->end; i++)
        any |= trend->scales[i].steady;
    return any;
}

size_t trend_climbs(const Trend *trend, Climb climbs[TREND_SCALES])
{
    size_t count = 0;
    for (int i = trend->first; i < trend->end; i++) {
        if (!trend->scales[i].steady)
            continue;
        Climb climb = climb_through(trend->scales[i].means, trend->newest.time);
        double steps_behind = (climb.projected - trend->newest.value) / (climb.change / STEPS);
        if (steps_behind <= 0.5)
            climbs[count++] = climb;
    }
    return count;
}

double climb_reach(const Climb *climb, double pace)
{
    double step = fabs(climb->slope) * climb->span / STEPS;
    return pace < 1 ? step * pace * pace / (1 - pace) : INFINITY;
}

/*
 * For its first seconds, the start of a job looks like the loss of a fan. So the less else is
 * wrong with a host, the longer and the straighter a climb must be before it counts, and a climb
 * with nothing else wrong never moves a guest.
 */
#include "predictor/forecast.h"

#include <math.h>

typedef enum {
    SUPPORT_NONE,
    SUPPORT_SOME,   /* past the warning limit, or a doubtful fan */
    SUPPORT_STRONG, /* a failed fan */
} Support;

static const struct {
    double min_span;     /* seconds */
    double pace_benefit; /* of the doubt: rounded readings make a straight climb look bent */
    Health health;
} demands[] = {
    [SUPPORT_NONE] = {90, 0, HEALTH_SUSPECT},
    [SUPPORT_SOME] = {40, 0, HEALTH_FAILING},
    [SUPPORT_STRONG] = {10, 0.1, HEALTH_FAILING},
};

/* Less change than this is noise or rounding. */
static const double MIN_DEGREES = 4;
static const double MIN_SHARE_OF_VOLTAGE = 0.015;

/* Against flapping, a forecast outlasts its evidence, and stands further out than it starts. */
static const double MIN_HOLD_SECONDS = 60;
static const double STANDING_HORIZON_FACTOR = 1.5;

static Support support_for(const Sensor *sensor, LimitId limit, FanCondition fans)
{
    if (sensor->criteria.quantity != QUANTITY_TEMPERATURE)
        fans = FAN_WELL;
    if (fans == FAN_FAILED)
        return SUPPORT_STRONG;
    bool warned = sensor->state.crossed[limit_is_upper(limit) ? WARN_ABOVE : WARN_BELOW].on;
    return warned || fans == FAN_DOUBTFUL ? SUPPORT_SOME : SUPPORT_NONE;
}

static bool is_sustained(const Criteria *criteria, const Climb *climb, Support support)
{
    if (climb->span < demands[support].min_span || climb->span > criteria->forecast_window)
        return false;
    if (criteria->quantity == QUANTITY_TEMPERATURE)
        return climb->change >= MIN_DEGREES;
    return fabs(climb->change) >= MIN_SHARE_OF_VOLTAGE * fabs(climb->projected);
}

static bool arrives_in_time(const Sensor *sensor, const Climb *climb, LimitId limit,
                            Support support)
{
    const Criteria *criteria = &sensor->criteria;
    double horizon = criteria->forecast_horizon;
    if (sensor->state.forecast.health != HEALTH_HEALTHY)
        horizon *= STANDING_HORIZON_FACTOR;

    /* The greater distance, so that one wild reading brings nothing nearer. */
    double distance = fmax(headroom(criteria, limit, sensor->state.reading.value),
                           headroom(criteria, limit, climb->projected));
    return horizon > 0 && distance <= horizon * fabs(climb->slope) &&
           distance <= climb_reach(climb, climb->pace + demands[support].pace_benefit);
}

static Forecast judge_climb(const Sensor *sensor, const Climb *climb, FanCondition fans)
{
    LimitId limit = climb->slope > 0 ? CRITICAL_ABOVE : CRITICAL_BELOW;
    Support support = support_for(sensor, limit, fans);
    if (!is_sustained(&sensor->criteria, climb, support) ||
        !arrives_in_time(sensor, climb, limit, support))
        return (Forecast){0};

    double now = sensor->state.reading.time;
    return (Forecast){
        .health = MIN(demands[support].health, sensor->criteria.limits[limit].health),
        .limit = limit,
        .slope = climb->slope,
        .confirmed = now,
        .expires = now + fmax(climb->span, MIN_HOLD_SECONDS),
    };
}

/* Coarse scales come last and know the slope best, unless a finer one sees it steepen. */
static bool supersedes(const Forecast *coarser, const Forecast *finer)
{
    if (coarser->health != finer->health)
        return coarser->health > finer->health;
    return 1.5 * fabs(coarser->slope) >= fabs(finer->slope);
}

static Forecast judge_trend(const Sensor *sensor, FanCondition fans)
{
    Climb climbs[TREND_SCALES];
    size_t count = trend_climbs(sensor->trend, climbs);
    Forecast gravest = {0};
    for (size_t i = 0; i < count; i++) {
        Forecast forecast = judge_climb(sensor, &climbs[i], fans);
        if (supersedes(&forecast, &gravest))
            gravest = forecast;
    }
    return gravest;
}

void forecast_update(Sensor *sensor, FanCondition fans)
{
    if (!sensor->trend)
        return;

    Forecast *standing = &sensor->state.forecast;
    Forecast fresh = judge_trend(sensor, fans);
    double now = sensor->state.reading.time;
    if (fresh.health != HEALTH_HEALTHY && fresh.health == standing->health)
        fresh.expires = fmax(fresh.expires, standing->expires);
    if (fresh.health >= standing->health || now > standing->expires || now < standing->confirmed)
        *standing = fresh;
}

double forecast_time_left(const Sensor *sensor)
{
    const Forecast *forecast = &sensor->state.forecast;
    double distance = headroom(&sensor->criteria, forecast->limit, sensor->state.reading.value);
    return fmax(distance, 0) / fabs(forecast->slope);
}

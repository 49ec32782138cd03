/*
 * For its first seconds, the start of a job looks like the loss of a fan. So the less else is
 * wrong with a host, the longer and the straighter a climb must be before it counts, and a climb
 * that a job might explain never moves a guest.
 */
#include "predictor/forecast.h"

#include <math.h>

typedef enum {
    SUPPORT_AGAINST, /* the work or the air accounts for the heat */
    SUPPORT_NONE,
    SUPPORT_SLIGHT, /* they are known, and do not */
    SUPPORT_SOME,   /* past the warning limit, or a doubtful fan */
    SUPPORT_STRONG, /* a failed fan */
} Support;

static const struct {
    double min_span; /* seconds */
    Health health;
} demands[] = {
    [SUPPORT_AGAINST] = {INFINITY, HEALTH_HEALTHY}, [SUPPORT_NONE] = {90, HEALTH_SUSPECT},
    [SUPPORT_SLIGHT] = {90, HEALTH_FAILING},        [SUPPORT_SOME] = {40, HEALTH_FAILING},
    [SUPPORT_STRONG] = {10, HEALTH_FAILING},
};

/* Less change than this is noise or rounding. */
static const double MIN_DEGREES = 4;
static const double MIN_SHARE_OF_VOLTAGE = 0.015;

/* How far rounding can lower the pace of the smallest climb that counts. */
static const double ROUNDING_BEND = 0.15;

static const double CLEARLY_STEEPER = 1.5;

/* Against flapping, a forecast outlasts its evidence, and stands further out than it starts. */
static const double MIN_HOLD_SECONDS = 60;
static const double STANDING_HORIZON_FACTOR = 1.5;

static Support support_for(const Sensor *sensor, LimitId limit, FanCondition fans, Blame blame)
{
    if (sensor->criteria.quantity != QUANTITY_TEMPERATURE || blame == BLAME_CONDITIONS)
        fans = FAN_WELL;
    if (fans == FAN_FAILED)
        return SUPPORT_STRONG;
    bool warned = sensor->state.crossed[limit_is_upper(limit) ? WARN_ABOVE : WARN_BELOW].on;
    if (warned || fans == FAN_DOUBTFUL)
        return SUPPORT_SOME;
    if (blame == BLAME_UNKNOWN)
        return SUPPORT_NONE;
    return blame == BLAME_HOST ? SUPPORT_SLIGHT : SUPPORT_AGAINST;
}

static double least_change(const Criteria *criteria, const Climb *climb)
{
    bool degrees = criteria->quantity == QUANTITY_TEMPERATURE;
    return degrees ? MIN_DEGREES : MIN_SHARE_OF_VOLTAGE * fabs(climb->projected);
}

static bool is_sustained(const Criteria *criteria, const Climb *climb, Support support)
{
    bool cooling = criteria->quantity == QUANTITY_TEMPERATURE && climb->slope < 0;
    return !cooling && fabs(climb->change) >= least_change(criteria, climb) &&
           climb->span >= demands[support].min_span && climb->span <= criteria->forecast_window;
}

static LimitId limit_ahead(const Climb *climb)
{
    return climb->slope > 0 ? CRITICAL_ABOVE : CRITICAL_BELOW;
}

/* By the reading or by the climb, whichever is further, so one wild reading brings no alarm. */
static double distance_to_limit(const Sensor *sensor, const Climb *climb)
{
    LimitId limit = limit_ahead(climb);
    return fmax(headroom(&sensor->criteria, limit, sensor->state.reading.value),
                headroom(&sensor->criteria, limit, climb->projected));
}

static bool is_standing(const Sensor *sensor, Support support)
{
    return sensor->state.forecast.health >= demands[support].health;
}

static bool levels_off(const Sensor *sensor, const Climb *climb, Support support)
{
    /* Rounding bends a small, straight climb. With good cause for worry, allow for that. */
    double pace = climb->pace;
    if (support == SUPPORT_STRONG || is_standing(sensor, support))
        pace += ROUNDING_BEND * least_change(&sensor->criteria, climb) / fabs(climb->change);
    return climb_reach(climb, pace) < distance_to_limit(sensor, climb);
}

static bool arrives_in_time(const Sensor *sensor, const Climb *climb, Support support)
{
    double horizon = sensor->criteria.forecast_horizon;
    if (is_standing(sensor, support))
        horizon *= STANDING_HORIZON_FACTOR;
    return horizon > 0 && distance_to_limit(sensor, climb) <= horizon * fabs(climb->slope);
}

static Forecast forecast_from(const Sensor *sensor, const Climb *climb, Support support)
{
    LimitId limit = limit_ahead(climb);
    double now = sensor->state.reading.time;
    double time_left = distance_to_limit(sensor, climb) / fabs(climb->slope);
    return (Forecast){
        .health = MIN(demands[support].health, sensor->criteria.limits[limit].health),
        .limit = limit,
        .slope = climb->slope,
        .confirmed = now,
        .value = sensor->state.reading.value,
        .expires = now + fmax(MIN_HOLD_SECONDS, fmax(climb->span, time_left / 2)),
    };
}

/* A longer view knows the slope and the bend better, so a shorter counts only if it is steeper. */
static Forecast judge_trend(const Sensor *sensor, FanCondition fans, Blame blame)
{
    Climb climbs[TREND_SCALES];
    Forecast forecast = {0};
    double known_slope = 0;
    for (size_t i = trend_climbs(sensor->trend, climbs); i-- > 0;) {
        const Climb *climb = &climbs[i];
        Support support = support_for(sensor, limit_ahead(climb), fans, blame);
        if (fabs(climb->slope) <= known_slope || !is_sustained(&sensor->criteria, climb, support))
            continue;
        bool harmless = levels_off(sensor, climb, support);
        if (!harmless && arrives_in_time(sensor, climb, support))
            forecast = forecast_from(sensor, climb, support);
        known_slope = (harmless ? 1 : CLEARLY_STEEPER) * fabs(climb->slope);
    }
    return forecast;
}

/* Noise can hide a climb for a while, so a forecast stands while the readings keep half its pace.
 */
static bool has_lapsed(const Forecast *forecast, const Reading *reading)
{
    double elapsed = reading->time - forecast->confirmed;
    double gained = (reading->value - forecast->value) / forecast->slope;
    return elapsed < 0 || (reading->time > forecast->expires && gained < elapsed / 2);
}

bool forecast_has_work(const Sensor *sensor)
{
    return sensor->state.forecast.health != HEALTH_HEALTHY ||
           (sensor->trend && trend_is_climbing(sensor->trend));
}

void forecast_update(Sensor *sensor, FanCondition fans, Blame blame)
{
    Forecast *standing = &sensor->state.forecast;
    Forecast fresh = judge_trend(sensor, fans, blame);
    if (fresh.health != HEALTH_HEALTHY && fresh.health == standing->health)
        fresh.expires = fmax(fresh.expires, standing->expires);
    if (fresh.health >= standing->health || has_lapsed(standing, &sensor->state.reading))
        *standing = fresh;
}

double forecast_time_left(const Sensor *sensor)
{
    const Forecast *forecast = &sensor->state.forecast;
    double distance = headroom(&sensor->criteria, forecast->limit, sensor->state.reading.value);
    return fmax(distance, 0) / fabs(forecast->slope);
}

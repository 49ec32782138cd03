/*
 * No one sign is both early and trustworthy. Healthy hosts creep a little, run hotter than expected
 * and come near their limits, but seldom all at once. So the signs are added up, as points on the
 * scale of a logarithm of odds.
 */
#include "predictor/outlook.h"

#include <math.h>

/* The most points for each sign. Creep gives its own. */
static const double FOR_SURPRISE = 3;
static const double FOR_NEARNESS = 10;
static const double FOR_WEAK_FAN = 8;
static const double FOR_PROBATION = 2;

/* Shares of the points for `failing`. */
static const double SUSPECT_SHARE = 0.8;
static const double STANDING_SHARE = 0.6;

/* In standard deviations. */
static const double NO_SURPRISE = 1;
static const double FULL_SURPRISE = 5;
static const double SURPRISE_ON_PROBATION = 3;

static const double FAR_SECONDS = 1800;
static const double NEAR_WITHOUT_GAUGE = 0.5;

/* In degrees. Nearness counts from so far below the limit, unless the host is often hotter. */
static const double HOT_ZONE = 18;
static const double NARROWEST_ZONE = 12;
static const double BELOW_USUAL_PEAK = 4;
static const double LEAST_DEGREES = 2;

/* Shares of a rail's normal. */
static const double ASSUMED_TOLERANCE = 0.1;
static const double LEAST_DRIFT = 0.015;
static const double NEAR_SHARE_OF_TOLERANCE = 0.25;

LimitId outlook_limit(const Sensor *sensor)
{
    const Departure *departure = &sensor->state.departure;
    return sensor->role == ROLE_RAIL && departure->value < departure->normal ? CRITICAL_BELOW
                                                                             : CRITICAL_ABOVE;
}

double outlook_limit_value(const Sensor *sensor)
{
    LimitId id = outlook_limit(sensor);
    double limit = sensor->criteria.limits[id].value, normal = sensor->state.departure.normal;
    if (isnan(limit) && sensor->role == ROLE_RAIL)
        return normal + limit_direction(id) * ASSUMED_TOLERANCE * fabs(normal);
    return limit;
}

double outlook_time_left(const Sensor *sensor)
{
    const SensorState *state = &sensor->state;
    double seconds = (outlook_limit_value(sensor) - state->reading.value) / state->departure.slope;
    return isfinite(seconds) ? fmax(seconds, 0) : NAN;
}

/* From 0 to 1 at the limit. */
static double nearness(const Sensor *sensor, const Circumstances *circumstances)
{
    const Departure *departure = &sensor->state.departure;
    double limit = outlook_limit_value(sensor);
    if (isnan(limit))
        return 0;
    double share;
    if (sensor->role == ROLE_RAIL) {
        double used = (departure->value - departure->normal) / (limit - departure->normal);
        share = (used - NEAR_SHARE_OF_TOLERANCE) / (1 - NEAR_SHARE_OF_TOLERANCE);
    } else {
        double usual = MAX(departure->usual_peak + circumstances->room_warming, departure->normal);
        double start = MAX(limit - HOT_ZONE, usual - BELOW_USUAL_PEAK);
        share = (departure->value - start) / MAX(limit - start, NARROWEST_ZONE);
    }
    return share > 0 ? MIN(share, 1) : 0;
}

static bool is_beyond_noise(const Sensor *sensor)
{
    const Departure *departure = &sensor->state.departure;
    double excess = departure->value - departure->normal;
    if (departure->is_first ||
        (sensor->role != ROLE_CPU_HEAT && departure->surprise < 2 * NO_SURPRISE))
        return false;
    if (sensor->role == ROLE_RAIL)
        return fabs(excess) >= LEAST_DRIFT * fabs(departure->normal);
    return MAX(excess, departure->crept) >= LEAST_DEGREES;
}

static double points(const Sensor *sensor, const Circumstances *circumstances)
{
    const Departure *departure = &sensor->state.departure;
    double near = nearness(sensor, circumstances);

    /* Disks and memory warm slowly after a job starts, which looks like creep. */
    if (!is_beyond_noise(sensor) || (sensor->role == ROLE_PART_HEAT && near == 0))
        return 0;
    double surprise = (departure->surprise - NO_SURPRISE) / (FULL_SURPRISE - NO_SURPRISE);
    double fan = role_is_heat(sensor->role) ? circumstances->fan_weakness : 0;
    double creep = circumstances->room_warming > 0 ? departure->creep / 2 : departure->creep;
    return creep + FOR_SURPRISE * CLAMP(surprise, -0.5, 1) + FOR_NEARNESS * near +
           FOR_WEAK_FAN * fan + FOR_PROBATION * circumstances->on_probation;
}

/* A job that builds up slowly looks like creep, if nothing says that it is there. */
static bool may_be_fatal(const Sensor *sensor, const Circumstances *circumstances)
{
    if (isnan(outlook_limit_value(sensor)))
        return false;
    return sensor->role == ROLE_RAIL || !circumstances->work_unknown ||
           circumstances->fan_weakness > 0 || nearness(sensor, circumstances) >= NEAR_WITHOUT_GAUGE;
}

static Health weigh(const Sensor *sensor, const Circumstances *circumstances)
{
    const Departure *departure = &sensor->state.departure;
    double share = points(sensor, circumstances) / sensor->criteria.forecast_evidence;
    Health before = share >= STANDING_SHARE ? sensor->state.outlook : HEALTH_HEALTHY;
    if (before == HEALTH_FAILING || (share >= 1 && may_be_fatal(sensor, circumstances)))
        return HEALTH_FAILING;
    bool unmended = circumstances->on_probation && departure->surprise >= SURPRISE_ON_PROBATION;
    if (share >= SUSPECT_SHARE || departure->far_for >= FAR_SECONDS || unmended)
        return HEALTH_SUSPECT;
    return before;
}

void outlook_update(Sensor *sensor, const Circumstances *circumstances)
{
    const Criteria *criteria = &sensor->criteria;
    LimitId limit = outlook_limit(sensor);
    Health outlook = criteria->forecast_horizon > 0 ? weigh(sensor, circumstances) : HEALTH_HEALTHY;

    /* A reading past the limit may be wild, and must earn its verdict by persistence. */
    const Latch *crossed = &sensor->state.crossed[limit];
    if (!crossed->on && crossed->dissent > 0)
        outlook = MIN(outlook, sensor->state.outlook);
    sensor->state.outlook = MIN(outlook, criteria->limits[limit].health);
    sensor->state.outlook_may_be_fatal = outlook != HEALTH_HEALTHY &&
                                         criteria->limits[limit].health == HEALTH_FAILING &&
                                         may_be_fatal(sensor, circumstances);
}

#include "predictor/findings.h"

#include "predictor/company.h"
#include "predictor/forecast.h"
#include "predictor/outlook.h"

#include <math.h>

static const double WEAK_FAN_SECONDS = 900;

static bool is_forecast(const Finding *finding)
{
    return finding->what == FOUND_DEPARTURE || finding->what == FOUND_CLIMB;
}

/* Of two forecasts, the sooner counts. */
static bool is_graver(const Finding *one, const Finding *other)
{
    if (one->health != other->health)
        return one->health > other->health;
    if (one->what != other->what && !(is_forecast(one) && is_forecast(other)))
        return one->what > other->what;
    return fmin(one->time_to_failure, INFINITY) < fmin(other->time_to_failure, INFINITY);
}

static void consider(Finding *worst, Finding finding)
{
    if (finding.health != HEALTH_HEALTHY && is_graver(&finding, worst))
        *worst = finding;
}

/* For a sign that is no more than suspect unless a rule says so. */
static Health by_rule(const Sensor *sensor)
{
    return sensor->criteria.action == ACTION_FAILING ? HEALTH_FAILING : HEALTH_SUSPECT;
}

static void consider_limits(Finding *worst, const Sensor *sensor)
{
    const Limit *limits = sensor->criteria.limits;
    for (LimitId id = 0; id < N_LIMITS; id++) {
        if (!sensor->state.crossed[id].on)
            continue;
        Found what = limit_is_critical(id) ? FOUND_CRITICAL : FOUND_WARNING;
        double time_left = limits[id].health == HEALTH_FAILING ? 0 : NAN;
        consider(worst, (Finding){limits[id].health, what, time_left, sensor, .limit = id});
    }
}

static void consider_fan(Finding *worst, const Sensor *sensor)
{
    /* Past its critical limit as well, it is reported as that, which names the limit. */
    const SensorState *state = &sensor->state;
    if (state->fan.stopped.on && !state->crossed[CRITICAL_BELOW].on)
        consider(worst, (Finding){by_rule(sensor), FOUND_STOPPED_FAN, NAN, .sensor = sensor});
    if (sensor->learner->fan.weak_for >= WEAK_FAN_SECONDS && sensor->learner->fan.speed > 0)
        consider(worst, (Finding){HEALTH_SUSPECT, FOUND_WEAK_FAN, NAN, .sensor = sensor});
}

static void consider_sensor(Finding *worst, const Sensor *sensor, double now)
{
    const SensorState *state = &sensor->state;
    consider_limits(worst, sensor);
    if (state->forecast.health != HEALTH_HEALTHY)
        consider(worst, (Finding){state->forecast.health, FOUND_CLIMB, forecast_time_left(sensor),
                                  .sensor = sensor});
    if (state->outlook != HEALTH_HEALTHY)
        consider(worst, (Finding){state->outlook, FOUND_DEPARTURE, outlook_time_left(sensor),
                                  .sensor = sensor});
    if (state->deserted.on)
        consider(worst, (Finding){HEALTH_SUSPECT, FOUND_LOST_STATE, NAN, .sensor = sensor});
    if (sensor->role == ROLE_FAN)
        consider_fan(worst, sensor);
    if (sensor->role == ROLE_ERROR_COUNT &&
        error_rate_is_high(&sensor->learner->normal.errors, now))
        consider(worst, (Finding){by_rule(sensor), FOUND_ERRORS, NAN, sensor,
                                  .errors = &sensor->learner->normal.errors});
}

static void consider_peers(Finding *worst, const HostModel *model, const Source *source, double now)
{
    for (CircleId id = 0; id < N_CIRCLES; id++) {
        const Oddity *oddity;
        const Sensor *sensor = company_odd_sensor(model, source, id, now, &oddity);
        if (!sensor || !sensor_counts(sensor, now))
            continue;
        if (id == CIRCLE_METRICS)
            consider(worst,
                     (Finding){by_rule(sensor), FOUND_ODD_WORK, NAN, sensor, .oddity = oddity});
        else
            consider(worst, (Finding){HEALTH_SUSPECT, FOUND_ODDITY, NAN, sensor, .oddity = oddity});
    }
}

Finding worst_finding(const HostModel *model, double now)
{
    Finding worst = {.time_to_failure = NAN};
    for (size_t i = 0; i < model->n_sensors; i++) {
        if (sensor_counts(&model->sensors[i], now))
            consider_sensor(&worst, &model->sensors[i], now);
    }
    for (size_t i = 0; i < model->n_sources; i++)
        consider_peers(&worst, model, &model->sources[i], now);

    const LoggedEvent *event = recent_events_worst(&model->events, now);
    if (event)
        consider(&worst, (Finding){event->health, FOUND_EVENT, NAN, .event = event});
    if (error_rate_is_high(&model->errors, now))
        consider(&worst,
                 (Finding){model->health_of_errors, FOUND_ERRORS, NAN, .errors = &model->errors});
    return worst;
}

#include "predictor/wording.h"

#include "predictor/forecast.h"
#include "predictor/outlook.h"
#include "predictor/phrases.h"

#include <math.h>

static void append_reading(GString *text, const char *before, const Sensor *sensor)
{
    append_amount(text, before, sensor->state.reading.value, sensor->info.unit);
}

static void append_about(GString *text, const char *before, double value, const Sensor *sensor)
{
    append_amount(text, before, round_to_digits(value, 2), sensor->info.unit);
}

static const char *relation_to_limit(const Sensor *sensor, LimitId id)
{
    double inside = headroom(&sensor->criteria, id, sensor->state.reading.value);
    if (inside > 0)
        return "not yet clear of";
    if (inside == 0)
        return "at";
    return limit_is_upper(id) ? "above" : "below";
}

static void append_crossing(GString *text, const Sensor *sensor, LimitId id)
{
    const SensorState *state = &sensor->state;
    if (sensor->info.discrete) {
        append_states(text, state->crossed[id].dissent ? " reported " : " reports ", sensor,
                      state->states[id]);
        return;
    }
    append_reading(text, " is ", sensor);
    g_string_append_printf(text, ", %s its %s limit", relation_to_limit(sensor, id),
                           limit_is_critical(id) ? "critical" : "warning");
    append_limit(text, " of ", sensor, id);
}

static void append_fan(GString *text, const Sensor *sensor)
{
    const Fan *fan = &sensor->learner->fan;
    append_reading(text, " is at ", sensor);
    if (sensor->state.reading.value == 0)
        return;
    if (fan->last_weakness > 0)
        append_about(text, ", where its siblings call for about ", fan_expected_speed(fan), sensor);
    else if (sensor->state.fan.slowed.on)
        append_about(text, ", down from about ", fan->normal->usual_speed, sensor);
}

static const Sensor *weakest_fan(const HostModel *model, double now)
{
    const Sensor *weakest = host_model_worst_fan(model, now).sensor;
    double weakness = weakest ? 1 : 0;
    for (const Sensor *fan = model->sensors; fan < model->sensors + model->n_sensors; fan++) {
        if (fan->role == ROLE_FAN && sensor_counts(fan, now) &&
            fan->learner->fan.weakness > weakness) {
            weakest = fan;
            weakness = fan->learner->fan.weakness;
        }
    }
    return weakest;
}

/* Returns whether there was one. */
static bool append_weak_fan(GString *text, const HostModel *model, const Sensor *heated, double now)
{
    const Sensor *fan = weakest_fan(model, now);
    if (!fan || heated->criteria.quantity != QUANTITY_TEMPERATURE)
        return false;
    g_string_append(text, " while ");
    append_name(text, model, fan);
    append_fan(text, fan);
    return true;
}

static void append_climb(GString *text, const HostModel *model, const Sensor *sensor, double now)
{
    const Forecast *forecast = &sensor->state.forecast;
    double unconfirmed = sensor->state.reading.time - forecast->confirmed;
    bool fading = unconfirmed > (forecast->expires - forecast->confirmed) / 2;
    append_reading(text, " is ", sensor);
    append_slope(text, fading ? " and was " : " and ", forecast->slope, sensor->info.unit);

    LimitId warning = limit_is_upper(forecast->limit) ? WARN_ABOVE : WARN_BELOW;
    if (!append_weak_fan(text, model, sensor, now) && sensor->state.crossed[warning].on)
        append_limit(text, ", past its warning limit of ", sensor, warning);

    double time_left = forecast_time_left(sensor);
    append_limit(text, time_left > 0 ? "; " : "; it has reached ", sensor, forecast->limit);
    if (time_left > 0)
        append_time_left(text, time_left);
}

static void append_conditions(GString *text, const Conditions *conditions)
{
    static const char *const units[] = {[GAUGE_CURRENT] = "A", [GAUGE_POWER] = "W"};
    if (gauge_is_exact(conditions->gauge))
        append_amount(text, " for ", round_to_digits(conditions->gauge_reading, 3),
                      units[conditions->gauge]);
    else if (conditions->gauge == GAUGE_LOAD)
        append_amount(text, " for a load of ", round_to_digits(conditions->gauge_reading, 2), "");
}

static void append_excess(GString *text, const Sensor *sensor)
{
    const Departure *departure = &sensor->state.departure;
    const char *unit = sensor->info.unit;
    double excess = departure->value - departure->normal;
    if (sensor->role == ROLE_RAIL) {
        append_amount(text, " is ", round_to_digits(departure->value, 4), unit);
        append_amount(text, ", ", round_to_digits(fabs(100 * excess / departure->normal), 2), "");
        append_amount(text, excess > 0 ? "% above its normal " : "% below its normal ",
                      round_to_digits(departure->normal, 4), unit);
        return;
    }
    append_amount(text, " is ", round(departure->value), unit);
    if (excess <= departure->crept / 2 || sensor->learner->heat.conditions.gauge == GAUGE_NONE) {
        append_amount(text, ", up ", round(departure->crept), unit);
        g_string_append(text, " for no known cause");
        return;
    }
    append_amount(text, ", ", round(excess), unit);
    g_string_append(text, " above its normal");
    append_conditions(text, &sensor->learner->heat.conditions);
}

static void append_departure(GString *text, const HostModel *model, const Sensor *sensor,
                             double now)
{
    append_excess(text, sensor);
    if (model->probation.on)
        g_string_append(text, " since its repair");
    if (sensor->state.departure.slope != 0)
        append_slope(text, " and ", sensor->state.departure.slope, sensor->info.unit);
    append_weak_fan(text, model, sensor, now);

    double time_left = outlook_time_left(sensor);
    if (!(time_left > 0))
        return;
    LimitId limit = outlook_limit(sensor);
    if (isnan(sensor->criteria.limits[limit].value))
        append_amount(text, "; ", round_to_digits(outlook_limit_value(sensor), 3),
                      sensor->info.unit);
    else
        append_limit(text, "; ", sensor, limit);
    append_time_left(text, time_left);
}

static void append_stopped_fan(GString *text, const Sensor *fan)
{
    append_reading(text, " is ", fan);
    g_string_append(text, fan->state.reading.value == 0 ? ": it has stopped" : " but had stopped");
    append_about(text, " after turning at about ", fan->learner->normal.fan.usual_speed, fan);
}

static void append_oddity(GString *text, const Sensor *sensor, const Oddity *oddity)
{
    double percent = 100 * expm1(oddity->value - oddity->peers_value);
    if (sensor->role == ROLE_CPU_HEAT) {
        g_string_append_printf(
            text, " runs %.0f%% further above its inlet air, for its power and fans,", percent);
    } else if (sensor->role == ROLE_FAN) {
        g_string_append_printf(text, " turns %.0f%% slower, beside the host's other fans,",
                               -percent);
    } else if (sensor->role == ROLE_RAIL) {
        g_string_append_printf(text, " is %.0f%% %s", fabs(percent),
                               percent > 0 ? "higher" : "lower");
    } else {
        append_amount(text, " is ", round_to_digits(oddity->value, 3), sensor->info.unit);
        append_amount(text, ", against ", round_to_digits(oddity->peers_value, 3),
                      sensor->info.unit);
        g_string_append_printf(text, " on %zu like hosts", oddity->n_peers);
        return;
    }
    g_string_append_printf(text, " than on %zu like hosts", oddity->n_peers);
}

static void append_errors(GString *text, const ErrorRate *errors, double now)
{
    g_string_append_printf(
        text, " has counted about %.0f corrected memory errors in a day, where %.0f are usual",
        error_rate_recent(errors, now), errors->usual);
}

static void append_event(GString *text, const LoggedEvent *event)
{
    g_string_append_printf(text, " logged a critical event%s%s: %s",
                           *event->sensor_name ? " for " : "", event->sensor_name, event->text);
}

char *describe_finding(const HostModel *model, const Finding *finding, double now)
{
    if (finding->what == FOUND_NOTHING)
        return NULL;
    const Sensor *sensor = finding->sensor;
    g_assert(sensor || finding->what == FOUND_EVENT || finding->what == FOUND_ERRORS);
    GString *text = g_string_new(sensor ? NULL : "the BMC");
    if (sensor)
        append_name(text, model, sensor);

    switch (finding->what) {
    case FOUND_NOTHING:
        break;
    case FOUND_ODD_WORK:
    case FOUND_ODDITY:
        append_oddity(text, sensor, finding->oddity);
        break;
    case FOUND_EVENT:
        append_event(text, finding->event);
        break;
    case FOUND_ERRORS:
        append_errors(text, finding->errors, now);
        break;
    case FOUND_LOST_STATE:
        append_states(text, " no longer reports ", sensor, sensor->state.lost_states);
        break;
    case FOUND_WEAK_FAN:
        append_fan(text, sensor);
        break;
    case FOUND_WARNING:
    case FOUND_CRITICAL:
        append_crossing(text, sensor, finding->limit);
        break;
    case FOUND_DEPARTURE:
        append_departure(text, model, sensor, now);
        break;
    case FOUND_CLIMB:
        append_climb(text, model, sensor, now);
        break;
    case FOUND_STOPPED_FAN:
        append_stopped_fan(text, sensor);
        break;
    }
    return g_string_free(text, false);
}

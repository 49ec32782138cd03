#include "predictor/wording.h"

#include "predictor/forecast.h"

#include <math.h>

enum {
    MAX_FAULTS_NAMED = 4
};

static bool shares_name(const HostModel *model, const Sensor *sensor)
{
    for (size_t i = 0; i < model->n_sensors; i++) {
        const Sensor *other = &model->sensors[i];
        if (other != sensor && g_str_equal(other->info.name, sensor->info.name))
            return true;
    }
    return false;
}

static void append_name(GString *text, const HostModel *model, const Sensor *sensor)
{
    g_string_append(text, sensor->info.name);
    if (shares_name(model, sensor))
        g_string_append_printf(text, " (%s)", sensor->info.key);
}

static void append_amount(GString *text, const char *before, double value, const Sensor *sensor)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    bool large = fabs(value) >= 1e5 && fabs(value) < 1e15;
    g_ascii_formatd(number, sizeof number, large ? "%.0f" : "%.5g", value);
    const char *unit = sensor->info.unit;
    g_string_append_printf(text, "%s%s%s%s", before, number, *unit ? " " : "", unit);
}

static void append_limit(GString *text, const char *before, const Sensor *sensor, LimitId id)
{
    const Limit *limit = &sensor->criteria.limits[id];
    append_amount(text, before, limit->value, sensor);
    if (limit->set_by && limit->set_by->origin)
        g_string_append_printf(text, " (set at %s)", limit->set_by->origin);
}

static void append_duration(GString *text, double seconds)
{
    if (seconds < 120)
        g_string_append_printf(text, "%.0f s", ceil(seconds));
    else if (seconds < 2 * 3600)
        g_string_append_printf(text, "%.0f min", seconds / 60);
    else
        g_string_append_printf(text, "%.0f h", seconds / 3600);
}

static double two_digits(double positive)
{
    double unit = pow(10, floor(log10(positive)) - 1);
    return round(positive / unit) * unit;
}

static GString *begin_with_reading(const HostModel *model, const Sensor *sensor)
{
    GString *text = g_string_new(NULL);
    append_name(text, model, sensor);
    append_amount(text, " is ", sensor->state.reading.value, sensor);
    return text;
}

static char *describe_states(const HostModel *model, const Sensor *sensor, LimitId id)
{
    GString *text = g_string_new(NULL);
    append_name(text, model, sensor);
    const char *separator = sensor->state.crossed[id].dissent ? " reported " : " reports ";
    unsigned states = sensor->state.states[id];
    for (unsigned bit = 0; states; bit++, states >>= 1) {
        if (!(states & 1))
            continue;
        if (bit < sensor->info.n_state_names && *sensor->info.state_names[bit])
            g_string_append_printf(text, "%s\"%s\"", separator, sensor->info.state_names[bit]);
        else
            g_string_append_printf(text, "%sstate %u", separator, bit);
        separator = " and ";
    }
    return g_string_free(text, false);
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

char *describe_crossing(const HostModel *model, const Sensor *sensor, LimitId id)
{
    if (sensor->info.discrete)
        return describe_states(model, sensor, id);

    GString *text = begin_with_reading(model, sensor);
    g_string_append_printf(text, ", %s its %s limit", relation_to_limit(sensor, id),
                           limit_is_critical(id) ? "critical" : "warning");
    append_limit(text, " of ", sensor, id);
    return g_string_free(text, false);
}

static void append_weak_fan(GString *text, const HostModel *model, const Sensor *fan)
{
    const FanState *state = &fan->state.fan;
    double speed = fan->state.reading.value;
    g_string_append(text, " while ");
    append_name(text, model, fan);
    append_amount(text, " is at ", speed, fan);
    if (speed > 0 && state->slowed.on)
        append_amount(text, ", down from about ", two_digits(state->usual_speed), fan);
}

static void append_support(GString *text, const HostModel *model, const Sensor *sensor, double now)
{
    const Sensor *fan = host_model_worst_fan(model, now).sensor;
    LimitId warning = limit_is_upper(sensor->state.forecast.limit) ? WARN_ABOVE : WARN_BELOW;
    if (fan && sensor->criteria.quantity == QUANTITY_TEMPERATURE)
        append_weak_fan(text, model, fan);
    else if (sensor->state.crossed[warning].on)
        append_limit(text, ", past its warning limit of ", sensor, warning);
}

char *describe_forecast(const HostModel *model, const Sensor *sensor, double now)
{
    const Forecast *forecast = &sensor->state.forecast;
    double unconfirmed = sensor->state.reading.time - forecast->confirmed;
    bool fading = unconfirmed > (forecast->expires - forecast->confirmed) / 2;

    GString *text = begin_with_reading(model, sensor);
    g_string_append(text, fading ? " and was " : " and ");
    append_amount(text, forecast->slope > 0 ? "rising " : "falling ",
                  two_digits(fabs(forecast->slope) * 60), sensor);
    g_string_append(text, "/min");
    append_support(text, model, sensor, now);

    double time_left = forecast_time_left(sensor);
    append_limit(text, time_left > 0 ? "; " : "; it has reached ", sensor, forecast->limit);
    if (time_left > 0) {
        g_string_append(text, " in about ");
        append_duration(text, time_left);
    }
    return g_string_free(text, false);
}

char *describe_stopped_fan(const HostModel *model, const Sensor *fan)
{
    GString *text = begin_with_reading(model, fan);
    g_string_append(text, fan->state.reading.value == 0 ? ": it has stopped" : " but had stopped");
    append_amount(text, " after turning at about ", two_digits(fan->state.fan.usual_speed), fan);
    return g_string_free(text, false);
}

char *describe_event(const LoggedEvent *event)
{
    return g_strdup_printf("the BMC logged a critical event%s%s: %s",
                           *event->sensor_name ? " for " : "", event->sensor_name, event->text);
}

static bool is_idle_fan(const Sensor *sensor)
{
    return sensor->criteria.quantity == QUANTITY_FAN_SPEED && sensor->state.junk.value == 0;
}

static void append_faults(GString *text, const HostModel *model, double now, bool idle_fans)
{
    const char *heading = idle_fans ? "fans that have never turned" : "impossible readings";
    unsigned count = 0;
    for (size_t i = 0; i < model->n_sensors; i++) {
        const Sensor *sensor = &model->sensors[i];
        if (!sensor_is_faulty(sensor, now) || is_idle_fan(sensor) != idle_fans ||
            ++count > MAX_FAULTS_NAMED)
            continue;
        if (count == 1)
            g_string_append_printf(text, "%s%s: ", text->len ? "; " : "", heading);
        else
            g_string_append(text, ", ");
        append_name(text, model, sensor);
        if (!idle_fans)
            append_amount(text, " at ", sensor->state.junk.value, sensor);
    }
    if (count > MAX_FAULTS_NAMED)
        g_string_append_printf(text, " and %u more", count - MAX_FAULTS_NAMED);
}

char *describe_faults(const HostModel *model, double now)
{
    for (size_t i = 0; i < model->n_sensors; i++) {
        if (sensor_is_faulty(&model->sensors[i], now)) {
            GString *text = g_string_new(NULL);
            append_faults(text, model, now, false);
            append_faults(text, model, now, true);
            return g_string_free(text, false);
        }
    }
    return NULL;
}

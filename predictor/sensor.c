#include "predictor/sensor.h"

#include "predictor/plausibility.h"

#include <math.h>

/* Long enough that a fan which wears out over an hour or two is not taken for normal. */
static const double FAN_MEMORY_SECONDS = 6 * 3600;

/* Shares of a fan's usual speed. */
static const double FAN_SLOWED_BELOW = 0.5;
static const double FAN_RECOVERED_ABOVE = 0.6;

static const Reading NO_READING = {NAN, -INFINITY, -INFINITY};

static char *copy_text(const char *text)
{
    return g_strdup(text ? text : "");
}

static SensorInfo copy_info(const SensorInfo *info)
{
    char **state_names = g_new0(char *, info->n_state_names + 1);
    for (size_t i = 0; i < info->n_state_names; i++)
        state_names[i] = copy_text(info->state_names[i]);

    SensorInfo copy = *info;
    copy.key = copy_text(info->key);
    copy.name = copy_text(info->name);
    copy.kind = copy_text(info->kind);
    copy.unit = copy_text(info->unit);
    copy.state_names = (const char *const *)state_names;
    return copy;
}

void sensor_init(Sensor *sensor, const SensorInfo *info, const Policy *policy)
{
    *sensor = (Sensor){.info = copy_info(info)};
    sensor->criteria = criteria_for_sensor(policy, &sensor->info);
    Quantity quantity = sensor->criteria.quantity;
    if (quantity == QUANTITY_TEMPERATURE || quantity == QUANTITY_VOLTAGE)
        sensor->trend = trend_new();
    sensor_reset(sensor);
}

void sensor_clear(Sensor *sensor)
{
    g_free((char *)sensor->info.key);
    g_free((char *)sensor->info.name);
    g_free((char *)sensor->info.kind);
    g_free((char *)sensor->info.unit);
    g_strfreev((char **)sensor->info.state_names);
    g_free(sensor->trend);
}

void sensor_reset(Sensor *sensor)
{
    sensor->state = (SensorState){.reading = NO_READING, .junk = NO_READING};
    if (sensor->trend)
        trend_clear(sensor->trend);
}

static bool limit_moved(const Criteria *before, const Criteria *after, LimitId id)
{
    double old = before->limits[id].value;
    double new = after->limits[id].value;
    return after->quantity != QUANTITY_STATES && old != new && !(isnan(old) && isnan(new));
}

static void drop_outdated_forecast(Sensor *sensor, const Criteria *before)
{
    const Criteria *after = &sensor->criteria;
    LimitId id = sensor->state.forecast.limit;
    if (limit_moved(before, after, id) || before->limits[id].health != after->limits[id].health ||
        before->forecast_window != after->forecast_window ||
        before->forecast_horizon != after->forecast_horizon)
        sensor->state.forecast = (Forecast){0};
}

void sensor_inherit(Sensor *sensor, Sensor *older)
{
    if (sensor->criteria.quantity != older->criteria.quantity ||
        !g_str_equal(sensor->info.unit, older->info.unit))
        return;

    sensor->state = older->state;
    g_free(sensor->trend);
    sensor->trend = g_steal_pointer(&older->trend);
    for (LimitId id = 0; id < N_LIMITS; id++) {
        if (limit_moved(&older->criteria, &sensor->criteria, id))
            sensor->state.crossed[id] = (Latch){0};
    }
    drop_outdated_forecast(sensor, &older->criteria);
}

void sensor_set_policy(Sensor *sensor, const Policy *policy)
{
    const Criteria before = sensor->criteria;
    sensor->criteria = criteria_for_sensor(policy, &sensor->info);

    const Criteria *criteria = &sensor->criteria;
    double value = sensor->state.reading.value;
    for (LimitId id = 0; id < N_LIMITS; id++) {
        Latch *crossed = &sensor->state.crossed[id];
        if (limit_moved(&before, criteria, id)) {
            bool past = is_plausible(criteria, value) && headroom(criteria, id, value) <= 0;
            *crossed = (Latch){.on = past};
        }
        latch_settle(crossed, criteria->persistence);
    }
    latch_settle(&sensor->state.fan.stopped, criteria->persistence);
    drop_outdated_forecast(sensor, &before);
}

static void observe_limits(Sensor *sensor, double value)
{
    const Criteria *criteria = &sensor->criteria;
    for (LimitId id = 0; id < N_LIMITS; id++) {
        Latch *crossed = &sensor->state.crossed[id];
        double band = crossed->on ? criteria->limits[id].hysteresis : 0;
        latch_observe(crossed, headroom(criteria, id, value) <= band, criteria->persistence);
    }
}

static void observe_states(Sensor *sensor, LimitId id, unsigned states)
{
    latch_observe(&sensor->state.crossed[id], states != 0, sensor->criteria.persistence);
    if (states)
        sensor->state.states[id] = states;
}

static void observe_fan(FanState *fan, double speed, double elapsed, int persistence)
{
    if (fan->usual_speed == 0)
        fan->usual_speed = speed;
    else if (speed > 0)
        fan->usual_speed += (speed - fan->usual_speed) * elapsed / (elapsed + FAN_MEMORY_SECONDS);

    double slow = fan->usual_speed * (fan->slowed.on ? FAN_RECOVERED_ABOVE : FAN_SLOWED_BELOW);
    latch_observe(&fan->stopped, speed == 0, persistence);
    latch_observe(&fan->slowed, speed < slow, persistence);
}

/* A sensor that returns from a long absence must not bring its old verdict back. */
static void forget_conclusions(Sensor *sensor)
{
    SensorState old = sensor->state;
    sensor_reset(sensor);
    sensor->state.fan.usual_speed = old.fan.usual_speed;
}

static void observe_truth(Sensor *sensor, Reading reading)
{
    if (!sensor_is_current(sensor, reading.time))
        forget_conclusions(sensor);

    SensorState *state = &sensor->state;
    int persistence = sensor->criteria.persistence;
    latch_observe(&state->faulty, false, persistence);
    if (sensor->info.discrete) {
        unsigned states = (unsigned)reading.value;
        unsigned critical = sensor->info.critical_states;
        observe_states(sensor, WARN_ABOVE, states & (sensor->info.warn_states | critical));
        observe_states(sensor, CRITICAL_ABOVE, states & critical);
    } else {
        observe_limits(sensor, reading.value);
    }
    if (sensor->criteria.quantity == QUANTITY_FAN_SPEED) {
        double elapsed = isnan(state->reading.value) ? 0 : reading.time - state->reading.time;
        observe_fan(&state->fan, reading.value, fmax(elapsed, 0), persistence);
    }
    if (sensor->trend)
        trend_add(sensor->trend, reading.time, reading.value);
    state->reading = reading;
}

void sensor_observe(Sensor *sensor, Reading reading)
{
    if (isnan(reading.value))
        return;

    SensorState *state = &sensor->state;
    bool never_turned = sensor->criteria.quantity == QUANTITY_FAN_SPEED && reading.value == 0 &&
                        state->fan.usual_speed == 0;
    if (never_turned || !is_plausible(&sensor->criteria, reading.value)) {
        state->junk = reading;
        state->faulty = (Latch){.on = true};
    } else {
        observe_truth(sensor, reading);
    }
}

bool sensor_is_current(const Sensor *sensor, double now)
{
    return now <= sensor->state.reading.expires;
}

bool sensor_is_faulty(const Sensor *sensor, double now)
{
    return sensor->state.faulty.on && now <= sensor->state.junk.expires &&
           sensor->criteria.action != ACTION_IGNORE;
}

FanCondition sensor_fan_condition(const Sensor *sensor, double now)
{
    const SensorState *state = &sensor->state;
    if (sensor->criteria.quantity != QUANTITY_FAN_SPEED || sensor->criteria.action == ACTION_IGNORE)
        return FAN_WELL;
    if (!sensor_is_current(sensor, now))
        return FAN_WELL;
    if (state->fan.stopped.on || state->crossed[WARN_BELOW].on || state->crossed[CRITICAL_BELOW].on)
        return FAN_FAILED;
    return state->fan.slowed.on ? FAN_DOUBTFUL : FAN_WELL;
}

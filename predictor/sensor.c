#include "predictor/sensor.h"

#include "predictor/plausibility.h"

#include <math.h>
#include <string.h>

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

static void drop_conclusions(Sensor *sensor)
{
    sensor->state = (SensorState){.reading = NO_READING, .junk = NO_READING, .tally.mean = NAN};
    if (sensor->trend)
        trend_clear(sensor->trend);
}

void sensor_init(Sensor *sensor, const SensorInfo *info, const Policy *policy)
{
    *sensor = (Sensor){.info = copy_info(info)};
    sensor->role = role_of(&sensor->info);
    sensor->learner = learner_new(sensor->role, &sensor->info);
    sensor->criteria = criteria_for_sensor(policy, &sensor->info);
    Quantity quantity = sensor->criteria.quantity;
    if (quantity == QUANTITY_TEMPERATURE || quantity == QUANTITY_VOLTAGE)
        sensor->trend = trend_new();
    drop_conclusions(sensor);
}

void sensor_clear(Sensor *sensor)
{
    g_free((char *)sensor->info.key);
    g_free((char *)sensor->info.name);
    g_free((char *)sensor->info.kind);
    g_free((char *)sensor->info.unit);
    g_strfreev((char **)sensor->info.state_names);
    g_free(sensor->trend);
    g_free(sensor->learner);
}

void sensor_note_repair(Sensor *sensor, bool forget_normal)
{
    drop_conclusions(sensor);
    if (!sensor->learner)
        return;
    Normal *normal = &sensor->learner->normal;
    if (forget_normal || sensor->role == ROLE_ERROR_COUNT)
        memset(normal, 0, sizeof *normal);
    else if (role_is_heat(sensor->role))
        normal->heat.far_for = 0;
    else if (sensor->role == ROLE_RAIL)
        normal->rail.far_for = 0;
    learner_restart(sensor->learner, sensor->role, &sensor->info);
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

bool sensor_inherit(Sensor *sensor, Sensor *older)
{
    if (sensor->criteria.quantity != older->criteria.quantity || sensor->role != older->role ||
        !g_str_equal(sensor->info.unit, older->info.unit))
        return false;

    sensor->state = older->state;
    g_free(sensor->trend);
    sensor->trend = g_steal_pointer(&older->trend);
    g_free(sensor->learner);
    sensor->learner = g_steal_pointer(&older->learner);
    if (sensor->role == ROLE_REDUNDANCY)
        learner_restart(sensor->learner, sensor->role, &sensor->info);
    for (LimitId id = 0; id < N_LIMITS; id++) {
        if (limit_moved(&older->criteria, &sensor->criteria, id))
            sensor->state.crossed[id] = (Latch){0};
    }
    drop_outdated_forecast(sensor, &older->criteria);
    return true;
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

static void observe_limits(Sensor *sensor, double value, int persistence)
{
    const Criteria *criteria = &sensor->criteria;
    for (LimitId id = 0; id < N_LIMITS; id++) {
        if (isnan(criteria->limits[id].value))
            continue;
        Latch *crossed = &sensor->state.crossed[id];
        double band = crossed->on ? criteria->limits[id].hysteresis : 0;
        latch_observe(crossed, headroom(criteria, id, value) <= band, persistence);
    }
}

static void latch_states(Latch *latch, unsigned *shown, unsigned states, int persistence)
{
    latch_observe(latch, states != 0, persistence);
    if (states)
        *shown = states;
}

static void observe_states(Sensor *sensor, unsigned states, int persistence)
{
    SensorState *state = &sensor->state;
    if (sensor->role == ROLE_REDUNDANCY) {
        Redundancy *redundancy = &sensor->learner->redundancy;
        redundancy_observe(redundancy, states);
        latch_states(&state->deserted, &state->lost_states, redundancy_lost(redundancy, states),
                     persistence);
    }
    unsigned critical = states & sensor->info.critical_states;
    unsigned warning = states & sensor->info.warn_states & ~sensor_states_as_built(sensor);
    latch_states(&state->crossed[WARN_ABOVE], &state->states[WARN_ABOVE], warning | critical,
                 persistence);
    latch_states(&state->crossed[CRITICAL_ABOVE], &state->states[CRITICAL_ABOVE], critical,
                 persistence);
}

static void observe_fan(Sensor *sensor, double speed, double elapsed, int persistence)
{
    double *usual = &sensor->learner->normal.fan.usual_speed;
    if (*usual == 0)
        *usual = speed;
    else if (speed > 0)
        *usual += (speed - *usual) * elapsed / (elapsed + FAN_MEMORY_SECONDS);

    FanState *fan = &sensor->state.fan;
    double slow = *usual * (fan->slowed.on ? FAN_RECOVERED_ABOVE : FAN_SLOWED_BELOW);
    latch_observe(&fan->stopped, speed == 0, persistence);
    latch_observe(&fan->slowed, speed < slow, persistence);
}

/* With no critical limit, there is nothing to climb towards. */
static double climb_window(const Criteria *criteria)
{
    const Limit *limits = criteria->limits;
    bool unlimited = isnan(limits[CRITICAL_ABOVE].value) && isnan(limits[CRITICAL_BELOW].value);
    return unlimited ? 0 : criteria->forecast_window;
}

static void observe_truth(Sensor *sensor, Reading reading)
{
    /* A sensor that returns from a long absence must not bring its old verdict back. */
    SensorState *state = &sensor->state;
    if (reading.time > state->reading.expires)
        drop_conclusions(sensor);

    double elapsed = isnan(state->reading.value) ? 0 : MAX(reading.time - state->reading.time, 0);
    int persistence = sensor->criteria.persistence;
    if (elapsed >= sensor->criteria.patience)
        persistence = MIN(persistence, 2);

    latch_observe(&state->faulty, false, persistence);
    if (sensor->info.discrete)
        observe_states(sensor, (unsigned)reading.value, persistence);
    else
        observe_limits(sensor, reading.value, persistence);
    if (sensor->role == ROLE_FAN)
        observe_fan(sensor, reading.value, elapsed, persistence);
    else if (sensor->role == ROLE_ERROR_COUNT)
        error_rate_count(&sensor->learner->normal.errors, reading.time, reading.value);
    if (sensor->trend)
        trend_add(sensor->trend, reading.time, reading.value, climb_window(&sensor->criteria));
    if (sensor->role != ROLE_FAN || reading.value > 0 || state->fan.stopped.on) {
        state->tally.sum += reading.value;
        state->tally.count++;
    }
    state->reading = reading;
}

static bool can_be_true(const Sensor *sensor, double value)
{
    if (sensor->role == ROLE_FAN && value == 0)
        return sensor->learner->normal.fan.usual_speed > 0; /* or else the header is empty */
    if (sensor->role == ROLE_RAIL && rail_rules_out(&sensor->learner->normal.rail, value))
        return false;
    return is_plausible(&sensor->criteria, value);
}

void sensor_observe(Sensor *sensor, Reading reading)
{
    if (isnan(reading.value))
        return;

    SensorState *state = &sensor->state;
    if (!can_be_true(sensor, reading.value)) {
        state->junk = reading;
        state->faulty = (Latch){.on = true};
    } else {
        observe_truth(sensor, reading);
    }
}

unsigned sensor_states_as_built(const Sensor *sensor)
{
    if (sensor->role != ROLE_REDUNDANCY || sensor->criteria.action != ACTION_DEFAULT)
        return 0;
    return redundancy_as_built(&sensor->learner->redundancy);
}

bool sensor_is_faulty(const Sensor *sensor, double now)
{
    return sensor->state.faulty.on && now <= sensor->state.junk.expires &&
           sensor->criteria.action != ACTION_IGNORE;
}

FanCondition sensor_fan_condition(const Sensor *sensor, double now)
{
    const SensorState *state = &sensor->state;
    if (sensor->role != ROLE_FAN || !sensor_counts(sensor, now))
        return FAN_WELL;
    if (state->fan.stopped.on || state->crossed[WARN_BELOW].on || state->crossed[CRITICAL_BELOW].on)
        return FAN_FAILED;
    return state->fan.slowed.on || sensor->learner->fan.weakness == 1 ? FAN_DOUBTFUL : FAN_WELL;
}

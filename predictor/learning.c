#include "predictor/learning.h"

#include "predictor/company.h"
#include "predictor/outlook.h"
#include "predictor/probation.h"

#include <math.h>

/* Inlet sensors flicker by this much, and nothing downstream of them follows. */
static const double INLET_PLAY = 2;

/* In standard deviations. */
static const double EXPLAINED_BELOW = 1.5;
static const double UNEXPLAINED_ABOVE = 5;

static const Role gauge_roles[] = {
    [GAUGE_LOAD] = ROLE_LOAD,
    [GAUGE_CURRENT] = ROLE_CURRENT,
    [GAUGE_POWER] = ROLE_POWER,
};

typedef double Reader(const Sensor *sensor);

static double step_mean(const Sensor *sensor)
{
    return sensor->state.tally.mean;
}

static double newest(const Sensor *sensor)
{
    return sensor->state.reading.value;
}

/* Power supplies share their load, so only the sum of all that have ever answered means anything.
 */
static double read_gauge(const HostModel *model, Gauge gauge, Reader *read, double now)
{
    double sum = 0;
    bool any = false;
    for (const Sensor *sensor = model->sensors; sensor < model->sensors + model->n_sensors;
         sensor++) {
        if (sensor->role != gauge_roles[gauge] || !sensor_counts(sensor, now))
            continue;
        sum += read(sensor);
        any = true;
    }
    return any && (sum > 0 || (sum == 0 && gauge == GAUGE_LOAD)) ? sum : NAN;
}

static Gauge best_gauge(const HostModel *model, Reader *read, double now, double *reading)
{
    for (Gauge gauge = GAUGE_POWER; gauge > GAUGE_NONE; gauge--) {
        *reading = read_gauge(model, gauge, read, now);
        if (!isnan(*reading))
            return gauge;
    }
    *reading = 0;
    return GAUGE_NONE;
}

static void close_tally(Tally *tally)
{
    *tally = (Tally){.mean = tally->count ? tally->sum / tally->count : NAN};
}

static void learn_inlet(double *usual, double mean, Step step)
{
    if (*usual == 0)
        *usual = mean;
    *usual += air_lesson(mean - *usual, step.elapsed);
}

static double with_play(double held, double reading)
{
    return isnan(held) ? reading : CLAMP(held, reading - INLET_PLAY, reading + INLET_PLAY);
}

/* A load from another source is that of dom0, whose gmond does not see the guests' work. */
static bool has_load(const HostModel *model, const Source *source)
{
    for (size_t i = source->first; i < source->first + source->n_sensors; i++) {
        if (model->sensors[i].role == ROLE_LOAD)
            return true;
    }
    return false;
}

/* The sensors that say what the temperatures should be. */
static Conditions follow_conditions(HostModel *model, Source *source, Step step)
{
    Surroundings *around = &source->surroundings;
    const Sensor *inlet = host_model_inlet(model, step.time);
    if (!inlet)
        around->inlet = NAN;
    else if (!isnan(step_mean(inlet)))
        around->inlet = with_play(around->inlet, step_mean(inlet));

    double reading;
    Gauge gauge = best_gauge(model, step_mean, step.time, &reading);
    if (gauge != GAUGE_NONE)
        workload_observe(&around->workload, gauge, reading);
    around->work_known = gauge_is_exact(gauge) || (gauge == GAUGE_LOAD && has_load(model, source));
    if (source->n_fans > 0)
        airflow_observe(&around->airflow, source->fans, source->n_fans, step);
    return (Conditions){
        .inlet = around->inlet,
        .gauge = gauge,
        .gauge_reading = reading,
        .work = gauge == GAUGE_NONE ? 0 : around->workload.level,
        .burst = gauge == GAUGE_NONE ? 0 : around->workload.last_raw - around->workload.level,
        .airflow = around->airflow.credited,
        .in_warm_room = model->in_warm_room,
    };
}

static void take_mean(Sensor *sensor, Step step)
{
    close_tally(&sensor->state.tally);
    double mean = step_mean(sensor);
    if (sensor->role == ROLE_FAN)
        sensor->learner->fan.speed = sensor->criteria.action == ACTION_IGNORE ? NAN : mean;
    else if (sensor->role == ROLE_INLET && !isnan(mean))
        learn_inlet(&sensor->learner->normal.usual_inlet, mean, step);
}

static void take_step(HostModel *model, Source *source, Step step)
{
    Sensor *first = &model->sensors[source->first], *end = first + source->n_sensors;
    for (Sensor *sensor = first; sensor < end; sensor++)
        take_mean(sensor, step);

    Conditions conditions = follow_conditions(model, source, step);
    step.may_learn &= source->surroundings.airflow.weakness == 0 && !model->in_warm_room;
    for (Sensor *sensor = first; sensor < end; sensor++) {
        double mean = step_mean(sensor);
        if (isnan(mean))
            continue;
        if (role_is_heat(sensor->role))
            sensor->state.departure = heat_observe(&sensor->learner->heat, mean, &conditions, step);
        else if (sensor->role == ROLE_RAIL)
            sensor->state.departure = rail_observe(&sensor->learner->rail, mean, step);
    }
}

void learning_judge(const HostModel *model, const Source *source)
{
    bool has_inlet = !isnan(source->surroundings.inlet);
    Circumstances circumstances = {
        .fan_weakness = source->surroundings.airflow.weakness,
        .room_warming = model->in_warm_room ? fmax(host_model_warming(model, source->time), 0) : 0,
        .work_unknown = !source->surroundings.work_known,
        .on_probation = model->probation.on,
    };
    for (size_t i = source->first; i < source->first + source->n_sensors; i++) {
        Sensor *sensor = &model->sensors[i];
        if (role_is_heat(sensor->role) && model->in_warm_room && !has_inlet)
            sensor->state.outlook = HEALTH_HEALTHY; /* the room's share of the heat is unknown */
        else if (role_is_heat(sensor->role) || sensor->role == ROLE_RAIL)
            outlook_update(sensor, &circumstances);
    }
}

void learning_advance(HostModel *model, Source *source)
{
    /* The slack keeps a row that comes a moment early from doubling its step. */
    double elapsed = source->time - source->step_began;
    if (elapsed >= 0 && elapsed < 0.9 * STEP_SECONDS)
        return;
    source->step_began = source->time;
    elapsed = elapsed > 0 ? MIN(elapsed, LONGEST_INTERVAL_SECONDS) : STEP_SECONDS;

    take_step(model, source, (Step){source->time, elapsed, .may_learn = !model->probation.on});
    learning_judge(model, source);
    company_show(model, source, CIRCLE_HARDWARE);
    if (model->probation.on)
        probation_review(model, source, elapsed);
}

Blame learning_blame(const HostModel *model, const Source *source, const Sensor *sensor)
{
    const Sensor *inlet = host_model_inlet(model, source->time);
    if (model->in_warm_room && (!inlet || sensor->role == ROLE_INLET))
        return BLAME_CONDITIONS;
    if (!role_is_heat(sensor->role))
        return BLAME_UNKNOWN;

    const Heat *heat = &sensor->learner->heat;
    Conditions now = heat->conditions;
    if (inlet)
        now.inlet = with_play(now.inlet, newest(inlet));
    now.gauge = best_gauge(model, newest, source->time, &now.gauge_reading);
    now.work = workload_level(now.gauge, now.gauge_reading);
    double surprise = heat_surprise(heat, newest(sensor), &now);
    if (surprise < EXPLAINED_BELOW)
        return BLAME_CONDITIONS;
    return surprise > UNEXPLAINED_ABOVE && inlet ? BLAME_HOST : BLAME_UNKNOWN;
}

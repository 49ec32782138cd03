#include "predictor/heat.h"

#include <math.h>

static const double READING_NOISE = 1; /* in degrees */

/* How far the effect of a change may be from what the normal says, as a share of the change. */
static const double work_doubts[] = {
    [GAUGE_LOAD] = 0.2, [GAUGE_CURRENT] = 0.6, [GAUGE_POWER] = 0.6};
static const double AIRFLOW_DOUBT = 0.3;

/* A change goes on working through the next step, by this share of its doubt. */
static const double ECHO = 0.3;

/* Changes in the logarithm of the rise or of the work: no decay moves one this far in a step. */
static const double NEW_JOB = 0.4;
static const double UNSEEN_JOB = 0.12; /* where no gauge would show it */
static const double NEW_JOB_DOUBT = 0.3;
static const double MORE_WORK = 0.2;

/* Evidence of creep from which nothing is learnt, and which no new job undoes. */
static const double CLEAR_CREEP = 6;

/* In standard deviations: to be far above the normal, and to stay so. */
static const double FAR_SURPRISE = 6;
static const double STILL_FAR_SURPRISE = 4;
static const double SPARSE_CREDIT = 3; /* that needs no bearing out, where steps are far apart */

/* Until then, it may be the first readings that were odd. */
static const double NEWBORN_SECONDS = 3600;

static const double PEAK_KNOWN_SECONDS = 2 * 86400;
static const double PEAK_DEVIATION = 3; /* in degrees */

/* A sensor that stands still while its counterpart leaps is not believed until it moves again. */
static void check_for_stuck(Heat *heat, double value, double change, const Conditions *now)
{
    const Conditions *before = &heat->conditions;
    bool exact = gauge_is_exact(now->gauge);
    bool work_leapt = exact && heat->is_cpu && fabs(now->work - before->work) > MORE_WORK;
    heat->stuck = value == heat->value && (heat->stuck || work_leapt);
    heat->gauge_stuck = now->gauge_reading == before->gauge_reading &&
                        (heat->gauge_stuck || (exact && change > NEW_JOB));
}

/* The variance that the change of conditions since the last step brings. */
static double fresh_doubt(const Heat *heat, double rise, const Conditions *now)
{
    const Conditions *before = &heat->conditions;
    double air = now->inlet - before->inlet;
    return square(work_doubts[now->gauge] * (now->work - before->work)) +
           square(AIRFLOW_DOUBT * (now->airflow - before->airflow)) +
           (isnan(air) ? 0 : square(air / rise));
}

static Rise follow_creep(Heat *heat, const Comparison *comparison, const Conditions *now,
                         double doubt, double elapsed)
{
    const Conditions *before = &heat->conditions;
    const double *weights = heat->normal->fit.weights;
    double change = comparison->log_rise - heat->log_rise;
    double explained =
        weights[1] * (now->work - before->work) + weights[2] * (now->airflow - before->airflow);
    Rise rise = creep_observe(&heat->creep, (CreepStep){elapsed, change - explained, doubt,
                                                        square(READING_NOISE / comparison->rise)});
    double new_job = now->gauge == GAUGE_NONE ? UNSEEN_JOB : NEW_JOB;
    if (square(change) < square(new_job) * elapsed / STEP_SECONDS)
        return rise;
    creep_doubt(&heat->creep, CLEAR_CREEP);
    heat->doubt = MAX(heat->doubt, square(NEW_JOB_DOUBT * change));
    return rise.evidence < CLEAR_CREEP ? (Rise){0} : rise;
}

/* Without its gauge, the normal takes the work to be what it was, and expects little. */
static Conditions usable_conditions(const Heat *heat, Conditions given)
{
    if (given.gauge != heat->normal->gauge) {
        given.gauge = GAUGE_NONE;
        given.work = heat->time ? heat->conditions.work : heat->normal->most_work;
    }
    return given;
}

static Departure departure_of(const Heat *heat, const Comparison *comparison, double surprise,
                              Rise rise)
{
    const HeatNormal *normal = heat->normal;
    Departure departure = {
        .value = heat->value,
        .normal = heat->value - comparison->rise + exp(comparison->estimate.value),
        .usual_peak = normal->usual_peak,
        .surprise = normal->learnt < NEWBORN_SECONDS ? MIN(surprise, 1) : surprise,
        .far_for = normal->far_for,
        .creep = rise.evidence,
        .crept = comparison->rise * rise.gained / (1 + fabs(rise.gained) / 2),
        .slope = comparison->rise * rise.pace,
    };
    /* With no gauge, any level may be a job's, unless it is hotter than all jobs so far. */
    if (heat->conditions.gauge == GAUGE_NONE || heat->gauge_stuck) {
        departure.normal = heat->value - departure.crept;
        departure.surprise = normal->learnt < PEAK_KNOWN_SECONDS
                                 ? 0
                                 : MAX(heat->value - normal->usual_peak, 0) / PEAK_DEVIATION;
    }
    return departure;
}

Departure heat_observe(Heat *heat, double value, const Conditions *conditions, Step step)
{
    HeatNormal *normal = heat->normal;
    if (heat_normal_prepare(normal, heat->is_cpu, value, conditions))
        *heat = (Heat){.normal = normal, .is_cpu = heat->is_cpu};
    Conditions now = usable_conditions(heat, *conditions);

    double elapsed = step.time - heat->time;
    bool follows = heat->time && elapsed > 0;
    double echo = ECHO * heat->doubt;
    heat->doubt = follows ? fresh_doubt(heat, heat_normal_rise(normal, value, &now), &now)
                          : square(NEW_JOB); /* one may just have begun */
    double doubt = heat->doubt + echo;

    Comparison comparison = heat_normal_compare(normal, value, &now, doubt);
    Rise rise = {0};
    if (follows) {
        check_for_stuck(heat, value, comparison.log_rise - heat->log_rise, &now);
        rise = follow_creep(heat, &comparison, &now, doubt, elapsed);
    }
    double surprise = heat->gauge_stuck ? 0 : comparison.surprise;

    /* Sensors are not read at one instant, so a lone surprise means little. */
    bool sparse = heat->is_cpu && follows && elapsed > SPARSE_SECONDS;
    double lasting = MIN(surprise, heat->surprise + (sparse ? SPARSE_CREDIT : 0));
    heat->time = step.time;
    heat->value = value;
    heat->log_rise = comparison.log_rise;
    heat->surprise = surprise;
    heat->conditions = now;
    if (heat->stuck)
        return (Departure){0};

    double far = normal->far_for > 0 ? STILL_FAR_SURPRISE : FAR_SURPRISE;
    note_far(&normal->far_for, gauge_is_exact(now.gauge) && surprise > far, step);
    if (step.may_learn && !heat->gauge_stuck && rise.evidence < CLEAR_CREEP)
        heat_normal_learn(normal, value, &now, &comparison, doubt, step.elapsed);
    Departure departure = departure_of(heat, &comparison, lasting, rise);
    departure.is_first = !follows;
    heat_normal_follow_air(normal, &now, value - departure.normal, step.elapsed);
    return departure;
}

double heat_surprise(const Heat *heat, double value, const Conditions *conditions)
{
    const HeatNormal *normal = heat->normal;
    if (normal->learnt < NEWBORN_SECONDS || heat->gauge_stuck ||
        !gauge_is_exact(conditions->gauge) || conditions->gauge != normal->gauge)
        return NAN;
    return heat_normal_compare(normal, value, conditions, 0).surprise;
}

double heat_resistance(const Heat *heat, double fan_speed)
{
    const Conditions *last = &heat->conditions;
    if (!heat->is_cpu || heat->stuck || heat->gauge_stuck || !gauge_is_exact(last->gauge))
        return NAN;
    return heat->log_rise - last->work - AIRFLOW_EXPONENT * fan_speed;
}

bool heat_knows_load(const Heat *heat)
{
    return gauge_is_exact(heat->conditions.gauge) &&
           heat->normal->most_work - heat->normal->least_work >= MORE_WORK;
}

bool heat_is_under_load(const Heat *heat)
{
    return heat->conditions.work >= (heat->normal->least_work + heat->normal->most_work) / 2;
}

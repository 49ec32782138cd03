#include "predictor/heat.h"

#include <math.h>

static const double FIRST_DEVIATION = 0.5;
static const double AIRFLOW_EXPONENT = -0.7;
static const double AIRFLOW_DEVIATION = 0.3;

typedef struct {
    double exponent;   /* of the work, as first believed */
    double deviation;  /* of that belief */
    double job_effect; /* how far the kind of job moves the rise, at the same work */
    double step_doubt; /* how far a change of work may miss its effect, as a share of it */
} Physics;

static const Physics physics[] = {
    [GAUGE_NONE] = {0, 0, 0.35, 0},
    [GAUGE_LOAD] = {0.35, 0.15, 0.1, 0.2},
    [GAUGE_CURRENT] = {1, 0.2, 0.08, 0.6},
    [GAUGE_POWER] = {1, 0.2, 0.045, 0.6},
};
static const double AIRFLOW_STEP_DOUBT = 0.3;

/* A change goes on working through the next step, by this share of its doubt. */
static const double ECHO = 0.3;

/* Other parts follow the power loosely, and may be barely warmer than the air. */
static const double PART_EXPONENT_SHARE = 0.4;
static const double PART_JOB_EFFECT = 0.1;
static const double PART_EXTRA_RISE = 20;

/* In degrees. */
static const double LEAST_RISE = 5;
static const double READING_NOISE = 1;
static const double MARGIN_ZERO = 95;

/* Steps of one job tell the same story, so this long of them weigh as one sample. */
static const double JOB_SECONDS = 3 * 3600;
static const double PEAK_SECONDS = 6 * 3600;

/* A young model is wrong more often than its host is, so it learns from surprises too. */
static const double YOUNG_SECONDS = 6 * 3600;
static const double LEARNS_BELOW_SURPRISE = 3;
static const double LEARNS_BELOW_CREEP = 6;

/* It stops learning where it is this sure, or a slow fault would become normal. */
static const double SURE_SHARE = 0.25;
static const double SCATTER_SECONDS = 2 * 86400;
static const double WIDEST_SCATTER = 3;

static const double YOUNG_DOUBT = 2;
static const double FAR_SURPRISE = 6;
static const double NEAR_SURPRISE = 4;

/* No fault moves the logarithm of the rise this far in a step, and no job moves only one side. */
static const double NEW_JOB = 0.4;
static const double NEW_JOB_DOUBT = 0.3;

static double square(double value)
{
    return value * value;
}

static double rise_of(const Heat *heat, double value, double inlet)
{
    double rise = value + heat->normal->offset - inlet + (heat->is_cpu ? 0 : PART_EXTRA_RISE);
    return MAX(rise, LEAST_RISE);
}

static void begin(Heat *heat, double value, const Conditions *now)
{
    HeatNormal *normal = heat->normal;
    *normal = (HeatNormal){
        .gauge = now->gauge,
        .first_work = now->work,
        .least_work = now->work,
        .most_work = now->work,
        .offset = value < 0 ? MARGIN_ZERO : 0,
        .usual_peak = value,
        .steps = 1,
    };
    const Physics *prior = &physics[now->gauge];
    double share = heat->is_cpu ? 1 : PART_EXPONENT_SHARE;
    double level = log(rise_of(heat, value, now->inlet)) - share * AIRFLOW_EXPONENT * now->airflow;
    normal->fit =
        regression_begin((double[]){level, share * prior->exponent, share * AIRFLOW_EXPONENT},
                         (double[]){FIRST_DEVIATION, prior->deviation, AIRFLOW_DEVIATION});
    *heat = (Heat){.normal = normal, .is_cpu = heat->is_cpu};
}

static double least_scatter(const Heat *heat, Gauge gauge)
{
    return square(MAX(physics[gauge].job_effect, heat->is_cpu ? 0 : PART_JOB_EFFECT));
}

static double scatter_of(const Heat *heat, Gauge gauge)
{
    return MAX(least_scatter(heat, gauge), heat->normal->scatter);
}

static Estimate estimate_for(const HeatNormal *normal, const Conditions *now)
{
    return regression_estimate(&normal->fit,
                               (double[]){1, now->work - normal->first_work, now->airflow});
}

/* A sensor that stands still while its counterpart leaps is not believed until it moves again. */
static void check_for_stuck(Heat *heat, double value, double log_rise, const Conditions *now)
{
    const Conditions *before = &heat->conditions;
    bool exact = gauge_is_exact(now->gauge);
    heat->stuck =
        value == heat->value &&
        (heat->stuck || (exact && heat->is_cpu && fabs(now->work - before->work) > NEW_JOB / 2));
    heat->gauge_stuck = now->gauge_reading == before->gauge_reading &&
                        (heat->gauge_stuck || (exact && log_rise - heat->log_rise > NEW_JOB));
}

static Rise follow_creep(Heat *heat, double rise, double log_rise, const Conditions *now,
                         double elapsed, double *doubt)
{
    const Conditions *before = &heat->conditions;
    const double *weights = heat->normal->fit.weights;
    double work = now->work - before->work, airflow = now->airflow - before->airflow;
    double change = log_rise - heat->log_rise;
    double fresh_doubt = square(physics[now->gauge].step_doubt * work) +
                         square(AIRFLOW_STEP_DOUBT * airflow) +
                         square((now->inlet - before->inlet) / rise);
    *doubt = fresh_doubt + ECHO * heat->doubt;
    heat->doubt = fresh_doubt;

    CreepStep step = {elapsed, change - weights[1] * work - weights[2] * airflow, *doubt,
                      square(READING_NOISE / rise)};
    Rise found = creep_observe(&heat->creep, step);
    if (square(change) < square(NEW_JOB) * elapsed / STEP_SECONDS)
        return found;
    creep_doubt(&heat->creep);
    heat->doubt = MAX(heat->doubt, square(NEW_JOB_DOUBT * change));
    return found.evidence < LEARNS_BELOW_CREEP ? (Rise){0} : found;
}

static void learn(Heat *heat, const Estimate *estimate, double surprise, double doubt,
                  double elapsed)
{
    HeatNormal *normal = heat->normal;
    const Conditions *now = &heat->conditions;
    double scatter = scatter_of(heat, now->gauge);
    double trust = scatter / (scatter + doubt + square(now->burst));
    normal->least_work = MIN(normal->least_work, now->work);
    normal->most_work = MAX(normal->most_work, now->work);
    normal->learnt += elapsed;
    if (heat->value > normal->usual_peak)
        normal->usual_peak += (heat->value - normal->usual_peak) * MIN(1, elapsed / PEAK_SECONDS);

    if (normal->learnt < SCATTER_SECONDS) {
        double seen = MIN(square(surprise) * scatter,
                          square(WIDEST_SCATTER) * least_scatter(heat, now->gauge));
        normal->scatter += (seen - normal->scatter) * elapsed / (normal->learnt + JOB_SECONDS);
    }
    if (estimate->variance > square(SURE_SHARE) * scatter) {
        double weight = trust * MIN(1, elapsed / JOB_SECONDS) / (1 + square(surprise) / 4);
        regression_learn(&normal->fit, estimate, heat->log_rise, scatter / weight);
    }
}

/* Without its gauge, the model takes the work to be what it was, and expects little. */
static Conditions usable_conditions(Heat *heat, double value, const Conditions *given)
{
    HeatNormal *normal = heat->normal;
    normal->steps += given->gauge == normal->gauge ? 1 : -1;
    if (normal->steps <= 1 || given->gauge > normal->gauge)
        begin(heat, value, given);
    Conditions usable = *given;
    if (given->gauge != normal->gauge) {
        usable.gauge = GAUGE_NONE;
        usable.work = heat->time ? heat->conditions.work : normal->most_work;
    }
    return usable;
}

Departure heat_observe(Heat *heat, double value, const Conditions *conditions, Step step)
{
    HeatNormal *normal = heat->normal;
    Conditions now = usable_conditions(heat, value, conditions);
    double rise = rise_of(heat, value, now.inlet), log_rise = log(rise);
    double doubt = 0, elapsed = step.time - heat->time;
    bool follows = heat->time && elapsed > 0;
    Rise creep = {0};
    if (follows) {
        check_for_stuck(heat, value, log_rise, &now);
        creep = follow_creep(heat, rise, log_rise, &now, elapsed, &doubt);
    }

    Gauge gauge = heat->gauge_stuck ? GAUGE_NONE : now.gauge;
    Estimate estimate = estimate_for(normal, &now);
    double excess = log_rise - estimate.value;
    double surprise = excess / sqrt(estimate.variance + scatter_of(heat, gauge) + doubt);
    double lasting =
        follows ? lasting_surprise(surprise, heat->surprise, elapsed) : MIN(surprise, 0);
    heat->time = step.time;
    heat->value = value;
    heat->log_rise = log_rise;
    heat->surprise = surprise;
    heat->conditions = now;
    if (heat->stuck)
        return (Departure){0};

    bool far =
        gauge_is_exact(gauge) && surprise > (normal->far_for > 0 ? NEAR_SURPRISE : FAR_SURPRISE);
    normal->far_for = far ? normal->far_for + MIN(step.elapsed, 2 * STEP_SECONDS) : 0;
    if (step.may_learn && gauge == normal->gauge && creep.evidence < LEARNS_BELOW_CREEP &&
        (surprise < LEARNS_BELOW_SURPRISE || normal->learnt < YOUNG_SECONDS ||
         !gauge_is_exact(gauge)))
        learn(heat, &estimate, surprise, doubt, step.elapsed);
    return (Departure){
        .value = value,
        .normal = value - rise + exp(estimate.value),
        .usual_peak = normal->usual_peak,
        .excused = value - rise + exp(estimate.value),
        .surprise = lasting,
        .far_for = normal->far_for,
        .creep = creep.evidence,
        .crept = rise * creep.gained / (1 + fabs(creep.gained) / 2),
        .slope = rise * creep.pace,
    };
}

double heat_surprise(const Heat *heat, double value, const Conditions *conditions)
{
    const HeatNormal *normal = heat->normal;
    if (!heat->time || heat->gauge_stuck || !gauge_is_exact(conditions->gauge) ||
        conditions->gauge != normal->gauge)
        return NAN;
    Estimate estimate = estimate_for(normal, conditions);
    double excess = log(rise_of(heat, value, conditions->inlet)) - estimate.value;
    return excess /
           sqrt(MIN(estimate.variance, YOUNG_DOUBT * least_scatter(heat, conditions->gauge)) +
                scatter_of(heat, conditions->gauge));
}

double heat_resistance(const Heat *heat, double fan_speed)
{
    const Conditions *last = &heat->conditions;
    if (!heat->is_cpu || heat->stuck || heat->gauge_stuck || !gauge_is_exact(last->gauge))
        return NAN;
    return heat->log_rise - physics[last->gauge].exponent * last->work -
           AIRFLOW_EXPONENT * fan_speed;
}

int heat_under_load(const Heat *heat)
{
    const HeatNormal *normal = heat->normal;
    if (!gauge_is_exact(heat->conditions.gauge) ||
        normal->most_work - normal->least_work < NEW_JOB / 2)
        return -1;
    return heat->conditions.work >= (normal->least_work + normal->most_work) / 2;
}

void heat_reopen(Heat *heat)
{
    HeatNormal *normal = heat->normal;
    if (normal->steps > 0)
        normal->fit.covariance[0][0] += 4 * scatter_of(heat, normal->gauge);
}

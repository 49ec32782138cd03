#include "predictor/heat_normal.h"

#include <math.h>

/* What is believed before any reading. Deviations are of the logarithm of the rise. */
static const struct {
    double exponent; /* of the work */
    double deviation;
    double job_effect; /* how far the kind of job moves the rise, at the same work */
} priors[] = {
    [GAUGE_NONE] = {0, 0, 0.35},
    [GAUGE_LOAD] = {0.35, 0.15, 0.1},
    [GAUGE_CURRENT] = {1, 0.2, 0.08},
    [GAUGE_POWER] = {1, 0.2, 0.045},
};
static const double LEVEL_DEVIATION = 0.5;
static const double AIRFLOW_DEVIATION = 0.3;

/* Parts other than CPUs follow the power loosely, and may be barely warmer than the air. */
static const double PART_EXPONENT_SHARE = 0.4;
static const double PART_JOB_EFFECT = 0.1;
static const double PART_OFFSET = 20;

/* In degrees. */
static const double LEAST_RISE = 5;
static const double MARGIN_OFFSET = 95;
static const double ASSUMED_INLET = 20;

/* Steps of one job tell the same story, so this long of them weigh as one sample. */
static const double JOB_SECONDS = 3 * 3600;
static const double PEAK_SECONDS = 6 * 3600;

/* A young normal is wrong more often than its host is, so it learns from surprises too. */
static const double YOUNG_SECONDS = 6 * 3600;
static const double LEARNS_BELOW_SURPRISE = 3;

/* It stops learning where it is this sure, or a slow fault would become normal. */
static const double SURE_SHARE = 0.25;
static const double SCATTER_SECONDS = 2 * 86400;
static const double WIDEST_SCATTER = 3;

/* After a week without its gauge, it makes do with a lesser one. */
static const double MOST_STEPS = 7 * 86400.0 / STEP_SECONDS;

static double least_scatter(const HeatNormal *normal, Gauge gauge)
{
    return MAX(square(priors[gauge].job_effect), normal->least_scatter);
}

static double scatter_of(const HeatNormal *normal, Gauge gauge)
{
    return MAX(least_scatter(normal, gauge), normal->scatter);
}

double heat_normal_rise(const HeatNormal *normal, double value, const Conditions *now)
{
    double inlet = isnan(now->inlet) ? normal->inlet : now->inlet;
    return MAX(value + normal->offset - inlet, LEAST_RISE);
}

static void begin(HeatNormal *normal, bool is_cpu, double value, const Conditions *now)
{
    *normal = (HeatNormal){
        .gauge = now->gauge,
        .first_work = now->work,
        .least_work = now->work,
        .most_work = now->work,
        .offset = (value < 0 ? MARGIN_OFFSET : 0) + (is_cpu ? 0 : PART_OFFSET),
        .usual_peak = value,
        .steps = 1,
        .least_scatter = is_cpu ? 0 : square(PART_JOB_EFFECT),
        .knows_inlet = !isnan(now->inlet),
        .inlet = ASSUMED_INLET,
    };
    double share = is_cpu ? 1 : PART_EXPONENT_SHARE;
    double airflow = share * AIRFLOW_EXPONENT;
    double level = log(heat_normal_rise(normal, value, now)) - airflow * now->airflow;
    normal->fit = regression_begin(
        (double[]){level, share * priors[now->gauge].exponent, airflow},
        (double[]){LEVEL_DEVIATION, priors[now->gauge].deviation, AIRFLOW_DEVIATION});
}

bool heat_normal_prepare(HeatNormal *normal, bool is_cpu, double value, const Conditions *now)
{
    normal->steps = MIN(normal->steps + (now->gauge == normal->gauge ? 1 : -1), MOST_STEPS);
    bool outdone = now->gauge > normal->gauge || (!isnan(now->inlet) && !normal->knows_inlet);
    if (normal->steps > 1 && !outdone)
        return false;
    begin(normal, is_cpu, value, now);
    return true;
}

Comparison heat_normal_compare(const HeatNormal *normal, double value, const Conditions *now,
                               double doubt)
{
    Comparison comparison = {
        .rise = heat_normal_rise(normal, value, now),
        .estimate = regression_estimate(
            &normal->fit, (double[]){1, now->work - normal->first_work, now->airflow}),
    };
    comparison.log_rise = log(comparison.rise);
    comparison.surprise =
        (comparison.log_rise - comparison.estimate.value) /
        sqrt(comparison.estimate.variance + scatter_of(normal, now->gauge) + doubt);
    return comparison;
}

void heat_normal_learn(HeatNormal *normal, double value, const Conditions *now,
                       const Comparison *comparison, double doubt, double elapsed)
{
    double surprise = comparison->surprise;
    if (now->gauge != normal->gauge ||
        (surprise >= LEARNS_BELOW_SURPRISE && normal->learnt >= YOUNG_SECONDS &&
         gauge_is_exact(now->gauge)))
        return;
    normal->least_work = MIN(normal->least_work, now->work);
    normal->most_work = MAX(normal->most_work, now->work);
    normal->learnt += elapsed;
    if (value > normal->usual_peak)
        normal->usual_peak += (value - normal->usual_peak) * elapsed / PEAK_SECONDS;

    double scatter = scatter_of(normal, now->gauge);
    if (normal->learnt < SCATTER_SECONDS) {
        double widest = square(WIDEST_SCATTER) * least_scatter(normal, now->gauge);
        normal->scatter += (MIN(square(surprise) * scatter, widest) - normal->scatter) * elapsed /
                           (normal->learnt + JOB_SECONDS);
    }
    if (comparison->estimate.variance > square(SURE_SHARE) * scatter) {
        double noise = (scatter + doubt + square(now->burst)) * (1 + square(surprise) / 4);
        regression_learn(&normal->fit, &comparison->estimate, comparison->log_rise,
                         noise * JOB_SECONDS / elapsed);
    }
}

/* With no sensor for it, air that the whole room has shown to be warmer is accepted bit by bit. */
void heat_normal_follow_air(HeatNormal *normal, const Conditions *now, double excess,
                            double elapsed)
{
    if (!isnan(now->inlet))
        normal->inlet = now->inlet;
    else if (now->in_warm_room || (excess < 0 && normal->inlet > ASSUMED_INLET))
        normal->inlet += air_lesson(excess, elapsed);
}

void heat_normal_reopen(HeatNormal *normal)
{
    if (normal->steps > 0)
        normal->fit.covariance[0][0] += 4 * scatter_of(normal, normal->gauge);
}

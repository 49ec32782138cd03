#include "predictor/fans.h"

#include <math.h>

/* A lag counts from so many standard deviations and a little more, and fully from this beyond. */
static const double LAG_DEVIATIONS = 4;
static const double LEAST_LAG = 0.02;
static const double FULL_LAG = 0.2;
static const double WILD_LAG = 0.7;

static const double FIRST_DEVIATION = 0.03;
static const double LARGEST_CORRECTION = 0.1;
static const double SUDDEN_LAG = 0.05;

/* After two days the reference stays, or slow wear would become normal. */
static const double STEPS_TO_LEARN = 2 * 86400.0 / STEP_SECONDS;

/* A controller moves fans in steps. These tell a long, steady decline of all of them. */
static const double DECLINE_EVIDENCE = 5;
static const double LEAST_DECLINE = 0.05;
static const double TACHOMETER_NOISE = 0.01 * 0.01;

typedef struct {
    double first;
    double second;
} Lowest;

static void note_level(Lowest *lowest, double level)
{
    lowest->second = MIN(lowest->second, MAX(lowest->first, level));
    lowest->first = MIN(lowest->first, level);
}

/* A fan is taken to be in step with the others when it is first seen. */
static void measure(Fan *fan, double airflow)
{
    FanNormal *normal = fan->normal;
    double logarithm = log(fan->speed + 1);
    if (normal->variance == 0) {
        normal->reference = logarithm - airflow;
        normal->variance = FIRST_DEVIATION * FIRST_DEVIATION;
    }
    fan->change = logarithm - normal->reference - fan->level;
    fan->level += fan->change;
}

static void learn(Fan *fan, double airflow)
{
    FanNormal *normal = fan->normal;
    if (normal->steps >= STEPS_TO_LEARN)
        return;
    double gain = 1 / (++normal->steps + 2);
    normal->reference +=
        gain * CLAMP(fan->level - airflow, -LARGEST_CORRECTION, LARGEST_CORRECTION);
    normal->variance += gain * (fan->lag * fan->lag - normal->variance);
}

static void judge(Fan *fan, double slowest_other, double airflow, Step step)
{
    FanNormal *normal = fan->normal;
    double lag = isfinite(slowest_other) ? MAX(0, slowest_other - fan->level) : 0;

    /* One that merely stayed put while the others leapt is alone in its zone. */
    double leap = lag - fan->lag;
    if (leap > SUDDEN_LAG && fabs(fan->change) < leap / 4 && fan->last_weakness == 0)
        normal->variance = MAX(normal->variance, lag * lag / 4);

    double weakness = (lag - LAG_DEVIATIONS * sqrt(normal->variance) - LEAST_LAG) / FULL_LAG;
    weakness = fan->speed == 0 ? 1 : CLAMP(weakness, 0, 1);

    /* A stop has had to persist already, and sparse steps cannot wait for another. */
    bool stands_alone = fan->speed == 0 || (step.elapsed > SPARSE_SECONDS && lag < WILD_LAG);
    fan->weakness = stands_alone ? weakness : MIN(weakness, fan->last_weakness);
    fan->weak_for =
        weakness == 1 || (weakness > 0 && fan->weak_for > 0) ? fan->weak_for + step.elapsed : 0;
    fan->last_weakness = weakness;
    fan->lag = lag;
    if (weakness == 0 && step.may_learn)
        learn(fan, airflow);
}

static void credit(Airflow *airflow, double level, Step step)
{
    CreepStep decline = {step.elapsed, airflow->level - level, .noise = TACHOMETER_NOISE};
    double evidence = creep_observe(&airflow->decline, decline).evidence;
    if (evidence < 1)
        airflow->before_decline = level;
    bool wearing = evidence > DECLINE_EVIDENCE && airflow->before_decline - level > LEAST_DECLINE;
    airflow->credited = wearing ? airflow->before_decline : level;
    airflow->level = level;
}

void airflow_observe(Airflow *airflow, Fan *const *fans, size_t count, Step step)
{
    Lowest slow = {INFINITY, INFINITY}, fast = slow;
    size_t turning = 0;
    double references = 0;
    for (size_t i = 0; i < count; i++) {
        Fan *fan = fans[i];
        if (!isnan(fan->speed))
            measure(fan, airflow->level);
        if (fan->speed > 0) {
            note_level(&slow, fan->level);
            note_level(&fast, -fan->level);
            references += fan->normal->reference;
            turning++;
        }
    }

    /* Near the median, with no sorting. */
    double level = turning > 2 ? (slow.second - fast.second) / 2 : -fast.first;
    airflow->weakness = 0;
    for (size_t i = 0; i < count; i++) {
        Fan *fan = fans[i];
        if (turning == 0 || isnan(fan->speed))
            continue;
        judge(fan, fan->speed > 0 ? slow.second : slow.first, level, step);
        airflow->weakness = MAX(airflow->weakness, fan->weakness);
    }
    if (turning == 0)
        return;
    airflow->speed = level + references / (double)turning;
    credit(airflow, level, step);
}

double fan_expected_speed(const Fan *fan)
{
    return exp(fan->normal->reference + fan->level + fan->lag);
}

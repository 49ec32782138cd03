#include "predictor/rail.h"

#include <math.h>

/* Anything higher is the mains, which wanders with the grid. */
static const double HIGHEST_RAIL = 60;

/* Shares of the usual voltage. */
static const double READING_NOISE = 0.003;
static const double LEAST_DEVIATION = 0.005;
static const double FAR = 0.05;
static const double NEAR = 0.04;
static const double IMPOSSIBLE = 0.5;

/* Until then, it may be the first readings that were wrong. */
static const double YOUNG_SECONDS = 1800;

/* A tenth is fatal to a rail, where Creep expects several. */
static const double CREEP_SCALE = 6;

/* After a day the normal stays, or a slow drift would become normal. */
static const double SECONDS_TO_LEARN = 86400;
static const double LEARNS_BELOW_CREEP = 3;

static void learn(RailNormal *normal, double value, double distance, double elapsed)
{
    normal->seconds += elapsed;
    double gain = elapsed / normal->seconds;
    normal->usual += gain * (value - normal->usual);
    normal->variance += gain * (square(distance) - normal->variance);
}

bool rail_rules_out(const RailNormal *normal, double value)
{
    return normal->seconds >= YOUNG_SECONDS && fabs(value / normal->usual - 1) > IMPOSSIBLE;
}

Departure rail_observe(Rail *rail, double value, Step step)
{
    RailNormal *normal = rail->normal;
    if (normal->usual == 0 || (normal->seconds < YOUNG_SECONDS && step.may_learn &&
                               fabs(value / normal->usual - 1) > 2 * FAR)) {
        *normal = (RailNormal){.usual = value};
        *rail = (Rail){.normal = normal};
    }
    if (fabs(normal->usual) > HIGHEST_RAIL)
        return (Departure){0};

    double usual = normal->usual, elapsed = step.time - rail->time;
    double distance = fabs(value / usual - 1);
    double surprise = distance / sqrt(normal->variance + square(LEAST_DEVIATION));
    Rise creep = {0};
    if (rail->time && elapsed > 0) {
        double noise = CREEP_SCALE * READING_NOISE;
        CreepStep moved = {elapsed, CREEP_SCALE * (distance - rail->distance),
                           .noise = noise * noise};
        creep = creep_observe(&rail->creep, moved);
    }

    bool far = distance > (normal->far_for > 0 ? NEAR : FAR);
    note_far(&normal->far_for, far, step);
    if (step.may_learn && normal->seconds < SECONDS_TO_LEARN && !far &&
        creep.evidence < LEARNS_BELOW_CREEP)
        learn(normal, value, distance, step.elapsed);

    double volts = fabs(usual) / CREEP_SCALE;
    Departure departure = {
        .value = value,
        .normal = usual,
        .surprise = MIN(surprise, rail->surprise),
        .far_for = normal->far_for,
        .creep = creep.evidence,
        .crept = volts * creep.gained,
        .slope = copysign(volts * creep.pace, value - usual),
    };
    rail->time = step.time;
    rail->distance = distance;
    rail->surprise = surprise;
    return departure;
}

void rail_reopen(Rail *rail)
{
    rail->normal->seconds = MIN(rail->normal->seconds, YOUNG_SECONDS);
}

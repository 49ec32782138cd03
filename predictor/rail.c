#include "predictor/rail.h"

#include <math.h>

/* Anything higher is the mains, which wanders with the grid. */
static const double HIGHEST_RAIL = 60;

/* Shares of the usual voltage. */
static const double READING_NOISE = 0.003;
static const double LEAST_DEVIATION = 0.005;
static const double FAR = 0.05;
static const double NEAR = 0.04;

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
    normal->variance += gain * (distance * distance - normal->variance);
}

Departure rail_observe(Rail *rail, double value, Step step)
{
    RailNormal *normal = rail->normal;
    if (normal->usual == 0)
        normal->usual = value;
    if (fabs(normal->usual) > HIGHEST_RAIL)
        return (Departure){0};

    double usual = normal->usual, elapsed = step.time - rail->time;
    double distance = fabs(value / usual - 1);
    double surprise = distance / sqrt(normal->variance + LEAST_DEVIATION * LEAST_DEVIATION);
    Rise creep = {0};
    if (rail->time && elapsed > 0) {
        double noise = CREEP_SCALE * READING_NOISE;
        CreepStep moved = {elapsed, CREEP_SCALE * (distance - rail->distance),
                           .noise = noise * noise};
        creep = creep_observe(&rail->creep, moved);
    }

    bool far = distance > (normal->far_for > 0 ? NEAR : FAR);
    normal->far_for = far ? normal->far_for + MIN(step.elapsed, 2 * STEP_SECONDS) : 0;
    if (step.may_learn && normal->seconds < SECONDS_TO_LEARN && !far &&
        creep.evidence < LEARNS_BELOW_CREEP)
        learn(normal, value, distance, step.elapsed);

    double volts = fabs(usual) / CREEP_SCALE;
    Departure departure = {
        .value = value,
        .normal = usual,
        .surprise = lasting_surprise(surprise, rail->surprise, elapsed),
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

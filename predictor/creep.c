#include "predictor/creep.h"

#include <glib.h>
#include <math.h>

static const double HOUR = 3600;

/* An hour's rise, from what is fatal in a day to what is fatal in a quarter of an hour. */
static const double PACES[CREEP_PACES] = {0.025, 0.1, 0.4, 1.6};

/* Each stands for the paces around it. */
static const double PACE_SPREAD = 0.5;

/* No case opens on less than this share of a pace, which spares most of the work. */
static const double LEAST_START = 0.25;

/* What a healthy level does: its standard deviation after an hour, and its jumps. */
static const double WANDER = 0.01;
static const double JUMP_CHANCE = 0.05;
static const double JUMP_SIZE = 0.15;

static const double NOISE_GAIN = 0.2;

/* Capped, so that a case ends soon after the rise does. */
static const double LONGEST_ODDS = 1e9;
static const double TELLING_ODDS = 3; /* below these, a pace is only noise */

/* Returns how likely the level was, up to a constant factor. */
static double follow(CreepFilter *filter, double level, double rise, double doubt, double noise)
{
    double variance = filter->variance + doubt + PACE_SPREAD * PACE_SPREAD * rise * rise;
    double error = level - filter->level - rise;
    double precision = 1 / (variance + noise);

    /* Student's t with 5 degrees of freedom, and Cauchy. */
    double tail = 1 + error * error * precision / 5;
    double smooth = (1 - JUMP_CHANCE) * sqrt(precision) / (tail * tail * tail);
    double jump = JUMP_CHANCE * JUMP_SIZE / (JUMP_SIZE * JUMP_SIZE + error * error);
    double jumped = jump / (smooth + jump);

    double gain = variance * precision;
    double leap = (1 - gain) * error;
    filter->gained += (1 - jumped) * (rise + gain * error);
    filter->level += rise + gain * error + jumped * leap;
    filter->variance = (gain + jumped * (1 - gain)) * noise + jumped * (1 - jumped) * leap * leap;
    return smooth + jump;
}

/* Noise takes back at one step what it gave at the last, which neither a jump nor a rise does. */
static void learn_noise(Creep *creep, double change, double noise)
{
    double seen = CLAMP(-change * creep->last_change, -noise, 9 * noise);
    creep->noise = MAX(0, creep->noise + NOISE_GAIN * (seen - creep->noise));
    creep->last_change = change;
}

static void level_odds(CreepFilter *filter, const CreepFilter *steady)
{
    *filter = (CreepFilter){.level = steady->level, .variance = steady->variance};
}

/* Over about the last third of the rise, since it may be bending. */
static void note_pace(CreepFilter *filter, double gained, double elapsed)
{
    filter->seconds += elapsed;
    filter->pace += (gained / elapsed - filter->pace) * MIN(1, 3 * elapsed / filter->seconds);
}

Rise creep_observe(Creep *creep, CreepStep step)
{
    double hours = step.elapsed / HOUR;
    double doubt = step.doubt + WANDER * WANDER * hours;
    double noise = step.noise + creep->noise;
    creep->level += step.change;
    learn_noise(creep, step.change, noise);

    double unexpected = creep->level - creep->steady.level;
    double if_steady = follow(&creep->steady, creep->level, 0, doubt, noise);
    const CreepFilter *best = &creep->steady;
    for (int i = 0; i < CREEP_PACES; i++) {
        CreepFilter *filter = &creep->rising[i];
        double before = filter->gained, rise = PACES[i] * hours;
        if (filter->odds > 0 || unexpected > LEAST_START * rise) {
            double if_rising = follow(filter, creep->level, rise, doubt, noise);
            filter->odds = MIN((1 + filter->odds) * if_rising / if_steady - 1, LONGEST_ODDS);
        }
        if (filter->odds > 0)
            note_pace(filter, filter->gained - before, step.elapsed);
        else
            level_odds(filter, &creep->steady);
        if (filter->odds > best->odds)
            best = filter;
    }
    if (best == &creep->steady)
        return (Rise){0};
    double average_pace = best->gained / best->seconds;
    double pace = best->odds > TELLING_ODDS ? MAX(best->pace, average_pace / 2) : 0;
    return (Rise){log(1 + best->odds), best->gained, MAX(pace, 0)};
}

void creep_doubt(Creep *creep, double evidence)
{
    for (int i = 0; i < CREEP_PACES; i++) {
        if (log(1 + creep->rising[i].odds) < evidence)
            level_odds(&creep->rising[i], &creep->steady);
    }
}

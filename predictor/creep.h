/*
 * Tells a level that creeps upwards from one that wanders and jumps.
 *
 * A new job moves a reading at once; a fault moves it a little at every step. One Kalman filter
 * expects the level to stay, and a few others expect it to rise, each at its own pace. All allow
 * for jumps, so a jump favours none of them. The odds of each against the first are multiplied up
 * from the last time that they were even, as in Page's test.
 *
 * The level is a logarithm, on a scale where a few tenths are fatal.
 */
#pragma once

enum {
    CREEP_PACES = 4
};

typedef struct {
    double level;
    double variance;
    double odds; /* against the filter that expects no rise, less 1 */
    /* Since the odds were even, jumps left out: */
    double seconds;
    double gained;
    double pace; /* a second, lately */
} CreepFilter;

/* It starts as all zeros. */
typedef struct {
    double level;
    double last_change;
    double noise; /* the variance of one reading, as learnt */
    CreepFilter steady;
    CreepFilter rising[CREEP_PACES];
} Creep;

typedef struct {
    double elapsed; /* seconds */
    double change;
    double doubt; /* the variance of what a known cause may have added to it */
    double noise; /* the variance that a reading has at least */
} CreepStep;

/* The best case for a rise. All zeros where there is none. */
typedef struct {
    double evidence; /* the logarithm of the odds */
    double gained;
    double pace;
} Rise;

Rise creep_observe(Creep *creep, CreepStep step);

/* Drops the cases with less evidence than this, when the ground has shifted under them. */
void creep_doubt(Creep *creep, double evidence);

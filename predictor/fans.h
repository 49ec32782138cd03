/*
 * A host's fans, each judged by its siblings, and the air that they move together.
 *
 * Fans change speed all the time, but they do so together or in zones. A worn one falls behind
 * every other.
 */
#pragma once

#include "predictor/creep.h"
#include "predictor/departure.h"

typedef struct {
    double usual_speed; /* over some hours; 0 until it has turned */
    double reference;   /* the logarithm of its speed when its siblings are at theirs */
    double variance;    /* of how far it falls behind */
    double steps;       /* that it has learnt from */
} FanNormal;

typedef struct {
    FanNormal *normal;
    double speed;    /* NAN if it was not read in this step */
    double level;    /* the logarithm of that, over the reference */
    double change;   /* of the level, in this step */
    double lag;      /* of the level, behind the slowest of the others */
    double weakness; /* from 0 for none to 1 for beyond doubt */
    double last_weakness;
    double weak_for; /* seconds */
} Fan;

/* It starts as all zeros. */
typedef struct {
    double speed;    /* the logarithm of the fans' speed, to compare hosts by */
    double level;    /* the same, over their references */
    double credited; /* the same, but for a decline that no controller would order */
    double before_decline;
    double weakness; /* of the weakest fan */
    Creep decline;
} Airflow;

void airflow_observe(Airflow *airflow, Fan *const *fans, size_t count, Step step);

/* What the fan would read if it kept up. */
double fan_expected_speed(const Fan *fan);

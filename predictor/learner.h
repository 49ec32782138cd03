/* The model of one sensor's normal, of whichever type its role calls for. */
#pragma once

#include "predictor/error_rate.h"
#include "predictor/fans.h"
#include "predictor/heat.h"
#include "predictor/rail.h"
#include "predictor/redundancy.h"
#include "predictor/roles.h"

/* What outlasts a restart. Each is nothing but doubles, whose order is a stored format. */
typedef union {
    HeatNormal heat;
    double usual_inlet; /* 0 until it is read */
    FanNormal fan;
    RailNormal rail;
    ErrorRate errors;
    RedundancyNormal redundancy;
} Normal;

typedef struct {
    Normal normal;
    union {
        Heat heat;
        Fan fan;
        Rail rail;
        Redundancy redundancy;
    };
} Learner;

/* NULL for a role that learns nothing. Free it with g_free(). */
Learner *learner_new(Role role, const SensorInfo *sensor);

/* Keeps the normal, and forgets the readings that were last held against it. */
void learner_restart(Learner *learner, Role role, const SensorInfo *sensor);

/* Makes the normal a first guess, which the next readings may overturn. */
void learner_reopen(Learner *learner, Role role);

/* The name under which a role's normal is stored, and how many doubles it has. */
const char *normal_name(Role role);
size_t normal_size(Role role);

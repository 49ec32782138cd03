#include "predictor/learner.h"

/* A change to one of these types needs a new name, and a way to read the old. */
static const struct {
    const char *name;
    size_t bytes;
} normals[N_ROLES] = {
    [ROLE_CPU_HEAT] = {"cpu-1", sizeof(HeatNormal)},
    [ROLE_PART_HEAT] = {"part-1", sizeof(HeatNormal)},
    [ROLE_INLET] = {"inlet-1", sizeof(double)},
    [ROLE_FAN] = {"fan-1", sizeof(FanNormal)},
    [ROLE_RAIL] = {"rail-1", sizeof(RailNormal)},
    [ROLE_ERROR_COUNT] = {"errors-1", sizeof(ErrorRate)},
    [ROLE_REDUNDANCY] = {"redundancy-1", sizeof(RedundancyNormal)},
};

const char *normal_name(Role role)
{
    return normals[role].name;
}

size_t normal_size(Role role)
{
    return normals[role].bytes / sizeof(double);
}

Learner *learner_new(Role role, const SensorInfo *sensor)
{
    if (!normals[role].name)
        return NULL;
    Learner *learner = g_new0(Learner, 1);
    learner_restart(learner, role, sensor);
    return learner;
}

void learner_restart(Learner *learner, Role role, const SensorInfo *sensor)
{
    Normal *normal = &learner->normal;
    if (role_is_heat(role))
        learner->heat = (Heat){.normal = &normal->heat, .is_cpu = role == ROLE_CPU_HEAT};
    else if (role == ROLE_FAN)
        learner->fan = (Fan){.normal = &normal->fan};
    else if (role == ROLE_RAIL)
        learner->rail = (Rail){.normal = &normal->rail};
    else if (role == ROLE_REDUNDANCY)
        redundancy_init(&learner->redundancy, &normal->redundancy, sensor);
}

void learner_reopen(Learner *learner, Role role)
{
    if (role_is_heat(role))
        heat_normal_reopen(&learner->normal.heat);
    else if (role == ROLE_FAN)
        learner->normal.fan.steps = 0;
    else if (role == ROLE_RAIL)
        rail_reopen(&learner->rail);
}

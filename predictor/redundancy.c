#include "predictor/redundancy.h"

#include <string.h>

void redundancy_init(Redundancy *redundancy, RedundancyNormal *normal, const SensorInfo *sensor)
{
    *redundancy = (Redundancy){.normal = normal};
    for (size_t bit = 0; bit < MIN(sensor->n_state_names, 8 * sizeof(unsigned)); bit++) {
        const char *name = sensor->state_names[bit];
        unsigned state = 1U << bit;
        if (state & sensor->critical_states)
            continue;
        if (state & sensor->warn_states) {
            if (strcasestr(name, "lost") || strcasestr(name, "redundan"))
                redundancy->shortages |= state;
        } else if (strcasestr(name, "presen") || strcasestr(name, "fully")) {
            redundancy->assurances |= state;
        }
    }
}

void redundancy_observe(Redundancy *redundancy, unsigned states)
{
    RedundancyNormal *normal = redundancy->normal;
    normal->ever_set = (unsigned)normal->ever_set | states;
    normal->ever_clear = (unsigned)normal->ever_clear | ~states;
}

unsigned redundancy_as_built(const Redundancy *redundancy)
{
    return redundancy->shortages & ~(unsigned)redundancy->normal->ever_clear;
}

unsigned redundancy_lost(const Redundancy *redundancy, unsigned states)
{
    return redundancy->assurances & (unsigned)redundancy->normal->ever_set & ~states;
}

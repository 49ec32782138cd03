/* What the phases of a move mean to anyone who hears of them. */
#pragma once

#include "common/wire.h"

const char *phase_name(Wire__Phase phase);
Wire__Phase phase_from_name(const char *name);

static inline bool phase_is_targets(Wire__Phase phase)
{
    return phase % 2 == 1;
}

/* That end will do nothing more. */
static inline bool phase_has_ended(Wire__Phase phase)
{
    return phase == WIRE__PHASE__MOVED || phase == WIRE__PHASE__ABORTED ||
           phase == WIRE__PHASE__ARRIVED || phase == WIRE__PHASE__REFUSED ||
           phase == WIRE__PHASE__LOST;
}

/* The target has let the guest run. */
static inline bool phase_has_started(Wire__Phase phase)
{
    return phase == WIRE__PHASE__STARTED || phase == WIRE__PHASE__ARRIVED;
}

/* The source keeps the guest. */
static inline bool phase_has_given_up(Wire__Phase phase)
{
    return phase == WIRE__PHASE__UNDOING || phase == WIRE__PHASE__ABORTED;
}

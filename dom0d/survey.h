/* What the controller is told of this host's guests and moves. Calls may block. */
#pragma once

#include "common/host_settings.h"
#include "common/wire.h"

typedef struct Surveyor Surveyor;

/* `interval` is the time between the surveys that no change in the journal has asked for. */
Surveyor *surveyor_new(const HostSettings *settings, double interval);

/* The inventory is never older than the moves' phases. Troubles are among its faults. */
Wire__HostState *surveyor_take(Surveyor *surveyor);

void survey_add_fault(Wire__HostState *state, const char *source, const char *text);

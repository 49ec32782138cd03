/*
 * The host daemon. Each sensor source and the hypervisor are polled on threads of their own; the
 * event loop only passes on what they find, and what the controller orders.
 *
 * It has nothing to tidy up: all that matters is in the journal, so stopping is the same as being
 * killed.
 */
#pragma once

#include "common/host_settings.h"

G_NORETURN void daemon_run(const HostSettings *settings);

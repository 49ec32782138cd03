/* `lifeboat-dom0d --probe`: read each source once and print what it says. */
#pragma once

#include "common/host_settings.h"

/* False if a source failed. The others are still printed, and the cause goes to standard error. */
bool probe_sources(const HostSettings *settings, bool json);

/* What every source starts from when it describes a sensor. */
#pragma once

#include "common/wire.h"

/* A sensor with no limits. */
Wire__Sensor *sensor_new(const char *key, const char *name, const char *kind, const char *unit);

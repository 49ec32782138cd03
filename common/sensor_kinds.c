#include "common/sensor_kinds.h"

#include <stddef.h>

const char *const sensor_kinds[] = {
    "temperature", "fan",  "voltage", "current", "power",  "power_supply", "processor",
    "memory",      "disk", "bus",     "battery", "metric", "other",        NULL,
};

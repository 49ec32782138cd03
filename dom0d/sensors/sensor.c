#include "dom0d/sensors/sensor.h"

#include <math.h>

Wire__Sensor *sensor_new(const char *key, const char *name, const char *kind, const char *unit)
{
    Wire__Sensor *sensor = wire_new(&wire__sensor__descriptor);
    wire_set_string(&sensor->key, key);
    wire_set_string(&sensor->name, name);
    wire_set_string(&sensor->kind, kind);
    wire_set_string(&sensor->unit, unit);
    sensor->warn_below = sensor->critical_below = NAN;
    sensor->warn_above = sensor->critical_above = NAN;
    return sensor;
}

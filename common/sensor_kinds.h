/* The words for Sensor.kind, which dom0d reports and threshold rules select by. */
#pragma once

/* Ends in NULL. */
extern const char *const sensor_kinds[];

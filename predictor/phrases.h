/* The parts that reasons are made of. */
#pragma once

#include "predictor/host.h"

/* With its key, where another sensor has the same name. */
void append_name(GString *text, const HostModel *model, const Sensor *sensor);

/* These take the words that come before. */
void append_amount(GString *text, const char *before, double value, const char *unit);
void append_limit(GString *text, const char *before, const Sensor *sensor, LimitId id);
void append_states(GString *text, const char *before, const Sensor *sensor, unsigned states);

/* " and rising 6 C/h", by the hour or by the minute. */
void append_slope(GString *text, const char *before, double slope, const char *unit);

/* " in about 70 min". */
void append_time_left(GString *text, double seconds);

double round_to_digits(double value, int digits);

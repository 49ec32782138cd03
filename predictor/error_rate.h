/* Corrected memory errors. A few are harmless; many more than usual foretell a fatal one. */
#pragma once

#include <stdbool.h>

/* It starts as all zeros. */
typedef struct {
    double recent; /* errors, each fading over a day, so about a day's worth */
    double usual;  /* the same, over a week */
    double time;
    double alarmed; /* 0 or 1 */
    double counter; /* its last reading plus 1, if the errors come from one */
} ErrorRate;

void error_rate_add(ErrorRate *rate, double time, double errors);

/* For a running total, which may start again from 0. */
void error_rate_count(ErrorRate *rate, double time, double total);

double error_rate_recent(const ErrorRate *rate, double now);
bool error_rate_is_high(const ErrorRate *rate, double now);

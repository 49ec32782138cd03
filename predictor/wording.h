/* Findings in words that an admin can check against the readings. The caller frees each. */
#pragma once

#include "predictor/findings.h"

/* NULL if nothing was found. */
char *describe_finding(const HostModel *model, const Finding *finding, double now);

/* The readings that cannot be true. NULL if there are none. */
char *describe_faults(const HostModel *model, double now);

/* The `thresholds` lists of the controller's configuration file. */
#pragma once

#include "common/config.h"
#include "predictor/predictor.h"

enum {
    MAX_PERSISTENCE = 1000,
};

/* An array of Rule. Mistakes, contradictions among them, are left with the file. */
GArray *thresholds_read(Section *section);

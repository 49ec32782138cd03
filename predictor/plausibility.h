/* Tells readings that can be true from those that only a broken or absent sensor gives. */
#pragma once

#include "predictor/criteria.h"

bool is_plausible(const Criteria *criteria, double value);

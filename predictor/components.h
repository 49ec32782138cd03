/* Principal component analysis: many dimensions in, a few out. */
#pragma once

#include "predictor/outliers.h"

#include <gsl/gsl_matrix.h>

/*
 * Makes a point of each row, which must be finite and already centred. Its coordinates are the
 * leading principal components, greatest first, and then the length of what those leave out: one
 * odd row among thousands adds too little variance to earn a component, and shows there instead.
 * No two points lie further apart than their rows.
 */
void project_on_components(const gsl_matrix *rows, Position *points);

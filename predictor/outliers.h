/* Distance-based outliers, DB(p, d), found with a grid of cells in time linear in their number. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    DIMENSIONS = 4 /* the cells to search grow exponentially with it */
};

typedef struct {
    double along[DIMENSIONS];
} Position;

/*
 * Marks the points that have at most `most_neighbours` others within `reach`. In the usual terms,
 * d is `reach` and p is 1 - (most_neighbours + 1) / count. No point may lie more than a billion
 * reaches from the origin.
 */
void find_outliers(const Position *points, size_t count, double reach, size_t most_neighbours,
                   bool *outlying);

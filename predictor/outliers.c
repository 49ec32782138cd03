/*
 * Any two points in a cell whose diagonal is the reach are neighbours, so a crowded cell holds no
 * outlier, and that settles nearly every point. The rest, of which there are only a few to a cell,
 * count their neighbours in a coarser grid.
 */
#include "predictor/outliers.h"

#include <glib.h>
#include <math.h>
#include <string.h>

typedef struct {
    int along[DIMENSIONS];
} Address;

/* A point's place in a grid. The first to enter a cell stands for the cell. */
typedef struct Member {
    Address address; /* first, so that a member is its own key */
    const Position *point;
    struct Member *first;
    struct Member *next;
    size_t population; /* kept by the first */
} Member;

typedef struct {
    double side;
    Member *members; /* in the order of the points */
    GHashTable *cells;
} Grid;

static guint hash_address(const void *key)
{
    const Address *address = key;
    guint hash = 0;
    for (int axis = 0; axis < DIMENSIONS; axis++)
        hash = hash * 8191 + address->along[axis];
    return hash;
}

static gboolean same_address(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Address)) == 0;
}

/* The origin is the middle of a cell, so that a crowd around it is not split sixteen ways. */
static Address address_of(const Grid *grid, const Position *point, double shift)
{
    Address address;
    for (int axis = 0; axis < DIMENSIONS; axis++)
        address.along[axis] = floor((point->along[axis] + shift) / grid->side + 0.5);
    return address;
}

static Grid grid_of(const Position *points, size_t count, double side)
{
    Grid grid = {side, g_new(Member, count), g_hash_table_new(hash_address, same_address)};
    for (size_t i = 0; i < count; i++) {
        Member *member = &grid.members[i];
        *member = (Member){.address = address_of(&grid, &points[i], 0), .point = &points[i]};
        member->first = g_hash_table_lookup(grid.cells, member);
        if (member->first) {
            member->next = member->first->next;
            member->first->next = member;
        } else {
            member->first = member;
            g_hash_table_add(grid.cells, member);
        }
        member->first->population++;
    }
    return grid;
}

static void grid_clear(Grid *grid)
{
    g_hash_table_unref(grid->cells);
    g_free(grid->members);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grid, grid_clear)

static bool are_within(const Position *a, const Position *b, double reach)
{
    double square = 0;
    for (int axis = 0; axis < DIMENSIONS; axis++)
        square += (a->along[axis] - b->along[axis]) * (a->along[axis] - b->along[axis]);
    return square <= reach * reach;
}

/* Cells are two reaches wide, so whatever is in reach lies in two of them along each axis. */
static bool is_lonely(const Grid *coarse, const Position *point, size_t most_neighbours)
{
    double reach = coarse->side / 2;
    Address lowest = address_of(coarse, point, -reach);
    size_t neighbours = 0;
    for (unsigned corner = 0; corner < 1U << DIMENSIONS; corner++) {
        Address address = lowest;
        for (int axis = 0; axis < DIMENSIONS; axis++)
            address.along[axis] += corner >> axis & 1;
        const Member *other = g_hash_table_lookup(coarse->cells, &address);
        for (; other; other = other->next) {
            neighbours += other->point != point && are_within(point, other->point, reach);
            if (neighbours > most_neighbours)
                return false;
        }
    }
    return true;
}

void find_outliers(const Position *points, size_t count, double reach, size_t most_neighbours,
                   bool *outlying)
{
    g_auto(Grid) fine = grid_of(points, count, reach / sqrt(DIMENSIONS));
    g_auto(Grid) coarse = grid_of(points, count, 2 * reach);
    for (size_t i = 0; i < count; i++) {
        bool crowded = fine.members[i].first->population > most_neighbours + 1;
        outlying[i] = !crowded && is_lonely(&coarse, &points[i], most_neighbours);
    }
}

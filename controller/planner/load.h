/* What each host has left, counting guests that are on their way to it. */
#pragma once

#include "controller/model/cluster.h"

typedef struct {
    int64_t free_memory_mib;
    int free_cores; /* negative where guests share them */
    int cores;      /* that are there for guests */
    int arriving;
    int leaving;
    bool clearing; /* some of what counts as free is still a stage's */
    GArray *pins;  /* of uint32_t: a CPU for each time that something is pinned to it */
} Load;

typedef struct Loads Loads;

Loads *loads_new(const Cluster *cluster);
void loads_free(Loads *loads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loads, loads_free)

Load *loads_of(Loads *loads, const Host *host);

/* Moves that are using the network. Stages are left for the planner to count, after real moves. */
int loads_moves(const Loads *loads);
void loads_count_move(Loads *loads, const Host *source, const Host *target);

/* `cpus` may be NULL. A release leaves the pins, which are only a preference. */
void load_reserve(Load *load, const Wire__Guest *guest, const GArray *cpus);
void load_release(Load *load, const Wire__Guest *guest);

/* A CPU of the target for each that the guest is pinned to: the least used, its own if it can. */
GArray *load_choose_cpus(const Load *load, const Host *target, const Wire__Guest *guest);

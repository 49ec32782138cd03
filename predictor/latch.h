/* A yes or no that changes only after several readings in a row agree. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool on;
    int dissent; /* readings in a row that said otherwise */
} Latch;

static inline void latch_settle(Latch *latch, int persistence)
{
    if (latch->dissent >= persistence)
        *latch = (Latch){.on = !latch->on};
}

static inline void latch_observe(Latch *latch, bool on, int persistence)
{
    latch->dissent = on == latch->on ? 0 : latch->dissent + 1;
    latch_settle(latch, persistence);
}

/* What a rank keeps in memory while a benchmark moves it, and the checks that it is still there. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    LOAD_LIGHT,  /* a field of doubles that lies still */
    LOAD_BUSY,   /* the same field under a stencil */
    LOAD_RANDOM, /* random bytes */
} LoadKind;

/* Zeroes the last load and replaces it. Fails for lack of memory. */
bool load_switch(LoadKind kind, size_t mib);

/* One MPI step's work. Returns whether it computed, and so needs no pause. */
bool load_step(void);

/* Checks every slab. Returns how often a check has failed since the job began. */
uint64_t load_verify(void);

/* The finalizer of SplitMix64. */
static inline uint64_t stir(uint64_t word)
{
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

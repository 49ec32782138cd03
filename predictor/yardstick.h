/* How much of a difference between hosts matters in a feature, however alike they may be. */
#pragma once

#include "predictor/peers.h"

typedef enum {
    NATURE_STATED,    /* the caller gave the least difference */
    NATURE_KNOWN,     /* a metric that we know by its name or unit */
    NATURE_UNKNOWN,   /* any other, which may be a running total */
    NATURE_POINTLESS, /* it says nothing of how a host is doing now */
} Nature;

/* The least difference that matters is the greater of `least` and `share`. */
typedef struct {
    Nature nature;
    double least;   /* in the feature's unit */
    double share;   /* of the peers' median in the feature `whole` */
    size_t whole;   /* often the feature itself */
    double growth;  /* at a level of x, a difference must be greater by growth * x */
    double at_rest; /* what an idle host shows; NAN if that depends on the host */
} Yardstick;

Yardstick yardstick_for(const Feature *features, size_t count, size_t index);

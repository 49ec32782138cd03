/* One comparison of like hosts: who stands out in their last few samples, and in what. */
#pragma once

#include "predictor/yardstick.h"

enum {
    WINDOW = 3
};

/* One feature of one host. */
typedef struct {
    double samples[WINDOW]; /* oldest first; NAN where there is none */
    double usual;           /* its level when last it was like its peers, or else at first */
} Track;

typedef struct {
    Track *tracks;
    bool known_odd; /* then less will do, so that a host on the edge does not flap */
    bool stands_out;
    Oddity oddity; /* as of when it last did */
} Entrant;

/* Sets `stands_out` and `oddity`, and keeps `usual` up to date. The order does not matter. */
void lineup_judge(Entrant *const *hosts, size_t n_hosts, const Yardstick *yardsticks,
                  size_t n_features);

/* The processes that libxl has saving a domain, for whichever program. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    uint64_t started; /* in ticks since the host booted */
} Saver;

/* The oldest first. */
GArray *savers_of(uint32_t domid);

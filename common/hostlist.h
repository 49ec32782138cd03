/* Lists of hosts as cluster admins write them: "node[01-16,20],login1". */
#pragma once

#include "common/error.h"

enum {
    HOSTLIST_MAX_NAMES = 200000,
};

/* Appends each name to an array that frees them. Commas and white space separate. */
bool hostlist_expand(const char *list, GPtrArray *names, GError **error);

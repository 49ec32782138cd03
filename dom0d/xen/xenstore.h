/* Xenstore, with paths as formats. A handle serves one thread. */
#pragma once

#include "common/error.h"

#include <xenstore.h>

typedef struct xs_handle Xenstore;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Xenstore, xs_close)

/* NULL if there is no such node. */
char *xenstore_read(Xenstore *store, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The names under a node, in order. Empty if there is no such node. */
GStrv xenstore_list(Xenstore *store, const char *format, ...) G_GNUC_PRINTF(2, 3);

bool xenstore_write(Xenstore *store, const char *folder, const char *name, const char *value,
                    GError **error);

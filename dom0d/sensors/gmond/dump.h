/*
 * Finds one host in gmond's dump, as it streams past.
 *
 * gmond copies whatever any sender gave it into the XML, unescaped, so the whole cannot be trusted
 * to parse. It is cut at each "<HOST " instead, and only our host's piece is kept and parsed.
 */
#pragma once

#include "dom0d/sensors/gmond/metrics.h"

enum {
    DUMP_MAX_MIB = 512,
    DUMP_MAX_ENTRY_MIB = 4, /* our own; the others may be of any size */
};

typedef struct Dump Dump;

/* `host` is a full name, a short name or an address. */
Dump *dump_new(const char *host);
void dump_free(Dump *dump);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dump, dump_free)

bool dump_feed(Dump *dump, const char *data, size_t size, GError **error);
Metrics *dump_finish(Dump *dump, GError **error);

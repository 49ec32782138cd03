/* The numeric metrics in one HOST element of gmond's XML. */
#pragma once

#include "common/wire.h"

typedef struct {
    Wire__Catalog *catalog; /* by name */
    double *values;         /* NAN where stale */
} Metrics;

/* Strict. Whatever follows the element's end is ignored. */
Metrics *metrics_parse(const char *xml, size_t size, GError **error);
void metrics_free(Metrics *metrics);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metrics, metrics_free)

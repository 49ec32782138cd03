#include "dom0d/sensors/source.h"

static void free_source(void *data)
{
    Source *source = data;
    source->free(source);
}

GPtrArray *sources_new(const HostSettings *settings)
{
    GPtrArray *sources = g_ptr_array_new_with_free_func(free_source);
    if (settings->has_ipmi)
        g_ptr_array_add(sources, ipmi_source_new(&settings->ipmi));
    if (settings->has_gmond)
        g_ptr_array_add(sources, gmond_source_new(&settings->gmond));
    return sources;
}

/* The "gmond" source: this host's metrics, from a new dump at each read. */
#include "common/files.h"
#include "common/net.h"
#include "dom0d/sensors/gmond/download.h"
#include "dom0d/sensors/source.h"

typedef struct {
    Source source;
    const GmondSettings *settings;
    Metrics *metrics;
} GmondSource;

static bool gmond_read(Source *source, Reading *reading, GError **error)
{
    GmondSource *gmond = (GmondSource *)source;
    const GmondSettings *settings = gmond->settings;
    g_clear_pointer(&gmond->metrics, metrics_free);

    g_autoptr(Dump) dump = dump_new(settings->host);
    int64_t deadline_us = g_get_monotonic_time() + settings->timeout * G_USEC_PER_SEC;
    auto_close int socket =
        net_connect(settings->address, settings->port, settings->timeout, error);
    if (socket < 0)
        return false;
    if (download_dump(socket, deadline_us, dump, error))
        gmond->metrics = dump_finish(dump, error);
    if (!gmond->metrics) {
        g_prefix_error(error, "%s port %d: ", settings->address, settings->port);
        return false;
    }
    *reading = (Reading){.catalog = gmond->metrics->catalog, .values = gmond->metrics->values};
    return true;
}

static void gmond_free(Source *source)
{
    GmondSource *gmond = (GmondSource *)source;
    g_clear_pointer(&gmond->metrics, metrics_free);
    g_free(gmond);
}

Source *gmond_source_new(const GmondSettings *settings)
{
    GmondSource *gmond = g_new0(GmondSource, 1);
    gmond->source = (Source){"gmond", gmond_read, gmond_free};
    gmond->settings = settings;
    return &gmond->source;
}

#include "predictor/yardstick.h"

#include <glib.h>
#include <math.h>

typedef struct {
    const char *name; /* a pattern, as is the unit */
    const char *unit;
    double least;
    double share;
    double growth;
    double at_rest;
} KnownMetric;

/* gmond's own metrics, and the units that its modules use. The first match wins. */
static const KnownMetric known_metrics[] = {
    {"cpu_idle", "*", .least = 20, .at_rest = 100},
    {"cpu_user", "*", .least = 20},
    {"cpu_nice", "*", .least = 20},
    {"cpu_system", "*", .least = 10},
    {"cpu_wio", "*", .least = 10},
    {"cpu_steal", "*", .least = 10},
    {"cpu_*intr", "*", .least = 10},
    {"load_one", "*", .least = 1, .growth = 0.5},
    {"proc_run", "*", .least = 2, .growth = 0.5},
    {"proc_total", "*", .least = 50, .growth = 0.25, .at_rest = NAN},
    {"bytes_*", "*", .least = 1e6, .growth = 1},
    {"pkts_*", "*", .least = 1e3, .growth = 1},
    {"mem_*", "*", .share = 0.25, .at_rest = NAN},
    {"swap_free", "*", .share = 0.25, .at_rest = NAN},
    {"disk_free", "*", .share = 0.5, .at_rest = NAN},
    {"part_max_used", "*", .least = 20, .at_rest = NAN},
    {"*", "%", .least = 20, .at_rest = NAN},
    {"*", "bytes/sec", .least = 1e6, .growth = 1},
    {"*", "packets/sec", .least = 1e3, .growth = 1},
};

static const char *const pointless_metrics[] = {
    /* What a host is, and its clocks. */
    "cpu_num", "cpu_speed", "mem_total", "swap_total", "disk_total", "mtu", "boottime", "heartbeat",
    "sys_clock",
    /* What it did earlier: these make a short burst look long. */
    "cpu_aidle", "load_five", "load_fifteen", "mem_cached", "mem_buffers", "mem_sreclaimable",
    NULL};

static const double SHARE_OF_ALL_MEMORY = 0.1;
static const double SHARE_OF_THE_UNKNOWN = 0.5;

static const KnownMetric *look_up(const char *name, const char *unit)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_metrics); i++) {
        const KnownMetric *metric = &known_metrics[i];
        if (g_pattern_match_simple(metric->name, name) &&
            g_pattern_match_simple(metric->unit, unit))
            return metric;
    }
    return NULL;
}

/* Free memory is often next to nothing, so the total is a better measure where there is one. */
static void measure_by_all_memory(Yardstick *yardstick, const Feature *features, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (g_ascii_strcasecmp(features[i].name, "mem_total") == 0) {
            yardstick->share = SHARE_OF_ALL_MEMORY;
            yardstick->whole = i;
        }
    }
}

Yardstick yardstick_for(const Feature *features, size_t count, size_t index)
{
    const Feature *feature = &features[index];
    if (!isnan(feature->least_difference))
        return (Yardstick){NATURE_STATED, .least = feature->least_difference, .whole = index};

    g_autofree char *name = g_ascii_strdown(feature->name, -1);
    if (g_strv_contains(pointless_metrics, name))
        return (Yardstick){NATURE_POINTLESS, .whole = index};

    const KnownMetric *metric = look_up(name, feature->unit ? feature->unit : "");
    if (!metric) {
        return (Yardstick){NATURE_UNKNOWN, .share = SHARE_OF_THE_UNKNOWN, .whole = index,
                           .at_rest = NAN};
    }
    Yardstick yardstick = {
        .nature = NATURE_KNOWN,
        .least = metric->least,
        .share = metric->share,
        .whole = index,
        .growth = metric->growth,
        .at_rest = metric->at_rest,
    };
    if (g_str_has_prefix(name, "mem_"))
        measure_by_all_memory(&yardstick, features, count);
    return yardstick;
}

#include "dom0d/sensors/gmond/metrics.h"

#include "common/text.h"
#include "dom0d/sensors/sensor.h"

#include <expat.h>
#include <math.h>

enum {
    MISSED_REPORTS = 4, /* after which gmetad, too, gives a host up */
    MAX_DEPTH = 8,
    /* These keep the largest catalog within one wire message. */
    MAX_NAME = 160,
    MAX_UNIT = 64,
};

typedef struct {
    char *unit;
    double value;
} Metric;

typedef struct {
    XML_Parser expat;
    int depth;
    bool complete;
    bool host_is_stale;
    GTree *metrics; /* name -> Metric */
    GError *error;
} Parser;

static void free_metric(void *data)
{
    Metric *metric = data;
    g_free(metric->unit);
    g_free(metric);
}

static const char *attribute(const char **attributes, const char *name, const char *fallback)
{
    for (; *attributes; attributes += 2) {
        if (g_str_equal(attributes[0], name))
            return attributes[1];
    }
    return fallback;
}

static double number(const char **attributes, const char *name)
{
    g_autofree char *text = g_strstrip(g_strdup(attribute(attributes, name, "")));
    char *end;
    double value = g_ascii_strtod(text, &end);
    return *text && !*end && isfinite(value) ? value : NAN;
}

/* TN is the age, TMAX the longest gap expected and DMAX the lifetime. Zero means no limit. */
static bool is_stale(const char **attributes)
{
    double age = number(attributes, "TN");
    double gap = number(attributes, "TMAX");
    double lifetime = number(attributes, "DMAX");
    bool constant = g_str_equal(attribute(attributes, "SLOPE", ""), "zero");
    return (lifetime > 0 && age > lifetime) || (!constant && gap > 0 && age > MISSED_REPORTS * gap);
}

static bool is_numeric(const char *type)
{
    static const char *const types[] = {"int8",   "uint8", "int16",  "uint16", "int32",
                                        "uint32", "float", "double", NULL};
    return g_strv_contains(types, type);
}

static bool add_metric(Parser *parser, const char **attributes, GError **error)
{
    const char *name = attribute(attributes, "NAME", "");
    const char *type = attribute(attributes, "TYPE", NULL);
    const char *unit = attribute(attributes, "UNITS", "");
    if (!*name || !type || !attribute(attributes, "VAL", NULL))
        return fail(error, "a METRIC lacks its NAME, TYPE or VAL");
    if (!is_numeric(type))
        return true;
    if (strlen(name) > MAX_NAME || strlen(unit) > MAX_UNIT)
        return fail(error, "a metric's name is over %d bytes or its unit over %d", MAX_NAME,
                    MAX_UNIT);

    Metric *metric = g_new(Metric, 1);
    metric->unit = g_strstrip(text_printable(unit));
    metric->value = parser->host_is_stale || is_stale(attributes) ? NAN : number(attributes, "VAL");
    g_tree_insert(parser->metrics, text_printable(name), metric);
    return g_tree_nnodes(parser->metrics) <= WIRE_MAX_SENSORS ||
           fail(error, "more than %d numeric metrics", WIRE_MAX_SENSORS);
}

static void on_start(void *data, const char *element, const char **attributes)
{
    Parser *parser = data;
    parser->depth++;
    if (parser->depth == 1)
        parser->host_is_stale = is_stale(attributes);
    else if (parser->depth == 2 && g_str_equal(element, "METRIC"))
        add_metric(parser, attributes, &parser->error);
    else if (parser->depth > MAX_DEPTH)
        fail(&parser->error, "elements nest more than %d deep", MAX_DEPTH);
    if (parser->error)
        XML_StopParser(parser->expat, false);
}

static void on_end(void *data, G_GNUC_UNUSED const char *element)
{
    Parser *parser = data;
    parser->complete = --parser->depth == 0;
    if (parser->complete)
        XML_StopParser(parser->expat, false);
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    return strcmp(a, b);
}

static Metrics *collect(GTree *tree)
{
    Metrics *metrics = g_new(Metrics, 1);
    metrics->catalog = wire_new(&wire__catalog__descriptor);
    metrics->values = g_new(double, g_tree_nnodes(tree));
    for (GTreeNode *node = g_tree_node_first(tree); node; node = g_tree_node_next(node)) {
        const char *name = g_tree_node_key(node);
        const Metric *metric = g_tree_node_value(node);
        metrics->values[metrics->catalog->n_sensors] = metric->value;
        WIRE_APPEND(metrics->catalog, sensors, sensor_new(name, name, "metric", metric->unit));
    }
    return metrics;
}

Metrics *metrics_parse(const char *xml, size_t size, GError **error)
{
    /* gmond declares Latin-1 but passes on what it was given, which for "°C" is usually UTF-8. */
    const char *encoding = g_utf8_validate_len(xml, size, NULL) ? "UTF-8" : "ISO-8859-1";
    g_autoptr(GTree) tree = g_tree_new_full(compare_names, NULL, g_free, free_metric);
    Parser parser = {.expat = XML_ParserCreate(encoding), .metrics = tree};
    XML_SetUserData(parser.expat, &parser);
    XML_SetElementHandler(parser.expat, on_start, on_end);
    XML_Parse(parser.expat, xml, size, true);

    if (!parser.complete && !parser.error)
        fail(&parser.error, "%s", XML_ErrorString(XML_GetErrorCode(parser.expat)));
    if (parser.error)
        g_propagate_prefixed_error(error, parser.error,
                                   "line %lu: ", XML_GetCurrentLineNumber(parser.expat));
    XML_ParserFree(parser.expat);
    return parser.error ? NULL : collect(tree);
}

void metrics_free(Metrics *metrics)
{
    wire_free(metrics->catalog);
    g_free(metrics->values);
    g_free(metrics);
}

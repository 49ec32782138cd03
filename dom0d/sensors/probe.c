#include "dom0d/sensors/probe.h"

#include "common/table.h"
#include "common/text.h"
#include "dom0d/sensors/source.h"

#include <jansson.h>
#include <math.h>

enum {
    DIGITS = 15, /* all that a double is sure of, so that 12.1 is not 12.100000000000001 */
};

/* The names of the states that are set, ending in NULL. */
static char **active_states(const Wire__Sensor *sensor, double value)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    unsigned states = isnan(value) ? 0 : (unsigned)value;
    for (int bit = -1; (bit = g_bit_nth_lsf(states, bit)) >= 0;) {
        g_autofree char *unnamed = g_strdup_printf("state %d", bit);
        bool named = (size_t)bit < sensor->n_state_names;
        g_strv_builder_add(names, named ? sensor->state_names[bit] : unnamed);
    }
    return g_strv_builder_end(names);
}

/* By the source's own limits, before any of the controller's rules. */
static const char *status(const Wire__Sensor *sensor, double value)
{
    if (isnan(value))
        return "absent";
    unsigned states = sensor->discrete ? (unsigned)value : 0;
    if (states & sensor->critical_states || value <= sensor->critical_below ||
        value >= sensor->critical_above)
        return "critical";
    if (states & sensor->warn_states || value <= sensor->warn_below || value >= sensor->warn_above)
        return "warn";
    return "ok";
}

static json_t *number_or_null(double value)
{
    return isnan(value) ? json_null() : json_real(value);
}

static json_t *sensor_to_json(const char *source, const Wire__Sensor *sensor, double value)
{
    json_t *object = json_pack("{ss ss ss ss ss so ss}", "source", source, "key", sensor->key,
                               "name", sensor->name, "kind", sensor->kind, "unit", sensor->unit,
                               "value", number_or_null(value), "status", status(sensor, value));
    if (sensor->discrete) {
        g_auto(GStrv) names = active_states(sensor, value);
        json_t *states = json_array();
        for (char **name = names; *name; name++)
            json_array_append_new(states, json_string(*name));
        json_object_set_new(object, "states", states);
    } else {
        json_object_set_new(object, "critical_below", number_or_null(sensor->critical_below));
        json_object_set_new(object, "warn_below", number_or_null(sensor->warn_below));
        json_object_set_new(object, "warn_above", number_or_null(sensor->warn_above));
        json_object_set_new(object, "critical_above", number_or_null(sensor->critical_above));
    }
    return object;
}

static char *show_value(const Wire__Sensor *sensor, double value)
{
    if (isnan(value))
        return NULL;
    if (sensor->discrete)
        return g_strdup_printf("0x%04x", (unsigned)value);
    return g_strchomp(g_strdup_printf("%.*g %s", DIGITS, value, sensor->unit));
}

static char *show_limits(double below, double above)
{
    GString *text = g_string_new(NULL);
    if (!isnan(below))
        g_string_append_printf(text, "<=%g ", below);
    if (!isnan(above))
        g_string_append_printf(text, ">=%g", above);
    return g_strchomp(g_string_free(text, false));
}

static void add_row(Table *table, const char *source, const Wire__Sensor *sensor, double value)
{
    g_autofree char *reading = show_value(sensor, value);
    g_autofree char *warn = show_limits(sensor->warn_below, sensor->warn_above);
    g_autofree char *critical = show_limits(sensor->critical_below, sensor->critical_above);
    g_auto(GStrv) names = active_states(sensor, sensor->discrete ? value : NAN);
    g_autofree char *states = g_strjoinv("; ", names);
    table_add(table, source, sensor->name, sensor->kind, reading, status(sensor, value), warn,
              critical, states);
}

static void print_json(json_t *sensors, json_t *faults)
{
    json_auto_t *report = json_pack("{sO sO}", "sensors", sensors, "faults", faults);
    json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(DIGITS));
    putchar('\n');
}

static void add_fault(json_t *faults, const char *source, const GError *error)
{
    g_autofree char *text = text_printable(error->message);
    fprintf(stderr, "%s: %s\n", source, text);
    json_array_append_new(faults, json_pack("{ss ss}", "source", source, "text", text));
}

bool probe_sources(const HostSettings *settings, bool json)
{
    g_autoptr(GPtrArray) sources = sources_new(settings);
    if (sources->len == 0) {
        fputs("nothing to probe: the file has neither an 'ipmi' nor a 'gmond' group\n", stderr);
        return false;
    }

    json_auto_t *sensors = json_array();
    json_auto_t *faults = json_array();
    g_autoptr(Table) table = table_new("SOURCE", "SENSOR", "KIND", "READING", "STATUS", "WARN",
                                       "CRITICAL", "STATES", NULL);
    for (unsigned s = 0; s < sources->len; s++) {
        Source *source = sources->pdata[s];
        g_autoptr(GError) error = NULL;
        Reading reading;
        if (!source->read(source, &reading, &error)) {
            add_fault(faults, source->name, error);
            continue;
        }
        for (size_t i = 0; i < reading.catalog->n_sensors; i++) {
            const Wire__Sensor *sensor = reading.catalog->sensors[i];
            json_array_append_new(sensors, sensor_to_json(source->name, sensor, reading.values[i]));
            add_row(table, source->name, sensor, reading.values[i]);
        }
    }

    if (json)
        print_json(sensors, faults);
    else if (json_array_size(sensors) > 0)
        table_print(table);
    return json_array_size(faults) == 0;
}

/* Readings that cannot be true. They are a fault of the monitoring, and move nothing. */
#include "predictor/phrases.h"
#include "predictor/wording.h"

enum {
    MAX_FAULTS_NAMED = 4
};

static bool is_idle_fan(const Sensor *sensor)
{
    return sensor->criteria.quantity == QUANTITY_FAN_SPEED && sensor->state.junk.value == 0;
}

static void append_faults(GString *text, const HostModel *model, double now, bool idle_fans)
{
    const char *heading = idle_fans ? "fans that have never turned" : "impossible readings";
    unsigned count = 0;
    for (size_t i = 0; i < model->n_sensors; i++) {
        const Sensor *sensor = &model->sensors[i];
        if (!sensor_is_faulty(sensor, now) || is_idle_fan(sensor) != idle_fans ||
            ++count > MAX_FAULTS_NAMED)
            continue;
        if (count == 1)
            g_string_append_printf(text, "%s%s: ", text->len ? "; " : "", heading);
        else
            g_string_append(text, ", ");
        append_name(text, model, sensor);
        if (!idle_fans)
            append_amount(text, " at ", sensor->state.junk.value, sensor->info.unit);
    }
    if (count > MAX_FAULTS_NAMED)
        g_string_append_printf(text, " and %u more", count - MAX_FAULTS_NAMED);
}

char *describe_faults(const HostModel *model, double now)
{
    for (size_t i = 0; i < model->n_sensors; i++) {
        if (sensor_is_faulty(&model->sensors[i], now)) {
            GString *text = g_string_new(NULL);
            append_faults(text, model, now, false);
            append_faults(text, model, now, true);
            return g_string_free(text, false);
        }
    }
    return NULL;
}

#include "dom0d/sensors/ipmi/event.h"

#include <math.h>

enum {
    SYSTEM_EVENT = 0x02, /* other types of record are the vendor's own */
    DEASSERTED = 0x80,
    OFFSET_BITS = 0x0f,
    SECOND_BYTE_USE = 0xc0,
    SECOND_BYTE_IS_READING = 0x40,
};

/* Firmware logs under an address of its own for sensors that the records give to the BMC. */
static const BmcSensor *find_sensor(const LogRecord *record, const GPtrArray *sensors)
{
    const BmcSensor *similar = NULL;
    for (unsigned i = 0; i < sensors->len; i++) {
        const BmcSensor *sensor = sensors->pdata[i];
        if (sensor->number != record->sensor_number || sensor->type.sensor != record->sensor_type)
            continue;
        if (sensor->owner.address == record->generator &&
            sensor->owner.lun == (record->channel_and_lun & 3))
            return sensor;
        if (record->generator & 1 && owner_is_bmc(sensor->owner))
            similar = sensor;
    }
    return similar;
}

static void name_sensor(Wire__HardwareEvent *event, const LogRecord *record, SensorType type,
                        const BmcSensor *sensor)
{
    wire_set_string(&event->kind, sensor ? sensor->described->kind : type_kind(type));
    if (sensor) {
        wire_set_string(&event->sensor_name, sensor->described->name);
        return;
    }
    const char *type_name = ipmi_get_sensor_type_string(type.sensor);
    event->sensor_name =
        g_strdup_printf("%s 0x%02x", g_str_equal(type_name, "invalid") ? "sensor" : type_name,
                        record->sensor_number);
    g_strdelimit(event->sensor_name, "_", ' ');
}

static char *tell(const LogRecord *record, SensorType type, const BmcSensor *sensor)
{
    g_autofree char *state = state_name(type, record->data[0] & OFFSET_BITS);
    GString *text = g_string_new(state);
    if (record->direction_and_reading_type & DEASSERTED)
        g_string_prepend(text, "cleared: ");

    bool has_reading = type.reading == IPMI_EVENT_READING_TYPE_THRESHOLD &&
                       (record->data[0] & SECOND_BYTE_USE) == SECOND_BYTE_IS_READING;
    double reading = has_reading && sensor && sensor->scale ? sensor->scale[record->data[1]] : NAN;
    if (!isnan(reading)) {
        const char *unit = sensor->described->unit;
        g_string_append_printf(text, ", at %g%s%s", reading, *unit ? " " : "", unit);
    }
    return g_string_free(text, false);
}

Wire__HardwareEvent *event_describe(const LogRecord *record, const GPtrArray *sensors)
{
    Wire__HardwareEvent *event = wire_new(&wire__hardware_event__descriptor);
    if (record->type != SYSTEM_EVENT) {
        wire_set_string(&event->sensor_name, "event log");
        wire_set_string(&event->kind, "other");
        event->text = g_strdup_printf("vendor's record of type 0x%02x", record->type);
        return event;
    }

    SensorType type = {record->sensor_type, record->direction_and_reading_type & ~DEASSERTED};
    const BmcSensor *sensor = find_sensor(record, sensors);
    name_sensor(event, record, type, sensor);
    event->text = tell(record, type, sensor);
    if (!(record->direction_and_reading_type & DEASSERTED))
        event->severity = state_severity(type, record->data[0] & OFFSET_BITS);
    return event;
}

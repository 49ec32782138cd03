#include "dom0d/sensors/ipmi/bmc_sensor.h"

#include "common/text.h"
#include "dom0d/sensors/sensor.h"

#include <OpenIPMI/ipmi_sdr.h>
#include <math.h>

/* Installed and exported, and the only way to a record's formula. It needs ipmi_sdr.h first. */
#include <OpenIPMI/internal/ipmi_sensor.h>

enum {
    RAW_VALUES = 256,
    THRESHOLDS = IPMI_UPPER_NON_RECOVERABLE + 1,
    STATES = 15,
    MAX_NAME = 64,
};

/* The reply to QUERY_READING. */
enum {
    READING_RAW,
    READING_FLAGS,
    READING_LOW_STATES,
    READING_HIGH_STATES,
};
enum {
    FLAG_UNAVAILABLE = 1 << 5,
    FLAG_SCANNING = 1 << 6,
};

static const struct {
    enum ipmi_unit_type_e code;
    const char *unit;
    const char *kind;
} common_units[] = {
    {IPMI_UNIT_TYPE_DEGREES_C, "C", "temperature"}, {IPMI_UNIT_TYPE_RPM, "RPM", "fan"},
    {IPMI_UNIT_TYPE_VOLTS, "V", "voltage"},         {IPMI_UNIT_TYPE_AMPS, "A", "current"},
    {IPMI_UNIT_TYPE_WATTS, "W", "power"},
};

/* Names are Latin-1, and often padded. */
static char *read_name(ipmi_sensor_t *record, uint8_t number)
{
    char latin1[MAX_NAME + 1] = "";
    ipmi_sensor_get_id(record, latin1, MAX_NAME);
    g_autofree char *name = g_convert(g_strstrip(latin1), -1, "UTF-8", "LATIN1", NULL, NULL, NULL);
    return name && *name ? text_printable(name) : g_strdup_printf("sensor 0x%02x", number);
}

/* NULL where the record holds no formula, which OpenIPMI takes to mean "always zero". */
static double *read_scale(ipmi_sensor_t *record)
{
    double scale[RAW_VALUES];
    for (int raw = 0; raw < RAW_VALUES; raw++) {
        if (ipmi_sensor_convert_from_raw(record, raw, &scale[raw]) != 0)
            return NULL;
        if (!isfinite(scale[raw]))
            scale[raw] = NAN;
    }
    return scale[1] == scale[2] ? NULL : g_memdup2(scale, sizeof scale);
}

static void set_unit(Wire__Sensor *described, const char *unit, const char *kind)
{
    wire_set_string(&described->unit, unit);
    wire_set_string(&described->kind, kind);
}

/*
 * Rules compare by kind, so the unit decides it: vendors file watts under "current", and the share
 * of time spent throttled under "temperature".
 */
static void describe_unit(BmcSensor *sensor, ipmi_sensor_t *record)
{
    enum ipmi_unit_type_e code = ipmi_sensor_get_base_unit(record);
    bool percentage = ipmi_sensor_get_percentage(record);
    for (size_t i = 0; i < G_N_ELEMENTS(common_units) && !percentage; i++) {
        if (common_units[i].code == code) {
            set_unit(sensor->described, common_units[i].unit, common_units[i].kind);
            return;
        }
    }
    const char *unit = code == IPMI_UNIT_TYPE_UNSPECIFIED ? "" : ipmi_get_unit_type_string(code);
    bool implies_unit = sensor->type.sensor <= IPMI_SENSOR_TYPE_CURRENT;
    set_unit(sensor->described, percentage ? "%" : unit,
             implies_unit ? "other" : type_kind(sensor->type));
}

static double either(double first, double second)
{
    return isnan(first) ? second : first;
}

static void set_limits(Wire__Sensor *described, const double thresholds[THRESHOLDS])
{
    described->warn_below = thresholds[IPMI_LOWER_NON_CRITICAL];
    described->warn_above = thresholds[IPMI_UPPER_NON_CRITICAL];
    described->critical_below =
        either(thresholds[IPMI_LOWER_CRITICAL], thresholds[IPMI_LOWER_NON_RECOVERABLE]);
    described->critical_above =
        either(thresholds[IPMI_UPPER_CRITICAL], thresholds[IPMI_UPPER_NON_RECOVERABLE]);
}

/* Unless they are fixed, the thresholds in a record are only a start, and often all zero. */
static void describe_fixed_limits(BmcSensor *sensor, ipmi_sensor_t *record)
{
    if (ipmi_sensor_get_threshold_access(record) != IPMI_THRESHOLD_ACCESS_SUPPORT_FIXED)
        return;
    g_autofree ipmi_thresholds_t *recorded = g_malloc0(ipmi_thresholds_size());
    ipmi_get_default_sensor_thresholds(record, recorded);
    double thresholds[THRESHOLDS];
    for (int i = 0; i < THRESHOLDS; i++) {
        int present = false;
        ipmi_sensor_threshold_reading_supported(record, i, &present);
        if (!present || ipmi_threshold_get(recorded, i, &thresholds[i]) || isinf(thresholds[i]))
            thresholds[i] = NAN;
    }
    set_limits(sensor->described, thresholds);
    sensor->limits_are_fixed = true;
}

/* Only the states that the record lists can mean trouble: BMCs leave junk in the other bits. */
static void describe_states(BmcSensor *sensor, ipmi_sensor_t *record)
{
    Wire__Sensor *described = sensor->described;
    described->discrete = true;
    for (unsigned offset = 0; offset < STATES; offset++) {
        int listed = false;
        ipmi_sensor_discrete_event_readable(record, offset, &listed);
        if (!listed)
            continue;
        while (described->n_state_names <= offset) {
            char *name = state_name(sensor->type, described->n_state_names);
            WIRE_APPEND(described, state_names, name);
        }
        Wire__Severity severity = state_severity(sensor->type, offset);
        if (severity == WIRE__SEVERITY__WARNING)
            described->warn_states |= 1U << offset;
        else if (severity == WIRE__SEVERITY__CRITICAL)
            described->critical_states |= 1U << offset;
    }
}

BmcSensor *bmc_sensor_new(ipmi_sensor_t *record)
{
    int lun, number;
    ipmi_sensor_get_num(record, &lun, &number);
    Owner owner = {ipmi_sensor_get_channel(record), ipmi_sensor_get_owner(record), lun};

    BmcSensor *sensor = g_new0(BmcSensor, 1);
    sensor->owner = owner;
    sensor->number = number;
    sensor->type.sensor = ipmi_sensor_get_sensor_type(record);
    sensor->type.reading = ipmi_sensor_get_event_reading_type(record);
    sensor->event_only = !ipmi_sensor_get_is_readable(record);

    g_autofree char *key =
        g_strdup_printf("%x.%02x.%x.%02x", owner.channel, owner.address, owner.lun, sensor->number);
    g_autofree char *name = read_name(record, number);
    sensor->described = sensor_new(key, name, type_kind(sensor->type), "");

    if (sensor->type.reading != IPMI_EVENT_READING_TYPE_THRESHOLD) {
        describe_states(sensor, record);
    } else if (!sensor->event_only) {
        describe_unit(sensor, record);
        sensor->scale = read_scale(record);
        if (sensor->scale)
            describe_fixed_limits(sensor, record);
    }
    return sensor;
}

void bmc_sensor_free(BmcSensor *sensor)
{
    wire_free(sensor->described);
    g_free(sensor->scale);
    g_free(sensor);
}

double bmc_sensor_value(const BmcSensor *sensor, const Reply *reply)
{
    const uint8_t *data = reply->data;
    if (!reply_holds(reply, READING_FLAGS + 1) || data[READING_FLAGS] & FLAG_UNAVAILABLE ||
        !(data[READING_FLAGS] & FLAG_SCANNING))
        return NAN;
    if (sensor->scale)
        return sensor->scale[data[READING_RAW]];
    if (sensor->described->discrete && reply_holds(reply, READING_LOW_STATES + 1))
        return (data[READING_LOW_STATES] | data[READING_HIGH_STATES] << 8) & ((1 << STATES) - 1);
    return NAN;
}

void bmc_sensor_update_limits(BmcSensor *sensor, const Reply *reply)
{
    uint8_t present = reply->data[0];
    if (!reply_holds(reply, 1 + THRESHOLDS) || (sensor->limits_are_fixed && !present))
        return;
    double thresholds[THRESHOLDS];
    for (int i = 0; i < THRESHOLDS; i++)
        thresholds[i] = present & 1 << i ? sensor->scale[reply->data[1 + i]] : NAN;
    set_limits(sensor->described, thresholds);
}

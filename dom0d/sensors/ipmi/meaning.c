#include "dom0d/sensors/ipmi/meaning.h"

#include <OpenIPMI/ipmi_bits.h>

typedef struct {
    uint8_t type;
    uint8_t offset;
    Wire__Severity severity;
    const char *name;
} State;

#define INFO WIRE__SEVERITY__INFO
#define WARNING WIRE__SEVERITY__WARNING
#define CRITICAL WIRE__SEVERITY__CRITICAL

/* By reading type. A bare "state asserted" is missing because vendors use it for good and bad. */
static const State generic_states[] = {
    {IPMI_EVENT_READING_TYPE_THRESHOLD, 0, WARNING, "below its warning limit"},
    {IPMI_EVENT_READING_TYPE_THRESHOLD, 2, CRITICAL, "below its critical limit"},
    {IPMI_EVENT_READING_TYPE_THRESHOLD, 4, CRITICAL, "below its non-recoverable limit"},
    {IPMI_EVENT_READING_TYPE_THRESHOLD, 7, WARNING, "above its warning limit"},
    {IPMI_EVENT_READING_TYPE_THRESHOLD, 9, CRITICAL, "above its critical limit"},
    {IPMI_EVENT_READING_TYPE_THRESHOLD, 11, CRITICAL, "above its non-recoverable limit"},

    {IPMI_EVENT_READING_TYPE_DISCRETE_PREDICTIVE_FAILURE, 1, WARNING, "predictive failure"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_LIMIT_EXCEEDED, 1, WARNING, "limit exceeded"},

    {IPMI_EVENT_READING_TYPE_DISCRETE_SEVERITY, 0, INFO, "ok"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_SEVERITY, 1, WARNING, "non-critical"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_SEVERITY, 2, CRITICAL, "critical"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_SEVERITY, 3, CRITICAL, "worsened to non-recoverable"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_SEVERITY, 4, WARNING, "eased to non-critical"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_SEVERITY, 5, CRITICAL, "eased to critical"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_SEVERITY, 6, CRITICAL, "non-recoverable"},

    {IPMI_EVENT_READING_TYPE_DISCRETE_AVAILABILITY, 0, INFO, "running"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_AVAILABILITY, 6, WARNING, "degraded"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_AVAILABILITY, 8, WARNING, "install error"},

    {IPMI_EVENT_READING_TYPE_DISCRETE_REDUNDANCY, 1, WARNING, "redundancy lost"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_REDUNDANCY, 2, WARNING, "redundancy degraded"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_REDUNDANCY, 3, WARNING, "sufficient, no longer redundant"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_REDUNDANCY, 4, WARNING, "sufficient again, not redundant"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_REDUNDANCY, 5, CRITICAL, "insufficient resources"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_REDUNDANCY, 6, WARNING, "redundancy partly lost"},
    {IPMI_EVENT_READING_TYPE_DISCRETE_REDUNDANCY, 7, WARNING, "redundancy partly regained"},
};

/* By sensor type. What a host lives through, as one bad drive or a hitch at boot, is a warning. */
static const State specific_states[] = {
    {IPMI_SENSOR_TYPE_PROCESSOR, 0, CRITICAL, "internal error (IERR)"},
    {IPMI_SENSOR_TYPE_PROCESSOR, 1, CRITICAL, "thermal trip"},
    {IPMI_SENSOR_TYPE_PROCESSOR, 2, WARNING, "self-test failure"},
    {IPMI_SENSOR_TYPE_PROCESSOR, 3, WARNING, "hang in POST"},
    {IPMI_SENSOR_TYPE_PROCESSOR, 4, WARNING, "start-up failure"},
    {IPMI_SENSOR_TYPE_PROCESSOR, 5, WARNING, "configuration error"},
    {IPMI_SENSOR_TYPE_PROCESSOR, 6, CRITICAL, "uncorrectable CPU-complex error"},
    {IPMI_SENSOR_TYPE_PROCESSOR, 10, WARNING, "throttled"},
    {IPMI_SENSOR_TYPE_PROCESSOR, 11, CRITICAL, "uncorrectable machine check"},
    {IPMI_SENSOR_TYPE_PROCESSOR, 12, WARNING, "correctable machine check"},

    {IPMI_SENSOR_TYPE_POWER_SUPPLY, 1, CRITICAL, "failure detected"},
    {IPMI_SENSOR_TYPE_POWER_SUPPLY, 2, WARNING, "predictive failure"},
    {IPMI_SENSOR_TYPE_POWER_SUPPLY, 3, WARNING, "input lost"},
    {IPMI_SENSOR_TYPE_POWER_SUPPLY, 4, WARNING, "input lost or out of range"},
    {IPMI_SENSOR_TYPE_POWER_SUPPLY, 5, WARNING, "input out of range"},
    {IPMI_SENSOR_TYPE_POWER_SUPPLY, 6, WARNING, "configuration error"},

    {IPMI_SENSOR_TYPE_POWER_UNIT, 4, WARNING, "input lost"},
    {IPMI_SENSOR_TYPE_POWER_UNIT, 5, WARNING, "soft power control failure"},
    {IPMI_SENSOR_TYPE_POWER_UNIT, 6, CRITICAL, "failure detected"},
    {IPMI_SENSOR_TYPE_POWER_UNIT, 7, WARNING, "predictive failure"},

    {IPMI_SENSOR_TYPE_MEMORY, 0, WARNING, "correctable ECC error"},
    {IPMI_SENSOR_TYPE_MEMORY, 1, CRITICAL, "uncorrectable ECC error"},
    {IPMI_SENSOR_TYPE_MEMORY, 2, CRITICAL, "parity error"},
    {IPMI_SENSOR_TYPE_MEMORY, 3, CRITICAL, "scrub failed (stuck bit)"},
    {IPMI_SENSOR_TYPE_MEMORY, 4, WARNING, "device disabled"},
    {IPMI_SENSOR_TYPE_MEMORY, 5, WARNING, "too many correctable ECC errors to log"},
    {IPMI_SENSOR_TYPE_MEMORY, 7, WARNING, "configuration error"},
    {IPMI_SENSOR_TYPE_MEMORY, 9, WARNING, "throttled"},
    {IPMI_SENSOR_TYPE_MEMORY, 10, CRITICAL, "critical overtemperature"},

    {IPMI_SENSOR_TYPE_DRIVE_SLOT, 1, WARNING, "drive fault"},
    {IPMI_SENSOR_TYPE_DRIVE_SLOT, 2, WARNING, "predictive failure"},
    {IPMI_SENSOR_TYPE_DRIVE_SLOT, 5, WARNING, "in critical array"},
    {IPMI_SENSOR_TYPE_DRIVE_SLOT, 6, CRITICAL, "in failed array"},
    {IPMI_SENSOR_TYPE_DRIVE_SLOT, 8, WARNING, "rebuild aborted"},

    {IPMI_SENSOR_TYPE_SYSTEM_FIRMWARE_PROGRESS, 0, WARNING, "firmware error"},
    {IPMI_SENSOR_TYPE_SYSTEM_FIRMWARE_PROGRESS, 1, WARNING, "firmware hang"},

    {IPMI_SENSOR_TYPE_EVENT_LOGGING_DISABLED, 0, WARNING, "correctable memory errors not logged"},
    {IPMI_SENSOR_TYPE_EVENT_LOGGING_DISABLED, 4, INFO, "event log full"},
    {IPMI_SENSOR_TYPE_EVENT_LOGGING_DISABLED, 5, INFO, "event log almost full"},
    {IPMI_SENSOR_TYPE_EVENT_LOGGING_DISABLED, 6, WARNING, "correctable machine checks not logged"},

    {IPMI_SENSOR_TYPE_SYSTEM_EVENT, 2, WARNING, "undetermined hardware failure"},

    {IPMI_SENSOR_TYPE_CRITICAL_INTERRUPT, 1, WARNING, "bus timeout"},
    {IPMI_SENSOR_TYPE_CRITICAL_INTERRUPT, 2, CRITICAL, "I/O channel check NMI"},
    {IPMI_SENSOR_TYPE_CRITICAL_INTERRUPT, 4, CRITICAL, "PCI parity error"},
    {IPMI_SENSOR_TYPE_CRITICAL_INTERRUPT, 5, CRITICAL, "PCI system error"},
    {IPMI_SENSOR_TYPE_CRITICAL_INTERRUPT, 7, WARNING, "correctable bus error"},
    {IPMI_SENSOR_TYPE_CRITICAL_INTERRUPT, 8, CRITICAL, "uncorrectable bus error"},
    {IPMI_SENSOR_TYPE_CRITICAL_INTERRUPT, 9, CRITICAL, "fatal NMI"},
    {IPMI_SENSOR_TYPE_CRITICAL_INTERRUPT, 10, CRITICAL, "fatal bus error"},
    {IPMI_SENSOR_TYPE_CRITICAL_INTERRUPT, 11, WARNING, "bus degraded"},

    {IPMI_SENSOR_TYPE_CHIP_SET, 0, WARNING, "soft power control failure"},
    {IPMI_SENSOR_TYPE_CHIP_SET, 1, CRITICAL, "thermal trip"},

    {IPMI_SENSOR_TYPE_CABLE_INTERCONNECT, 1, WARNING, "wrongly connected"},
    {IPMI_SENSOR_TYPE_SLOT_CONNECTOR, 0, WARNING, "fault"},

    /* OpenIPMI's names for these are off by one. */
    {IPMI_SENSOR_TYPE_SYSTEM_ACPI_POWER_STATE, 6, INFO, "S4/S5 soft-off"},
    {IPMI_SENSOR_TYPE_SYSTEM_ACPI_POWER_STATE, 7, INFO, "G3 mechanical off"},
    {IPMI_SENSOR_TYPE_SYSTEM_ACPI_POWER_STATE, 8, INFO, "sleeping in S1, S2 or S3"},
    {IPMI_SENSOR_TYPE_SYSTEM_ACPI_POWER_STATE, 9, INFO, "G1 sleeping"},
    {IPMI_SENSOR_TYPE_SYSTEM_ACPI_POWER_STATE, 10, INFO, "S5 entered by override"},
    {IPMI_SENSOR_TYPE_SYSTEM_ACPI_POWER_STATE, 11, INFO, "legacy on"},
    {IPMI_SENSOR_TYPE_SYSTEM_ACPI_POWER_STATE, 12, INFO, "legacy off"},

    {IPMI_SENSOR_TYPE_BATTERY, 0, WARNING, "battery low"},
    {IPMI_SENSOR_TYPE_BATTERY, 1, WARNING, "battery failed"},
};

static const char *const kinds[UINT8_MAX + 1] = {
    [IPMI_SENSOR_TYPE_TEMPERATURE] = "temperature",
    [IPMI_SENSOR_TYPE_VOLTAGE] = "voltage",
    [IPMI_SENSOR_TYPE_CURRENT] = "current",
    [IPMI_SENSOR_TYPE_FAN] = "fan",
    [IPMI_SENSOR_TYPE_COOLING_DEVICE] = "fan",
    [IPMI_SENSOR_TYPE_PROCESSOR] = "processor",
    [IPMI_SENSOR_TYPE_POWER_SUPPLY] = "power_supply",
    [IPMI_SENSOR_TYPE_POWER_UNIT] = "power_supply",
    [IPMI_SENSOR_TYPE_MEMORY] = "memory",
    [IPMI_SENSOR_TYPE_DRIVE_SLOT] = "disk",
    [IPMI_SENSOR_TYPE_CRITICAL_INTERRUPT] = "bus",
    [IPMI_SENSOR_TYPE_SLOT_CONNECTOR] = "bus",
    [IPMI_SENSOR_TYPE_BATTERY] = "battery",
};

const char *type_kind(SensorType type)
{
    return kinds[type.sensor] ? kinds[type.sensor] : "other";
}

static const State *search(const State *states, size_t count, uint8_t type, unsigned offset)
{
    for (size_t i = 0; i < count; i++) {
        if (states[i].type == type && states[i].offset == offset)
            return &states[i];
    }
    return NULL;
}

static const State *find_state(SensorType type, unsigned offset)
{
    return type.reading == IPMI_EVENT_READING_TYPE_SENSOR_SPECIFIC
               ? search(specific_states, G_N_ELEMENTS(specific_states), type.sensor, offset)
               : search(generic_states, G_N_ELEMENTS(generic_states), type.reading, offset);
}

char *state_name(SensorType type, unsigned offset)
{
    const State *state = find_state(type, offset);
    const char *name =
        state ? state->name : ipmi_get_reading_name(type.reading, type.sensor, offset);
    return g_str_equal(name, "unknown") ? g_strdup_printf("state %u", offset) : g_strdup(name);
}

Wire__Severity state_severity(SensorType type, unsigned offset)
{
    const State *state = find_state(type, offset);
    return state ? state->severity : INFO;
}

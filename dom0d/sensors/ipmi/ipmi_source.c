/*
 * The "ipmi" source: one round of questions to the BMC at each read.
 *
 * A BMC that is only slow keeps its connection, or it might never finish listing its sensors. From
 * anything else, a change in that list included, the way to recover is to close the connection and
 * start again. The place in the event log, and events not yet handed over, outlast that.
 */
#include "dom0d/sensors/ipmi/event.h"
#include "dom0d/sensors/ipmi/transport.h"
#include "dom0d/sensors/source.h"

#include <OpenIPMI/ipmi_err.h>
#include <math.h>

enum {
    REFRESH_US = 60 * G_USEC_PER_SEC, /* for what seldom changes */
    SILENCE_US = 2 * G_USEC_PER_SEC,
    MAX_LOG_QUESTIONS = 64, /* in one read; a flood waits in the log for the next */
};

/* The start of the reply to QUERY_REPOSITORY. */
typedef struct __attribute__((packed)) {
    uint8_t version;
    uint16_t records;
    uint16_t free_space;
    uint64_t times_of_change;
} Repository;

typedef struct {
    Source source;
    const IpmiSettings *settings;

    Bmc *bmc;
    GPtrArray *sensors; /* BmcSensor, by key; NULL until this connection has listed them */
    Repository repository;
    int64_t listed_us;

    Wire__Catalog catalog; /* borrows from `sensors` */
    GArray *values;
    int64_t resting_until_us[UINT8_MAX + 1]; /* by a satellite's address */

    EventLog log;
    GPtrArray *new_events;
    GPtrArray *reported_events;
} IpmiSource;

static void disconnect(IpmiSource *ipmi)
{
    g_clear_pointer(&ipmi->catalog.sensors, g_free);
    ipmi->catalog.n_sensors = 0;
    g_clear_pointer(&ipmi->sensors, g_ptr_array_unref);
    g_clear_pointer(&ipmi->bmc, bmc_close);
}

/* ---- The list of sensors ---- */

static void add_sensor(G_GNUC_UNUSED ipmi_entity_t *entity, ipmi_sensor_t *record, void *sensors)
{
    g_ptr_array_add(sensors, bmc_sensor_new(record));
}

static int compare_keys(const void *a, const void *b)
{
    const BmcSensor *const *first = a, *const *second = b;
    return strcmp((*first)->described->key, (*second)->described->key);
}

static bool build_catalog(IpmiSource *ipmi, GError **error)
{
    ipmi->sensors = g_ptr_array_new_with_free_func((GDestroyNotify)bmc_sensor_free);
    bmc_visit_sensors(ipmi->bmc, add_sensor, ipmi->sensors);
    g_ptr_array_sort(ipmi->sensors, compare_keys);
    for (unsigned i = 0; i < ipmi->sensors->len; i++) {
        const BmcSensor *sensor = ipmi->sensors->pdata[i];
        if (!sensor->event_only)
            WIRE_APPEND(&ipmi->catalog, sensors, sensor->described);
    }
    if (ipmi->repository.records > 0 && !bmc_has_sensor_records(ipmi->bmc))
        return fail(error, "it did not hand over its sensor records");
    if (ipmi->catalog.n_sensors > WIRE_MAX_SENSORS)
        return fail(error, "it has more than %d sensors", WIRE_MAX_SENSORS);
    return ipmi->catalog.n_sensors > 0 || fail(error, "it lists no sensors");
}

/* Leaves `repository` as it is if the BMC will not say. */
static bool ask_repository(IpmiSource *ipmi, Repository *repository, GError **error)
{
    Reply reply;
    if (!bmc_ask(ipmi->bmc, BMC_ITSELF, QUERY_REPOSITORY, 0, &reply, error))
        return false;
    if (reply_holds(&reply, sizeof *repository))
        memcpy(repository, reply.data, sizeof *repository);
    return true;
}

static bool list_sensors(IpmiSource *ipmi, int64_t deadline_us, GError **error)
{
    if (!ipmi->bmc)
        ipmi->bmc = bmc_open(ipmi->settings, error);
    if (!ipmi->bmc)
        return false;
    bmc_set_deadline(ipmi->bmc, deadline_us);
    ipmi->repository = (Repository){0};
    if (!bmc_wait_for_sensors(ipmi->bmc, error) || !ask_repository(ipmi, &ipmi->repository, error))
        return false;
    ipmi->listed_us = g_get_monotonic_time();
    return build_catalog(ipmi, error);
}

static bool check_list_is_current(IpmiSource *ipmi, GError **error)
{
    Repository now = ipmi->repository;
    if (!ask_repository(ipmi, &now, error))
        return false;

    /* Listing is slow, so a BMC whose times never hold still must not cause it at every read. */
    bool edited = now.times_of_change != ipmi->repository.times_of_change &&
                  g_get_monotonic_time() > ipmi->listed_us + REFRESH_US;
    return (now.records == ipmi->repository.records && !edited) ||
           fail(error, "its list of sensors has changed");
}

/* ---- Readings ---- */

/* An odd address stands for software, such as the BIOS, which takes no questions. */
static bool can_ask(const IpmiSource *ipmi, Owner owner)
{
    return !(owner.address & 1) && g_get_monotonic_time() >= ipmi->resting_until_us[owner.address];
}

/* A silent satellite costs seconds for each question, so it gets only one now and then. */
static bool ask_sensor(IpmiSource *ipmi, const BmcSensor *sensor, Query query, Reply *reply,
                       GError **error)
{
    int64_t asked_us = g_get_monotonic_time();
    bool alive = bmc_ask(ipmi->bmc, sensor->owner, query, sensor->number, reply, error);
    bool slow_refusal = alive && reply->code && g_get_monotonic_time() > asked_us + SILENCE_US;
    if (!owner_is_bmc(sensor->owner) && (!alive || slow_refusal))
        ipmi->resting_until_us[sensor->owner.address] = g_get_monotonic_time() + REFRESH_US;
    return alive;
}

/* Whatever the record says: Dell's deny that the CPUs' temperatures have thresholds. */
static bool refresh_limits(IpmiSource *ipmi, BmcSensor *sensor, GError **error)
{
    int64_t now_us = g_get_monotonic_time();
    if (!sensor->scale || now_us < sensor->limits_due_us || !can_ask(ipmi, sensor->owner))
        return true;
    Reply reply;
    if (!ask_sensor(ipmi, sensor, QUERY_THRESHOLDS, &reply, error))
        return false;
    bmc_sensor_update_limits(sensor, &reply);
    if (reply.code != IPMI_NODE_BUSY_CC)
        sensor->limits_due_us = now_us + REFRESH_US;
    return true;
}

static bool read_sensor(IpmiSource *ipmi, BmcSensor *sensor, double *value, GError **error)
{
    *value = NAN;
    if (!can_ask(ipmi, sensor->owner))
        return true;
    Reply reply;
    if (!ask_sensor(ipmi, sensor, QUERY_READING, &reply, error))
        return false;
    *value = bmc_sensor_value(sensor, &reply);
    return refresh_limits(ipmi, sensor, error);
}

static bool read_sensors(IpmiSource *ipmi, GError **error)
{
    g_array_set_size(ipmi->values, 0);
    for (unsigned i = 0; i < ipmi->sensors->len; i++) {
        BmcSensor *sensor = ipmi->sensors->pdata[i];
        double value;
        if (sensor->event_only)
            continue;
        if (!read_sensor(ipmi, sensor, &value, error))
            return false;
        g_array_append_val(ipmi->values, value);
    }
    return true;
}

static bool read_events(IpmiSource *ipmi, GError **error)
{
    for (unsigned asked = ipmi->new_events->len; asked < MAX_LOG_QUESTIONS; asked++) {
        Reply reply;
        uint16_t id = event_log_wanted(&ipmi->log);
        if (!bmc_ask(ipmi->bmc, BMC_ITSELF, QUERY_LOG_RECORD, id, &reply, error))
            return false;
        LogProgress progress = event_log_take(&ipmi->log, &reply);
        if (progress == LOG_CAUGHT_UP)
            break;
        if (progress == LOG_NEW_RECORD)
            g_ptr_array_add(ipmi->new_events, event_describe(&ipmi->log.bookmark, ipmi->sensors));
    }
    return true;
}

/* ---- One read ---- */

static bool read_round(IpmiSource *ipmi, GError **error)
{
    return read_events(ipmi, error) && read_sensors(ipmi, error);
}

static bool read_or_reconnect(IpmiSource *ipmi, GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + ipmi->settings->timeout * G_USEC_PER_SEC;
    if (ipmi->sensors) {
        bmc_set_deadline(ipmi->bmc, deadline_us);
        if (check_list_is_current(ipmi, error) && read_round(ipmi, error))
            return true;
        if (g_get_monotonic_time() >= deadline_us)
            return false;
        /* A lapsed session or a restarted BMC is no fault if a new login works. */
        g_clear_error(error);
        disconnect(ipmi);
    }
    return list_sensors(ipmi, deadline_us, error) && read_round(ipmi, error);
}

static bool ipmi_read(Source *source, Reading *reading, GError **error)
{
    IpmiSource *ipmi = (IpmiSource *)source;
    if (!read_or_reconnect(ipmi, error)) {
        g_autofree char *where = transport_describe(ipmi->settings);
        g_prefix_error(error, "BMC at %s: ", where);
        if (ipmi->bmc && !bmc_is_only_slow(ipmi->bmc))
            disconnect(ipmi);
        return false;
    }
    g_ptr_array_unref(ipmi->reported_events);
    ipmi->reported_events = ipmi->new_events;
    ipmi->new_events = g_ptr_array_new_with_free_func(wire_free);
    *reading = (Reading){
        .catalog = &ipmi->catalog,
        .values = (double *)ipmi->values->data,
        .events = (Wire__HardwareEvent **)ipmi->reported_events->pdata,
        .n_events = ipmi->reported_events->len,
    };
    return true;
}

static void ipmi_free(Source *source)
{
    IpmiSource *ipmi = (IpmiSource *)source;
    disconnect(ipmi);
    g_array_unref(ipmi->values);
    g_ptr_array_unref(ipmi->new_events);
    g_ptr_array_unref(ipmi->reported_events);
    g_free(ipmi);
}

Source *ipmi_source_new(const IpmiSettings *settings)
{
    IpmiSource *ipmi = g_new0(IpmiSource, 1);
    ipmi->source = (Source){"ipmi", ipmi_read, ipmi_free};
    ipmi->settings = settings;
    wire__catalog__init(&ipmi->catalog);
    ipmi->values = g_array_new(false, false, sizeof(double));
    ipmi->new_events = g_ptr_array_new_with_free_func(wire_free);
    ipmi->reported_events = g_ptr_array_new_with_free_func(wire_free);
    return &ipmi->source;
}

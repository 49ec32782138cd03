/* Following a BMC's event log, and putting its records into words. */
#include "common/sensor_kinds.h"
#include "dom0d/sensors/ipmi/event.h"
#include "dom0d/sensors/sensor.h"

#include <OpenIPMI/ipmi_err.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    SYSTEM_EVENT = 2,
    SPECIFIC = IPMI_EVENT_READING_TYPE_SENSOR_SPECIFIC,
    THRESHOLD = IPMI_EVENT_READING_TYPE_THRESHOLD,
    DEASSERTED = 0x80,
    BIOS = 0x01,
};

/* ---- Following the log ---- */

/* A BMC's log, whose records are told apart by a letter, and its reader. */
typedef struct {
    LogRecord records[32];
    unsigned count;
    uint16_t last_id;
    uint32_t clock;
    unsigned questions;
    unsigned busy_at; /* which question finds the BMC busy, from 1 */
    EventLog reader;
} World;

static void log_events(World *world, const char *letters)
{
    for (; *letters; letters++) {
        world->records[world->count++] = (LogRecord){.id = GUINT16_TO_LE(++world->last_id),
                                                     .time = GUINT32_TO_LE(world->clock),
                                                     .sensor_number = *letters};
    }
}

static void clear_log(World *world)
{
    world->count = world->last_id = 0;
    world->clock++;
}

static Reply answer(World *world, uint16_t id)
{
    if (++world->questions == world->busy_at)
        return (Reply){.code = IPMI_NODE_BUSY_CC};
    for (unsigned i = 0; i < world->count; i++) {
        bool last = i + 1 == world->count;
        if (id == LOG_FIRST_RECORD || id == GUINT16_FROM_LE(world->records[i].id) ||
            (id == LOG_LAST_RECORD && last)) {
            uint16_t next_id = last ? LOG_LAST_RECORD : world->records[i + 1].id;
            Reply reply = {.size = sizeof next_id + sizeof(LogRecord)};
            memcpy(reply.data, &next_id, sizeof next_id);
            memcpy(reply.data + sizeof next_id, &world->records[i], sizeof(LogRecord));
            return reply;
        }
    }
    return (Reply){.code = IPMI_NOT_PRESENT_CC};
}

static void poll_log(World *world, GString *news)
{
    LogProgress progress;
    do {
        Reply reply = answer(world, event_log_wanted(&world->reader));
        progress = event_log_take(&world->reader, &reply);
        if (progress == LOG_NEW_RECORD)
            g_string_append_c(news, world->reader.bookmark.sensor_number);
    } while (progress != LOG_CAUGHT_UP);
}

static void expect_news(World *world, const char *letters)
{
    g_autoptr(GString) news = g_string_new(NULL);
    poll_log(world, news);
    assert_string_equal(news->str, letters);
}

static World with_history(const char *letters)
{
    World world = {0};
    log_events(&world, letters);
    expect_news(&world, "");
    return world;
}

static void history_is_skipped_and_a_quiet_poll_is_one_question(G_GNUC_UNUSED void **state)
{
    World world = with_history("abcdef");
    expect_news(&world, "");
    assert_int_equal(world.questions, 2);
}

static void each_event_comes_once_even_within_one_second(G_GNUC_UNUSED void **state)
{
    World world = with_history("");
    log_events(&world, "ab");
    expect_news(&world, "ab");
    log_events(&world, "c");
    expect_news(&world, "c");
    expect_news(&world, "");
}

static void all_of_a_cleared_log_is_new(G_GNUC_UNUSED void **state)
{
    World world = with_history("abc");
    clear_log(&world);
    log_events(&world, "wxyz"); /* past the bookmark's id */
    expect_news(&world, "wxyz");
    clear_log(&world);
    log_events(&world, "p");
    expect_news(&world, "p");
    clear_log(&world);
    expect_news(&world, "");
    log_events(&world, "q");
    expect_news(&world, "q");
}

static void deleting_the_bookmark_replays_nothing(G_GNUC_UNUSED void **state)
{
    World world = with_history("abcd");
    world.count--;
    expect_news(&world, "");
    world.count--;
    log_events(&world, "e");
    expect_news(&world, "e");
}

static void a_busy_reply_at_any_point_only_delays(G_GNUC_UNUSED void **state)
{
    for (unsigned question = 1; question <= 5; question++) {
        World world = with_history("abc");
        world.count--;
        log_events(&world, "de");
        world.busy_at = world.questions + question;
        g_autoptr(GString) news = g_string_new(NULL);
        poll_log(&world, news);
        poll_log(&world, news);
        assert_string_equal(news->str, "de");
    }
}

/* ---- Words ---- */

static void expect_event(LogRecord record, const char *expected)
{
    double scale[256] = {[3] = 300};
    Wire__Sensor *described = sensor_new("key", "Fan1", "fan", "RPM");
    BmcSensor fan = {.owner = BMC_ITSELF,
                     .number = 7,
                     .type = {IPMI_SENSOR_TYPE_FAN, THRESHOLD},
                     .scale = scale,
                     .described = described};
    g_autoptr(GPtrArray) sensors = g_ptr_array_new();
    g_ptr_array_add(sensors, &fan);

    Wire__HardwareEvent *event = event_describe(&record, sensors);
    static const char *const severities[] = {"info", "warning", "critical"};
    g_autofree char *found = g_strjoin("|", event->sensor_name, event->kind,
                                       severities[event->severity], event->text, NULL);
    assert_string_equal(found, expected);
    wire_free(event);
    wire_free(described);
}

static LogRecord event_of(uint8_t generator, uint8_t sensor_type, uint8_t reading, uint8_t offset)
{
    return (LogRecord){.type = SYSTEM_EVENT,
                       .generator = generator,
                       .sensor_type = sensor_type,
                       .sensor_number = 7,
                       .direction_and_reading_type = reading,
                       .data = {offset, 3, 0xff}};
}

static void a_crossed_limit_names_the_sensor_and_its_reading(G_GNUC_UNUSED void **state)
{
    expect_event(event_of(0x20, IPMI_SENSOR_TYPE_FAN, THRESHOLD, 0x52),
                 "Fan1|fan|critical|below its critical limit, at 300 RPM");
    expect_event(event_of(BIOS, IPMI_SENSOR_TYPE_FAN, THRESHOLD, 0),
                 "Fan1|fan|warning|below its warning limit");
    expect_event(event_of(0x20, IPMI_SENSOR_TYPE_FAN, THRESHOLD | DEASSERTED, 2),
                 "Fan1|fan|info|cleared: below its critical limit");
}

static void an_unlisted_sensor_goes_by_its_type(G_GNUC_UNUSED void **state)
{
    expect_event(event_of(BIOS, IPMI_SENSOR_TYPE_MEMORY, SPECIFIC, 1),
                 "memory 0x07|memory|critical|uncorrectable ECC error");
    expect_event(event_of(0x20, IPMI_SENSOR_TYPE_POWER_SUPPLY, SPECIFIC, 0),
                 "power supply 0x07|power_supply|info|presence detected");
}

static void vendors_own_events_are_no_trouble(G_GNUC_UNUSED void **state)
{
    expect_event(event_of(0x20, 0xc0, SPECIFIC, 1), "sensor 0x07|other|info|state 1");
    expect_event(event_of(0x20, IPMI_SENSOR_TYPE_MEMORY, 0x70, 1),
                 "memory 0x07|memory|info|state 1");
    expect_event((LogRecord){.type = 0xdc}, "event log|other|info|vendor's record of type 0xdc");
}

static void every_type_has_a_known_kind(G_GNUC_UNUSED void **state)
{
    for (unsigned type = 0; type <= UINT8_MAX; type++)
        assert_true(g_strv_contains(sensor_kinds, type_kind((SensorType){type, SPECIFIC})));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(history_is_skipped_and_a_quiet_poll_is_one_question),
        cmocka_unit_test(each_event_comes_once_even_within_one_second),
        cmocka_unit_test(all_of_a_cleared_log_is_new),
        cmocka_unit_test(deleting_the_bookmark_replays_nothing),
        cmocka_unit_test(a_busy_reply_at_any_point_only_delays),
        cmocka_unit_test(a_crossed_limit_names_the_sensor_and_its_reading),
        cmocka_unit_test(an_unlisted_sensor_goes_by_its_type),
        cmocka_unit_test(vendors_own_events_are_no_trouble),
        cmocka_unit_test(every_type_has_a_known_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

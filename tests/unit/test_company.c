/* What the predictor makes of hosts together: racks, rooms and peers. */
#include "tests/unit/machines.h"

enum {
    RACK_SIZE = 4,
    HOSTS = 5 * RACK_SIZE,
};

static Farm *racked_farm(double interval, unsigned seed, bool has_inlets)
{
    Farm *farm = farm_new(HOSTS, interval, seed);
    for (size_t i = 0; i < HOSTS; i++) {
        char rack[] = {'r', (char)('1' + i / RACK_SIZE), '\0'};
        host_model_set_company(farm->machines[i].model, rack, "default");
        farm->machines[i].offset[INLET] = has_inlets ? 0 : NAN;
        farm->machines[i].gain[CPU1] = farm_random(farm, 0.85, 1.05);
    }
    farm_run_within(farm, DAY / 2.0, HEALTH_HEALTHY);
    return farm;
}

/* Each rack begins two minutes after the last. */
static void warm(Farm *farm, size_t hosts, double degrees, double seconds)
{
    for (double start = farm->now; farm->now < start + seconds + 10 * MINUTE;) {
        for (size_t i = 0; i < hosts; i++) {
            size_t rack = i / RACK_SIZE;
            double elapsed = farm->now - start - 2 * MINUTE * (double)rack;
            if (elapsed >= 0 && elapsed < seconds)
                farm->machines[i].air += degrees * farm->interval / seconds;
        }
        farm_tick(farm);
    }
}

static size_t count_in_warm_room(Farm *farm)
{
    size_t count = 0;
    for (size_t i = 0; i < farm->count; i++)
        count += farm_verdict(farm, &farm->machines[i])->in_warm_room;
    return count;
}

/* ---- Rooms ---- */

static void a_warming_room_is_one_event_and_no_hosts_fault(G_GNUC_UNUSED void **state)
{
    for (unsigned seed = 0; seed < 6; seed++) {
        g_autoptr(Farm) farm = racked_farm(seed % 2 ? 60 : 300, seed, true);
        warm(farm, HOSTS, 12, 20 * MINUTE);
        farm_run(farm, HOUR);
        assert_int_equal(farm->room_events->len, 1);
        assert_int_equal(count_in_warm_room(farm), HOSTS);
        warm(farm, HOSTS, -12, 20 * MINUTE);
        farm_run(farm, 20 * MINUTE);
        assert_int_equal(farm->room_events->len, 2);
        assert_string_equal(farm->room_events->pdata[1], "the air is as usual again");
        assert_int_equal(count_in_warm_room(farm), 0);
        for (size_t i = 0; i < HOSTS; i++)
            assert_int_not_equal(farm->machines[i].worst, HEALTH_FAILING);
    }
}

static void hosts_without_inlet_sensors_notice_the_room_too(G_GNUC_UNUSED void **state)
{
    for (unsigned seed = 0; seed < 4; seed++) {
        g_autoptr(Farm) farm = racked_farm(60, seed, false);
        warm(farm, HOSTS, 14, 40 * MINUTE);
        assert_int_equal(farm->room_events->len, 1);
        for (size_t i = 0; i < HOSTS; i++)
            assert_int_not_equal(farm->machines[i].health, HEALTH_FAILING);
    }
}

static void a_warming_rack_leaves_the_others_a_refuge(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = racked_farm(60, 0, true);
    warm(farm, RACK_SIZE, 26, 20 * MINUTE);
    assert_int_equal(farm->room_events->len, 1);
    check_matches(farm->room_events->pdata[0],
                  "^rack r1 is warming: the air of [34] of its 4 hosts is about \\d C warmer");
    assert_int_equal(count_in_warm_room(farm), RACK_SIZE);
    const Verdict *verdict = farm_verdict(farm, farm->machines);
    assert_int_equal(verdict->health, HEALTH_FAILING);
    assert_true(verdict->blames_room);
}

static void one_warm_host_is_no_room_event(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = racked_farm(60, 0, true);
    warm(farm, 1, 26, 20 * MINUTE);
    assert_int_equal(farm->room_events->len, 0);
    assert_int_equal(farm_verdict(farm, farm->machines)->health, HEALTH_FAILING);
    assert_false(farm->verdict.blames_room);
}

static void a_hosts_own_fault_is_not_blamed_on_a_warm_room(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = racked_farm(60, 0, true);
    machine_hold_load(farm->machines, 0.8);
    warm(farm, HOSTS, 8, 20 * MINUTE);
    farm->machines->gain[CPU1] = 1.8;
    farm_run(farm, 15 * MINUTE);
    const Verdict *verdict = farm_verdict(farm, farm->machines);
    assert_int_equal(verdict->health, HEALTH_FAILING);
    assert_true(verdict->in_warm_room && !verdict->blames_room);
}

static void a_new_set_point_is_accepted_in_the_end(G_GNUC_UNUSED void **state)
{
    for (int has_inlets = 0; has_inlets < 2; has_inlets++) {
        g_autoptr(Farm) farm = racked_farm(300, 0, has_inlets);
        warm(farm, HOSTS, 10, 30 * MINUTE);
        farm_run_within(farm, 1.5 * DAY, HEALTH_SUSPECT);
        assert_int_equal(farm->room_events->len, 2);
        assert_int_equal(count_in_warm_room(farm), 0);
    }
}

/* ---- Peers ---- */

static void peers_show_a_fault_that_a_host_has_always_had(G_GNUC_UNUSED void **state)
{
    static const struct {
        int part;
        double gain;
        const char *reason;
    } cases[] = {
        {CPU2, 1.9,
         "^CPU2 Temp runs \\d+% further above its inlet air, .* than on \\d+ like hosts$"},
        {FAN3, 0.5, "^Fan3 turns [45]\\d% slower, .* than on \\d+ like hosts$"},
        {RAIL, 0.92, "^12V is [78]% lower than on \\d+ like hosts$"},
        {CPU2, 0.4, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Farm) farm = farm_new(HOSTS, 60, i);
        machine_hold_load(farm->machines, 0.3);
        farm->machines->gain[cases[i].part] = cases[i].gain;
        machine_live(farm->machines, HOUR);
        farm_run_within(farm, 2 * HOUR, HEALTH_SUSPECT);
        if (cases[i].reason)
            check_matches(farm_verdict(farm, farm->machines)->reason, cases[i].reason);
        for (size_t other = cases[i].reason ? 1 : 0; other < HOSTS; other++)
            assert_int_equal(farm->machines[other].worst, HEALTH_HEALTHY);
    }
}

static const SensorInfo metrics[] = {
    {"cpu_user", "cpu_user", "metric", "%", .limits = CRITICAL_AT(NAN)},
    {"proc_run", "proc_run", "metric", "", .limits = CRITICAL_AT(NAN)},
    {"bytes_out", "bytes_out", "metric", "bytes/sec", .limits = CRITICAL_AT(NAN)},
};

/* Every host but the first sends 10 MB a second. */
static Health send_from_first(Farm *farm, double bytes)
{
    for (double end = farm->now + 15 * MINUTE; farm->now < end;) {
        for (size_t i = 0; i < farm->count; i++) {
            double values[] = {farm_random(farm, 10, 12), 2,
                               (i ? 1e7 : bytes) * farm_random(farm, 0.9, 1.1)};
            host_model_observe(farm->machines[i].model, "gmond", farm->now, values);
        }
        farm_tick(farm);
    }
    return farm_verdict(farm, farm->machines)->health;
}

static Farm *farm_with_gmond(void)
{
    Farm *farm = farm_new(HOSTS, 20, 0);
    for (size_t i = 0; i < HOSTS; i++)
        host_model_set_sensors(farm->machines[i].model, "gmond", metrics, G_N_ELEMENTS(metrics));
    return farm;
}

static void odd_metrics_are_suspect_unless_a_rule_says_otherwise(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = farm_with_gmond();
    assert_int_equal(send_from_first(farm, 1e7), HEALTH_HEALTHY);
    assert_int_equal(send_from_first(farm, 1e9), HEALTH_SUSPECT);
    check_matches(farm->verdict.reason, "^bytes_out is \\d+ bytes/sec, against \\d+ bytes/sec on");
    assert_int_equal(farm->verdict.danger, DANGER_NONE);

    Rule rule = {"metric", "bytes_*", NULL, NO_LIMITS, ACTION_FAILING, .hysteresis = NAN};
    Policy policy = default_policy;
    policy.rules = &rule;
    policy.n_rules = 1;
    host_model_set_policy(farm->machines->model, &policy);
    assert_int_equal(send_from_first(farm, 1e9), HEALTH_FAILING);
    rule.action = ACTION_IGNORE;
    host_model_set_policy(farm->machines->model, &policy);
    assert_int_equal(send_from_first(farm, 1e9), HEALTH_HEALTHY);
}

static void a_spare_a_moving_host_and_another_pool_are_no_peers(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = farm_with_gmond();
    HostModel *first = farm->machines->model;
    host_model_set_activity(first, ACTIVITY_IDLE);
    assert_int_equal(send_from_first(farm, 100), HEALTH_HEALTHY);
    host_model_set_activity(first, ACTIVITY_MOVING);
    assert_int_equal(send_from_first(farm, 1e9), HEALTH_HEALTHY);
    host_model_set_activity(first, ACTIVITY_BUSY);
    assert_int_equal(send_from_first(farm, 1e9), HEALTH_SUSPECT);
    host_model_set_company(first, NULL, "storage");
    assert_int_equal(send_from_first(farm, 1e9), HEALTH_HEALTHY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_warming_room_is_one_event_and_no_hosts_fault),
        cmocka_unit_test(hosts_without_inlet_sensors_notice_the_room_too),
        cmocka_unit_test(a_warming_rack_leaves_the_others_a_refuge),
        cmocka_unit_test(one_warm_host_is_no_room_event),
        cmocka_unit_test(a_hosts_own_fault_is_not_blamed_on_a_warm_room),
        cmocka_unit_test(a_new_set_point_is_accepted_in_the_end),
        cmocka_unit_test(peers_show_a_fault_that_a_host_has_always_had),
        cmocka_unit_test(odd_metrics_are_suspect_unless_a_rule_says_otherwise),
        cmocka_unit_test(a_spare_a_moving_host_and_another_pool_are_no_peers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

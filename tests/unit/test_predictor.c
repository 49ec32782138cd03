/* The predictor through its public interface, on one made-up host in simulated time. */
#include "predictor/predictor.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

enum {
    CPU,
    FAN,
    RAIL,
    MARGIN,
    SUPPLY,
    METRIC,
    N_SENSORS
};
enum {
    SEEDS = 40
};

static const char *const supply_states[] = {"present", "failure", "predictive failure"};

static const SensorInfo sensors[N_SENSORS] = {
    [CPU] = {"20.1", "CPU1 Temp", "temperature", "C", .limits = {8, 3, 85, 95}},
    [FAN] = {"20.2", "Fan2", "fan", "RPM", .limits = {800, 600, NAN, NAN}},
    [RAIL] = {"20.3", "12V", "voltage", "V", .limits = {11.4, 10.8, 12.6, 13.2}},
    [MARGIN] = {"20.4", "DIMM Margin", "temperature", "C", .limits = {NAN, NAN, 5, 10}},
    [SUPPLY] = {"20.5", "PS1", "power_supply", "", .limits = {NAN, NAN, NAN, NAN}, .discrete = true,
                .warn_states = 4, .critical_states = 2, .state_names = supply_states,
                .n_state_names = 3},
    [METRIC] = {"proc_run", "proc_run", "metric", "", .limits = {NAN, NAN, 1, 2}},
};

static const double normal[N_SENSORS] = {50, 6000, 12, -81, 1, 30};

typedef struct {
    Predictor *predictor;
    HostModel *model;
    GRand *random;
    double now;
    double interval;
    double values[N_SENSORS];
    Verdict verdict;
    Policy policy;
    Rule rules[4];
} Host;

static Host *host_new(double interval, unsigned seed)
{
    Host *host = g_new0(Host, 1);
    host->policy = default_policy;
    host->policy.rules = host->rules;
    host->predictor = predictor_new();
    host->model = predictor_add_host(host->predictor, &host->policy);
    host->random = g_rand_new_with_seed(seed);
    host->now = 1.7e9;
    host->interval = interval;
    memcpy(host->values, normal, sizeof normal);
    host_model_set_sensors(host->model, "ipmi", sensors, N_SENSORS);
    return host;
}

static void host_free(Host *host)
{
    verdict_clear(&host->verdict);
    predictor_free(host->predictor);
    g_rand_free(host->random);
    g_free(host);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_free)

static double between(const Host *host, double low, double high)
{
    return g_rand_double_range(host->random, low, high);
}

static Health judge(Host *host)
{
    verdict_clear(&host->verdict);
    host->verdict = host_model_verdict(host->model, host->now);
    assert_int_equal(host->verdict.reason == NULL, host->verdict.health == HEALTH_HEALTHY);
    return host->verdict.health;
}

static Health tick(Host *host)
{
    host->now += host->interval;
    host_model_observe(host->model, "ipmi", host->now, host->values);
    return judge(host);
}

static Health hold(Host *host, int sensor, double value, int readings)
{
    host->values[sensor] = value;
    while (readings--)
        tick(host);
    return host->verdict.health;
}

static Rule *add_rule(Host *host, const char *kind, const char *name)
{
    Rule *rule = &host->rules[host->policy.n_rules++];
    *rule = (Rule){kind, name, "site.cfg:7", NO_LIMITS, .hysteresis = NAN};
    return rule;
}

static Health apply(Host *host)
{
    host_model_set_policy(host->model, &host->policy);
    return judge(host);
}

static Health log_event(Host *host, const char *sensor_name, bool critical)
{
    HostEvent event = {sensor_name, "memory", "uncorrectable ECC", critical};
    host_model_note_event(host->model, host->now, &event);
    return judge(host);
}

/* ---- Limits ---- */

static void each_limit_gives_its_level_and_reason(G_GNUC_UNUSED void **state)
{
    static const struct {
        int sensor;
        Health health;
        double value;
        const char *reason;
    } cases[] = {
        {CPU, HEALTH_SUSPECT, 85, "CPU1 Temp is 85 C, at its warning limit of 85 C"},
        {CPU, HEALTH_FAILING, 98, "CPU1 Temp is 98 C, above its critical limit of 95 C"},
        {CPU, HEALTH_SUSPECT, 2, "CPU1 Temp is 2 C, below its critical limit of 3 C"},
        {FAN, HEALTH_SUSPECT, 0, "Fan2 is 0 RPM, below its critical limit of 600 RPM"},
        {RAIL, HEALTH_FAILING, 10.5, "12V is 10.5 V, below its critical limit of 10.8 V"},
        {RAIL, HEALTH_FAILING, 13.5, "12V is 13.5 V, above its critical limit of 13.2 V"},
        {MARGIN, HEALTH_FAILING, 11, "DIMM Margin is 11 C, above its critical limit of 10 C"},
        {SUPPLY, HEALTH_SUSPECT, 5, "PS1 reports \"predictive failure\""},
        {SUPPLY, HEALTH_SUSPECT, 3, "PS1 reports \"failure\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Host) host = host_new(1, 0);
        assert_int_equal(tick(host), HEALTH_HEALTHY);
        assert_int_equal(hold(host, cases[i].sensor, cases[i].value, 2), HEALTH_HEALTHY);
        assert_int_equal(tick(host), cases[i].health);
        assert_string_equal(host->verdict.reason, cases[i].reason);
        assert_null(host->verdict.fault);
    }
}

static void persistence_needs_a_run_and_skips_absent_readings(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) host = host_new(1, 0);
    hold(host, CPU, 99, 2);
    hold(host, CPU, 50, 1);
    assert_int_equal(hold(host, CPU, 99, 2), HEALTH_HEALTHY);
    assert_int_equal(hold(host, CPU, NAN, 5), HEALTH_HEALTHY);
    assert_int_equal(hold(host, CPU, 99, 1), HEALTH_FAILING);
    assert_int_equal(hold(host, CPU, 50, 2), HEALTH_FAILING);
    assert_int_equal(tick(host), HEALTH_HEALTHY);
}

static void noise_inside_the_hysteresis_band_never_flaps(G_GNUC_UNUSED void **state)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Host) host = host_new(1, seed);
        hold(host, CPU, 95, 3);
        for (int i = 0; i < 300; i++)
            assert_int_equal(hold(host, CPU, between(host, 93, 96), 1), HEALTH_FAILING);
        assert_int_equal(hold(host, CPU, 92, 3), HEALTH_SUSPECT);
    }
}

static void later_rules_win_field_by_field(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) host = host_new(1, 0);
    Rule *general = add_rule(host, "temperature", "cpu*");
    general->limits.warn_above = 60;
    general->limits.critical_above = 80;
    general->persistence = 1;
    general->hysteresis = 0;
    add_rule(host, NULL, "CPU? TEMP")->limits.critical_above = 70;
    add_rule(host, "fan", "CPU*")->action = ACTION_IGNORE;
    apply(host);

    assert_int_equal(hold(host, CPU, 71, 1), HEALTH_FAILING);
    assert_string_equal(host->verdict.reason,
                        "CPU1 Temp is 71 C, above its critical limit of 70 C (set at site.cfg:7)");
    assert_int_equal(hold(host, CPU, 69.5, 1), HEALTH_SUSPECT);
}

static void a_contradicted_limit_gives_way(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) host = host_new(1, 0);
    add_rule(host, NULL, "CPU*")->limits.warn_above = 100;
    apply(host);
    assert_int_equal(hold(host, CPU, 97, 3), HEALTH_HEALTHY);
    assert_int_equal(hold(host, CPU, 100, 3), HEALTH_SUSPECT);
}

static void a_rule_decides_what_critical_means(G_GNUC_UNUSED void **state)
{
    static const struct {
        int sensor;
        RuleAction action;
        double value;
        double critical_above;
        Health health;
    } cases[] = {
        {METRIC, ACTION_DEFAULT, 99, NAN, HEALTH_HEALTHY},
        {METRIC, ACTION_DEFAULT, 99, 64, HEALTH_FAILING},
        {METRIC, ACTION_SUSPECT, 99, 64, HEALTH_SUSPECT},
        {CPU, ACTION_SUSPECT, 99, NAN, HEALTH_SUSPECT},
        {CPU, ACTION_IGNORE, 99, NAN, HEALTH_HEALTHY},
        {CPU, ACTION_IGNORE, -124, NAN, HEALTH_HEALTHY},
        {FAN, ACTION_FAILING, 700, NAN, HEALTH_SUSPECT},
        {FAN, ACTION_FAILING, 0, NAN, HEALTH_FAILING},
        {SUPPLY, ACTION_FAILING, 4, NAN, HEALTH_SUSPECT},
        {SUPPLY, ACTION_FAILING, 2, NAN, HEALTH_FAILING},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Host) host = host_new(1, 0);
        Rule *rule = add_rule(host, NULL, sensors[cases[i].sensor].name);
        rule->action = cases[i].action;
        rule->limits.critical_above = cases[i].critical_above;
        apply(host);
        tick(host);
        assert_int_equal(hold(host, cases[i].sensor, cases[i].value, 3), cases[i].health);
        assert_null(host->verdict.fault);
    }
}

static void a_fan_without_limits_is_suspect_once_it_stops(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) host = host_new(1, 0);
    SensorInfo bare[] = {sensors[CPU], sensors[FAN]};
    bare[FAN].limits = NO_LIMITS;
    host_model_set_sensors(host->model, "ipmi", bare, 2);
    tick(host);
    assert_int_equal(hold(host, FAN, 0, 3), HEALTH_SUSPECT);
    assert_string_equal(host->verdict.reason,
                        "Fan2 is 0 RPM: it has stopped after turning at about 6000 RPM");
}

static void events_count_for_an_hour_and_obey_rules(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) host = host_new(1, 0);
    assert_int_equal(log_event(host, "DIMM A1", false), HEALTH_HEALTHY);
    assert_int_equal(log_event(host, "DIMM A1", true), HEALTH_SUSPECT);
    assert_string_equal(host->verdict.reason,
                        "the BMC logged a critical event for DIMM A1: uncorrectable ECC");
    add_rule(host, "memory", NULL)->action = ACTION_IGNORE;
    assert_int_equal(apply(host), HEALTH_HEALTHY);
    add_rule(host, "memory", "dimm*")->action = ACTION_FAILING;
    assert_int_equal(apply(host), HEALTH_FAILING);

    host->now += 3599;
    for (char name[] = "A"; name[0] <= 'Z'; name[0]++)
        assert_int_equal(log_event(host, name, true), HEALTH_FAILING);
    host->now += 1;
    assert_int_equal(judge(host), HEALTH_HEALTHY);
}

/* ---- Junk and silence ---- */

static void junk_and_absence_never_raise_health(G_GNUC_UNUSED void **state)
{
    static const double junk[N_SENSORS][5] = {
        [CPU] = {NAN, INFINITY, -124, 0, 255},
        [FAN] = {NAN, INFINITY, -2.1e9, -1, 65535},
        [RAIL] = {NAN, -INFINITY, 0, 0, 1e9},
        [MARGIN] = {NAN, INFINITY, -124, -128, 255},
        [SUPPLY] = {NAN, INFINITY, -1, 1e30, -INFINITY},
        [METRIC] = {NAN, INFINITY, -INFINITY, NAN, NAN},
    };
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Host) host = host_new(pow(10, seed % 5 - 1.0) / 3 + 0.1, seed);
        add_rule(host, NULL, NULL)->action = ACTION_FAILING;
        add_rule(host, "metric", NULL)->limits.critical_above = 64;
        apply(host);
        for (int i = 0; i < 2000; i++) {
            int sensor = g_rand_int_range(host->random, 0, N_SENSORS);
            int pick = g_rand_int_range(host->random, 0, 8);
            double value = pick < 5 ? junk[sensor][pick] : normal[sensor];
            assert_int_equal(hold(host, sensor, value, 1), HEALTH_HEALTHY);
            assert_true(pick >= 5 || isnan(value) || host->verdict.fault);
        }
    }
}

static void a_fault_names_its_sensors_until_they_recover(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) host = host_new(1, 0);
    SensorInfo twins[] = {sensors[CPU], sensors[FAN], sensors[RAIL], sensors[MARGIN]};
    twins[CPU].name = twins[MARGIN].name = "Temp";
    host_model_set_sensors(host->model, "ipmi", twins, G_N_ELEMENTS(twins));
    host->values[FAN] = 0;
    assert_int_equal(hold(host, CPU, -124, 10), HEALTH_HEALTHY);
    assert_string_equal(host->verdict.fault, "impossible readings: Temp (20.1) at -124 C; "
                                             "fans that have never turned: Fan2");
    host->values[FAN] = 6000;
    assert_int_equal(hold(host, CPU, 50, 3), HEALTH_HEALTHY);
    assert_null(host->verdict.fault);
}

static void a_long_absent_sensor_stops_counting(G_GNUC_UNUSED void **state)
{
    static const double intervals[] = {1, 3600};
    for (size_t i = 0; i < G_N_ELEMENTS(intervals); i++) {
        g_autoptr(Host) host = host_new(intervals[i], 0);
        hold(host, CPU, 99, 3);
        assert_int_equal(hold(host, CPU, NAN, 4), HEALTH_FAILING);
        assert_int_equal(hold(host, CPU, NAN, 600), HEALTH_HEALTHY);
        assert_int_equal(hold(host, CPU, 50, 1), HEALTH_HEALTHY);
    }
}

static void late_rows_are_dropped_unless_the_clock_was_set_back(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) host = host_new(1, 0);
    hold(host, CPU, 99, 3);
    host_model_observe(host->model, "ipmi", host->now - 7200, host->values);
    assert_int_equal(judge(host), HEALTH_FAILING);
    host->now -= 86400;
    assert_int_equal(hold(host, CPU, 50, 5), HEALTH_HEALTHY);
}

/* ---- Changes ---- */

static void sensors_keep_their_past_by_key(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) host = host_new(1, 0);
    host_model_set_sensors(host->model, "gmond", &sensors[METRIC], 1);
    hold(host, CPU, 99, 3);
    SensorInfo fewer[] = {sensors[RAIL], sensors[CPU]};
    host_model_set_sensors(host->model, "ipmi", fewer, 2);
    assert_int_equal(judge(host), HEALTH_FAILING);
    host_model_set_sensors(host->model, "gmond", NULL, 0);
    assert_int_equal(judge(host), HEALTH_FAILING);
    host_model_set_sensors(host->model, "ipmi", fewer, 1);
    assert_int_equal(judge(host), HEALTH_HEALTHY);
}

static void a_reset_makes_readings_earn_their_verdict_again(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) host = host_new(1, 0);
    assert_false(host_model_is_informed(host->model));
    hold(host, CPU, 99, 3);
    log_event(host, "DIMM A1", true);
    host_model_note_repair(host->model, false);
    assert_int_equal(hold(host, CPU, 99, 2), HEALTH_HEALTHY);
    assert_false(host_model_is_informed(host->model));
    assert_int_equal(tick(host), HEALTH_FAILING);
    assert_true(host_model_is_informed(host->model));
}

static void a_new_limit_applies_at_once_and_an_old_one_waits(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) host = host_new(1, 0);
    hold(host, CPU, 99, 1);
    assert_int_equal(apply(host), HEALTH_HEALTHY);
    add_rule(host, NULL, "CPU*")->limits.critical_above = 90;
    assert_int_equal(apply(host), HEALTH_FAILING);
}

static void preview_equals_set_policy_and_changes_nothing(G_GNUC_UNUSED void **state)
{
    unsigned seen = 0;
    for (unsigned seed = 0; seed < 10 * SEEDS; seed++) {
        g_autoptr(Host) host = host_new(1, seed);
        double slope = between(host, 0, 0.6);
        tick(host);
        host->values[FAN] = seed % 2 ? 0 : 6000;
        for (int i = g_rand_int_range(host->random, 1, 100); i > 0; i--)
            hold(host, CPU, host->values[CPU] + slope, 1);

        Rule rule = {seed % 3 ? "temperature" : "fan", NULL, NULL, NO_LIMITS, .hysteresis = NAN};
        rule.limits.critical_above = seed % 3 == 1 ? between(host, 50, 120) : NAN;
        rule.action = g_rand_int_range(host->random, ACTION_DEFAULT, ACTION_FAILING + 1);
        Policy policy = {1 + (int)seed % 4, 600, 10, 3600, seed % 5 * 100.0, &rule, 1};

        g_autofree char *reason = g_strdup(host->verdict.reason);
        Health preview = host_model_preview(host->model, &policy, host->now);
        judge(host);
        assert_int_equal(g_strcmp0(reason, host->verdict.reason), 0);
        host_model_set_policy(host->model, &policy);
        assert_int_equal(judge(host), preview);
        seen |= 1U << preview;
    }
    assert_int_equal(seen, 7);
}

/* ---- Forecasts ---- */

/* Heats the CPU from 50 C to 95 C, and returns the seconds until `failing`. */
static double heat(Host *host, double slope, double noise)
{
    double start = between(host, 49.5, 50.5);
    double alarm = INFINITY;
    for (int i = 1; start + slope * i * host->interval < 95; i++) {
        Health before = host->verdict.health;
        double elapsed = i * host->interval;
        hold(host, CPU, round(start + slope * elapsed + noise * between(host, -1, 1)), 1);
        assert_true(host->verdict.health >= before);
        if (host->verdict.health == HEALTH_FAILING)
            alarm = fmin(alarm, elapsed);
    }
    return alarm;
}

static void a_lost_fan_and_a_rising_cpu_is_failing_early(G_GNUC_UNUSED void **state)
{
    static const struct {
        double interval, slope, noise, deadline;
    } cases[] = {
        {0.1, 0.4, 0, 20},       {1, 0.4, 0, 20},          {5, 0.4, 0, 25},
        {1, 0.4, 0.7, 45},       {1, 0.5 / 60, 0, 4200},   {5, 0.5 / 60, 0.7, 4200},
        {60, 0.5 / 60, 1, 4200}, {300, 0.5 / 60, 0, 4200},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (unsigned seed = 0; seed < SEEDS; seed++) {
            g_autoptr(Host) host = host_new(cases[i].interval, seed);
            hold(host, CPU, 50, seed ? 10 + (int)seed * 7 : 2 * 86400);
            host->values[FAN] = 0;
            assert_true(heat(host, cases[i].slope, cases[i].noise) <= cases[i].deadline);
        }
    }
}

static void a_forecast_gives_its_reason_and_ends_with_the_rise(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) host = host_new(1, 0);
    hold(host, CPU, 50, 10);
    host->values[FAN] = 0;
    while (host->values[CPU] < 66)
        hold(host, CPU, host->values[CPU] + 0.5, 1);
    assert_string_equal(host->verdict.reason, "CPU1 Temp is 66 C and rising 30 C/min while Fan2 is "
                                              "at 0 RPM; 95 C in about 58 s");
    assert_float_equal(host->verdict.time_to_failure, 58, 0.1);
    assert_int_equal(hold(host, FAN, 6000, 30), HEALTH_FAILING);
    assert_int_equal(hold(host, FAN, 6000, 120), HEALTH_HEALTHY);
}

static void a_rise_alone_is_suspect_until_the_warning_limit(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) host = host_new(5, 0);
    while (hold(host, CPU, host->values[CPU] + 0.1, 1) == HEALTH_HEALTHY)
        continue;
    assert_true(host->values[CPU] < 70);
    while (hold(host, CPU, host->values[CPU] + 0.1, 1) == HEALTH_SUSPECT)
        continue;
    assert_int_equal(host->verdict.health, HEALTH_FAILING);
    assert_float_equal(host->values[CPU], 85.3, 0.3);
}

static void a_doubtful_fan_backs_a_longer_rise(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) host = host_new(1, 0);
    hold(host, FAN, 6000, 60);
    assert_int_equal(hold(host, FAN, 2000, 10), HEALTH_HEALTHY);
    assert_in_range(heat(host, 0.4, 0), 30, 60);
}

static void an_empty_fan_header_backs_no_rise(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) with_fan = host_new(1, 0);
    g_autoptr(Host) without = host_new(1, 0);
    hold(with_fan, FAN, 6000, 70);
    assert_int_equal(hold(without, FAN, 0, 70), HEALTH_HEALTHY);
    assert_true(heat(without, 0.4, 0) == heat(with_fan, 0.4, 0));
}

static void no_horizon_means_no_forecast(G_GNUC_UNUSED void **state)
{
    g_autoptr(Host) host = host_new(1, 0);
    host->policy.forecast_horizon = 0;
    apply(host);
    tick(host);
    host->values[FAN] = 0;
    assert_true(isinf(heat(host, 0.4, 0)));
}

static void jobs_that_heat_the_cpu_raise_nothing(G_GNUC_UNUSED void **state)
{
    static const double intervals[] = {1, 5, 60, 300};
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Host) host = host_new(intervals[seed % 4], seed);
        double lag = between(host, 2, 40);
        double temperature = 35;
        for (int job = 0; job < 6; job++) {
            double settled = job % 2 ? between(host, 60, 82) : 35;
            for (int i = 0; i * host->interval < 1800; i++) {
                temperature = settled + (temperature - settled) * exp(-host->interval / lag);
                double reading = round(temperature + between(host, -0.7, 0.7));
                assert_int_equal(hold(host, CPU, reading, 1), HEALTH_HEALTHY);
            }
        }
    }
}

static void known_slopes_are_recovered(G_GNUC_UNUSED void **state)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Host) host = host_new(1, seed);
        double seconds = 200 * pow(10, between(host, 0, 1.3));
        int sensor = seed % 2 ? CPU : RAIL;
        double limit = sensor == CPU ? 95 : 10.8;
        for (int i = 0; i < 0.75 * seconds; i++) {
            double progress = i / seconds + between(host, -0.005, 0.005);
            hold(host, sensor, normal[sensor] + (limit - normal[sensor]) * progress, 1);
        }
        assert_float_equal(host->verdict.time_to_failure / seconds, 0.25, 0.04);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_limit_gives_its_level_and_reason),
        cmocka_unit_test(persistence_needs_a_run_and_skips_absent_readings),
        cmocka_unit_test(noise_inside_the_hysteresis_band_never_flaps),
        cmocka_unit_test(later_rules_win_field_by_field),
        cmocka_unit_test(a_contradicted_limit_gives_way),
        cmocka_unit_test(a_rule_decides_what_critical_means),
        cmocka_unit_test(a_fan_without_limits_is_suspect_once_it_stops),
        cmocka_unit_test(events_count_for_an_hour_and_obey_rules),
        cmocka_unit_test(junk_and_absence_never_raise_health),
        cmocka_unit_test(a_fault_names_its_sensors_until_they_recover),
        cmocka_unit_test(a_long_absent_sensor_stops_counting),
        cmocka_unit_test(late_rows_are_dropped_unless_the_clock_was_set_back),
        cmocka_unit_test(sensors_keep_their_past_by_key),
        cmocka_unit_test(a_reset_makes_readings_earn_their_verdict_again),
        cmocka_unit_test(a_new_limit_applies_at_once_and_an_old_one_waits),
        cmocka_unit_test(preview_equals_set_policy_and_changes_nothing),
        cmocka_unit_test(a_lost_fan_and_a_rising_cpu_is_failing_early),
        cmocka_unit_test(a_forecast_gives_its_reason_and_ends_with_the_rise),
        cmocka_unit_test(a_rise_alone_is_suspect_until_the_warning_limit),
        cmocka_unit_test(a_doubtful_fan_backs_a_longer_rise),
        cmocka_unit_test(an_empty_fan_header_backs_no_rise),
        cmocka_unit_test(no_horizon_means_no_forecast),
        cmocka_unit_test(jobs_that_heat_the_cpu_raise_nothing),
        cmocka_unit_test(known_slopes_are_recovered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

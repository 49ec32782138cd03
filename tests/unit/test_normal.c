/* What the predictor learns of one host, and what it makes of departures from that. */
#include "predictor/roles.h"
#include "tests/unit/machines.h"

static const double intervals[] = {1, 5, 60, 300, 900, 3600};

/* A day of jobs would take too long at the shortest intervals. */
static double a_long_time(const Farm *farm)
{
    return fmin(4 * DAY, 20000 * farm->interval);
}

/* Raises a gain steadily until a CPU is critical. Returns the share of that time left at `failing`.
 */
static double decay(Farm *farm, int part, double gain_an_hour)
{
    Machine *machine = farm->machines;
    double onset = farm->now, warned = INFINITY;
    while (fmax(machine->truth[CPU1], machine->truth[CPU2]) < 95) {
        if (machine->health == HEALTH_FAILING)
            warned = fmin(warned, farm->now);
        machine->gain[part] += gain_an_hour * farm->interval / HOUR;
        farm_tick(farm);
    }
    return fmax(farm->now - warned, 0) / (farm->now - onset);
}

static Farm *settled_farm(double interval, unsigned seed, double load)
{
    Farm *farm = farm_new(1, interval, seed);
    farm_run(farm, a_long_time(farm) / 2);
    machine_hold_load(farm->machines, load);
    farm_run(farm, HOUR);
    return farm;
}

static void restart(Farm *farm, Lessons *lessons)
{
    Machine *machine = farm->machines;
    machine->model = predictor_add_host(farm->predictor, &farm->policy);
    host_model_recall(machine->model, lessons);
    g_hash_table_unref(lessons);
}

/* ---- Heat ---- */

static void jobs_raise_nothing_whichever_sensors_there_are(G_GNUC_UNUSED void **state)
{
    for (unsigned seed = 0; seed < 8 * G_N_ELEMENTS(intervals); seed++) {
        g_autoptr(Farm) farm = farm_new(1, intervals[seed / 8], seed);
        double *offset = farm->machines->offset;
        offset[INLET] = seed & 1 ? NAN : 0;
        offset[POWER] = seed & 2 ? NAN : 0;
        offset[FAN1] = offset[FAN2] = offset[FAN3] = offset[FAN4] = seed & 4 ? NAN : 0;
        farm_run_within(farm, a_long_time(farm), HEALTH_HEALTHY);
    }
}

static void lost_contact_is_failing_early_at_every_interval(G_GNUC_UNUSED void **state)
{
    for (unsigned seed = 0; seed < 3 * G_N_ELEMENTS(intervals); seed++) {
        g_autoptr(Farm) farm = settled_farm(intervals[seed / 3], seed, 0.7);
        double hours = fmax(2, 12 * farm->interval / HOUR);
        assert_true(decay(farm, seed % 2 ? CPU1 : CPU2, 1 / hours) > 0.5);
    }
}

static void a_quick_loss_is_failing_before_any_limit(G_GNUC_UNUSED void **state)
{
    for (unsigned seed = 0; seed < 6; seed++) {
        g_autoptr(Farm) farm = settled_farm(5, seed, 0.7);
        assert_true(decay(farm, CPU1, 6) > 0.3);
    }
}

static void the_reason_can_be_checked_and_the_interval_holds(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = settled_farm(60, 1, 0.95);
    Machine *machine = farm->machines;
    machine->forced[POWER] = 310;
    while (machine->health != HEALTH_FAILING) {
        machine->gain[CPU1] += 0.12 / 60;
        farm_tick(farm);
    }
    Verdict verdict = *farm_verdict(farm, machine);
    check_matches(verdict.reason, "^CPU1 Temp is [78]\\d C, \\d C above its normal for 310 W and "
                                  "rising [4-8](\\.\\d)? C/h; 95 C in about [2-5] h$");
    double warned = farm->now;
    decay(farm, CPU1, 0.12);
    assert_in_range(farm->now - warned, verdict.soonest, verdict.latest);
}

static Danger danger_at_first_alarm(Rule rule)
{
    g_autoptr(Farm) farm = settled_farm(60, 1, 0.95);
    Machine *machine = farm->machines;
    Policy policy = default_policy;
    policy.rules = &rule;
    policy.n_rules = 1;
    host_model_set_policy(machine->model, &policy);
    while (machine->health == HEALTH_HEALTHY) {
        machine->gain[CPU1] += 0.12 / 60;
        farm_tick(farm);
    }
    return farm_verdict(farm, machine)->danger;
}

static void a_limit_that_a_rule_calls_harmless_sets_no_deadline(G_GNUC_UNUSED void **state)
{
    Rule rule = {"temperature", "CPU*", NULL, NO_LIMITS, ACTION_FAILING, .hysteresis = NAN};
    assert_int_equal(danger_at_first_alarm(rule), DANGER_DATED);
    rule.action = ACTION_SUSPECT;
    assert_int_equal(danger_at_first_alarm(rule), DANGER_VAGUE);
}

static void a_fault_that_takes_months_is_not_learnt(G_GNUC_UNUSED void **state)
{
    for (unsigned seed = 0; seed < 3; seed++) {
        g_autoptr(Farm) farm = farm_new(1, 900, seed);
        Machine *machine = farm->machines;
        farm_run_within(farm, 7 * DAY, HEALTH_HEALTHY);
        while (machine->health == HEALTH_HEALTHY && machine->gain[CPU2] < 2) {
            machine->gain[CPU2] += 0.005 * farm->interval / DAY;
            farm_tick(farm);
        }
        assert_true(machine->gain[CPU2] < 1.45);
        check_matches(farm_verdict(farm, machine)->reason, "^CPU2 Temp .* above its normal");
    }
}

static void a_sudden_loss_on_an_idle_host_is_suspect_for_good(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = settled_farm(60, 0, 0);
    farm->machines->gain[CPU1] = 1.7;
    farm_run(farm, HOUR);
    for (int day = 0; day < 10; day++, farm_run(farm, DAY))
        assert_int_equal(farm->machines->health, HEALTH_SUSPECT);
}

static void a_margin_is_judged_as_its_temperature_would_be(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = farm_new(1, 60, 0);
    Machine *machine = farm->machines;
    SensorInfo margins[N_PARTS];
    memcpy(margins, parts, sizeof parts);
    margins[CPU1].name = "P1 Therm Margin";
    margins[CPU1].limits.critical_above = 0;
    machine->offset[CPU1] = -95;
    host_model_set_sensors(machine->model, "ipmi", margins, N_PARTS);
    farm_run_within(farm, 2 * DAY, HEALTH_HEALTHY);
    machine_hold_load(machine, 0.7);
    assert_true(decay(farm, CPU1, 0.4) > 0.5);
}

static void stuck_junk_and_absent_readings_move_nothing(G_GNUC_UNUSED void **state)
{
    static const double junk[] = {0, -124, -2.1e9};
    for (unsigned seed = 0; seed < 60; seed++) {
        g_autoptr(Farm) farm = farm_new(1, seed % 2 ? 60 : 300, seed);
        Machine *machine = farm->machines;
        farm_run(farm, DAY / 2.0);
        for (int spell = 0; spell < 6; spell++) {
            int part = g_rand_int_range(farm->random, 0, N_PARTS);
            int how = g_rand_int_range(farm->random, 0, 6);
            bool stops_fan = how == 0 && part >= FAN1 && part <= FAN4;
            if (how == 5)
                machine->offset[part] = NAN;
            else
                machine->forced[part] = how < 3 ? junk[how] : machine->readings[part];
            Health allowed = stops_fan || how == 3 || how == 4 ? HEALTH_SUSPECT : HEALTH_HEALTHY;
            farm_run_within(farm, farm_random(farm, 0, 6 * HOUR), allowed);
            machine->offset[part] = 0;
            machine->forced[part] = NAN;
            farm_run_within(farm, 2 * HOUR, allowed);
        }
    }
}

static void a_bmc_that_reads_only_zeros_has_no_stopped_fans(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = settled_farm(60, 0, 1);
    memset(farm->machines->forced, 0, sizeof farm->machines->forced);
    farm_run_within(farm, HOUR, HEALTH_HEALTHY);
    check_matches(farm_verdict(farm, farm->machines)->fault,
                  "^impossible readings: CPU1 Temp at 0 C");
}

static void one_wild_reading_moves_nothing(G_GNUC_UNUSED void **state)
{
    static const struct {
        int part;
        double value;
    } cases[] = {{CPU1, 127}, {CPU2, 96}, {DISK, 60}, {RAIL, 13.6}, {INLET, 3},
                 {POWER, 7},  {FAN1, 0},  {FAN1, 70}, {FAN1, 25000}};
    for (unsigned seed = 0; seed < G_N_ELEMENTS(intervals) * G_N_ELEMENTS(cases); seed++) {
        g_autoptr(Farm) farm = farm_new(1, intervals[seed % G_N_ELEMENTS(intervals)], seed);
        size_t i = seed / G_N_ELEMENTS(intervals);
        farm_run(farm, a_long_time(farm) / 4);
        for (int restarts = 0; restarts < 2; restarts++) {
            farm->machines->forced[cases[i].part] = cases[i].value;
            farm_run_within(farm, farm->interval, HEALTH_SUSPECT);
            farm->machines->forced[cases[i].part] = NAN;
            farm_run_within(farm, fmax(HOUR, 6 * farm->interval), HEALTH_SUSPECT);
            restart(farm, host_model_lessons(farm->machines->model));
            host_model_set_sensors(farm->machines->model, "ipmi", parts, N_PARTS);
        }
    }
}

/* ---- Fans and rails ---- */

static void a_worn_fan_is_suspect_and_with_heat_failing(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = settled_farm(60, 0, 0.8);
    Machine *machine = farm->machines;
    machine->forced[FAN2] = 5000; /* only its reading, so the others cope */
    farm_run_within(farm, 6 * HOUR, HEALTH_SUSPECT);
    check_matches(farm_verdict(farm, machine)->reason,
                  "^Fan2 is at 5000 RPM, where its siblings call for about 7[56]00 RPM$");
    machine->gain[FAN2] = 0.3;
    farm_run(farm, 20 * MINUTE);
    assert_int_equal(machine->health, HEALTH_FAILING);
    check_matches(farm_verdict(farm, machine)->reason, "above its normal .* while Fan2 is at 5000");
}

static void a_fan_in_a_zone_of_its_own_is_not_worn(G_GNUC_UNUSED void **state)
{
    for (unsigned seed = 0; seed < 12; seed++) {
        g_autoptr(Farm) farm = farm_new(1, seed % 2 ? 5 : 300, seed);
        farm->machines->forced[FAN4] = 3000;
        farm_run_within(farm, DAY, HEALTH_HEALTHY);
    }
}

static void fans_that_all_run_down_excuse_no_heat(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = settled_farm(60, 0, 0.7);
    Machine *machine = farm->machines;
    while (machine->health != HEALTH_FAILING) {
        for (int fan = FAN1; fan <= FAN4; fan++)
            machine->gain[fan] -= 0.15 / 60;
        farm_tick(farm);
    }
    assert_true(machine->truth[CPU1] < 80);
}

static void a_drifting_rail_is_failing_early_either_way(G_GNUC_UNUSED void **state)
{
    for (unsigned seed = 0; seed < 8; seed++) {
        g_autoptr(Farm) farm = farm_new(1, 60, seed);
        Machine *machine = farm->machines;
        farm_run(farm, 3 * HOUR);
        double an_hour = (seed % 2 ? 0.1 : -0.1) / farm_random(farm, 1, 24);
        while (machine->health != HEALTH_FAILING && fabs(machine->gain[RAIL] - 1) < 0.1) {
            machine->gain[RAIL] += an_hour / 60;
            farm_tick(farm);
        }
        assert_true(fabs(machine->gain[RAIL] - 1) < 0.05);
        check_matches(farm_verdict(farm, machine)->reason,
                      seed % 2 ? "^12V is 12.* above its normal 12.* rising .*; 13.\\d V in about"
                               : "^12V is 11.* below its normal .* falling .*; 10.\\d V in about");
    }
}

/* ---- Memory errors and states ---- */

static Health log_errors(Farm *farm, int count, double seconds)
{
    HostEvent event = {"DIMM A1", "memory", "correctable ECC error", false};
    for (int i = 0; i < count; i++)
        host_model_note_event(farm->machines->model, farm->now += seconds / count, &event);
    return farm_verdict(farm, farm->machines)->health;
}

static void corrected_errors_count_against_the_usual_rate(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) quiet = farm_new(1, 60, 0);
    g_autoptr(Farm) noisy = farm_new(1, 60, 0);
    assert_int_equal(log_errors(quiet, 30, 30 * DAY), HEALTH_HEALTHY);
    assert_int_equal(log_errors(noisy, 450, 30 * DAY), HEALTH_HEALTHY);
    assert_int_equal(log_errors(noisy, 30, HOUR), HEALTH_HEALTHY);
    assert_int_equal(log_errors(quiet, 30, HOUR), HEALTH_SUSPECT);
    check_matches(quiet->verdict.reason,
                  "^the BMC has counted about 3\\d corrected memory errors in a day, where 1 ");
    assert_int_equal(log_errors(quiet, 1, 2 * DAY), HEALTH_HEALTHY);

    Health health = HEALTH_HEALTHY;
    for (int daily = 15; daily < 300; daily += 3)
        health = log_errors(noisy, daily, DAY);
    assert_int_equal(health, HEALTH_SUSPECT);
}

static Health read_for_a_minute(Farm *farm, double value)
{
    for (int i = 0; i < 6; i++)
        host_model_observe(farm->machines->model, "other", farm->now += 10, &value);
    return farm_verdict(farm, farm->machines)->health;
}

static void a_counter_of_errors_may_start_high_or_start_again(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = farm_new(1, 60, 0);
    SensorInfo counter = {"ce", "edac_ce_count", "metric", "", .limits = NO_LIMITS};
    host_model_set_sensors(farm->machines->model, "other", &counter, 1);
    assert_int_equal(read_for_a_minute(farm, 5000), HEALTH_HEALTHY);
    assert_int_equal(read_for_a_minute(farm, 2), HEALTH_HEALTHY);
    assert_int_equal(read_for_a_minute(farm, 40), HEALTH_SUSPECT);
}

static void a_supply_is_held_to_how_it_was_built(G_GNUC_UNUSED void **state)
{
    enum {
        PRESENT = 1,
        FAILED = 2,
        NO_INPUT = 4
    };
    static const char *const names[] = {"presence detected", "failure detected", "input lost"};
    static const struct {
        unsigned first, then;
        const char *reason;
    } cases[] = {
        {PRESENT | NO_INPUT, PRESENT | NO_INPUT, NULL},
        {PRESENT | NO_INPUT, PRESENT, NULL},
        {0, PRESENT, NULL},
        {PRESENT, PRESENT | NO_INPUT, "PS2 reports \"input lost\""},
        {PRESENT, 0, "PS2 no longer reports \"presence detected\""},
        {PRESENT | FAILED, PRESENT | FAILED, "PS2 reports \"failure detected\""},
    };
    SensorInfo supply = {"ps", "PS2",    "power_supply", "",    NO_LIMITS,
                         true, NO_INPUT, FAILED,         names, 3};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Farm) farm = farm_new(1, 60, 0);
        host_model_set_sensors(farm->machines->model, "other", &supply, 1);
        read_for_a_minute(farm, cases[i].first);
        read_for_a_minute(farm, cases[i].then);
        assert_int_equal(g_strcmp0(farm->verdict.reason, cases[i].reason), 0);
    }
}

static void names_give_roles(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *kind, *name;
        Role role;
    } cases[] = {
        {"temperature", "Temp", ROLE_CPU_HEAT},
        {"temperature", "02-CPU 1", ROLE_CPU_HEAT},
        {"temperature", "P2 Therm Margin", ROLE_CPU_HEAT},
        {"temperature", "cpu1_temp_c", ROLE_CPU_HEAT},
        {"temperature", "CPU1 VR Temp", ROLE_PART_HEAT},
        {"temperature", "P1-DIMMA1 Temp", ROLE_PART_HEAT},
        {"temperature", "PS1 Inlet Temp", ROLE_PART_HEAT},
        {"temperature", "01-Inlet Ambient", ROLE_INLET},
        {"temperature", "Front Panel Temp", ROLE_INLET},
        {"temperature", "P1 Therm Ctrl %", ROLE_NONE},
        {"voltage", "BB +12.0V", ROLE_RAIL},
        {"voltage", "Vcpu1", ROLE_NONE},
        {"voltage", "VBAT", ROLE_NONE},
        {"power", "PS1 Input Power", ROLE_POWER},
        {"power", "Power Cap", ROLE_NONE},
        {"metric", "load_one", ROLE_LOAD},
        {"metric", "load_fifteen", ROLE_NONE},
        {"metric", "ecc_corrected", ROLE_ERROR_COUNT},
        {"metric", "ecc_uncorrected_errors", ROLE_NONE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (role_of(&(SensorInfo){.name = cases[i].name, .kind = cases[i].kind}) != cases[i].role)
            fail_msg("the role of %s", cases[i].name);
    }
}

/* ---- Restarts and repairs ---- */

static void a_normal_outlasts_restarts_and_absent_sensors(G_GNUC_UNUSED void **state)
{
    for (int recalls = 0; recalls < 2; recalls++) {
        g_autoptr(Farm) farm = settled_farm(60, 0, 0.3);
        Machine *machine = farm->machines;
        host_model_set_sensors(machine->model, "ipmi", &parts[INLET], 1);
        restart(farm, recalls ? host_model_lessons(machine->model) : lessons_new());
        restart(farm, host_model_lessons(machine->model)); /* before its host has called */
        host_model_set_sensors(machine->model, "ipmi", parts, N_PARTS);
        machine->gain[CPU2] = 1.5;
        machine_live(machine, HOUR);
        farm_run(farm, HOUR);
        assert_int_equal(machine->health, recalls ? HEALTH_SUSPECT : HEALTH_HEALTHY);
    }
}

static void add_lesson(Lessons *lessons, const char *name, const double *figures, size_t count)
{
    GArray *array = g_array_new(false, false, sizeof(double));
    g_hash_table_insert(lessons, g_strdup(name), g_array_append_vals(array, figures, count));
}
#define ADD_LESSON(lessons, name, ...) \
    add_lesson(lessons, name, (double[]){__VA_ARGS__}, \
               sizeof((double[]){__VA_ARGS__}) / sizeof(double))

/* As they were first stored. Every later version must go on reading these, to the same effect. */
static void stored_lessons_keep_their_meaning(G_GNUC_UNUSED void **state)
{
    static const struct {
        int part;
        const char *reason;
    } cases[] = {
        {CPU1, "^CPU1 Temp is 36 C, 6 C above its normal for 130 W since its repair$"},
        {FAN1, "^Fan1 is 0 RPM: it has stopped after turning at about 9000 RPM$"},
        {RAIL, "^12V is 12 V, 9.1% above its normal 11 V since its repair$"},
        {N_PARTS, "^the BMC has counted about 96 corrected memory errors in a day, where 3 "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Farm) farm = farm_new(1, 60, 0);
        Lessons *lessons = lessons_new();
        ADD_LESSON(lessons, "probation-1", 0);
        if (cases[i].part == CPU1)
            ADD_LESSON(lessons, "cpu-1/ipmi/1/C", log(10), 1, -0.7, 1e-4, 0, 0, 0, 1e-4, 0, 0, 0,
                       1e-4, 3, log(130), log(130), log(320), 0, 60, 1000, 3e5, 0.002, 0, 1, 20, 0);
        else if (cases[i].part == FAN1)
            ADD_LESSON(lessons, "fan-1/ipmi/4/RPM", 9000, log(9000), 1e-4, 576);
        else if (cases[i].part == RAIL)
            ADD_LESSON(lessons, "rail-1/ipmi/9/V", 11, 1e-5, 86400, 0);
        else
            ADD_LESSON(lessons, "errors-1", 100, 3, farm->now, 1, 0);
        restart(farm, lessons);
        host_model_set_sensors(farm->machines->model, "ipmi", parts, N_PARTS);
        const double readings[N_PARTS] = {36, 35, 20, 0, 6000, 6000, 6000, 130, 12, 1, 30};
        memcpy(farm->machines->forced, readings, sizeof readings);
        farm_run(farm, HOUR);
        check_matches(farm_verdict(farm, farm->machines)->reason, cases[i].reason);
    }
}

static Farm *repaired_farm(double gain_left, bool new_hardware)
{
    Farm *farm = settled_farm(60, 0, 0.7);
    Machine *machine = farm->machines;
    decay(farm, CPU1, 0.5);
    machine_hold_load(machine, 0);
    machine->gain[CPU1] = gain_left;
    machine_live(machine, HOUR);
    host_model_note_repair(machine->model, new_hardware);
    return farm;
}

static void probation_ends_only_after_doing_well_under_load(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = repaired_farm(1, false);
    Machine *machine = farm->machines;
    farm_run_within(farm, 2 * DAY, HEALTH_HEALTHY);
    assert_true(host_model_is_on_probation(machine->model));
    machine_hold_load(machine, 0.9);
    farm_run_within(farm, 20 * MINUTE, HEALTH_HEALTHY);
    assert_true(host_model_is_on_probation(machine->model));
    farm_run_within(farm, 20 * MINUTE, HEALTH_HEALTHY);
    assert_false(host_model_is_on_probation(machine->model));
}

static void a_bad_repair_never_becomes_normal(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = repaired_farm(1.22, false);
    Machine *machine = farm->machines;
    machine_hold_load(machine, 0.7);
    farm_run(farm, 14 * DAY);
    assert_true(host_model_is_on_probation(machine->model));
    check_matches(farm_verdict(farm, machine)->reason,
                  "^CPU1 .* above its normal .* since its repair");
}

static void new_hardware_has_no_past_to_answer_for(G_GNUC_UNUSED void **state)
{
    g_autoptr(Farm) farm = repaired_farm(1.22, true);
    farm->machines->keeps_load = false;
    farm_run_within(farm, 2 * DAY, HEALTH_HEALTHY);
    assert_false(host_model_is_on_probation(farm->machines->model));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_raise_nothing_whichever_sensors_there_are),
        cmocka_unit_test(lost_contact_is_failing_early_at_every_interval),
        cmocka_unit_test(a_quick_loss_is_failing_before_any_limit),
        cmocka_unit_test(the_reason_can_be_checked_and_the_interval_holds),
        cmocka_unit_test(a_limit_that_a_rule_calls_harmless_sets_no_deadline),
        cmocka_unit_test(a_fault_that_takes_months_is_not_learnt),
        cmocka_unit_test(a_sudden_loss_on_an_idle_host_is_suspect_for_good),
        cmocka_unit_test(a_margin_is_judged_as_its_temperature_would_be),
        cmocka_unit_test(stuck_junk_and_absent_readings_move_nothing),
        cmocka_unit_test(a_bmc_that_reads_only_zeros_has_no_stopped_fans),
        cmocka_unit_test(one_wild_reading_moves_nothing),
        cmocka_unit_test(a_worn_fan_is_suspect_and_with_heat_failing),
        cmocka_unit_test(a_fan_in_a_zone_of_its_own_is_not_worn),
        cmocka_unit_test(fans_that_all_run_down_excuse_no_heat),
        cmocka_unit_test(a_drifting_rail_is_failing_early_either_way),
        cmocka_unit_test(corrected_errors_count_against_the_usual_rate),
        cmocka_unit_test(a_counter_of_errors_may_start_high_or_start_again),
        cmocka_unit_test(a_supply_is_held_to_how_it_was_built),
        cmocka_unit_test(names_give_roles),
        cmocka_unit_test(a_normal_outlasts_restarts_and_absent_sensors),
        cmocka_unit_test(stored_lessons_keep_their_meaning),
        cmocka_unit_test(probation_ends_only_after_doing_well_under_load),
        cmocka_unit_test(a_bad_repair_never_becomes_normal),
        cmocka_unit_test(new_hardware_has_no_past_to_answer_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

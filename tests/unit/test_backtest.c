/* The backtest's parts. tests/system/test_backtest.py has the command as a whole. */
#include "controller/backtest/cell.h"
#include "controller/backtest/history.h"
#include "controller/backtest/memory_track.h"
#include "controller/backtest/replay.h"
#include "controller/backtest/times.h"

#include <setjmp.h>

#include <cmocka.h>

static void names_give_kinds(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"cpu", "cpu1_temp_c|CPU1 Temp|02-CPU 1|Temp_CPU0|Processor 2 Temp|Temp|Core 3|Tctl|"
                "Package id 0|cpuTemp|cputemp|P1 Temp|CPU1 (°C)|cpu2_f|coretemp_core0|"
                "ipmi_temperature_celsius{name=\"CPU1 Temp\"}"},
        {"margin", "P1 Therm Margin|P2 DTS Therm Mgn|DIMM Thrm Mrgn 1|Agg Therm Mgn 1"},
        {"temperature", "Inlet Temp|Ambient|01-Inlet Ambient|04-P1 DIMM 1-4|10-VR P1|temp1|Temp 7|"
                        "BB CPU1 VR Temp|Temp_VR_CPU0|VcpuVRM Temp|PS1 Temperature|FCB Ambient1|"
                        "GPU core temp|PERC Temp|42-P/S Board"},
        {"fan", "FAN1|FANA|Fan1A RPM|Fan1A|Sys Fan 2B|Fan_SYS0|Processor Fan|Fan 1 Tach|fan3_rpm|"
                "ipmi_fan_speed_rpm"},
        {"voltage", "12V|P12V|P3V3|BB +12.0V|Vcore|VCORE 1|psu1_volts|5VSB|3.3VCC|AVCC|VBAT|in0|"
                    "VDIMMAB|Volt_VR_CPU0|Voltage 1|1.05V PCH|ipmi_voltage_volts"},
        {"current", "Current 1|PS Current|curr1|ipmi_current_amperes"},
        {"power", "power|Pwr Consumption|PS1 Power In|Current Power|cpu_watts|"
                  "ipmi_dcmi_power_consumption_current_watts"},
        {"metric", "cpu_load|load_one|cpu_user|cpu_speed|mem_free|pkts_in|proc_run|CPU Usage|"
                   "Fan 1 (%)|fan_duty|fan1_pwm|ipmi_fan_speed_ratio|Fan Redundancy|3.3V PG|"
                   "P1 Therm Ctrl %|PS1 Curr Out %|PSU1 Status|attempts|cpu_temp_limit|rack"},
    };
    g_autoptr(Naming) naming = naming_new(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) names = g_strsplit(cases[i][1], "|", -1);
        for (char **name = names; *name; name++) {
            const char *word = naming_explain(naming, *name).nature->word;
            if (!g_str_equal(word, cases[i][0]))
                fail_msg("%s is read as %s, not as %s", *name, word, cases[i][0]);
        }
    }
}

static void names_give_units(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *name;
        double written, meant;
    } cases[] = {
        {"CPU Temp (°F)", 203, 95}, {"cpu_temp_f", 203, 95},   {"Inlet [degF]", 68, 20},
        {"Temp DIMM F", 40, 40},    {"Inlet (K)", 293.15, 20}, {"Vcore (mV)", 1100, 1.1},
        {"Power (kW)", 0.31, 310},  {"CPU headroom", 30, -30}, {"FAN F", 900, 900},
    };
    g_autoptr(Naming) naming = naming_new(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double value = meaning_convert(naming_explain(naming, cases[i].name), cases[i].written);
        if (value != cases[i].meant)
            fail_msg("%s gives %.17g", cases[i].name, value);
    }
}

static void numbers_agree_with_strtod_however_they_are_grouped(G_GNUC_UNUSED void **state)
{
    static const char *const styles[][2] = {{".", ""},  {",", ""},  {".", ","},
                                            {",", "."}, {".", "'"}, {",", "\u202F"}};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        double size = g_rand_double_range(random, -1, 1) * pow(10, i % 10);
        g_autofree char *plain = g_strdup_printf("%.*f", g_rand_int_range(random, 1, 6), size);
        const char *const *style = styles[g_rand_int_range(random, 0, G_N_ELEMENTS(styles))];

        g_autoptr(GString) cell = g_string_new(plain);
        gssize point = strchr(plain, '.') - plain;
        cell->str[point] = *style[0];
        for (gssize place = point - 3; place > (*plain == '-'); place -= 3)
            g_string_insert(cell, place, style[1]);
        double number;
        if (!cell_number(cell->str, *style[0], &number) || number != g_ascii_strtod(plain, NULL))
            fail_msg("%s is not read as %s", cell->str, plain);
    }
}

static void what_is_not_a_number_is_refused(G_GNUC_UNUSED void **state)
{
    static const char *const cells[] = {"",       "-",     ".",   "1.2.3",    "1,23",
                                        "1,2345", "0,123", "1 2", "1234,567", "0x10",
                                        "1e",     "1e999", "inf", "12-13",    "45 C"};
    double number;
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        if (cell_number(cells[i], '.', &number))
            fail_msg("%s is read as %g", cells[i], number);
    }
    assert_false(cell_number("1.234", 0, &number));
    assert_false(cell_number("1,234", 0, &number));
}

static void times_agree_with_glib(G_GNUC_UNUSED void **state)
{
    static const char *const formats[] = {
        "%s",          "%s000",          "%s.000",        "%FT%T%:z",           "%F %T %z",
        "%F %T",       "%FT%T.000",      "%Y%m%dT%H%M%S", "%Y/%m/%d %T",        "%d.%m.%Y %T",
        "%d/%m/%Y %T", "%F %I:%M:%S %p", "%d-%b-%Y %T",   "%a, %d %b %Y %T %z",
    };
    g_autoptr(GTimeZone) zone = g_time_zone_new_offset(-(3 * 3600 + 1800));
    const Dialect dialect = {.date_order = DATES_DAY_FIRST, .zone = zone};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t i = 0; i < 20000; i++) {
        gint64 second = (gint64)g_rand_double_range(random, 7e8, 7e9);
        g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(second);
        g_autoptr(GDateTime) local = g_date_time_to_timezone(utc, zone);
        g_autofree char *cell = g_date_time_format(local, formats[i % G_N_ELEMENTS(formats)]);
        double time;
        if (!time_parse(cell, &dialect, &time, NULL) || time != (double)second)
            fail_msg("%s is not read as %" G_GINT64_FORMAT, cell, second);
    }
}

static void what_is_not_a_time_is_refused(G_GNUC_UNUSED void **state)
{
    static const char *const cells[] = {
        "2021-02-29 10:00", "2020-04-24 25:00",     "2020-04-24 13:00 PM", "17:00:00",    "-5",
        "03/04/2020 10:00", "2020-04-24 17:00 CST", "20200424170000",      "1.58775E+09",
    };
    double time;
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        if (time_parse(cells[i], &(Dialect){0}, &time, NULL))
            fail_msg("%s is read as %.0f", cells[i], time);
    }
}

enum {
    N_TRACKS = 37,
    N_INSTANTS = 200,
};

typedef struct {
    guint64 samples_at[N_INSTANTS];
    guint64 samples;
    double time;
} Expectation;

static void check_instant(const Replay *replay, double time, void *data)
{
    Expectation *expected = data;
    assert_true(time > expected->time);
    expected->time = time;
    expected->samples += expected->samples_at[(int)time];
    assert_int_equal(replay->samples, expected->samples);
}

static Track *random_track(GRand *random, int number, Expectation *expected)
{
    static const SensorInfo sensor = {"k", "load", "metric", "", .limits = {NAN, NAN, NAN, NAN}};
    g_autofree char *host = g_strdup_printf("node%d", number / 2);
    Track *track = memory_track_new(host, number % 2 ? "one" : "other", 1);
    bool seen[N_INSTANTS] = {0};
    for (int rows = g_rand_int_range(random, 0, N_INSTANTS); rows > 0; rows--) {
        int time = g_rand_int_range(random, 0, N_INSTANTS);
        *memory_track_add_row(track, time) = time;
        expected->samples_at[time] += !seen[time];
        seen[time] = true;
    }
    memory_track_describe(track, (size_t[]){0}, &sensor, 1);
    assert_true(memory_track_close(track, &(Clash){0}));
    return track;
}

static void every_row_is_played_once_and_in_its_instant(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(Settings) settings = replay_shipped_settings();
    for (int n_tracks = 1; n_tracks <= N_TRACKS; n_tracks++) {
        Expectation expected = {.time = -1};
        g_autoptr(GPtrArray) tracks = g_ptr_array_new_with_free_func(track_free);
        for (int i = 0; i < n_tracks; i++)
            g_ptr_array_add(tracks, random_track(random, i, &expected));
        g_autoptr(Replay) replay = replay_run(tracks, settings, check_instant, &expected, NULL);

        guint64 total = 0;
        for (int time = 0; time < N_INSTANTS; time++)
            total += expected.samples_at[time];
        assert_int_equal(expected.samples, total);
        assert_int_equal(replay->hosts->len, (n_tracks + 1) / 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_give_kinds),
        cmocka_unit_test(names_give_units),
        cmocka_unit_test(numbers_agree_with_strtod_however_they_are_grouped),
        cmocka_unit_test(what_is_not_a_number_is_refused),
        cmocka_unit_test(times_agree_with_glib),
        cmocka_unit_test(what_is_not_a_time_is_refused),
        cmocka_unit_test(every_row_is_played_once_and_in_its_instant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

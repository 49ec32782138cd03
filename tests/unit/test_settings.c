#include "controller/model/settings.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <unistd.h>

#include <cmocka.h>

static const char CLEAN[] =
    "pool = \"a, ] # 5000000000 /* \\\" @include\";\n"
    "thresholds = ( { kind = \"temperature\"; warn_above = 70; } );\n"
    "groups = ( { hosts = [\"n[08-10]\", \"gpu*\"]; rack = \"r1\"; spare = true;\n"
    "             thresholds = ( { name = \"mem_*\"; critical_below = 5000000000; } ); },\n"
    "           { hosts = \"n09\"; spare = false; forecast = { horizon = 0; }; } );\n"
    "# The end, \"unquoted.\n";

static Settings *load(const char *text)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    assert_true(g_file_set_contents(path, text, -1, NULL));
    g_autoptr(GError) error = NULL;
    Settings *settings = settings_load(path, &error);
    unlink(path);
    if (error)
        fail_msg("%s", error->message);
    return settings;
}

static void assert_reads_as_clean(const char *text)
{
    g_autoptr(Settings) settings = load(text);
    g_autoptr(HostProfile) plain = settings_profile(settings, "n8");
    assert_string_equal(plain->pool, "a, ] # 5000000000 /* \" @include");
    assert_null(plain->rack);
    assert_int_equal(plain->policy.n_rules, 1);
    assert_true(plain->policy.rules[0].limits.warn_above == 70);
    assert_true(g_str_has_suffix(plain->policy.rules[0].origin, ":2"));

    g_autoptr(HostProfile) by_pattern = settings_profile(settings, "GPU7");
    assert_true(by_pattern->spare);
    assert_int_equal(by_pattern->policy.n_rules, 2);
    assert_true(by_pattern->policy.rules[1].limits.critical_below == 5e9);

    g_autoptr(HostProfile) in_both = settings_profile(settings, "n09");
    assert_false(in_both->spare);
    assert_string_equal(in_both->rack, "r1");
    assert_true(in_both->policy.forecast_horizon == 0);
    assert_true(in_both->policy.forecast_window == default_policy.forecast_window);
}

static void every_mix_of_habits_reads_the_same(void **state G_GNUC_UNUSED)
{
    static const char *const habits[][2] = {
        {"= 70;", "= 70.0;"},
        {"= 5000000000;", "= 5000000000L;"},
        {"pool =", "\uFEFFpool :"},
        {"unquoted.\n", "unquoted."},
        {"} );", "}, /* more */ );"},
        {"\"gpu*\"]", "\"gpu*\",]"},
        {"temperature", "Temperature"},
        {"The end", "At 70 \xb0"},
        {"\n", "\r\n"},
        {"\r\n", "\r"},
    };
    for (unsigned mix = 0; mix < 1U << G_N_ELEMENTS(habits); mix += 7) {
        g_autoptr(GString) text = g_string_new(CLEAN);
        for (size_t i = 0; i < G_N_ELEMENTS(habits); i++) {
            if (mix & 1U << i)
                g_string_replace(text, habits[i][0], habits[i][1], 0);
        }
        assert_reads_as_clean(text->str);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_mix_of_habits_reads_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

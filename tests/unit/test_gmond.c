/* Finding and parsing one host in gmond's dump. */
#include "dom0d/sensors/gmond/dump.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define DUMP(hosts) "<GANGLIA_XML>\n<CLUSTER NAME=\"c\">\n" hosts "</CLUSTER>\n</GANGLIA_XML>\n"
#define AGED_HOST(name, address, age, metrics) \
    "<HOST NAME=\"" name "\" IP=\"" address "\" TN=\"" age "\" TMAX=\"20\">\n" metrics "</HOST>\n"
#define HOST(name, metrics) AGED_HOST(name, "10.0.0.1", "1", metrics)
#define METRIC_WITH(name, value, more) \
    "<METRIC NAME=\"" name "\" VAL=\"" value "\" TYPE=\"float\" " more "/>\n"
#define METRIC(name, value) METRIC_WITH(name, value, "")

enum {
    SEED = 20240229,
    ROUNDS = 2000,
};

/* "name=value[unit] ..." or the error. Chunks are of random sizes if there is a generator. */
static char *outcome(const char *host, const char *xml, size_t size, GRand *random)
{
    g_autoptr(Dump) dump = dump_new(host);
    g_autoptr(GError) error = NULL;
    for (size_t done = 0, chunk; done < size; done += chunk) {
        chunk = random ? (size_t)g_rand_int_range(random, 1, 40) : size;
        chunk = MIN(chunk, size - done);
        assert_true(dump_feed(dump, xml + done, chunk, NULL));
    }
    g_autoptr(Metrics) metrics = dump_finish(dump, &error);
    if (!metrics)
        return g_strdup(error->message);

    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < metrics->catalog->n_sensors; i++) {
        const Wire__Sensor *sensor = metrics->catalog->sensors[i];
        g_string_append_printf(text, "%s=%g%s ", sensor->name, metrics->values[i], sensor->unit);
    }
    return g_strchomp(g_string_free(text, false));
}

static void expect(const char *host, const char *xml, const char *expected)
{
    g_autofree char *found = outcome(host, xml, strlen(xml), NULL);
    assert_string_equal(found, expected);
}

static void numbers_come_sorted_and_the_rest_is_left_out(G_GNUC_UNUSED void **state)
{
    expect("a",
           "Trying ::1...\n" DUMP(
               HOST("a", "<METRIC NAME=\"os\" VAL=\"3\" TYPE=\"string\"/>"
                         "<METRIC NAME=\"z\" VAL=\" 2\" TYPE=\"uint16\" UNITS=\" \"><EXTRA_DATA>"
                         "<EXTRA_ELEMENT NAME=\"GROUP\" VAL=\"7\"/></EXTRA_DATA></METRIC>"
                         "<METRIC NAME=\"b\" VAL=\"-1.5e2\" TYPE=\"double\" UNITS=\"KB\"/>")),
           "b=-150KB z=2");
}

static void a_value_that_is_no_number_is_absent(G_GNUC_UNUSED void **state)
{
    expect("a", DUMP(HOST("a", METRIC("a", "") METRIC("b", "1,5") METRIC("c", "inf"))),
           "a=nan b=nan c=nan");
}

static void units_may_be_latin1_or_utf8(G_GNUC_UNUSED void **state)
{
    expect("a", DUMP(HOST("a", METRIC_WITH("t", "1", "UNITS=\"\260C\""))), "t=1°C");
    expect("a", DUMP(HOST("a", METRIC_WITH("t", "1", "UNITS=\"°C\""))), "t=1°C");
}

static void stale_values_are_absent_but_constants_may_be_old(G_GNUC_UNUSED void **state)
{
    expect("a", DUMP(HOST("a", METRIC_WITH("m", "1", "TN='280' TMAX='70'"))), "m=1");
    expect("a", DUMP(HOST("a", METRIC_WITH("m", "1", "TN='281' TMAX='70'"))), "m=nan");
    expect("a", DUMP(HOST("a", METRIC_WITH("m", "1", "TN='999' TMAX='70' SLOPE='zero'"))), "m=1");
    expect("a", DUMP(HOST("a", METRIC_WITH("m", "1", "TN='9' DMAX='8' SLOPE='zero'"))), "m=nan");
    expect("a", DUMP(AGED_HOST("a", "", "81", METRIC_WITH("m", "1", "SLOPE='zero'"))), "m=nan");
}

static void a_host_goes_by_full_name_then_short_name_or_address(G_GNUC_UNUSED void **state)
{
    const char *xml = DUMP(HOST("n1.x", METRIC("m", "1")) HOST("n1.y", METRIC("m", "2"))
                               HOST("n2.x", METRIC("m", "3")) HOST("N2", METRIC("m", "4"))
                                   AGED_HOST("n3.x", "10.0.0.3", "1", METRIC("m", "5")));
    expect("N1.Y", xml, "m=2");
    expect("n2", xml, "m=4");
    expect("n2.z", xml, "m=4");
    expect("n3", xml, "m=5");
    expect("10.0.0.3", xml, "m=5");
    expect("n1", xml, "'n1' could be 'n1.x' or 'n1.y'; set gmond's 'host' to the full name");
    expect("n3.y", xml,
           "no host 'n3.y' among 'n1.x', 'n1.y', 'n2.x', 'N2', 'n3.x'; "
           "set gmond's 'host' to this one's name");
}

static void the_fresher_of_two_entries_wins(G_GNUC_UNUSED void **state)
{
#define OLD AGED_HOST("a", "10.0.0.1", "900", METRIC("m", "1"))
#define NEW AGED_HOST("a", "10.0.0.2", "2", METRIC("m", "2"))
    expect("a", DUMP(OLD NEW), "m=2");
    expect("a", DUMP(NEW OLD), "m=2");
}

static void broken_neighbours_do_not_matter(G_GNUC_UNUSED void **state)
{
    expect("a",
           DUMP("<HOST NAME=\"cut\"><METRIC NAME=\"<!--" HOST("a", METRIC("m", "1"))
                    HOST("\xff\"&", METRIC("</GANGLIA_XML>", "1"))),
           "m=1");
}

static void what_is_broken_is_named(G_GNUC_UNUSED void **state)
{
    expect("a", DUMP(HOST("a", METRIC("x&y", "1"))),
           "the entry of 'a' is malformed at its line 2: not well-formed (invalid token)");
    expect("a", DUMP(HOST("a", "<METRIC NAME=\"m\"/>")),
           "the entry of 'a' is malformed at its line 2: a METRIC lacks its NAME, TYPE or VAL");
    expect("a", DUMP(HOST("a", "<b><b><b><b><b><b><b><b/>")),
           "the entry of 'a' is malformed at its line 2: elements nest more than 8 deep");
    expect("a", HOST("a", METRIC("m", "1")), "the dump is cut short");
    expect("a", "SSH-2.0\n", "this is not Ganglia's XML");
    expect("a", "", "the dump is empty; does gmond's acl admit this host?");
    expect("a", DUMP(""), "no host 'a': the dump has no hosts at all");
}

static void only_our_own_entry_is_limited_in_size(G_GNUC_UNUSED void **state)
{
    g_autofree char *filler = g_strnfill(DUMP_MAX_ENTRY_MIB << 20, ' ');
    g_autofree char *xml =
        g_strdup_printf(DUMP(HOST("a", "%s") HOST("b", METRIC("m", "1"))), filler);
    expect("a", xml, "the entry of 'a' is over the limit of 4 MiB");
    expect("b", xml, "m=1");
}

static void too_many_metrics_are_refused(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) metrics = g_string_new(NULL);
    for (int i = 0; i <= WIRE_MAX_SENSORS; i++)
        g_string_append_printf(metrics, METRIC("m%d", "1"), i);
    g_autofree char *xml = g_strdup_printf(DUMP(HOST("a", "%s")), metrics->str);
    expect("a", xml,
           "the entry of 'a' is malformed at its line 2050: more than 2048 numeric metrics");
}

static void damage(GString *xml, GRand *random)
{
    static const char *const splinters[] = {"<HOST ", "</HOST>", "</GANGLIA_XML>", "\"", "<!--"};
    int at = g_rand_int_range(random, 0, xml->len);
    int kind = g_rand_int_range(random, 0, G_N_ELEMENTS(splinters) + 2);
    if (kind == 0)
        xml->str[at] = g_rand_int(random);
    else if (kind == 1)
        g_string_erase(xml, at, MIN(xml->len - at, 20));
    else
        g_string_insert(xml, at, splinters[kind - 2]);
}

static void any_chunking_of_any_damage_gives_one_result(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    int intact = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) xml = g_string_new(DUMP(
            HOST("a", METRIC("m", "1")) HOST("b.x", METRIC("m", "2")) HOST("c", METRIC("m", "3"))));
        for (int i = 0; i < round % 8; i++)
            damage(xml, random);
        g_autofree char *whole = outcome("b", xml->str, xml->len, NULL);
        g_autofree char *chunked = outcome("b", xml->str, xml->len, random);
        assert_string_equal(whole, chunked);
        assert_true(g_utf8_validate(whole, -1, NULL));
        intact += g_str_equal(whole, "m=2");
    }
    assert_in_range(intact, ROUNDS / 4, ROUNDS * 3 / 4); /* both outcomes were well tried */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_come_sorted_and_the_rest_is_left_out),
        cmocka_unit_test(a_value_that_is_no_number_is_absent),
        cmocka_unit_test(units_may_be_latin1_or_utf8),
        cmocka_unit_test(stale_values_are_absent_but_constants_may_be_old),
        cmocka_unit_test(a_host_goes_by_full_name_then_short_name_or_address),
        cmocka_unit_test(the_fresher_of_two_entries_wins),
        cmocka_unit_test(broken_neighbours_do_not_matter),
        cmocka_unit_test(what_is_broken_is_named),
        cmocka_unit_test(only_our_own_entry_is_limited_in_size),
        cmocka_unit_test(too_many_metrics_are_refused),
        cmocka_unit_test(any_chunking_of_any_damage_gives_one_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

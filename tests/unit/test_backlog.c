#include "dom0d/backlog.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static unsigned add(Backlog *backlog, GBytes *catalog)
{
    Batch batch = {wire_new(&wire__samples__descriptor), g_bytes_ref(catalog)};
    return backlog_add(backlog, g_memdup2(&batch, sizeof batch));
}

static GBytes *catalog_of(size_t size)
{
    return g_bytes_new_take(g_malloc0(size), size);
}

/* The controller's view: what it has received, and what of that a restart would leave it. */
static void whatever_is_not_acknowledged_arrives_in_order(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) catalog = catalog_of(100);
    for (unsigned seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Backlog) backlog = backlog_new(1 << 20);
        uint64_t added = 0, received = 0, written = 0;
        for (int step = 0; step < 300; step++) {
            int choice = g_rand_int_range(random, 0, 10);
            if (choice < 4) {
                assert_int_equal(add(backlog, catalog), 0);
                added++;
            } else if (choice < 8) {
                const Batch *batch = backlog_next(backlog);
                assert_int_equal(batch ? batch->samples->sequence : 0,
                                 received < added ? ++received : 0);
            } else if (choice == 8) {
                backlog_acknowledge(backlog, written = received);
            } else {
                backlog_resume_after(backlog, 0);
                received = written;
            }
        }
    }
}

static void a_catalog_counts_once_for_as_long_as_it_is_used(void **state G_GNUC_UNUSED)
{
    g_autoptr(Backlog) backlog = backlog_new(15000);
    g_autoptr(GBytes) first = catalog_of(10000);
    g_autoptr(GBytes) second = catalog_of(10000);
    for (int i = 0; i < 10; i++)
        assert_int_equal(add(backlog, first), 0);
    assert_int_equal(add(backlog, second), 10);
    assert_int_equal(backlog_next(backlog)->samples->sequence, 11);
    assert_null(backlog_next(backlog));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whatever_is_not_acknowledged_arrives_in_order),
        cmocka_unit_test(a_catalog_counts_once_for_as_long_as_it_is_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

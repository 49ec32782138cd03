/* With the shipped guesses, a guest takes 5 s and 15.7 s more for each 1000 MiB. */
#include "tests/unit/site.h"

static void forecast(Host *host, double seconds)
{
    host->failure = (Prognosis){NOW + seconds, NOW + seconds / 3, NOW + 4 * seconds};
    host->danger = DANGER_DATED;
}

static void a_suspect_host_starts_when_failure_nears_the_time_needed(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *sick = add_host(site, "sick", HEALTH_SUSPECT);
    Host *spare = add_host(site, "spare", HEALTH_HEALTHY);
    const Wire__Guest *guest = add_guest(sick, 3000, 1);
    forecast(sick, 400);
    assert_int_equal(plan_for(site, guest)->decision, DECISION_STAGE);
    add_guest(sick, 2000, 1);
    assert_goes_to(site, guest, spare);

    sick->failure = NO_PROGNOSIS;
    assert_int_equal(plan_for(site, guest)->decision, DECISION_STAGE);
    sick->condemned = true;
    assert_goes_to(site, guest, spare);
}

static void what_a_suspect_host_is_spared_follows_from_its_danger(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *warm = add_host(site, "warm", HEALTH_SUSPECT);
    Host *spare = add_host(site, "spare", HEALTH_HEALTHY);
    const Wire__Guest *guest = add_guest(warm, 1000, 1);
    forecast(warm, 10);
    assert_goes_to(site, guest, spare);
    warm->danger = DANGER_VAGUE;
    assert_int_equal(plan_for(site, guest)->decision, DECISION_STAGE);
    warm->danger = DANGER_NONE;
    g_autoptr(Plan) plan = plan_rescues(site->cluster, NOW, NULL);
    assert_int_equal(plan->rescues->len, 0);
}

static void those_that_can_be_saved_go_first(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *sick = add_host(site, "sick", HEALTH_FAILING);
    Host *spare = add_host(site, "spare", HEALTH_HEALTHY);
    const Wire__Guest *large = add_guest(sick, 4000, 1), *middle = add_guest(sick, 1500, 1),
                      *small = add_guest(sick, 1000, 1);
    forecast(sick, 1000);
    assert_goes_to(site, large, spare);
    forecast(sick, 75);
    assert_goes_to(site, middle, spare);
    assert_false(plan_for(site, small)->too_late);
    assert_true(plan_for(site, large)->too_late);
    assert_stays(site, large, DECISION_WAIT, "can still be saved");

    forecast(sick, 5);
    assert_goes_to(site, small, spare);
    assert_true(plan_for(site, small)->too_late);
    forecast(sick, 0);
    assert_false(plan_for(site, large)->too_late);
}

static Decision wish_for(Site *site, const Wire__Guest *guest, Host *source, bool force)
{
    g_autoptr(Plan) plan =
        plan_move(site->cluster, NOW, &(Wish){.guest = guest, .source = source, .force = force});
    return plan_only_placement(plan)->decision;
}

static void a_long_stop_waits_until_the_host_would_die_first(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *host = add_host(site, "node", HEALTH_HEALTHY);
    Host *spare = add_host(site, "spare", HEALTH_HEALTHY);
    Wire__Guest *guest = add_guest(host, 500, 1);
    guest->must_stop = true;
    hold_set(&host->hold, "admin", NULL, NOW);
    assert_goes_to(site, guest, spare);
    guest->memory_mib = 4000;
    assert_stays(site, guest, DECISION_STUCK, "longest_pause is 15 s");
    assert_int_equal(wish_for(site, guest, host, false), DECISION_STUCK);
    assert_int_equal(wish_for(site, guest, host, true), DECISION_MOVE);

    host->health = HEALTH_FAILING;
    forecast(host, 3600);
    assert_stays(site, guest, DECISION_STUCK, "longest_pause");
    forecast(host, INFINITY);
    assert_stays(site, guest, DECISION_STUCK, "longest_pause");
    forecast(host, 200);
    assert_goes_to(site, guest, spare);
    host->failure = NO_PROGNOSIS;
    assert_goes_to(site, guest, spare);
    assert_int_equal(plan_for(site, guest)->estimate.method, WIRE__METHOD__STOP_AND_COPY);
}

/* -1 if no order is due. */
static int seconds_told(Move *move, double now)
{
    g_autoptr(Wire__MoveOrder) order = move_take_order(move, &move->source, now);
    return order ? (int)order->seconds_left : -1;
}

static void the_source_hears_of_a_deadline_that_has_moved_much(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *sick = add_host(site, "sick", HEALTH_FAILING);
    Move *move = add_move(site, add_guest(sick, 1000, 1), sick,
                          add_host(site, "spare", HEALTH_HEALTHY), OUTCOME_UNDER_WAY, 60);
    move->stored_revision = move->revision;
    assert_int_equal(seconds_told(move, NOW), 0);
    assert_int_equal(seconds_told(move, NOW), -1);
    forecast(sick, 600);
    assert_int_equal(seconds_told(move, NOW), 600);
    forecast(sick, 550);
    assert_int_equal(seconds_told(move, NOW + 100), -1);
    forecast(sick, 300);
    assert_int_equal(seconds_told(move, NOW + 100), 200);
    forecast(sick, 0);
    assert_int_equal(seconds_told(move, NOW + 100), 1);
    assert_int_equal(seconds_told(move, NOW + 200), -1);
}

static const Placement *rehearsed(const Plan *plan, unsigned host, unsigned guest)
{
    return ((const Rescue *)plan->rescues->pdata[host])->placements->pdata[guest];
}

static void each_host_is_rehearsed_as_if_it_alone_failed(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *hosts[3];
    for (int i = 0; i < 3; i++) {
        hosts[i] = add_host(site, (char[]){'a' + i, 0}, HEALTH_SUSPECT);
        add_guest(hosts[i], 5000, 1);
    }
    Host *spare = add_host(site, "spare", HEALTH_HEALTHY);
    add_stage(site, hosts[1]->inventory->guests[0], hosts[1], spare, true, 1);
    add_guest(hosts[1], 4000, 1);

    g_autoptr(Plan) plan = plan_rehearsals(site->cluster, NOW, site->cluster->hosts);
    for (int i = 0; i < 3; i++)
        assert_ptr_equal(rehearsed(plan, i, 0)->target, spare);
    assert_non_null(strstr(rehearsed(plan, 1, 1)->reason, "3000 MiB free"));
}

/* The CPU time of a rehearsal of every host, of which `idle` have room for a guest. */
static double time_rehearsals(unsigned count, unsigned idle)
{
    g_autoptr(Site) site = site_new("");
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("node%u", i);
        Host *host = add_host(site, name, HEALTH_HEALTHY);
        for (int guests = i < idle ? 0 : 4; guests > 0; guests--)
            add_guest(host, 1000, 2);
    }
    clock_t start = clock();
    g_autoptr(Plan) plan = plan_rehearsals(site->cluster, NOW, site->cluster->hosts);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    assert_int_equal(rehearsed(plan, count - 1, 3)->target != NULL, idle > 0);
    print_message("%u hosts, %u of them idle: %.3f s\n", count, idle, seconds);
    return seconds;
}

static void thousands_of_hosts_are_rehearsed_quickly(void **state G_GNUC_UNUSED)
{
    static const unsigned idle[] = {0, 20, 1000};
    for (size_t i = 0; i < G_N_ELEMENTS(idle); i++)
        assert_true(time_rehearsals(2000, idle[i]) < 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_suspect_host_starts_when_failure_nears_the_time_needed),
        cmocka_unit_test(what_a_suspect_host_is_spared_follows_from_its_danger),
        cmocka_unit_test(those_that_can_be_saved_go_first),
        cmocka_unit_test(a_long_stop_waits_until_the_host_would_die_first),
        cmocka_unit_test(the_source_hears_of_a_deadline_that_has_moved_much),
        cmocka_unit_test(each_host_is_rehearsed_as_if_it_alone_failed),
        cmocka_unit_test(thousands_of_hosts_are_rehearsed_quickly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "controller/planner/estimate.h"
#include "tests/unit/site.h"

static const double MIB = 1 << 20;

/* The truth about a guest of 1000 MiB and its link, which the controller sees only by its moves. */
typedef struct {
    double used_mib; /* the rest is zero */
    double busy_mib;
    double link_mib; /* a second */
    double limit_mib;
    double held;
} World;

static const double LAG = 1, SETUP = 1.2, HANDOVER = 0.8, OWN_WORK = 2;

static double copy_time(const World *world)
{
    double unlimited = OWN_WORK + world->used_mib / world->link_mib;
    return world->limit_mib ? fmax(unlimited, world->used_mib / world->limit_mib) : unlimited;
}

static double real_time(const World *world)
{
    return LAG + SETUP + copy_time(world) + HANDOVER;
}

static double real_pause(const World *world)
{
    return HANDOVER + copy_time(world) * world->busy_mib / world->used_mib;
}

static Move *play_move(Site *site, const Wire__Guest *guest, Host *source, Host *target,
                       const World *world)
{
    Move *move = add_move(site, guest, source, target, OUTCOME_UNDER_WAY, 0);
    move->bandwidth = world->limit_mib * MIB;
    Wire__Progress progress = WIRE__PROGRESS__INIT;
    progress.copied_bytes = 1000 * MIB;
    progress.sent_bytes = world->used_mib * MIB;
    progress.busy_bytes = world->busy_mib * MIB;
    progress.copy_seconds = copy_time(world);
    progress.link_seconds = copy_time(world) - OWN_WORK;
    progress.seconds = SETUP + copy_time(world);
    progress.held = move->staged = world->held > 0;
    progress.method = world->busy_mib ? WIRE__METHOD__STOP_AND_COPY : WIRE__METHOD__LIVE;
    report_progress(move, WIRE__PHASE__COPYING, &progress, NOW + LAG + progress.seconds);

    progress.held = false;
    progress.seconds += HANDOVER;
    progress.pause_seconds = real_pause(world);
    double cleaning_up = 4;
    report_progress(move, WIRE__PHASE__MOVED, &progress,
                    NOW + real_time(world) + world->held + cleaning_up);
    assert_true(move_review(move, site->settings, NOW));
    assert_true(estimate_learn(site->cluster, move, NOW));
    return move;
}

static Estimate estimate(const Site *site, const Wire__Guest *guest, const Host *source,
                         const Host *target, double limit_mib)
{
    return estimate_move(site->cluster, guest, &(Route){source, target, limit_mib * MIB, INFINITY});
}

static void assert_near(double estimated, double real)
{
    if (!(fabs(estimated - real) <= 0.1 * real))
        fail_msg("estimated %g, but it is %g", estimated, real);
}

static void one_move_tells_the_next(void **state G_GNUC_UNUSED)
{
    static const World pairs[][2] = {
        {{500, 0, 200, 0, 0}, {500, 0, 200, 0, 0}},
        {{500, 0, 200, 0, 600}, {500, 0, 200, 0, 0}},
        {{900, 300, 50, 0, 0}, {900, 300, 50, 0, 0}},
        {{900, 100, 200, 0, 0}, {900, 100, 200, 20, 0}},
        {{500, 0, 200, 10, 0}, {500, 0, 200, 40, 0}},
        {{500, 0, 120, 10, 0}, {500, 0, 120, 0, 0}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        g_autoptr(Site) site = site_new("");
        Host *one = add_host(site, "a", HEALTH_HEALTHY),
             *other = add_host(site, "b", HEALTH_HEALTHY);
        const Wire__Guest *guest = add_guest(one, 1000, 1);
        const World *first = &pairs[i][0], *next = &pairs[i][1];
        assert_false(estimate(site, guest, one, other, 0).measured);
        play_move(site, guest, one, other, first);

        Estimate back = estimate(site, guest, other, one, next->limit_mib);
        assert_true(back.measured);
        assert_near(back.seconds, real_time(next));
        assert_near(back.pause, real_pause(next));
    }
}

static void a_link_is_known_by_its_pair_then_its_ends_then_the_cluster(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *hosts[6];
    for (int i = 0; i < 6; i++)
        hosts[i] = add_host(site, (char[]){'a' + i, 0}, HEALTH_HEALTHY);
    const Wire__Guest *guest = add_guest(hosts[0], 1000, 1);
    const World slow = {500, 0, 10, 0, 0}, fast = {500, 0, 90, 0, 0}, mean = {500, 0, 50, 0, 0};
    play_move(site, add_guest(hosts[2], 1000, 1), hosts[2], hosts[3], &slow);
    play_move(site, guest, hosts[0], hosts[1], &fast);

    assert_near(estimate(site, guest, hosts[1], hosts[0], 0).seconds, real_time(&fast));
    assert_near(estimate(site, guest, hosts[1], hosts[4], 0).seconds, real_time(&fast));
    assert_near(estimate(site, guest, hosts[1], hosts[2], 0).seconds, real_time(&slow));
    assert_near(estimate(site, guest, hosts[4], hosts[5], 0).seconds, real_time(&mean));
    hosts[0]->inventory->can_steer = false;
    assert_false(estimate(site, guest, hosts[1], hosts[0], 0).measured);
}

static void the_longest_pause_is_passed_only_for_the_deadline(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *one = add_host(site, "a", HEALTH_HEALTHY), *other = add_host(site, "b", HEALTH_HEALTHY);
    const Wire__Guest *guest = add_guest(one, 1000, 1);
    play_move(site, guest, one, other, &(World){900, 450, 100, 0, 0});
    assert_int_equal(estimate(site, guest, other, one, 0).method, WIRE__METHOD__STOP_AND_COPY);

    Estimate capped = estimate(site, guest, other, one, 10);
    assert_int_equal(capped.method, WIRE__METHOD__CAPPED);
    assert_true(capped.pause <= 15);
    Estimate hurried =
        estimate_move(site->cluster, guest, &(Route){other, one, 10 * MIB, capped.seconds - 1});
    assert_int_equal(hurried.method, WIRE__METHOD__STOP_AND_COPY);
    assert_true(hurried.pause > 15 && hurried.seconds < capped.seconds - 1);
}

static void a_guest_that_took_a_cap_is_expected_to_again(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *one = add_host(site, "a", HEALTH_HEALTHY), *other = add_host(site, "b", HEALTH_HEALTHY);
    const Wire__Guest *guest = add_guest(one, 1000, 1);
    Move *move = play_move(site, guest, one, other, &(World){900, 450, 100, 0, 0});
    move->progress.method = WIRE__METHOD__CAPPED;
    move->progress.pause_seconds = 0.5;
    assert_true(estimate_learn(site->cluster, move, NOW));

    Estimate again = estimate(site, guest, other, one, 0);
    assert_int_equal(again.method, WIRE__METHOD__CAPPED);
    assert_near(again.seconds, move->lag + move->progress.seconds);
    assert_near(again.pause, 0.5);
}

static void absurd_progress_teaches_nothing(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *one = add_host(site, "a", HEALTH_HEALTHY), *other = add_host(site, "b", HEALTH_HEALTHY);
    static const double absurd[] = {NAN, INFINITY, -1};
    for (size_t i = 0; i < G_N_ELEMENTS(absurd); i++) {
        Move *move = add_move(site, add_guest(one, 1000, 1), one, other, OUTCOME_UNDER_WAY, 0);
        Wire__Progress progress = WIRE__PROGRESS__INIT;
        progress.copied_bytes = progress.sent_bytes = 1000;
        progress.seconds = progress.copy_seconds = 1;
        progress.pause_seconds = absurd[i];
        report_progress(move, WIRE__PHASE__MOVED, &progress, NOW);
        assert_false(estimate_learn(site->cluster, move, NOW));
    }
}

static void what_is_learnt_outlasts_the_moves_record(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *one = add_host(site, "a", HEALTH_HEALTHY), *other = add_host(site, "b", HEALTH_HEALTHY);
    const Wire__Guest *guest = add_guest(one, 1000, 1);
    const World world = {900, 300, 50, 0, 0};
    play_move(site, guest, one, other, &world);
    g_autofree char *key = record_habits_key(guest->uuid);
    g_autoptr(json_t) records =
        json_pack("{s:o s:o}", "host/b", record_of_host(other), key,
                  record_of_habits(g_hash_table_lookup(site->cluster->habits, guest->uuid)));

    g_autoptr(Site) restarted = site_new("");
    assert_true(records_restore(restarted->cluster, records, NOW, NULL));
    Host *home = cluster_find_host(restarted->cluster, "b");
    home->inventory = wire_copy(other->inventory);
    Estimate again = estimate(restarted, guest, home, NULL, 0);
    assert_int_equal(again.method, WIRE__METHOD__STOP_AND_COPY);
    assert_near(again.seconds, real_time(&world));
    assert_near(again.pause, real_pause(&world));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_move_tells_the_next),
        cmocka_unit_test(a_link_is_known_by_its_pair_then_its_ends_then_the_cluster),
        cmocka_unit_test(the_longest_pause_is_passed_only_for_the_deadline),
        cmocka_unit_test(a_guest_that_took_a_cap_is_expected_to_again),
        cmocka_unit_test(absurd_progress_teaches_nothing),
        cmocka_unit_test(what_is_learnt_outlasts_the_moves_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

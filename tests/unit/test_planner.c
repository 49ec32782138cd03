#include "tests/unit/site.h"

static void spares_come_first_then_the_least_loaded(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Wire__Guest *guest = add_guest(add_host(site, "sick-a", HEALTH_FAILING), 1000, 2);
    Host *busy = add_host(site, "busy", HEALTH_HEALTHY);
    add_guest(busy, 1, 4);
    assert_goes_to(site, guest, busy);

    Host *neighbour = add_host(site, "idle-a", HEALTH_HEALTHY);
    assert_goes_to(site, guest, neighbour);
    assert_goes_to(site, guest, add_host(site, "other-rack", HEALTH_HEALTHY));
    Host *spare = add_host(site, "spare", HEALTH_HEALTHY);
    add_guest(spare, 1, 6);
    assert_goes_to(site, guest, spare);
}

static void each_refusal_gives_its_true_reason(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *source = add_host(site, "sick", HEALTH_FAILING);
    Wire__Guest *guest = add_guest(source, 1000, 2);
    add_host(site, "gpu1", HEALTH_HEALTHY);
    add_host(site, "b", HEALTH_SUSPECT);
    add_host(site, "c", HEALTH_HEALTHY)->liveness = LIVENESS_SILENT;
    hold_set(&add_host(site, "d", HEALTH_HEALTHY)->hold, "admin", NULL, NOW);
    add_host(site, "e", HEALTH_HEALTHY)->judged = false;
    add_host(site, "f", HEALTH_HEALTHY)->inventory->toolstacks[0] = WIRE__TOOLSTACK__LIBVIRT;
    add_host(site, "g", HEALTH_HEALTHY)->inventory->guest_types[0][2] = '\0';
    add_host(site, "h", HEALTH_HEALTHY)->inventory->xen_minor = 14;
    wire_set_string(&add_host(site, "i", HEALTH_HEALTHY)->inventory->cpu_vendor, "AuthenticAMD");
    add_host(site, "j", HEALTH_HEALTHY)->inventory->cpu_features[2] =
        ~(1U << 5 | 1U << 16 | 1U << 2);
    add_host(site, "k", HEALTH_HEALTHY)->inventory->bridges[0][5] = '1';
    add_host(site, "l", HEALTH_HEALTHY)->inventory->free_memory_mib = 999;
    add_guest(add_host(site, "m", HEALTH_HEALTHY), 1, 7);
    wire_set_string(&add_guest(add_host(site, "n", HEALTH_HEALTHY), 1, 1)->name, guest->name);
    static const char *const reasons[] = {
        "it is in pool gpu, not default",
        "it is suspect",
        "it is silent",
        "it is held by admin",
        "it has only just joined or been repaired",
        "it does not run xl",
        "it cannot run pvh guests",
        "its Xen 4.14 is older than 4.17",
        "its CPU is AuthenticAMD, not GenuineIntel",
        "its CPU lacks CPUID 0x7.0 ebx bit 2, avx2, avx512f",
        "it has no bridge xenbr0",
        "it has 999 MiB free, and the guest needs 1000",
        "it has 1 free cores, the guest needs 2, and share_cores is off",
        "it has a guest of that name or UUID",
    };

    g_autoptr(Plan) plan = plan_move(site->cluster, NOW, &(Wish){.guest = guest, .source = source});
    const Placement *placement = plan_only_placement(plan);
    assert_int_equal(placement->refusals->len, G_N_ELEMENTS(reasons));
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        assert_string_equal(g_array_index(placement->refusals, Refusal, i).reason, reasons[i]);
    assert_stays(site, guest, DECISION_STUCK, "c: it is silent; and 11 more");
}

static void cores_are_shared_only_as_a_last_resort(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("share_cores = true;");
    Wire__Guest *guest = add_guest(add_host(site, "sick", HEALTH_FAILING), 1000, 2);
    Host *spare = add_host(site, "spare", HEALTH_HEALTHY);
    add_guest(spare, 1, 8);
    assert_goes_to(site, guest, spare);
    assert_goes_to(site, guest, add_host(site, "idle", HEALTH_HEALTHY));
}

static void an_arrival_in_flight_holds_its_room_and_its_turn(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Wire__Guest *guest = add_guest(add_host(site, "sick", HEALTH_FAILING), 4000, 2);
    Host *other = add_host(site, "other", HEALTH_SUSPECT),
         *spare = add_host(site, "spare", HEALTH_HEALTHY);
    Move *move = add_move(site, add_guest(other, 5000, 2), other, spare, OUTCOME_UNDER_WAY, 1);
    assert_stays(site, guest, DECISION_STUCK, "3000 MiB free after other arrivals");
    move->guest->memory_mib = 4000;
    assert_stays(site, guest, DECISION_WAIT, "the target is at its limit");
    move->outcome = OUTCOME_IN_DOUBT;
    assert_goes_to(site, guest, spare);

    move->outcome = OUTCOME_MOVED;
    move->source.phase = WIRE__PHASE__MOVED;
    move->guest->vcpus = 7;
    assert_stays(site, guest, DECISION_STUCK, "it has 1 free cores");
}

static void pins_keep_their_cpus_or_take_free_ones(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Wire__Guest *guest = add_guest(add_host(site, "sick", HEALTH_FAILING), 1000, 2);
    WIRE_APPEND(guest, pinned_cpus, 4);
    WIRE_APPEND(guest, pinned_cpus, 20);
    Host *spare = add_host(site, "spare", HEALTH_HEALTHY);
    WIRE_APPEND(spare->inventory, dom0_cpus, 0);
    assert_memory_equal(plan_for(site, guest)->cpus->data, ((uint32_t[]){1, 4}), 8);

    Wire__Guest *resident = add_guest(spare, 1, 1);
    WIRE_APPEND(resident, pinned_cpus, 4);
    assert_memory_equal(plan_for(site, guest)->cpus->data, ((uint32_t[]){1, 2}), 8);
}

static void failures_send_a_guest_elsewhere_and_then_slow_it_down(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *sick = add_host(site, "sick", HEALTH_FAILING),
         *spare = add_host(site, "spare", HEALTH_HEALTHY);
    Wire__Guest *guest = add_guest(sick, 1000, 2);
    Move *failed = add_move(site, guest, sick, spare, OUTCOME_FAILED, 10);
    failed->target.reason = g_strdup("no such disk");
    assert_stays(site, guest, DECISION_STUCK, "(on spare, no such disk); next try in 20 s");
    failed->decided -= 21;
    assert_goes_to(site, guest, spare);

    Host *other = add_host(site, "other", HEALTH_HEALTHY);
    assert_goes_to(site, guest, other);
    add_move(site, guest, sick, other, OUTCOME_FAILED, 5);
    Host *third = add_host(site, "third", HEALTH_HEALTHY);
    add_move(site, guest, sick, third, OUTCOME_FAILED, 1);
    add_host(site, "fourth", HEALTH_HEALTHY);
    assert_stays(site, guest, DECISION_STUCK, "next try in 29 s");
}

static void no_guest_flees_warm_air_into_the_same(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *source = add_host(site, "node1", HEALTH_FAILING);
    Host *warm = add_host(site, "spare1", HEALTH_HEALTHY);
    const Wire__Guest *guest = add_guest(source, 1000, 1);
    source->in_warm_room = warm->in_warm_room = true;
    assert_goes_to(site, guest, warm);
    source->blames_room = true;
    assert_stays(site, guest, DECISION_STUCK, "spare1: it is in the same warm air");

    Host *cool = add_host(site, "node2", HEALTH_HEALTHY);
    assert_goes_to(site, guest, cool);
    source->blames_room = false;
    assert_goes_to(site, guest, cool);
}

static void a_host_on_probation_is_a_last_resort(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    const Wire__Guest *guest = add_guest(add_host(site, "node1", HEALTH_FAILING), 1000, 1);
    Host *repaired = add_host(site, "spare1", HEALTH_HEALTHY);
    repaired->on_probation = true;
    assert_goes_to(site, guest, repaired);
    assert_goes_to(site, guest, add_host(site, "node2", HEALTH_HEALTHY));
}

static void a_guest_does_not_circle_the_cluster(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *sick = add_host(site, "sick", HEALTH_FAILING),
         *spare = add_host(site, "spare", HEALTH_HEALTHY);
    Wire__Guest *guest = add_guest(sick, 1000, 2);
    for (int i = 0; i < 3; i++) {
        assert_goes_to(site, guest, spare);
        add_move(site, guest, spare, sick, OUTCOME_MOVED, 100);
    }
    assert_stays(site, guest, DECISION_STUCK, "may be the cause");
    hold_set(&sick->hold, "admin", NULL, NOW);
    assert_goes_to(site, guest, spare);
}

static void a_pause_stops_an_earlier_drain_but_not_a_later_one(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *host = add_host(site, "advised", HEALTH_HEALTHY),
         *spare = add_host(site, "spare", HEALTH_HEALTHY);
    Wire__Guest *guest = add_guest(host, 1000, 2);
    hold_set(&host->hold, "admin", NULL, NOW - 2);
    hold_set(&site->cluster->pause, "admin", NULL, NOW - 1);
    assert_stays(site, guest, DECISION_WITHHOLD, "paused");
    host->hold.since = NOW;
    assert_goes_to(site, guest, spare);
}

static void the_most_urgent_real_move_gets_the_last_room(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *later = add_host(site, "a", HEALTH_FAILING),
         *sooner = add_host(site, "b", HEALTH_FAILING);
    later->failure.likely = NOW + 900;
    sooner->failure.likely = NOW + 60;
    add_guest(add_host(site, "advised", HEALTH_FAILING), 5000, 2);
    add_guest(later, 5000, 2);
    assert_goes_to(site, add_guest(sooner, 5000, 2), add_host(site, "spare", HEALTH_HEALTHY));
}

static void check_target(const Site *site, const Host *target)
{
    int64_t memory = 0, vcpus = 0, moves = 0;
    for (unsigned i = 0; i < site->plan->rescues->len; i++) {
        const Rescue *rescue = site->plan->rescues->pdata[i];
        for (unsigned j = 0; j < rescue->placements->len; j++) {
            const Placement *placement = rescue->placements->pdata[j];
            if (placement->decision != DECISION_MOVE || placement->target != target)
                continue;
            assert_int_equal(target->health, HEALTH_HEALTHY);
            assert_string_equal(target->profile->pool, rescue->source->profile->pool);
            assert_int_equal(rescue->source->profile->mode, MODE_AUTO);
            memory += placement->guest->memory_mib;
            vcpus += placement->guest->vcpus;
            moves++;
        }
    }
    for (size_t i = 0; moves > 0 && i < target->inventory->n_guests; i++)
        vcpus += target->inventory->guests[i]->vcpus;
    assert_in_range(memory, 0, target->inventory->free_memory_mib);
    assert_in_range(vcpus, 0, target->inventory->cpus);
    assert_in_range(moves, 0, site->settings->limits.per_target);
}

static void no_plan_overfills_a_host_or_breaks_a_limit(void **state G_GNUC_UNUSED)
{
    static const char *const kinds[] = {"node", "node", "spare", "gpu", "advised"};
    unsigned planned = 0;
    for (unsigned seed = 0; seed < 300; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Site) site = site_new(
            "limits = { moves_per_source = 2; moves_per_target = 3; moves_per_cluster = 5; };");
        for (int i = 0; i < 12; i++) {
            g_autofree char *name =
                g_strdup_printf("%s%d", kinds[g_rand_int_range(random, 0, 5)], i);
            Host *host = add_host(site, name, g_rand_int_range(random, 0, 3));
            for (int guests = g_rand_int_range(random, 0, 4); guests > 0; guests--)
                add_guest(host, g_rand_int_range(random, 500, 6000),
                          g_rand_int_range(random, 1, 4));
        }

        site->plan = plan_rescues(site->cluster, NOW, NULL);
        unsigned total = 0, sources = 0;
        for (unsigned i = 0; i < site->plan->rescues->len; i++) {
            const GPtrArray *placements = ((Rescue *)site->plan->rescues->pdata[i])->placements;
            unsigned leaving = 0;
            for (unsigned j = 0; j < placements->len; j++)
                leaving += ((Placement *)placements->pdata[j])->decision == DECISION_MOVE;
            assert_in_range(leaving, 0, 2);
            total += leaving;
            sources += leaving > 0;
        }
        assert_in_range(total, 0, 5);
        assert_in_range(sources, 0, 3);
        for (unsigned i = 0; i < site->cluster->hosts->len; i++)
            check_target(site, site->cluster->hosts->pdata[i]);
        planned += total;
    }
    assert_true(planned > 300);
}

static void report(Move *move, const Host *host, Wire__Phase phase)
{
    Wire__MoveReport word = WIRE__MOVE_REPORT__INIT;
    word.phase = phase;
    move_observe(move, host, &word, NOW);
}

static Wire__Phase order_to(Move *move, MoveEnd *end)
{
    g_autoptr(Wire__MoveOrder) order = move_take_order(move, end, NOW);
    return order ? order->peer_phase : (Wire__Phase)-1;
}

static void orders_follow_the_commit_and_repeat_only_what_a_host_said(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *source = add_host(site, "a", HEALTH_HEALTHY),
         *target = add_host(site, "b", HEALTH_HEALTHY);
    Move *move = add_move(site, add_guest(source, 1, 1), source, target, OUTCOME_UNDER_WAY, 0);
    const Wire__Phase none = -1;
    assert_int_equal(order_to(move, &move->target), none);
    move->stored_revision = 1;
    assert_int_equal(order_to(move, &move->source), none);
    assert_int_equal(order_to(move, &move->target), WIRE__PHASE__UNKNOWN);
    report(move, target, WIRE__PHASE__ANNOUNCED);
    assert_int_equal(order_to(move, &move->source), WIRE__PHASE__ANNOUNCED);

    report(move, target, WIRE__PHASE__RELEASED);
    report(move, add_host(site, "c", HEALTH_HEALTHY), WIRE__PHASE__ARRIVED);
    assert_int_equal(order_to(move, &move->target), none);
    assert_int_equal(order_to(move, &move->source), none);
    report(move, source, WIRE__PHASE__RELEASED);
    report(move, source, WIRE__PHASE__COPYING);
    assert_int_equal(order_to(move, &move->target), WIRE__PHASE__RELEASED);
}

static void an_admins_word_is_stored_before_it_is_passed_on(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    Host *source = add_host(site, "a", HEALTH_HEALTHY),
         *target = add_host(site, "b", HEALTH_HEALTHY);
    Move *move = add_move(site, add_guest(source, 1, 1), source, target, OUTCOME_IN_DOUBT, 0);
    report(move, target, WIRE__PHASE__COMPLETE);
    move->stored_revision = move->revision;
    assert_false(move_settle(move, target, NULL));

    source->liveness = LIVENESS_DOWN;
    assert_true(move_settle(move, target, NULL));
    assert_int_equal(order_to(move, &move->target), (Wire__Phase)-1);
    move->stored_revision = move->revision;
    assert_int_equal(order_to(move, &move->target), WIRE__PHASE__RELEASED);
    target->liveness = LIVENESS_DOWN;
    assert_false(move_settle(move, source, NULL));
}

/* As version 1 of the state stores them. Every later version must go on reading these. */
static const char STORED[] =
    "{\"pause\": {\"by\": \"admin\", \"note\": null, \"since\": 5.0},"
    " \"host/a\": {\"down\": true, \"address\": \"10.0.0.1\", \"migration_port\": 7623,"
    "  \"health\": \"failing\", \"reason\": \"hot\", \"condemned\": true,"
    "  \"hold\": {\"by\": \"admin\", \"note\": \"fan\", \"since\": 7.0}},"
    " \"move/m\": {\"uuid\": \"u\", \"name\": \"g\", \"toolstack\": 1, \"memory_mib\": 512,"
    "  \"vcpus\": 2, \"pins\": [[4, 0], [5, 1]], \"cause\": \"drain\", \"outcome\": \"in doubt\","
    "  \"source\": {\"host\": \"a\", \"phase\": \"copying\", \"reason\": null, \"admins_word\": "
    "\"released\"},"
    "  \"target\": {\"host\": \"b\", \"phase\": \"complete\", \"reason\": \"x\", \"admins_word\": "
    "\"unknown\"},"
    "  \"copied_bytes\": 99, \"started\": 8.0, \"decided\": 9.0}}";

static void stored_records_come_back_whole(void **state G_GNUC_UNUSED)
{
    g_autoptr(Site) site = site_new("");
    g_autoptr(json_t) stored = json_loads(STORED, 0, NULL);
    assert_true(records_restore(site->cluster, stored, NOW, NULL));
    g_autoptr(json_t) again =
        json_pack("{s:o s:o s:o}", PAUSE_KEY, record_of_hold(&site->cluster->pause), "host/a",
                  record_of_host(cluster_find_host(site->cluster, "a")), "move/m",
                  record_of_move(cluster_find_move(site->cluster, "m")));
    g_autoptr(json_t) with_additions = json_deep_copy(again);
    json_object_update_recursive(with_additions, stored);
    assert_true(json_equal(with_additions, again));

    const Move *move = cluster_find_move(site->cluster, "m");
    assert_int_equal(move->intent, WIRE__INTENT__FINISH);
    assert_false(move->staged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spares_come_first_then_the_least_loaded),
        cmocka_unit_test(each_refusal_gives_its_true_reason),
        cmocka_unit_test(cores_are_shared_only_as_a_last_resort),
        cmocka_unit_test(an_arrival_in_flight_holds_its_room_and_its_turn),
        cmocka_unit_test(pins_keep_their_cpus_or_take_free_ones),
        cmocka_unit_test(failures_send_a_guest_elsewhere_and_then_slow_it_down),
        cmocka_unit_test(no_guest_flees_warm_air_into_the_same),
        cmocka_unit_test(a_host_on_probation_is_a_last_resort),
        cmocka_unit_test(a_guest_does_not_circle_the_cluster),
        cmocka_unit_test(a_pause_stops_an_earlier_drain_but_not_a_later_one),
        cmocka_unit_test(the_most_urgent_real_move_gets_the_last_room),
        cmocka_unit_test(no_plan_overfills_a_host_or_breaks_a_limit),
        cmocka_unit_test(orders_follow_the_commit_and_repeat_only_what_a_host_said),
        cmocka_unit_test(an_admins_word_is_stored_before_it_is_passed_on),
        cmocka_unit_test(stored_records_come_back_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

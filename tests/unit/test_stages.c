#include "tests/unit/site.h"

/* A suspect host with one guest, and a spare. */
typedef struct {
    Site *site;
    Host *sick;
    Host *spare;
    Wire__Guest *guest;
} Scene;

static void scene_clear(Scene *scene)
{
    site_free(scene->site);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, scene_clear)

static Scene scene_of(const char *settings)
{
    Site *site = site_new(settings);
    Host *sick = add_host(site, "sick", HEALTH_SUSPECT);
    return (Scene){site, sick, add_host(site, "spare", HEALTH_HEALTHY), add_guest(sick, 5000, 2)};
}

static Move *stage_guest(const Scene *scene, bool held, double ago)
{
    return add_stage(scene->site, scene->guest, scene->sick, scene->spare, held, ago);
}

static Decision decision(const Scene *scene)
{
    return plan_for(scene->site, scene->guest)->decision;
}

static void assert_unstaged(const Scene *scene, const char *why)
{
    assert_stays(scene->site, scene->guest, DECISION_UNSTAGED, why);
}

/* Empty if the stage stays. */
static const char *why_dropped(const Scene *scene, const Move *stage)
{
    g_autoptr(Plan) plan = plan_rescues(scene->site->cluster, NOW, NULL);
    const char *why = g_hash_table_lookup(plan->drops, stage);
    return why ? why : "";
}

static void end_move(const Site *site, Move *move, double ago)
{
    move->source.phase = WIRE__PHASE__ABORTED;
    move->target.phase = WIRE__PHASE__REFUSED;
    assert_true(move_review(move, site->settings, NOW - ago));
}

static void only_what_can_gain_is_staged(void **state G_GNUC_UNUSED)
{
    g_auto(Scene) scene = scene_of("");
    assert_int_equal(decision(&scene), DECISION_STAGE);
    scene.sick->blames_room = scene.spare->in_warm_room = true;
    assert_unstaged(&scene, "the same warm air");
    scene.sick->blames_room = false;
    scene.spare->inventory->can_steer = false;
    assert_unstaged(&scene, "spare: its lifeboat-dom0d is too old");
    Habits busy = {.busy_share = 0.9, .outruns_copier = true};
    g_hash_table_insert(scene.site->cluster->habits, g_strdup(scene.guest->uuid),
                        g_memdup2(&busy, sizeof busy));
    assert_unstaged(&scene, "rewrites nearly all");
    scene.guest->must_stop = true;
    assert_unstaged(&scene, "cannot be copied while it runs");
    scene.sick->inventory->can_steer = false;
    assert_unstaged(&scene, "its host's lifeboat-dom0d is too old");

    static const char *const off[] = {"stage_time = 0;", "mode = \"advise\";"};
    for (size_t i = 0; i < G_N_ELEMENTS(off); i++) {
        g_auto(Scene) quiet = scene_of(off[i]);
        g_autoptr(Plan) plan = plan_rescues(quiet.site->cluster, NOW, NULL);
        assert_int_equal(plan->rescues->len, 0);
    }
}

static void a_stage_is_finished_under_the_rules_of_a_fresh_move(void **state G_GNUC_UNUSED)
{
    g_auto(Scene) scene = scene_of("limits = { hosts_emptied_hourly = 1; };");
    Move *stage = stage_guest(&scene, true, 100);
    assert_int_equal(decision(&scene), DECISION_STAGED);
    scene.sick->health = HEALTH_FAILING;
    assert_goes_to(scene.site, scene.guest, scene.spare);
    assert_ptr_equal(plan_for(scene.site, scene.guest)->stage, stage);

    Host *other = add_host(scene.site, "other", HEALTH_HEALTHY);
    add_move(scene.site, add_guest(other, 1, 1), other, scene.spare, OUTCOME_MOVED, 100);
    assert_stays(scene.site, scene.guest, DECISION_WITHHOLD, "hosts_emptied_hourly");
    hold_set(&scene.site->cluster->pause, "admin", NULL, NOW);
    assert_stays(scene.site, scene.guest, DECISION_WITHHOLD, "paused");
}

static void a_stage_is_dropped_when_it_no_longer_serves(void **state G_GNUC_UNUSED)
{
    g_auto(Scene) scene = scene_of("");
    Move *stage = stage_guest(&scene, true, 1799);
    scene.spare->liveness = LIVENESS_SILENT;
    scene.spare->last_heard = NOW - 1;
    assert_string_equal(why_dropped(&scene, stage), "");
    stage->started--;
    assert_string_equal(why_dropped(&scene, stage), "stage_time has passed");
    scene.spare->last_heard = NOW - 20;
    assert_string_equal(why_dropped(&scene, stage), "the target is no longer fit to take it");
    scene.sick->health = HEALTH_HEALTHY;
    assert_string_equal(why_dropped(&scene, stage), "its host has recovered");
}

static void stages_do_not_loop_and_cost_a_real_move_nothing(void **state G_GNUC_UNUSED)
{
    g_auto(Scene) scene = scene_of("");
    Move *expired = stage_guest(&scene, true, 3000);
    end_move(scene.site, expired, 1200);
    assert_int_equal(expired->outcome, OUTCOME_LET_GO);
    assert_unstaged(&scene, "for stage_time already");
    scene.sick->health_since = NOW - 100;
    assert_int_equal(decision(&scene), DECISION_STAGE);

    end_move(scene.site, stage_guest(&scene, true, 20), 10);
    assert_unstaged(&scene, "next try in 50 s");
    end_move(scene.site, stage_guest(&scene, true, 5), 1);
    assert_unstaged(&scene, "next try in 119 s");
    scene.sick->health = HEALTH_FAILING;
    assert_goes_to(scene.site, scene.guest, scene.spare);
}

static void a_real_move_takes_a_stages_link_and_room(void **state G_GNUC_UNUSED)
{
    g_auto(Scene) scene = scene_of("");
    Move *stage = stage_guest(&scene, false, 1);
    Wire__Guest *urgent = add_guest(add_host(scene.site, "dying", HEALTH_FAILING), 3000, 1);
    assert_goes_to(scene.site, urgent, scene.spare);
    assert_string_equal(why_dropped(&scene, stage), "a real move needs the link");
    stage->was_held = true;
    assert_string_equal(why_dropped(&scene, stage), "");

    urgent->memory_mib = 3001;
    assert_stays(scene.site, urgent, DECISION_WAIT, "give up its room");
    assert_string_equal(why_dropped(&scene, stage), "a real move needs its room");
    assert_true(move_cancel(stage, "room", NULL));
    assert_stays(scene.site, urgent, DECISION_WAIT, "give up its room");
    end_move(scene.site, stage, 0);
    assert_goes_to(scene.site, urgent, scene.spare);
}

static void memory_that_a_copy_holds_is_not_counted_twice(void **state G_GNUC_UNUSED)
{
    g_auto(Scene) scene = scene_of("");
    stage_guest(&scene, true, 1);
    Wire__Guest *copy = wire_copy(scene.guest);
    WIRE_APPEND(scene.spare->inventory, guests, copy);
    scene.spare->inventory->free_memory_mib -= copy->held_mib = 3000;
    Wire__Guest *second = add_guest(scene.sick, 2990, 1);
    assert_int_equal(plan_for(scene.site, second)->decision, DECISION_STAGE);
    second->memory_mib = 3010;
    assert_int_equal(plan_for(scene.site, second)->decision, DECISION_UNSTAGED);
}

static int intent_told(Move *move)
{
    g_autoptr(Wire__MoveOrder) order = move_take_order(move, &move->source, NOW);
    return order ? (int)order->intent : -1;
}

static void intent_is_stored_before_it_is_sent(void **state G_GNUC_UNUSED)
{
    g_auto(Scene) scene = scene_of("");
    Move *move = stage_guest(&scene, true, 1000);
    assert_int_equal(intent_told(move), WIRE__INTENT__STAGE);
    scene.spare->liveness = LIVENESS_SILENT;
    assert_false(move_review(move, scene.site->settings, NOW));

    move_finish(move, NOW);
    assert_false(move_review(move, scene.site->settings, NOW));
    assert_int_equal(intent_told(move), -1);
    move->source.ordered = false;
    assert_int_equal(intent_told(move), WIRE__INTENT__STAGE);
    move->stored_revision = move->revision;
    assert_int_equal(intent_told(move), WIRE__INTENT__FINISH);
    assert_true(move_review(move, scene.site->settings, NOW + 100));
    assert_int_equal(move->outcome, OUTCOME_IN_DOUBT);
}

static void an_admins_cancel_stands_until_there_is_news(void **state G_GNUC_UNUSED)
{
    g_auto(Scene) scene = scene_of("");
    scene.sick->health = HEALTH_FAILING;
    Move *move = add_move(scene.site, scene.guest, scene.sick, scene.spare, OUTCOME_UNDER_WAY, 99);
    move->source.phase = WIRE__PHASE__RELEASED;
    assert_false(move_cancel(move, "no", NULL));
    move->source.phase = WIRE__PHASE__COPYING;
    scene.sick->inventory->can_steer = false;
    assert_false(move_cancel(move, "no", NULL));
    scene.sick->inventory->can_steer = true;
    assert_true(move_cancel(move, "no", NULL));
    hold_set(&move->veto, "admin", NULL, NOW - 60);
    end_move(scene.site, move, 60);
    assert_int_equal(move->outcome, OUTCOME_CANCELLED);

    assert_stays(scene.site, scene.guest, DECISION_STUCK, "admin cancelled its move");
    scene.sick->health_since = NOW - 1;
    assert_goes_to(scene.site, scene.guest, scene.spare);
    scene.sick->health_since = 0;
    move->veto.since = NOW - 3600;
    assert_goes_to(scene.site, scene.guest, scene.spare);
}

/* ---- Whole stories, at random ---- */

enum {
    N_HOSTS = 10,
};

typedef struct {
    unsigned staged, finished, displaced;
} Tally;

static void follow_plan(Site *site, Tally *tally)
{
    g_autoptr(Plan) plan = plan_rescues(site->cluster, NOW, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, plan->drops);
    for (void *stage, *why; g_hash_table_iter_next(&each, &stage, &why);) {
        assert_true(move_is_stage(stage) && move_cancel(stage, why, NULL));
        tally->displaced += g_str_has_prefix(why, "a real move");
    }
    for (unsigned i = 0; i < plan->rescues->len; i++) {
        const Rescue *rescue = plan->rescues->pdata[i];
        for (unsigned j = 0; j < rescue->placements->len; j++) {
            const Placement *next = rescue->placements->pdata[j];
            if (next->decision != DECISION_MOVE && next->decision != DECISION_STAGE)
                continue;
            assert_int_equal(next->target->health, HEALTH_HEALTHY);
            assert_ptr_equal(cluster_move_of(site->cluster, next->guest->uuid), next->stage);
            tally->staged += next->decision == DECISION_STAGE;
            tally->finished += next->stage != NULL;
            if (next->stage) {
                assert_int_equal(next->stage->intent, WIRE__INTENT__STAGE);
                move_finish(next->stage, NOW);
            } else if (next->decision == DECISION_STAGE) {
                add_stage(site, next->guest, rescue->source, next->target, false, 0);
            } else {
                add_move(site, next->guest, rescue->source, next->target, OUTCOME_UNDER_WAY, 0);
            }
        }
    }
}

static void arrive(Move *move)
{
    Wire__Inventory *from = move->source.host->inventory, *to = move->target.host->inventory;
    size_t i = 0;
    while (!g_str_equal(from->guests[i]->uuid, move->guest->uuid))
        i++;
    WIRE_APPEND(to, guests, from->guests[i]);
    from->guests[i] = from->guests[--from->n_guests];
    from->free_memory_mib += move->guest->memory_mib;
    to->free_memory_mib -= move->guest->memory_mib;
    move->source.phase = WIRE__PHASE__MOVED;
    move->target.phase = WIRE__PHASE__ARRIVED;
    move->outcome = OUTCOME_MOVED;
}

static void let_time_pass(Site *site, GRand *random)
{
    Host *host = site->cluster->hosts->pdata[g_rand_int_range(random, 0, N_HOSTS)];
    host->health = (host->health + 1) % 3;
    for (unsigned i = 0; i < site->cluster->moves->len; i++) {
        Move *move = site->cluster->moves->pdata[i];
        if (move_is_decided(move) || g_rand_boolean(random))
            continue;
        if (move->intent == WIRE__INTENT__CANCEL)
            end_move(site, move, 86400);
        else if (move->intent == WIRE__INTENT__STAGE)
            move->was_held = true;
        else
            arrive(move);
    }
}

static void check_bounds(const Site *site, const Host *host)
{
    uint64_t memory = 0, vcpus = 0;
    int leaving = 0, arriving = 0, moves = 0, stages = 0;
    for (unsigned i = 0; i < site->cluster->moves->len; i++) {
        const Move *move = site->cluster->moves->pdata[i];
        if (move_is_decided(move))
            continue;
        if (move->target.host == host) {
            memory += move->guest->memory_mib;
            vcpus += move->guest->vcpus;
        }
        bool is_stage = move->intent == WIRE__INTENT__STAGE;
        bool copies = is_stage && !move->was_held && move->source.host->health == HEALTH_SUSPECT;
        stages += is_stage;
        if (copies || move->intent == WIRE__INTENT__FINISH) {
            moves++;
            leaving += move->source.host == host;
            arriving += move->target.host == host;
        }
    }
    for (size_t i = 0; i < host->inventory->n_guests; i++)
        vcpus += host->inventory->guests[i]->vcpus;
    assert_in_range(memory, 0, host->inventory->free_memory_mib);
    assert_in_range(vcpus, 0, host->inventory->cpus);
    assert_in_range(leaving, 0, 1);
    assert_in_range(arriving, 0, 2);
    assert_in_range(moves, 0, 3);
    assert_in_range(stages, 0, 4);
}

static void no_story_overfills_a_host_or_breaks_a_limit(void **state G_GNUC_UNUSED)
{
    Tally tally = {0};
    for (unsigned seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Site) site = site_new("limits = { moves_per_target = 2; moves_per_cluster = 3;"
                                        "           stages = 4; hosts_emptied_hourly = 99; };");
        for (int i = 0; i < N_HOSTS; i++) {
            g_autofree char *name = g_strdup_printf("%s%d", i < 2 ? "spare" : "node", i);
            Host *host = add_host(site, name, HEALTH_HEALTHY);
            for (int guests = i < 2 ? 0 : g_rand_int_range(random, 0, 3); guests > 0; guests--)
                add_guest(host, g_rand_int_range(random, 500, 7000),
                          g_rand_int_range(random, 1, 5));
        }
        for (int step = 0; step < 40; step++) {
            let_time_pass(site, random);
            follow_plan(site, &tally);
            for (int i = 0; i < N_HOSTS; i++)
                check_bounds(site, site->cluster->hosts->pdata[i]);
        }
    }
    assert_true(tally.staged > 1000 && tally.finished > 300 && tally.displaced > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_can_gain_is_staged),
        cmocka_unit_test(a_stage_is_finished_under_the_rules_of_a_fresh_move),
        cmocka_unit_test(a_stage_is_dropped_when_it_no_longer_serves),
        cmocka_unit_test(stages_do_not_loop_and_cost_a_real_move_nothing),
        cmocka_unit_test(a_real_move_takes_a_stages_link_and_room),
        cmocka_unit_test(memory_that_a_copy_holds_is_not_counted_twice),
        cmocka_unit_test(intent_is_stored_before_it_is_sent),
        cmocka_unit_test(an_admins_cancel_stands_until_there_is_news),
        cmocka_unit_test(no_story_overfills_a_host_or_breaks_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/*
 * Plays the handover's two ends against each other under seeded schedules of killed workers, lost
 * and late words, failing actions and reboots, and checks the safety rules after every step.
 */
#include "dom0d/move/handover.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

enum {
    TROUBLED_STEPS = 60,
    CALM_STEPS = 60,
};

typedef struct {
    Situation now;
    bool autostart;
    GArray *said; /* every phase that it has been in; any may be heard at any time */
} End;

typedef struct {
    GRand *random;
    End source;
    End target;
    bool troubled;
    bool any_reboot;
    bool ran_on_target;
} World;

static bool chance(World *world, double probability)
{
    return world->troubled && g_rand_double(world->random) < probability;
}

static bool is_running(const End *end)
{
    return end->now.copy == COPY_RUNNING || end->now.copy == COPY_OTHER;
}

static void store(End *end, Wire__Phase phase)
{
    assert_true(phase > end->now.phase);
    end->now.phase = phase;
    g_array_append_val(end->said, phase);
}

static void hear(World *world, End *listener, const End *speaker)
{
    unsigned latest = speaker->said->len - 1;
    unsigned word =
        chance(world, 0.3) ? (unsigned)g_rand_int_range(world->random, 0, latest + 1) : latest;
    listener->now.peer_phase =
        MAX(listener->now.peer_phase, g_array_index(speaker->said, Wire__Phase, word));
}

static void reboot(World *world, End *end)
{
    world->any_reboot = true;
    end->now.rebooted = end->now.phase > WIRE__PHASE__ANNOUNCED;
    end->now.peer_phase = WIRE__PHASE__UNKNOWN;
    end->now.copy = !end->autostart ? COPY_NONE : end->now.rebooted ? COPY_OTHER : COPY_RUNNING;
}

/* The copy may break off after any of its parts. */
static void send_guest(World *world)
{
    End *source = &world->source, *target = &world->target;
    store(source, WIRE__PHASE__COPYING);
    if (chance(world, 0.1) || target->now.phase != WIRE__PHASE__ANNOUNCED)
        return;
    store(target, WIRE__PHASE__RECEIVING);
    if (chance(world, 0.1))
        return;
    source->autostart = false;
    target->now.copy = COPY_STOPPED;
    if (chance(world, 0.1))
        return;
    source->now.copy = COPY_STOPPED;
    if (chance(world, 0.1))
        return;
    store(target, WIRE__PHASE__COMPLETE);
    if (!chance(world, 0.1))
        hear(world, source, target);
}

static void keep(End *end)
{
    end->autostart = true;
    if (end->now.copy == COPY_NONE && end->now.rebooted)
        end->now.copy = COPY_OTHER;
}

static void perform(World *world, End *end, Action action)
{
    if (action == ACTION_SEND) {
        send_guest(world);
    } else if (action == ACTION_RETIRE || action == ACTION_DISCARD) {
        assert_false(is_running(end));
        end->now.copy = COPY_NONE;
    } else if (action == ACTION_START) {
        end->now.copy = COPY_RUNNING;
        world->ran_on_target = true;
    } else if (action == ACTION_ADOPT) {
        keep(end);
    } else if (action == ACTION_REVIVE) {
        if (end->now.copy == COPY_STOPPED) {
            assert_false(world->ran_on_target); /* its disks would be ahead of its memory */
            end->now.copy = COPY_RUNNING;
        }
        keep(end);
    }
}

static void take_step(World *world, End *end, Step step)
{
    if (chance(world, 0.1)) /* the action fails */
        return;
    perform(world, end, step.action);
    if (step.next != WIRE__PHASE__UNKNOWN && !chance(world, 0.2)) /* or the worker dies after it */
        store(end, step.next);
}

static void advance(World *world)
{
    End *source = &world->source, *target = &world->target;
    if (chance(world, 0.02))
        reboot(world, g_rand_boolean(world->random) ? source : target);
    target->now.overdue = !world->troubled || chance(world, 0.02);
    source->now.called_off |= chance(world, 0.02);
    if (!chance(world, 0.6))
        hear(world, source, target);
    if (!chance(world, 0.6))
        hear(world, target, source);
    if (!chance(world, 0.3))
        take_step(world, source, handover_source_step(&source->now));
    assert_false(is_running(source) && is_running(target));
    if (!chance(world, 0.3))
        take_step(world, target, handover_target_step(&target->now));

    assert_false(is_running(source) && is_running(target));
    assert_false(source->autostart && target->autostart);
    if (!world->any_reboot)
        assert_true(source->now.copy != COPY_NONE || is_running(target));
}

static End end_new(Copy copy)
{
    End end = {.now.copy = copy, .autostart = copy != COPY_NONE};
    end.said = g_array_new(false, false, sizeof(Wire__Phase));
    store(&end, WIRE__PHASE__ANNOUNCED);
    return end;
}

/* Returns the source's last phase. */
static Wire__Phase play(unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    World world = {random, end_new(COPY_RUNNING), end_new(COPY_NONE), .troubled = true};
    for (int step = 0; step < TROUBLED_STEPS + CALM_STEPS; step++) {
        world.troubled = step < TROUBLED_STEPS;
        advance(&world);
    }

    const End *source = &world.source, *target = &world.target;
    if (source->now.phase == WIRE__PHASE__RELEASED) { /* the one case that takes an admin */
        assert_int_equal(target->now.phase, WIRE__PHASE__LOST);
        assert_int_equal(source->now.copy, COPY_STOPPED);
    } else {
        const End *keeper = source->now.phase == WIRE__PHASE__MOVED ? target : source;
        assert_true(phase_has_ended(source->now.phase) && phase_has_ended(target->now.phase));
        assert_true(is_running(keeper) && keeper->autostart);
        assert_int_equal((keeper == source ? target : source)->now.copy, COPY_NONE);
        assert_true(world.any_reboot || keeper->now.copy == COPY_RUNNING);
    }
    g_array_unref(source->said);
    g_array_unref(target->said);
    return source->now.phase;
}

static void no_schedule_doubles_or_loses_the_guest(void **state G_GNUC_UNUSED)
{
    const char *wanted = g_getenv("LIFEBOAT_SCHEDULES");
    unsigned schedules = wanted ? g_ascii_strtoull(wanted, NULL, 10) : 20000;
    unsigned endings[WIRE__PHASE__MOVED + 1] = {0};
    for (unsigned seed = 0; seed < schedules; seed++)
        endings[play(seed)]++;

    /* Or the schedules would prove little. */
    assert_true(endings[WIRE__PHASE__MOVED] > schedules / 10);
    assert_true(endings[WIRE__PHASE__ABORTED] > schedules / 10);
    assert_true(endings[WIRE__PHASE__RELEASED] > 0);
}

static void a_guest_that_someone_started_is_never_given_a_twin(void **state G_GNUC_UNUSED)
{
    Situation source = {WIRE__PHASE__RELEASED, WIRE__PHASE__COMPLETE, .copy = COPY_RUNNING};
    assert_int_equal(handover_source_step(&source).next, WIRE__PHASE__UNDOING);

    Situation target = {WIRE__PHASE__COMPLETE, WIRE__PHASE__COPYING, .copy = COPY_RUNNING};
    assert_int_equal(handover_target_step(&target).next, WIRE__PHASE__STARTED);
    target.copy = COPY_OTHER;
    assert_int_equal(handover_target_step(&target).next, WIRE__PHASE__LOST);
}

static void a_target_that_lost_its_journal_promises_nothing(void **state G_GNUC_UNUSED)
{
    Situation target = {WIRE__PHASE__ANNOUNCED, WIRE__PHASE__RELEASED, .overdue = true};
    assert_int_equal(handover_target_step(&target).next, WIRE__PHASE__LOST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_schedule_doubles_or_loses_the_guest),
        cmocka_unit_test(a_guest_that_someone_started_is_never_given_a_twin),
        cmocka_unit_test(a_target_that_lost_its_journal_promises_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The subcommands that change something, and wait for it where that takes time. */
#include "controller/command/command.h"

#include "common/text.h"

#include <stdio.h>
#include <unistd.h>

static const gulong POLL_MICROSECONDS = G_USEC_PER_SEC / 4;

/* One line that rewrites itself on a terminal; in a log, a line now and then. */
typedef struct {
    double last_shown;
    bool on_screen;
} Progress;

static void progress_clear(Progress *progress)
{
    if (progress->on_screen)
        fputs("\r\033[K", stderr);
    progress->on_screen = false;
}

static void progress_show(Progress *progress, const json_t *move)
{
    bool terminal = isatty(STDERR_FILENO);
    if (!terminal && monotonic_seconds() < progress->last_shown + 5)
        return;
    progress_clear(progress);
    g_autofree char *guest = text_printable(json_text(move, "guest"));
    g_autofree char *state = describe_progress(move);
    fprintf(stderr, "%s to %s (%s): %s%s", guest, json_text(move, "target"),
            json_text(move, "method") ? json_text(move, "method") : "live", state,
            terminal ? "" : "\n");
    *progress = (Progress){monotonic_seconds(), terminal};
}

static void print_outcome(const json_t *move)
{
    const char *guest = json_text(move, "guest"), *from = json_text(move, "source"),
               *to = json_text(move, "target"), *reason = json_text(move, "reason");
    if (is(move, "outcome", "moved"))
        print_line("Moved %s from %s to %s in %.1f s%s%s%s.", guest, from, to, move_seconds(move),
                   is(move, "intent", "cancel") ? ", as the cancel came too late" : "",
                   reason ? "; " : "", reason ? reason : "");
    else if (move_has_outcome(move))
        print_line("%s stays on %s; it did not move to %s: %s.", guest, from, to, reason);
    else if (is(move, "outcome", "in doubt"))
        print_line("The move of %s from %s to %s is stuck, and the guest may be paused; see "
                   "'lifeboat events'.",
                   guest, from, to);
    else if (is(move, "intent", "cancel"))
        print_line("Cancelling the move of %s from %s to %s.", guest, from, to);
    else
        print_line("Moving %s from %s to %s.", guest, from, to);
}

static int order(const Invocation *invocation, const char *call, json_t *arguments,
                 const char *done)
{
    int status;
    g_autoptr(json_t) reply = client_post(invocation, call, arguments, &status);
    if (reply && invocation->json)
        print_json(reply);
    else if (reply)
        print_line("%s", done);
    return status;
}

int act_pause(const Invocation *invocation)
{
    return order(
        invocation, "pause", json_pack("{s:s*}", "note", invocation->note),
        "Paused. Moves under way will end; no other starts by itself until 'lifeboat resume'.");
}

int act_resume(const Invocation *invocation)
{
    const char *host = invocation->operands[0];
    json_t *arguments = host ? json_pack("{s:s}", "host", host) : json_object();
    return order(invocation, "resume", arguments,
                 host ? "Resumed. The host takes guests again once its readings are healthy."
                      : "Lifeboat is no longer paused.");
}

int act_repaired(const Invocation *invocation)
{
    json_t *arguments = json_pack("{s:s s:s* s:b}", "host", invocation->operands[0], "note",
                                  invocation->note, "new_hardware", invocation->new_hardware);
    return order(invocation, "repaired", arguments,
                 invocation->new_hardware
                     ? "Recorded. The host's normal will be learnt afresh."
                     : "Recorded. The host is on probation until it has done well under load.");
}

int act_reload(const Invocation *invocation)
{
    return order(invocation, "reload", json_pack("{s:b}", "confirm", invocation->confirm),
                 "Reloaded.");
}

/* Takes the move. Success is that the guest ends up where it is wanted. */
static int follow_move(const Invocation *invocation, json_t *started, bool wanted_on_target)
{
    g_autoptr(json_t) move = started;
    Progress progress = {monotonic_seconds(), false};
    bool was_in_doubt = is(move, "outcome", "in doubt");
    while (!invocation->no_wait && !move_has_outcome(move) &&
           (was_in_doubt || !is(move, "outcome", "in doubt"))) {
        progress_show(&progress, move);
        g_usleep(POLL_MICROSECONDS);
        int status;
        g_autoptr(json_t) reply = client_get(
            invocation, "moves", json_pack("{s:O}", "id", json_object_get(move, "id")), &status);
        json_t *latest = json_array_get(json_object_get(reply, "moves"), 0);
        if (!latest)
            return reply ? EXIT_FAILURE : status;
        json_decref(move);
        move = json_incref(latest);
    }
    progress_clear(&progress);
    if (invocation->json)
        print_json(move);
    else
        print_outcome(move);
    bool as_wanted = move_has_outcome(move) && is(move, "outcome", "moved") == wanted_on_target;
    return invocation->no_wait || as_wanted ? EXIT_SUCCESS : EXIT_FAILURE;
}

static json_t *guest_and_host(const Invocation *invocation)
{
    char **operands = invocation->operands;
    return operands[1] ? json_pack("{s:s s:s}", "guest", operands[0], "host", operands[1])
                       : json_pack("{s:s}", "guest", operands[0]);
}

int act_migrate(const Invocation *invocation)
{
    json_t *arguments = guest_and_host(invocation);
    if (invocation->force)
        json_object_set_new(arguments, "force", json_true());
    if (!isnan(invocation->bandwidth))
        json_object_set_new(arguments, "bandwidth", json_real_or_null(invocation->bandwidth));
    int status;
    json_t *move = client_post(invocation, "migrate", arguments, &status);
    return move ? follow_move(invocation, move, true) : status;
}

int act_cancel(const Invocation *invocation)
{
    int status;
    json_t *move = client_post(invocation, "cancel", guest_and_host(invocation), &status);
    return move ? follow_move(invocation, move, false) : status;
}

int act_settle(const Invocation *invocation)
{
    if (!invocation->confirm) {
        g_autoptr(GError) error = NULL;
        fail(&error,
             "if the other host is still running, the guest will run twice and ruin its disks. "
             "Make sure that it is off, then add --other-host-is-off");
        command_failure(invocation, error);
        return EXIT_USAGE;
    }
    int status;
    json_t *move = client_post(invocation, "settle", guest_and_host(invocation), &status);
    if (!move)
        return status;
    return follow_move(invocation, move, is(move, "target", invocation->operands[1]));
}

static bool is_stage(const json_t *move)
{
    return json_is_null(json_object_get(move, "ordered"));
}

static bool ended_during_drain(const json_t *move, const json_t *why)
{
    const json_t *hold = json_object_get(json_object_get(why, "host"), "hold");
    return json_figure(move, "started") + json_figure(move, "seconds") >=
           json_figure(hold, "since");
}

/* Tells of each move once, as it ends. Returns whether any is in doubt. */
static bool report_moves(const Invocation *invocation, json_t *why, GHashTable *told,
                         Progress *progress)
{
    bool doubt = false;
    size_t i;
    json_t *move;
    json_array_foreach (json_object_get(why, "moves"), i, move) {
        doubt = doubt || is(move, "outcome", "in doubt");
        if (is_stage(move))
            continue;
        if (is(move, "outcome", "under way")) {
            progress_show(progress, move);
        } else if (!invocation->json && ended_during_drain(move, why) &&
                   g_hash_table_add(told, g_strdup(json_text(move, "id")))) {
            progress_clear(progress);
            print_outcome(move);
        }
    }
    return doubt;
}

static bool is_still_draining(json_t *why)
{
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(why, "plan"), i, item) {
        if (!is(item, "decision", "stuck") && !is(item, "decision", "withhold"))
            return !json_text(why, "storage_fault");
    }
    json_array_foreach (json_object_get(why, "moves"), i, item) {
        /* The guest has left once its copy is gone, and one that is arriving has yet to leave. */
        bool leaving = is(item, "source", json_text(json_object_get(why, "host"), "name"));
        if ((is(item, "outcome", "under way") && !is_stage(item)) ||
            (leaving && is(item, "outcome", "moved") && !is(item, "source_phase", "moved")))
            return is(json_object_get(why, "host"), "liveness", "up");
    }
    return false;
}

static int conclude_drain(const Invocation *invocation, json_t *why)
{
    json_t *host = json_object_get(why, "host");
    const char *name = json_text(host, "name");
    json_t *guests = json_object_get(host, "guests");
    bool known = is(host, "liveness", "up") && json_is_integer(guests);
    bool empty = known && json_integer_value(guests) == 0;
    if (invocation->json) {
        print_json(why);
    } else if (known) {
        print_plan(json_object_get(why, "plan"));
        print_line("%s is %s, and held until 'lifeboat resume %s'.", name,
                   empty ? "empty" : "NOT empty", name);
    } else {
        print_line("%s is held, but its guests are unknown: it or its hypervisor does not answer.",
                   name);
    }
    return empty ? EXIT_SUCCESS : EXIT_FAILURE;
}

int act_drain(const Invocation *invocation)
{
    const char *host = invocation->operands[0];
    json_t *arguments = json_pack("{s:s s:s*}", "host", host, "note", invocation->note);
    if (invocation->no_wait)
        return order(invocation, "drain", arguments,
                     "The host is held, and its guests will leave it.");
    int status;
    g_autoptr(json_t) accepted = client_post(invocation, "drain", arguments, &status);
    if (!accepted)
        return status;

    g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Progress progress = {monotonic_seconds(), false};
    for (;; g_usleep(POLL_MICROSECONDS)) {
        g_autoptr(json_t) why =
            client_get(invocation, "why", json_pack("{s:s}", "host", host), &status);
        if (!why)
            return status;
        if (report_moves(invocation, why, told, &progress) || !is_still_draining(why)) {
            progress_clear(&progress);
            return conclude_drain(invocation, why);
        }
    }
}

/* Moves, plans and readiness, laid out for people. */
#include "controller/command/command.h"

#include "common/table.h"
#include "common/text.h"

#include <stdio.h>

enum {
    NAMED_HOSTS = 5,
};

/* NULL if the member is no number. A pause is worth its tenths of a second. */
static char *duration_of(const json_t *object, const char *key)
{
    if (!json_is_number(json_object_get(object, key)))
        return NULL;
    double seconds = json_figure(object, key);
    return seconds < 10 ? g_strdup_printf("%.1f s", seconds) : text_duration(seconds);
}

/* ---- Moves ---- */

bool move_has_outcome(const json_t *move)
{
    return !is(move, "outcome", "under way") && !is(move, "outcome", "in doubt");
}

double move_seconds(const json_t *move)
{
    double staged_for = fmax(json_figure(move, "ordered") - json_figure(move, "started"), 0);
    return json_figure(move, "seconds") - staged_for;
}

char *describe_progress(const json_t *move)
{
    if (is(move, "outcome", "in doubt") || !is(move, "source_phase", "copying"))
        return g_strdup_printf("source %s, target %s", json_text(move, "source_phase"),
                               json_text(move, "target_phase"));
    if (is(move, "intent", "cancel"))
        return g_strdup("being cancelled");

    g_autofree char *left = duration_of(move, "seconds_left");
    if (json_flag(move, "staged"))
        return g_strdup_printf("staged; about %s to finish", left ? left : "no time");
    GString *text = g_string_new(is(move, "intent", "stage") ? "staging" : "copying");
    g_string_append_printf(text, ", %.0f%%", json_figure(move, "percent"));
    if (json_figure(move, "rate") > 0)
        g_string_append_printf(text, " at %.0f Mbit/s", json_figure(move, "rate"));
    if (left)
        g_string_append_printf(text, ", about %s left", left);
    return g_string_free(text, false);
}

void print_move_table(json_t *moves, size_t first)
{
    g_autoptr(Table) table = table_new("STARTED", "GUEST", "FROM", "TO", "CAUSE", "OUTCOME", "TIME",
                                       "COPIED", "METHOD", "PAUSE", "REMARKS", NULL);
    for (size_t i = first; i < json_array_size(moves); i++) {
        json_t *move = json_array_get(moves, i);
        g_autofree char *started = local_time(json_figure(move, "started"));
        g_autofree char *time = text_duration(move_seconds(move));
        g_autofree char *copied = figure_text(move, "copied_mib", " MiB");
        g_autofree char *pause = json_figure(move, "pause") > 0 ? duration_of(move, "pause") : NULL;
        g_autofree char *progress = move_has_outcome(move) ? NULL : describe_progress(move);
        table_add(table, started, json_text(move, "guest"), json_text(move, "source"),
                  json_text(move, "target"), json_text(move, "cause"), json_text(move, "outcome"),
                  time, copied, json_text(move, "method"), pause,
                  progress ? progress : json_text(move, "reason"));
    }
    table_print(table);
}

/* ---- Plans ---- */

/* A line for each reason, since a large cluster refuses a guest a thousand times for a few. */
static void print_refusals(json_t *refusals)
{
    g_autoptr(json_t) hosts_by_reason = json_object();
    size_t i;
    json_t *item;
    json_array_foreach (refusals, i, item) {
        const char *reason = json_text(item, "reason");
        if (!json_object_get(hosts_by_reason, reason))
            json_object_set_new(hosts_by_reason, reason, json_array());
        json_array_append(json_object_get(hosts_by_reason, reason), json_object_get(item, "host"));
    }

    const char *reason;
    json_object_foreach (hosts_by_reason, reason, item) {
        g_autoptr(GString) hosts = g_string_new(NULL);
        for (i = 0; i < MIN(json_array_size(item), NAMED_HOSTS); i++)
            g_string_append_printf(hosts, "%s%s", i ? ", " : "",
                                   json_string_value(json_array_get(item, i)));
        if (json_array_size(item) > i)
            g_string_append_printf(hosts, " or %zu more", json_array_size(item) - i);
        print_line("  not %s: %s", hosts->str, reason);
    }
}

static void print_decision(const json_t *placement)
{
    const char *guest = json_text(placement, "guest");
    const char *target = json_text(placement, "target");
    const char *reason = json_text(placement, "reason");
    if (g_str_has_prefix(json_text(placement, "decision"), "mov"))
        print_line("%s is moving to %s.", guest, target);
    else if (g_str_has_prefix(json_text(placement, "decision"), "stage"))
        print_line("%s is staged on %s.", guest, target);
    else if (target)
        print_line("%s would go to %s, but %s.", guest, target, reason);
    else
        print_line("%s %s: %s.", guest,
                   is(placement, "decision", "unstaged") ? "is not staged" : "cannot leave",
                   json_array_size(json_object_get(placement, "refusals")) ? "no host can take it"
                                                                           : reason);
}

void print_plan(json_t *plan)
{
    size_t i;
    json_t *placement;
    json_array_foreach (plan, i, placement) {
        print_decision(placement);
        g_autofree char *time = duration_of(placement, "seconds");
        g_autofree char *pause = duration_of(placement, "pause");
        if (time && pause)
            print_line("  it needs %s %s, with a pause of %s (%s)",
                       json_flag(placement, "measured") ? "about" : "perhaps", time, pause,
                       json_text(placement, "method"));
        if (json_flag(placement, "too_late"))
            print_line("  it is probably too late: the host is expected to fail first");
        print_refusals(json_object_get(placement, "refusals"));
    }
}

/* ---- Readiness ---- */

static char *targets_of(json_t *guests)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, true);
    size_t i;
    json_t *guest;
    json_array_foreach (guests, i, guest) {
        const char *target = json_text(guest, "target");
        if (target && !g_ptr_array_find_with_equal_func(names, target, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)target);
    }
    return names->len ? g_strjoinv(",", (char **)names->pdata) : NULL;
}

static char *remark_on(json_t *host)
{
    if (json_text(host, "obstacle"))
        return g_strdup(json_text(host, "obstacle"));
    size_t i;
    json_t *guest;
    json_array_foreach (json_object_get(host, "guests"), i, guest) {
        if (json_text(guest, "obstacle"))
            return g_strconcat(json_text(guest, "guest"), ": ", json_text(guest, "obstacle"), NULL);
    }
    const char *withheld = json_text(host, "withheld");
    return withheld ? g_strconcat("only by a drain: ", withheld, NULL) : NULL;
}

static const char *basis_of(const json_t *estimate)
{
    return json_flag(estimate, "measured") ? "measured" : "guessed";
}

void print_readiness(json_t *reply)
{
    g_autoptr(Table) table =
        table_new("HOST", "READY", "GUESTS", "TO", "TIME", "PAUSE", "BASIS", "REMARKS", NULL);
    size_t i;
    json_t *host;
    json_array_foreach (json_object_get(reply, "hosts"), i, host) {
        json_t *guests = json_object_get(host, "guests");
        g_autofree char *count = g_strdup_printf("%zu", json_array_size(guests));
        g_autofree char *targets = targets_of(guests);
        g_autofree char *time = targets ? duration_of(host, "seconds") : NULL;
        g_autofree char *pause = targets ? duration_of(host, "pause") : NULL;
        g_autofree char *remark = remark_on(host);
        table_add(table, json_text(host, "name"), json_flag(host, "ready") ? "yes" : "NO", count,
                  targets, time, pause, targets ? basis_of(host) : NULL, remark);
    }
    table_print(table);
}

void print_readiness_by_guest(json_t *reply)
{
    print_readiness(reply);
    json_t *guests = json_object_get(json_array_get(json_object_get(reply, "hosts"), 0), "guests");
    if (json_array_size(guests) == 0)
        return;
    g_autoptr(Table) table =
        table_new("GUEST", "TO", "METHOD", "TIME", "PAUSE", "BASIS", "OBSTACLE", NULL);
    size_t i;
    json_t *guest;
    json_array_foreach (guests, i, guest) {
        g_autofree char *time = duration_of(guest, "seconds");
        g_autofree char *pause = duration_of(guest, "pause");
        table_add(table, json_text(guest, "guest"), json_text(guest, "target"),
                  json_text(guest, "method"), time, pause, time ? basis_of(guest) : NULL,
                  json_text(guest, "obstacle"));
    }
    putchar('\n');
    table_print(table);
}

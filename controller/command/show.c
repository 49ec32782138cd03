/* The subcommands that only look: the API's replies, laid out for people. */
#include "controller/command/command.h"

#include "common/table.h"
#include "common/text.h"

#include <stdio.h>

enum {
    RECENT_MOVES = 5,
};

typedef void Printer(json_t *reply);

static char *describe_hold(const json_t *hold, const char *when)
{
    g_autofree char *since = local_time(json_figure(hold, "since"));
    const char *note = json_text(hold, "note");
    return g_strdup_printf("by %s %s %s%s%s", json_text(hold, "by"), when, since, note ? ": " : "",
                           note ? note : "");
}

static char *remarks_on_host(json_t *host)
{
    g_autoptr(GPtrArray) remarks = g_ptr_array_new_null_terminated(0, g_free, true);
    json_t *hold = json_object_get(host, "hold");
    if (json_is_object(hold)) {
        g_autofree char *text = describe_hold(hold, "since");
        g_ptr_array_add(remarks, g_strconcat("held ", text, NULL));
    }
    if (json_text(host, "reason"))
        g_ptr_array_add(remarks, g_strdup(json_text(host, "reason")));
    if (json_flag(host, "on_probation"))
        g_ptr_array_add(remarks, g_strdup("on probation"));
    if (json_flag(host, "in_warm_room"))
        g_ptr_array_add(remarks, g_strdup("in warm air"));
    const char *source;
    json_t *fault;
    json_object_foreach (json_object_get(host, "faults"), source, fault)
        g_ptr_array_add(remarks, g_strdup_printf("monitoring fault in %s", source));
    return remarks->len ? g_strjoinv("; ", (char **)remarks->pdata) : NULL;
}

static void print_host_table(json_t *hosts)
{
    g_autoptr(Table) table = table_new("HOST", "STATE", "HEALTH", "ROLE", "POOL", "RACK", "GUESTS",
                                       "FREE", "REMARKS", NULL);
    size_t i;
    json_t *host;
    json_array_foreach (hosts, i, host) {
        g_autofree char *role =
            g_strconcat(json_flag(host, "spare") ? "spare" : "compute",
                        g_strcmp0(json_text(host, "mode"), "advise") ? "" : ",advise", NULL);
        g_autofree char *guests = figure_text(host, "guests", "");
        g_autofree char *memory =
            figure_text(json_object_get(host, "capacity"), "free_memory_mib", " MiB");
        g_autofree char *remarks = remarks_on_host(host);
        table_add(table, json_text(host, "name"), json_text(host, "liveness"),
                  json_text(host, "health"), role, json_text(host, "pool"), json_text(host, "rack"),
                  guests, memory, remarks);
    }
    table_print(table);
}

static void print_hosts(json_t *reply)
{
    print_host_table(json_object_get(reply, "hosts"));
}

static void print_moves(json_t *reply)
{
    print_move_table(json_object_get(reply, "moves"), 0);
}

static void print_guests(json_t *reply)
{
    g_autoptr(Table) table = table_new("GUEST", "HOST", "STATE", "TOOLSTACK", "TYPE", "VCPUS",
                                       "MEMORY", "REMARKS", NULL);
    size_t i;
    json_t *guest;
    json_array_foreach (json_object_get(reply, "guests"), i, guest) {
        g_autofree char *vcpus = figure_text(guest, "vcpus", "");
        g_autofree char *memory = figure_text(guest, "memory_mib", " MiB");
        g_autofree char *remark = NULL;
        if (json_text(guest, "moving_to"))
            remark = g_strconcat("moving to ", json_text(guest, "moving_to"), NULL);
        else if (json_text(guest, "staged_on"))
            remark = g_strconcat("staged on ", json_text(guest, "staged_on"), NULL);
        else if (json_text(guest, "obstacle"))
            remark = g_strconcat("cannot move: ", json_text(guest, "obstacle"), NULL);
        else if (json_flag(guest, "excluded"))
            remark = g_strdup("excluded");
        else if (json_flag(guest, "must_stop"))
            remark = g_strdup("stands still for the whole of a move");
        table_add(table, json_text(guest, "name"), json_text(guest, "host"),
                  json_text(guest, "state"), json_text(guest, "toolstack"),
                  json_text(guest, "type"), vcpus, memory, remark);
    }
    table_print(table);
}

static void print_status(json_t *reply)
{
    json_t *counts = json_object_get(reply, "counts");
    print_line("Hosts:   %.0f up, %.0f silent, %.0f down", json_figure(counts, "up"),
               json_figure(counts, "silent"), json_figure(counts, "down"));
    print_line("Health:  %.0f healthy, %.0f suspect, %.0f failing; %.0f held",
               json_figure(counts, "healthy"), json_figure(counts, "suspect"),
               json_figure(counts, "failing"), json_figure(counts, "held"));
    print_line("Guests:  %.0f", json_figure(counts, "guests"));
    print_line("Spares:  %.0f free", json_figure(counts, "spares"));
    if (json_is_object(json_object_get(reply, "pause"))) {
        g_autofree char *pause = describe_hold(json_object_get(reply, "pause"), "since");
        print_line("PAUSED %s", pause);
    }
    if (json_text(reply, "room_event"))
        print_line("ROOM EVENT: %s", json_text(reply, "room_event"));
    if (json_text(reply, "reload_problem"))
        print_line("The last reload did not take effect: %s", json_text(reply, "reload_problem"));
    if (json_text(reply, "storage_fault"))
        print_line("No move can start: %s", json_text(reply, "storage_fault"));
    if (json_array_size(json_object_get(reply, "troubled_hosts")) > 0) {
        putchar('\n');
        print_host_table(json_object_get(reply, "troubled_hosts"));
    }
    if (json_array_size(json_object_get(reply, "moves")) > 0) {
        putchar('\n');
        print_moves(reply);
    }
}

static void print_why(json_t *reply)
{
    json_t *host = json_object_get(reply, "host");
    const char *name = json_text(host, "name"), *reason = json_text(host, "reason");
    print_line("%s is %s and %s%s%s.", name, json_text(host, "liveness"), json_text(host, "health"),
               reason ? ": " : "", reason ? reason : "");
    if (json_figure(host, "time_to_failure") > 0) {
        g_autofree char *time = text_duration(json_figure(host, "time_to_failure"));
        g_autofree char *soonest = text_duration(json_figure(host, "soonest"));
        g_autofree char *latest = text_duration(json_figure(host, "latest"));
        print_line("It is expected to fail in about %s (between %s and %s).", time, soonest,
                   latest);
    }
    if (json_flag(host, "in_warm_room"))
        print_line("Its air is warming with that of its rack or room.");
    if (json_flag(host, "awaits_resume"))
        print_line("It stays %s until you record its repair with 'lifeboat repaired %s'.",
                   json_text(host, "health"), name);
    if (json_is_object(json_object_get(host, "repair"))) {
        g_autofree char *repair = describe_hold(json_object_get(host, "repair"), "on");
        print_line("Its last repair was recorded %s.", repair);
    }
    if (json_flag(host, "on_probation"))
        print_line("It is on probation until it has done well under load for half an hour.");
    if (json_is_object(json_object_get(host, "hold"))) {
        g_autofree char *hold = describe_hold(json_object_get(host, "hold"), "since");
        print_line("It is held %s.", hold);
    }
    const char *source;
    json_t *fault;
    json_object_foreach (json_object_get(host, "faults"), source, fault)
        print_line("Monitoring fault in %s, which moves nothing: %s.", source,
                   json_string_value(fault));
    print_plan(json_object_get(reply, "plan"));

    size_t moves = json_array_size(json_object_get(reply, "moves"));
    if (moves > 0) {
        putchar('\n');
        print_move_table(json_object_get(reply, "moves"), moves - MIN(moves, RECENT_MOVES));
    }
}

static int show(const Invocation *invocation, const char *call, json_t *arguments, Printer *print)
{
    int status;
    g_autoptr(json_t) reply = client_get(invocation, call, arguments, &status);
    if (!reply)
        return status;
    if (invocation->json)
        print_json(reply);
    else
        print(reply);
    return json_is_false(json_object_get(reply, "ok")) ? EXIT_ATTENTION : EXIT_SUCCESS;
}

int show_status(const Invocation *invocation)
{
    return show(invocation, "status", json_object(), print_status);
}

int show_hosts(const Invocation *invocation)
{
    return show(invocation, "hosts", json_object(), print_hosts);
}

int show_guests(const Invocation *invocation)
{
    return show(invocation, "guests", json_object(), print_guests);
}

int show_moves(const Invocation *invocation)
{
    return show(invocation, "moves", json_object(), print_moves);
}

int show_why(const Invocation *invocation)
{
    return show(invocation, "why", json_pack("{s:s}", "host", invocation->operands[0]), print_why);
}

int show_readiness(const Invocation *invocation)
{
    const char *host = invocation->operands[0];
    if (!host)
        return show(invocation, "readiness", json_object(), print_readiness);
    return show(invocation, "readiness", json_pack("{s:s}", "host", host),
                print_readiness_by_guest);
}

/* Lines rather than a table, so that --follow keeps the same columns. */
static void print_events(json_t *reply)
{
    size_t i;
    json_t *event;
    json_array_foreach (json_object_get(reply, "events"), i, event) {
        g_autofree char *time = local_time(json_figure(event, "time"));
        print_line("%s  %-8s  %s", time, json_text(event, "severity"), json_text(event, "text"));
    }
}

int show_events(const Invocation *invocation)
{
    json_t *arguments =
        json_pack("{s:s* s:i}", "host", invocation->host, "limit", invocation->limit);
    if (!invocation->follow || !arguments)
        return show(invocation, "events", arguments, print_events);

    g_autoptr(json_t) query = arguments;
    for (int status;; g_usleep(G_USEC_PER_SEC / 2)) {
        g_autoptr(json_t) reply = client_get(invocation, "events", json_incref(query), &status);
        if (!reply)
            return status;
        size_t i;
        json_t *event;
        json_array_foreach (json_object_get(reply, "events"), i, event) {
            json_object_set(query, "after", json_object_get(event, "id"));
            if (invocation->json)
                print_json(event);
        }
        if (!invocation->json)
            print_events(reply);
        if (fflush(stdout) != 0 || ferror(stdout))
            return EXIT_FAILURE;
    }
}

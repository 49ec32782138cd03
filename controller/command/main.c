#include "common/defaults.h"
#include "controller/command/command.h"

#include <stdio.h>

typedef struct {
    const char *name;
    const char *operands;
    int min_operands;
    int max_operands;
    const char *options; /* the long names, beyond --json; "name=VALUE" where two share one */
    Subcommand *run;
    const char *summary;
} Command;

#define REMOTE "controller credential "

static const Command commands[] = {
    {"status", "", 0, 0, REMOTE, show_status, "Sum up the cluster, and list what needs attention"},
    {"hosts", "", 0, 0, REMOTE, show_hosts, "List the hosts"},
    {"guests", "", 0, 0, REMOTE, show_guests, "List the guests, and why any of them cannot move"},
    {"moves", "", 0, 0, REMOTE, show_moves, "List recent moves"},
    {"why", "HOST", 1, 1, REMOTE, show_why, "Explain a host's health, and the plan for its guests"},
    {"readiness", "[HOST]", 0, 1, REMOTE, show_readiness,
     "Say whether each host could be emptied now, and how fast"},
    {"events", "", 0, 0, REMOTE "host limit follow", show_events, "List what has happened"},
    {"drain", "HOST", 1, 1, REMOTE "note no-wait", act_drain,
     "Hold a host, and move its guests away"},
    {"resume", "[HOST]", 0, 1, REMOTE, act_resume,
     "Return a host to service; with no host, end a pause"},
    {"repaired", "HOST", 1, 1, REMOTE "note new-hardware", act_repaired,
     "Record a repair, and put the host on probation"},
    {"migrate", "GUEST [HOST]", 1, 2, REMOTE "bandwidth force no-wait", act_migrate,
     "Move one guest, to that host or to the best"},
    {"cancel", "GUEST", 1, 1, REMOTE "no-wait", act_cancel,
     "Stop a guest's move or stage, and leave it where it is"},
    {"pause", "", 0, 0, REMOTE "note", act_pause,
     "Stop all automatic action, also across restarts"},
    {"settle", "GUEST HOST", 2, 2, REMOTE "other-host-is-off no-wait", act_settle,
     "Say which host keeps a guest whose move is stuck"},
    {"reload", "", 0, 0, REMOTE "confirm", act_reload,
     "Make the controller read its settings again"},
    {"check-config", "FILE", 1, 1, "", setup_check_config,
     "Check a configuration file of either daemon"},
    {"backtest", "SOURCE...", 1, G_MAXINT,
     "config failures window from=TIME to kind zone dates decimal encoding", backtest,
     "Replay CSV or RRD history, and list the alarms it would raise"},
    {"init", "", 0, 0, "directory", setup_init, "Create the cluster's certificates"},
    {"enrol", "HOST...", 0, G_MAXINT, "directory from=FILE", setup_enrol,
     "Make credentials for hosts, as in 'node[01-16]'"},
};

static char *overview(void)
{
    GString *text = g_string_new("Commands:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *usage = g_strjoin(" ", commands[i].name, commands[i].operands, NULL);
        g_string_append_printf(text, "  %-22s%s\n", usage, commands[i].summary);
    }
    g_string_append(
        text, "\nExit status: 0 done, 1 refused or failed, 2 bad usage, 3 controller not reached,\n"
              "4 (from status and readiness) something needs attention.\n"
              "See also 'lifeboat COMMAND --help'.");
    return g_string_free(text, false);
}

/* Options may come before the command's name, so it is known before they are parsed. */
static const Command *take_command(int *argc, char **argv)
{
    for (int word = 1; word < *argc; word++) {
        for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
            if (!g_str_equal(argv[word], commands[i].name) &&
                !(g_str_equal(argv[word], "enroll") && commands[i].run == setup_enrol))
                continue;
            memmove(&argv[word], &argv[word + 1], (*argc - word) * sizeof *argv);
            --*argc;
            return &commands[i];
        }
    }
    return NULL;
}

static bool takes_option(const Command *command, const GOptionEntry *option)
{
    g_auto(GStrv) wanted = g_strsplit(command->options, " ", -1);
    g_autofree char *in_full = g_strjoin("=", option->long_name, option->arg_description, NULL);
    return g_strv_contains((const char *const *)wanted, option->long_name) ||
           g_strv_contains((const char *const *)wanted, in_full);
}

static void add_options(GOptionContext *context, const Command *command, Invocation *invocation)
{
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &invocation->json, "Print JSON", NULL},
        {"controller", 0, 0, G_OPTION_ARG_FILENAME, &invocation->controller,
         "Default: $LIFEBOAT_CONTROLLER, or this machine", "HOST[:PORT]"},
        {"credential", 0, 0, G_OPTION_ARG_FILENAME, &invocation->credential,
         "Default: $LIFEBOAT_CREDENTIAL, or " CONFIG_DIRECTORY "/admin.pem", "FILE"},
        {"directory", 'd', 0, G_OPTION_ARG_FILENAME, &invocation->directory,
         "Where the certificates are. Default: " CONFIG_DIRECTORY, "FOLDER"},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &invocation->from,
         "Also take hosts from a file, one a line", "FILE"},
        {"note", 'm', 0, G_OPTION_ARG_FILENAME, &invocation->note, "Say why", "TEXT"},
        {"host", 0, 0, G_OPTION_ARG_FILENAME, &invocation->host, "Only this host's", "HOST"},
        {"limit", 'n', 0, G_OPTION_ARG_INT, &invocation->limit,
         "How many of the latest. Default: 50", "N"},
        {"follow", 'f', 0, G_OPTION_ARG_NONE, &invocation->follow, "Go on printing new ones", NULL},
        {"no-wait", 0, 0, G_OPTION_ARG_NONE, &invocation->no_wait, "Return once the order is given",
         NULL},
        {"bandwidth", 0, 0, G_OPTION_ARG_DOUBLE, &invocation->bandwidth,
         "At most this many Mbit/s; 0 for no limit. Default: the setting", "MBITS"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &invocation->force,
         "Even if the guest stands still for more than longest_pause", NULL},
        {"confirm", 0, 0, G_OPTION_ARG_NONE, &invocation->confirm,
         "Even if many hosts become failing", NULL},
        {"new-hardware", 0, 0, G_OPTION_ARG_NONE, &invocation->new_hardware,
         "Its past no longer applies, so learn its normal afresh", NULL},
        {"other-host-is-off", 0, 0, G_OPTION_ARG_NONE, &invocation->confirm,
         "You have seen that it has no power", NULL},
        {"config", 'c', 0, G_OPTION_ARG_FILENAME, &invocation->config,
         "The controller's settings to try. Default: the shipped ones", "FILE"},
        {"failures", 0, 0, G_OPTION_ARG_FILENAME, &invocation->failures,
         "Score against the real failures, a CSV of time,host", "FILE"},
        {"window", 0, 0, G_OPTION_ARG_FILENAME, &invocation->window,
         "How long before a failure an alarm counts for it. Default: 24h", "DURATION"},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &invocation->from, "Start at this time", "TIME"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &invocation->to, "Stop after this time", "TIME"},
        {"kind", 'k', 0, G_OPTION_ARG_FILENAME_ARRAY, &invocation->kinds,
         "Say what columns measure, as in 'T?=cpu:F' or 'job=ignore'", "NAME=KIND[:UNIT]"},
        {"zone", 0, 0, G_OPTION_ARG_FILENAME, &invocation->zone,
         "Of times that name none, as in Europe/Paris. Default: UTC", "ZONE"},
        {"dates", 0, 0, G_OPTION_ARG_FILENAME, &invocation->dates,
         "How to read 03/04/2020, where a file leaves doubt", "dmy|mdy"},
        {"decimal", 0, 0, G_OPTION_ARG_FILENAME, &invocation->decimal,
         "The decimal mark, where a file leaves doubt", "point|comma"},
        {"encoding", 0, 0, G_OPTION_ARG_FILENAME, &invocation->encoding,
         "Of the CSV files, as in windows-1252. Default: UTF-8", "NAME"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if (i == 0 || takes_option(command, &options[i]))
            g_option_context_add_main_entries(
                context, (GOptionEntry[]){options[i], G_OPTION_ENTRY_NULL}, NULL);
    }
}

static void invocation_clear(Invocation *invocation)
{
    g_free(invocation->controller);
    g_free(invocation->credential);
    g_free(invocation->directory);
    g_free(invocation->note);
    g_free(invocation->host);
    g_free(invocation->from);
    g_free(invocation->to);
    g_free(invocation->config);
    g_free(invocation->failures);
    g_free(invocation->window);
    g_strfreev(invocation->kinds);
    g_free(invocation->zone);
    g_free(invocation->dates);
    g_free(invocation->decimal);
    g_free(invocation->encoding);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

static int run(const Command *command, int argc, char **argv)
{
    g_auto(Invocation) invocation = {.limit = 50, .bandwidth = NAN};
    g_autofree char *usage = g_strjoin(" ", command->name, command->operands, NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(usage);
    g_option_context_set_summary(context, command->summary);
    add_options(context, command, &invocation);
    process_parse_options(context, &argc, &argv);

    int first = argc > 1 && g_str_equal(argv[1], "--") ? 2 : 1;
    if (argc - first < command->min_operands || argc - first > command->max_operands) {
        fprintf(stderr, "usage: lifeboat %s\n", usage);
        return EXIT_USAGE;
    }
    argv[argc] = NULL;
    invocation.operands = &argv[first];
    int status = command->run(&invocation);
    return fflush(stdout) == 0 && !ferror(stdout) ? status : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    process_init("lifeboat");
    const Command *command = take_command(&argc, argv);
    if (command)
        return run(command, argc, argv);

    g_autofree char *summary = overview();
    g_autoptr(GOptionContext) context = g_option_context_new("COMMAND");
    g_option_context_set_summary(context, summary);
    g_option_context_set_ignore_unknown_options(context, true);
    process_parse_options(context, &argc, &argv);
    if (argc > 1)
        fprintf(stderr, "'%s' is not a command.\n\n", argv[1]);
    fprintf(stderr, "%s\n", summary);
    return EXIT_USAGE;
}

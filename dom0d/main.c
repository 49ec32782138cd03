#include "common/defaults.h"
#include "common/process.h"
#include "dom0d/daemon.h"
#include "dom0d/detach.h"
#include "dom0d/move/worker.h"
#include "dom0d/sensors/probe.h"

#include <stdio.h>

typedef struct {
    char *config;
    gboolean probe;
    gboolean json;
    char *worker;
    gboolean connected;
    char *keep;
} Options;

static void options_clear(Options *options)
{
    g_free(options->config);
    g_free(options->worker);
    g_free(options->keep);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static void parse_options(Options *options, int argc, char **argv)
{
    const GOptionFlags internal = G_OPTION_FLAG_HIDDEN;
    const GOptionEntry entries[] = {
        {"config", 'c', 0, G_OPTION_ARG_FILENAME, &options->config,
         "Read FILE instead of " CONFIG_DIRECTORY "/dom0d.cfg", "FILE"},
        {"probe", 0, 0, G_OPTION_ARG_NONE, &options->probe,
         "Read each sensor source once, print what it says, and exit", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, "With --probe, print JSON", NULL},
        {"worker", 0, internal, G_OPTION_ARG_STRING, &options->worker, NULL, NULL},
        {"connected", 0, internal, G_OPTION_ARG_NONE, &options->connected, NULL, NULL},
        {"keep", 0, internal, G_OPTION_ARG_STRING, &options->keep, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context,
                                 "Watches this Xen host for Lifeboat, and moves its guests.");
    g_option_context_add_main_entries(context, entries, NULL);
    process_parse_options(context, &argc, &argv);
    if (argc > 1 || (options->json && !options->probe)) {
        fprintf(stderr, "usage: lifeboat-dom0d [-c FILE] [--probe [--json]]\n");
        exit(EXIT_USAGE);
    }
    if (!options->config)
        options->config = g_strdup(CONFIG_DIRECTORY "/dom0d.cfg");
}

static bool run_detached(const Options *options, GError **error)
{
    g_autoptr(HostSettings) settings = detach_inherit_settings(options->config, error);
    if (!settings)
        return false;
    if (options->worker)
        return worker_run(settings, options->worker, options->connected ? DETACHED_CONNECTION : -1,
                          error);
    g_autoptr(Hypervisor) hypervisor = hypervisor_open(settings, error);
    return hypervisor && hypervisor_keep(hypervisor, options->keep, error);
}

int main(int argc, char **argv)
{
    process_init("lifeboat-dom0d");
    g_auto(Options) options = {0};
    parse_options(&options, argc, argv);

    g_autoptr(GError) error = NULL;
    if (options.worker || options.keep) {
        if (run_detached(&options, &error))
            return EXIT_SUCCESS;
        g_warning("%s: %s", options.worker ? options.worker : options.keep, error->message);
        return EXIT_FAILURE;
    }

    g_autoptr(HostSettings) settings = options.probe
                                           ? host_settings_load(options.config, &error)
                                           : detach_publish_settings(options.config, &error);
    if (!settings)
        return process_failure(error);
    if (options.probe)
        return probe_sources(settings, options.json) ? EXIT_SUCCESS : EXIT_FAILURE;
    daemon_run(settings);
}

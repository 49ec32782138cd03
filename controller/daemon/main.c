#include "common/defaults.h"
#include "common/process.h"
#include "controller/api/api.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

static Settings *load_settings(int argc, char **argv, GError **error)
{
    g_autofree char *path = NULL;
    const GOptionEntry entries[] = {
        {"config", 'c', 0, G_OPTION_ARG_FILENAME, &path,
         "Read FILE instead of " CONFIG_DIRECTORY "/controller.cfg", "FILE"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(
        context, "Watches a Xen cluster, and moves guests off hosts that are about to fail.");
    g_option_context_add_main_entries(context, entries, NULL);
    process_parse_options(context, &argc, &argv);
    if (argc > 1) {
        fprintf(stderr, "usage: lifeboat-controller [-c FILE]\n");
        exit(EXIT_USAGE);
    }
    return settings_load(path ? path : CONFIG_DIRECTORY "/controller.cfg", error);
}

/* Each host takes a descriptor. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static void stop(void *controller)
{
    g_message("stopping; moves under way go on");
    controller_stop(controller);
    exit(EXIT_SUCCESS);
}

static void reload(void *controller)
{
    controller_reload(controller, false, NULL);
}

int main(int argc, char **argv)
{
    process_init("lifeboat-controller");
    raise_descriptor_limit();

    Controller controller;
    GError *error = NULL;
    Settings *settings = load_settings(argc, argv, &error);
    if (!settings || !controller_start(&controller, settings, &error) ||
        !api_listen(&controller, &error))
        exit(process_failure(error));

    loop_on_signal(controller.loop, SIGTERM, stop, &controller);
    loop_on_signal(controller.loop, SIGINT, stop, &controller);
    loop_on_signal(controller.loop, SIGHUP, reload, &controller);
    g_message("listening for hosts on port %d, and for admins on port %d", settings->host_port,
              settings->api_port);
    event_base_dispatch(controller.loop);
    g_error("the event loop failed");
}

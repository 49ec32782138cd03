#include "controller/daemon/notifier.h"

#include "common/files.h"
#include "common/process.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_WAITING = 1000,
};

struct Notifier {
    GThreadPool *runner;
    bool overflowing;
};

typedef struct {
    GStrv command;
    GStrv environment;
    double timeout;
} Notification;

static void lead_process_group(void *data G_GNUC_UNUSED)
{
    setpgid(0, 0);
    signal(SIGPIPE, SIG_DFL);
}

static bool await_exit(GPid child, double timeout, GError **error)
{
    double deadline = monotonic_seconds() + timeout;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (monotonic_seconds() > deadline) {
            kill(-child, SIGKILL);
            waitpid(child, NULL, 0);
            return fail(error, "it was killed after %g s", timeout);
        }
        g_usleep(G_USEC_PER_SEC / 200);
    }
    return g_spawn_check_wait_status(status, error);
}

static bool run_command(const Notification *notification, GError **error)
{
    auto_close int input = memfd_create("event", MFD_CLOEXEC);
    if (dprintf(input, "%s\n", g_environ_getenv(notification->environment, "LIFEBOAT_TEXT")) < 0 ||
        lseek(input, 0, SEEK_SET) < 0)
        return fail_errno(error, "cannot write its input");
    GPid child;
    return g_spawn_async_with_fds(NULL, notification->command, notification->environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                  lead_process_group, NULL, &child, input, -1, -1, error) &&
           await_exit(child, notification->timeout, error);
}

static void deliver(void *data, void *unused G_GNUC_UNUSED)
{
    g_autofree Notification *notification = data;
    g_autoptr(GError) error = NULL;
    if (!run_command(notification, &error))
        g_warning("the notification command failed: %s", error->message);
    g_strfreev(notification->command);
    g_strfreev(notification->environment);
}

Notifier *notifier_new(void)
{
    Notifier *notifier = g_new0(Notifier, 1);
    notifier->runner = g_thread_pool_new(deliver, NULL, 1, false, NULL);
    return notifier;
}

void notifier_send(Notifier *notifier, char **command, double timeout, const Event *event)
{
    bool full = g_thread_pool_unprocessed(notifier->runner) >= MAX_WAITING;
    if (full && !notifier->overflowing)
        g_warning("the notification command is %d events behind, and will miss some", MAX_WAITING);
    notifier->overflowing = full;
    if (full)
        return;

    const char *const variables[][2] = {
        {"LIFEBOAT_EVENT", event->type}, {"LIFEBOAT_SEVERITY", event->severity},
        {"LIFEBOAT_HOST", event->host},  {"LIFEBOAT_GUEST", event->guest},
        {"LIFEBOAT_TEXT", event->text},
    };
    GStrv environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        environment = g_environ_setenv(environment, variables[i][0],
                                       variables[i][1] ? variables[i][1] : "", true);
    Notification notification = {g_strdupv(command), environment, timeout};
    g_thread_pool_push(notifier->runner, g_memdup2(&notification, sizeof notification), NULL);
}

#include "dom0d/detach.h"

#include "common/config_text.h"
#include "common/files.h"
#include "common/process.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static HostSettings *parse_settings(const char *path, const char *text, GError **error)
{
    ConfigFile *file = text ? config_file_parse(path, text, error) : NULL;
    return file ? host_settings_read(file, error) : NULL;
}

HostSettings *detach_publish_settings(const char *path, GError **error)
{
    g_autofree char *text = config_text_load(path, error);
    g_autoptr(HostSettings) settings = parse_settings(path, text, error);
    if (!settings)
        return NULL;

    int copy = memfd_create("settings", 0);
    if (copy < 0 || write(copy, text, strlen(text)) != (ssize_t)strlen(text) ||
        dup2(copy, STDIN_FILENO) < 0) {
        fail_errno(error, "cannot keep a copy of the settings");
        return NULL;
    }
    if (copy != STDIN_FILENO)
        close(copy);
    return g_steal_pointer(&settings);
}

HostSettings *detach_inherit_settings(const char *path, GError **error)
{
    /* Opened anew, because every process shares standard input's offset. */
    g_autofree char *text = config_text_load("/proc/self/fd/0", error);
    return parse_settings(path, text, error);
}

static void leave_session(void *data G_GNUC_UNUSED)
{
    setsid();
}

bool detach_run(const HostSettings *settings, const char *option, const char *argument,
                int connection, GError **error)
{
    g_autofree char *job = g_strdup_printf("%s=%s", option, argument);
    const char *file = config_file_path(settings->file);
    const char *connected = connection >= 0 ? "--connected" : NULL;
    const char *command[] = {"/proc/self/exe", g_get_prgname(), "-c", file, job, connected, NULL};
    return g_spawn_async_with_pipes_and_fds(
        NULL, command, NULL, G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_CHILD_INHERITS_STDIN,
        leave_session, NULL, -1, -1, -1, &connection, &(int){DETACHED_CONNECTION}, connection >= 0,
        NULL, NULL, NULL, NULL, error);
}

bool detach_is_running(const char *lock)
{
    g_autoptr(GError) error = NULL;
    auto_close int held = process_lock(lock, 0, &error);
    return held < 0 && error->code == EWOULDBLOCK;
}

#include "common/process.h"

#include "common/defaults.h"
#include "common/files.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

static void write_log(const char *domain G_GNUC_UNUSED, GLogLevelFlags level, const char *message,
                      void *name)
{
    if (level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO))
        return;
    g_autofree char *line = text_printable(message);
    bool trouble = !(level & G_LOG_LEVEL_MESSAGE);
    if (g_log_writer_is_journald(STDERR_FILENO)) {
        fprintf(stderr, "<%d>%s\n", trouble ? 4 : 6, line);
        return;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%F %T.%f");
    fprintf(stderr, "%.23s %s[%d]: %s%s\n", time, (char *)name, getpid(),
            trouble ? "warning: " : "", line);
}

void process_init(const char *name)
{
    setlocale(LC_CTYPE, "");
    g_set_prgname(name);
    g_log_set_default_handler(write_log, (char *)name);
    signal(SIGPIPE, SIG_IGN);
}

void process_parse_options(GOptionContext *context, int *argc, char ***argv)
{
    gboolean version = false;
    const GOptionEntry entries[] = {
        {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_option_context_add_main_entries(context, entries, NULL);

    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, argc, argv, &error)) {
        fprintf(stderr, "%s; see '%s --help'\n", error->message, g_get_prgname());
        exit(EXIT_USAGE);
    }
    if (version) {
        printf("%s %s\n", g_get_prgname(), LIFEBOAT_VERSION);
        exit(EXIT_SUCCESS);
    }
}

int process_failure(const GError *error)
{
    g_autofree char *line = text_printable(error->message);
    fflush(stdout);
    fprintf(stderr, "%s\n", line);
    return EXIT_FAILURE;
}

int process_lock(const char *path, double patience, GError **error)
{
    double deadline = monotonic_seconds() + patience;
    auto_close int lock = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    while (lock >= 0) {
        if (flock(lock, LOCK_EX | LOCK_NB) == 0)
            return g_steal_fd(&lock);
        if (errno != EWOULDBLOCK || monotonic_seconds() >= deadline)
            break;
        g_usleep(G_USEC_PER_SEC / 50);
    }
    fail_errno(error, "cannot lock %s", path);
    return -1;
}

bool process_claim_directory(const char *directory, GError **error)
{
    if (g_mkdir_with_parents(directory, 0700) < 0)
        return fail_errno(error, "cannot make %s", directory);

    g_autofree char *path = g_build_filename(directory, "lock", NULL);
    g_autoptr(GError) cause = NULL;
    if (process_lock(path, 1, &cause) >= 0)
        return true;
    if (cause->code == EWOULDBLOCK)
        return fail(error, "another daemon is already using %s", directory);
    return fail(error, "%s", cause->message);
}

#include "dom0d/xen/savers.h"

#include "common/files.h"

#include <string.h>

/* libxl-save-helper --save-domain STREAM BACK_CHANNEL DOMID ... */
enum {
    MODE_ARGUMENT = 1,
    DOMID_ARGUMENT = 4,
    START_FIELD = 20, /* of /proc/PID/stat, counted from the end of the name */
};

static bool is_saving(const char *process, uint32_t domid)
{
    g_autofree char *path = g_build_filename("/proc", process, "cmdline", NULL);
    g_autofree char *words = NULL;
    size_t size;
    if (!g_file_get_contents(path, &words, &size, NULL))
        return false;
    const char *arguments[DOMID_ARGUMENT + 1];
    size_t count = 0;
    for (size_t at = 0; at < size && count < G_N_ELEMENTS(arguments); at += strlen(words + at) + 1)
        arguments[count++] = words + at;
    return count == G_N_ELEMENTS(arguments) &&
           g_str_equal(arguments[MODE_ARGUMENT], "--save-domain") &&
           g_ascii_strtoull(arguments[DOMID_ARGUMENT], NULL, 10) == domid;
}

static uint64_t start_of(const char *process)
{
    g_autofree char *status = file_read_word("/proc/%s/stat", process);
    const char *after_name = status ? strrchr(status, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(after_name ? after_name : "", " ", -1);
    return g_strv_length(fields) > START_FIELD ? g_ascii_strtoull(fields[START_FIELD], NULL, 10)
                                               : UINT64_MAX;
}

static int compare_ages(const void *one, const void *other)
{
    uint64_t first = ((const Saver *)one)->started, second = ((const Saver *)other)->started;
    return (first > second) - (first < second);
}

GArray *savers_of(uint32_t domid)
{
    GArray *savers = g_array_new(false, false, sizeof(Saver));
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        if (g_ascii_isdigit(*name) && is_saving(name, domid))
            g_array_append_vals(
                savers, &(Saver){(pid_t)g_ascii_strtoull(name, NULL, 10), start_of(name)}, 1);
    }
    g_array_sort(savers, compare_ages);
    return savers;
}

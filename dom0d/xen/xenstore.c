#include "dom0d/xen/xenstore.h"

#include <stdlib.h>
#include <string.h>

char *xenstore_read(Xenstore *store, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return xs_read(store, XBT_NULL, path, NULL);
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

GStrv xenstore_list(Xenstore *store, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    unsigned count = 0;
    g_autofree char **found = xs_directory(store, XBT_NULL, path, &count);
    GStrv names = g_new0(char *, count + 1);
    for (unsigned i = 0; found && i < count; i++)
        names[i] = g_strdup(found[i]);
    qsort(names, g_strv_length(names), sizeof *names, compare_names);
    return names;
}

bool xenstore_write(Xenstore *store, const char *folder, const char *name, const char *value,
                    GError **error)
{
    g_autofree char *path = g_strjoin("/", folder, name, NULL);
    return xs_write(store, XBT_NULL, path, value, strlen(value)) ||
           fail_errno(error, "cannot write %s in xenstore", path);
}

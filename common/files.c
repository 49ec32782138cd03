#include "common/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

void descriptor_close(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

bool file_sync(const char *path, GError **error)
{
    auto_close int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT || fail_errno(error, "cannot open %s", path);
    return fsync(descriptor) == 0 || fail_errno(error, "cannot sync %s", path);
}

bool file_sync_name(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return file_sync(folder, error);
}

bool file_write(const char *path, const void *data, size_t size, int mode, GError **error)
{
    /* GLib's own "durable" flag would not tell us that syncing the folder failed. */
    return g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_CONSISTENT, mode,
                                    error) &&
           file_sync(path, error) && file_sync_name(path, error);
}

bool file_remove(const char *path, GError **error)
{
    if (unlink(path) < 0 && errno != ENOENT)
        return fail_errno(error, "cannot remove %s", path);
    return file_sync_name(path, error);
}

char *file_read_word(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *content = NULL;
    if (!g_file_get_contents(path, &content, NULL, NULL) || !*g_strstrip(content))
        return NULL;
    return g_steal_pointer(&content);
}

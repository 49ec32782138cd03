/* Changes to files that must outlive a power cut. Each may be repeated. */
#pragma once

#include "common/error.h"

/* Replaces the file whole, or not at all. */
bool file_write(const char *path, const void *data, size_t size, int mode, GError **error);
bool file_remove(const char *path, GError **error);

/* The first syncs a file or folder, if it exists; the second, the folder that holds its name. */
bool file_sync(const char *path, GError **error);
bool file_sync_name(const char *path, GError **error);

/* The content without white space around it, or NULL. For /proc, /sys and the like. */
char *file_read_word(const char *format, ...) G_GNUC_PRINTF(1, 2);

void descriptor_close(int *descriptor);
#define auto_close __attribute__((cleanup(descriptor_close)))

/* The names of the series store's folders and files. The caller frees each result. */
#pragma once

#include "common/error.h"

/* Any text as one path component. No two texts give the same one. */
char *path_component(const char *text);

/* Renames a file to PATH.`why`-N, and returns that path. */
char *set_aside(const char *path, const char *why, GError **error);

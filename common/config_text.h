/* Reads files as people save them. Line numbers are kept, and an error reads "FILE:LINE: cause". */
#pragma once

#include "common/error.h"

/* Without a byte order mark, and with each line ending in one newline. */
char *config_text_read(const char *path, GError **error);

/* The same, mended where libconfig 1.5 would misread it. */
char *config_text_load(const char *path, GError **error);

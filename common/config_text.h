/* Turns a configuration file, as people save it, into text that libconfig 1.5 reads correctly. */
#pragma once

#include "common/error.h"

/* Line numbers are kept. The error reads "FILE:LINE: cause". */
char *config_text_load(const char *path, GError **error);

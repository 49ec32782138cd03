/* Functions that can fail return false or NULL, and say why in a GError, in words for an admin. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Both return false, so that a failure is one line: return fail(error, ...). */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

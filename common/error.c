#include "common/error.h"

#include <errno.h>

static GQuark error_domain(void)
{
    return g_quark_from_static_string("lifeboat");
}

bool fail(GError **error, const char *format, ...)
{
    if (!error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(error_domain(), 0, format, arguments));
    va_end(arguments);
    return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, error_domain(), cause, "%s: %s", what, g_strerror(cause));
    return false;
}

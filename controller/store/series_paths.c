#include "controller/store/series_paths.h"

#include <stdio.h>

/* With a checksum and every suffix, this stays well under the 255 bytes that a name may have. */
enum {
    LONGEST_COMPONENT = 120
};

char *path_component(const char *text)
{
    if (!*text)
        return g_strdup("%");

    GString *name = g_string_append_uri_escaped(g_string_new(NULL), text, NULL, false);
    if (name->str[0] == '.')
        g_string_prepend(g_string_erase(name, 0, 1), "%2E");
    if (name->len > LONGEST_COMPONENT) {
        g_autofree char *checksum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
        g_string_append_printf(g_string_truncate(name, LONGEST_COMPONENT), "+%s", checksum);
    }
    return g_string_free(name, false);
}

char *set_aside(const char *path, const char *why, GError **error)
{
    for (unsigned n = 1;; n++) {
        g_autofree char *aside = g_strdup_printf("%s.%s-%u", path, why, n);
        if (g_file_test(aside, G_FILE_TEST_EXISTS))
            continue;
        if (rename(path, aside) == 0)
            return g_steal_pointer(&aside);
        fail_errno(error, "cannot set %s aside", path);
        return NULL;
    }
}

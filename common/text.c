#include "common/text.h"

char *text_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_new(NULL);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        g_string_append_unichar(printable, g_unichar_iscntrl(character) ? ' ' : character);
    }
    return g_string_free(printable, false);
}

char *text_duration(double seconds)
{
    if (seconds < 120)
        return g_strdup_printf("%.0f s", seconds);
    if (seconds < 2 * 3600)
        return g_strdup_printf("%.0f min", seconds / 60);
    if (seconds < 2 * 86400)
        return g_strdup_printf("%.1f h", seconds / 3600);
    return g_strdup_printf("%.0f days", seconds / 86400);
}

static int compare_names(const void *one, const void *other, void *data G_GNUC_UNUSED)
{
    return strcmp(one, other);
}

GTree *text_table_new(void)
{
    return g_tree_new_full(compare_names, NULL, g_free, g_free);
}

bool text_replace(char **owned, const char *text)
{
    if (g_strcmp0(*owned, text) == 0)
        return false;
    g_autofree char *old = *owned;
    *owned = g_strdup(text);
    return true;
}

int text_index(const char *const *names, const char *name, int fallback)
{
    for (int i = 0; name && names[i]; i++) {
        if (g_ascii_strcasecmp(names[i], name) == 0)
            return i;
    }
    return fallback;
}

#include "common/hostlist.h"

enum {
    MAX_DIGITS = 9,
    MAX_ITEM_LENGTH = 4096,
};

static bool parse_number(const char *digits, guint64 *number)
{
    return strlen(digits) <= MAX_DIGITS &&
           g_ascii_string_to_unsigned(digits, 10, 0, G_MAXUINT64, number, NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each pair of brackets */
static bool expand_item(const char *item, GPtrArray *names, GError **error)
{
    const char *open = strchr(item, '[');
    const char *close = strchr(item, ']');
    if (!open && !close) {
        g_ptr_array_add(names, g_strdup(item));
        return names->len <= HOSTLIST_MAX_NAMES ||
               fail(error, "the list names more than %d hosts", HOSTLIST_MAX_NAMES);
    }
    if (!open || !close || close <= open + 1)
        return fail(error, "'%s' needs numbers in paired brackets, as in node[01-16,20]", item);

    g_autofree char *inside = g_strndup(open + 1, close - open - 1);
    g_auto(GStrv) ranges = g_strsplit(inside, ",", -1);
    for (char **range = ranges; *range; range++) {
        g_auto(GStrv) ends = g_strsplit(g_strstrip(*range), "-", 2);
        guint64 first, last;
        if (!ends[0] || !parse_number(ends[0], &first) ||
            !parse_number(ends[1] ? ends[1] : ends[0], &last) || first > last)
            return fail(error, "'%s' in '%s' is not a number or a rising range", *range, item);

        for (unsigned number = first; number <= last; number++) {
            g_autofree char *expanded = g_strdup_printf("%.*s%0*u%s", (int)(open - item), item,
                                                        (int)strlen(ends[0]), number, close + 1);
            if (!expand_item(expanded, names, error))
                return false;
        }
    }
    return true;
}

bool hostlist_expand(const char *list, GPtrArray *names, GError **error)
{
    g_autoptr(GString) item = g_string_new(NULL);
    bool in_brackets = false;
    for (const char *next = list;; next++) {
        if (*next == '[' || *next == ']')
            in_brackets = *next == '[';
        if (*next && (in_brackets || (*next != ',' && !g_ascii_isspace(*next)))) {
            g_string_append_c(item, *next);
            continue;
        }
        if (item->len > MAX_ITEM_LENGTH)
            return fail(error, "an item of the list is over %d characters", MAX_ITEM_LENGTH);
        if (item->len > 0 && !expand_item(item->str, names, error))
            return false;
        g_string_truncate(item, 0);
        if (!*next)
            return true;
    }
}

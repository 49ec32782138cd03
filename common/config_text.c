#include "common/config_text.h"

#include <stdio.h>

enum {
    MAX_FILE_SIZE = 4 << 20,
};

/* Strings and comments come first, so that nothing inside them is taken for a trap. */
static const char TOKENS[] =
    "\"(?:[^\"\\\\]++|\\\\.)*+\" | [A-Za-z*][-\\w*]*+"
    "| (?<comment> (?:\\#|//)[^\\n]*+ | /\\*.*?\\*/ )"
    "| (?<unclosed> \" | /\\* )"
    "| (?<include> @include )"
    "| (?<wide> (?<![\\w.]) (?: \\d{10,}+ | 0[xX][[:xdigit:]]{8,}+ ) (?![\\w.]) )"
    "| (?<comma> , (?= (?: \\s | (?&comment) )*+ [\\])] ) )";

typedef struct {
    const char *path;
    GError *error;
} Mending;

static int line_at(const char *text, size_t offset)
{
    int line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

static bool matched(const GMatchInfo *match, const char *group)
{
    int start = -1;
    return g_match_info_fetch_named_pos(match, group, &start, NULL) && start >= 0;
}

static gboolean mend_token(const GMatchInfo *match, GString *mended, void *data)
{
    Mending *mending = data;
    g_autofree char *token = g_match_info_fetch(match, 0);
    const char *problem = NULL;

    if (matched(match, "unclosed")) /* libconfig would swallow the rest of the file */
        problem = *token == '"' ? "a string is not closed" : "this comment is not closed";
    else if (matched(match, "include")) /* it exits the process on some paths */
        problem = "@include is not supported: keep the settings in one file";
    else if (matched(match, "wide")) /* it would wrap at 32 bits */
        g_string_append_printf(mended, "%.17e", g_ascii_strtod(token, NULL));
    else if (!matched(match, "comma")) /* it refuses one after a list's last item */
        g_string_append(mended, token);

    if (problem) {
        int start = 0;
        g_match_info_fetch_pos(match, 0, &start, NULL);
        fail(&mending->error, "%s:%d: %s", mending->path,
             line_at(g_match_info_get_string(match), start), problem);
    }
    return problem != NULL;
}

static bool read_limited(const char *path, GString *text, GError **error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail_errno(error, "%s:1: cannot open the file", path);
    g_string_set_size(text, MAX_FILE_SIZE + 1);
    g_string_truncate(text, fread(text->str, 1, text->len, file));
    bool read = !ferror(file) || fail_errno(error, "%s:1: cannot read the file", path);
    fclose(file);

    if (read && text->len > MAX_FILE_SIZE)
        return fail(error, "%s:1: the file is over the limit of %d MiB", path, MAX_FILE_SIZE >> 20);
    if (read && strlen(text->str) < text->len)
        return fail(error, "%s:%d: this is not UTF-8 text: save the file as UTF-8", path,
                    line_at(text->str, strlen(text->str)));
    return read;
}

char *config_text_read(const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_limited(path, text, error))
        return NULL;
    g_string_append_c(text, '\n');
    g_autoptr(GRegex) line_ends = g_regex_new("\\r\\n?", G_REGEX_RAW, 0, NULL);
    const char *start = text->str + (g_str_has_prefix(text->str, "\uFEFF") ? 3 : 0);
    return g_regex_replace_literal(line_ends, start, -1, 0, "\n", 0, error);
}

char *config_text_load(const char *path, GError **error)
{
    g_autofree char *text = config_text_read(path, error);
    if (!text)
        return NULL;
    g_autoptr(GRegex) tokens =
        g_regex_new(TOKENS, G_REGEX_RAW | G_REGEX_EXTENDED | G_REGEX_DOTALL, 0, NULL);
    Mending mending = {.path = path};
    g_autofree char *mended =
        g_regex_replace_eval(tokens, text, -1, 0, 0, mend_token, &mending, error);
    if (mending.error) {
        g_propagate_error(error, mending.error);
        return NULL;
    }
    return g_steal_pointer(&mended);
}

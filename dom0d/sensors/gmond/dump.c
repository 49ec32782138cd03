#include "dom0d/sensors/gmond/dump.h"

#include "common/text.h"

#define HOST_START "<HOST"
#define DUMP_END "</GANGLIA_XML>"

enum {
    MIB = 1 << 20,
    MAX_ENTRY = DUMP_MAX_ENTRY_MIB * MIB,
    MAX_START_TAG = 1024, /* gmond cuts an element there */
    LOOKAHEAD = sizeof DUMP_END - 1,
    MAX_NAMES_SHOWN = 8,
};

typedef enum {
    MATCH_NONE,
    MATCH_LOOSE,
    MATCH_EXACT,
} Match;

typedef struct {
    GString *xml; /* cut just past MAX_ENTRY */
    char *name;
    Match match;
    double age;
} Entry;

struct Dump {
    char *host;
    GRegex *attribute;
    size_t size;
    GString *unscanned; /* may end in the first part of a tag */
    GString *current;   /* NULL before the first host */
    bool ended;

    Entry best;
    char *rival; /* another host that matches as loosely as the best */
    size_t hosts;
    GString *first_names;
};

Dump *dump_new(const char *host)
{
    Dump *dump = g_new0(Dump, 1);
    dump->host = g_strdup(host);
    dump->attribute = g_regex_new("\\s(NAME|IP|TN)\\s*=\\s*([\"'])(.*?)\\2", G_REGEX_RAW, 0, NULL);
    dump->unscanned = g_string_new(NULL);
    dump->first_names = g_string_new(NULL);
    return dump;
}

static void free_string(GString *string)
{
    g_string_free(string, true);
}

static void clear_entry(Entry *entry)
{
    g_clear_pointer(&entry->xml, free_string);
    g_clear_pointer(&entry->name, g_free);
}

void dump_free(Dump *dump)
{
    g_free(dump->host);
    g_regex_unref(dump->attribute);
    free_string(dump->unscanned);
    g_clear_pointer(&dump->current, free_string);
    clear_entry(&dump->best);
    g_free(dump->rival);
    free_string(dump->first_names);
    g_free(dump);
}

/* ---- Choosing our host ---- */

/* Lenient, so that we know a broken entry for ours or another's. Empty if there is none. */
static char *start_tag_attribute(const Dump *dump, const GString *xml, const char *name)
{
    g_autofree char *tag = g_strndup(xml->str, MIN(strcspn(xml->str, ">"), MAX_START_TAG));
    g_autoptr(GMatchInfo) found = NULL;
    for (g_regex_match(dump->attribute, tag, 0, &found); g_match_info_matches(found);
         g_match_info_next(found, NULL)) {
        g_autofree char *key = g_match_info_fetch(found, 1);
        if (g_str_equal(key, name))
            return g_match_info_fetch(found, 3);
    }
    return g_strdup("");
}

/* "node6" is short for "node6.a", but "node6.b" is another host. */
static bool is_short_for(const char *name, const char *full_name)
{
    size_t length = strlen(name);
    return !g_hostname_is_ip_address(full_name) &&
           g_ascii_strncasecmp(name, full_name, length) == 0 && full_name[length] == '.';
}

static Match match_host(const char *host, const char *name, const char *address)
{
    if (g_ascii_strcasecmp(host, name) == 0)
        return MATCH_EXACT;
    if (is_short_for(host, name) || is_short_for(name, host) ||
        g_ascii_strcasecmp(host, address) == 0)
        return MATCH_LOOSE;
    return MATCH_NONE;
}

static void note_name(Dump *dump, const char *name)
{
    if (dump->hosts++ >= MAX_NAMES_SHOWN)
        return;
    g_autofree char *printable = text_printable(name);
    g_string_append_printf(dump->first_names, "%s'%s'", dump->hosts > 1 ? ", " : "", printable);
}

/* A host that has changed its address is listed twice, and the old entry only ages. */
static bool is_better(const Entry *entry, const Entry *best)
{
    return entry->match > best->match || (entry->match == best->match && entry->age < best->age);
}

static void consider(Dump *dump, Entry *entry)
{
    if (entry->match > dump->best.match) {
        g_clear_pointer(&dump->rival, g_free);
    } else if (entry->match == dump->best.match &&
               g_ascii_strcasecmp(entry->name, dump->best.name) != 0) {
        if (!dump->rival)
            dump->rival = g_strdup(entry->name);
        return;
    }
    if (is_better(entry, &dump->best)) {
        clear_entry(&dump->best);
        dump->best = *entry;
        *entry = (Entry){0};
    }
}

static void end_entry(Dump *dump)
{
    if (!dump->current)
        return;
    Entry entry = {.xml = g_steal_pointer(&dump->current)};
    g_autofree char *address = start_tag_attribute(dump, entry.xml, "IP");
    entry.name = start_tag_attribute(dump, entry.xml, "NAME");
    entry.match = match_host(dump->host, entry.name, address);
    note_name(dump, entry.name);
    if (entry.match != MATCH_NONE) {
        g_autofree char *age = start_tag_attribute(dump, entry.xml, "TN");
        entry.age = g_ascii_strtod(age, NULL);
        consider(dump, &entry);
    }
    clear_entry(&entry);
}

/* ---- Cutting the stream ---- */

static void extend_entry(Dump *dump, const char *from, const char *to)
{
    if (dump->current) {
        size_t room = MAX_ENTRY + 1 - dump->current->len;
        g_string_append_len(dump->current, from, MIN((size_t)(to - from), room));
    }
}

static bool is_host_start(const char *text)
{
    size_t length = strlen(HOST_START);
    return strncmp(text, HOST_START, length) == 0 && g_ascii_isspace(text[length]);
}

/* Deals with the first `size` unscanned bytes. A tag that starts in them may run on past them. */
static void scan(Dump *dump, size_t size)
{
    const char *from = dump->unscanned->str;
    const char *end = from + size;
    for (const char *tag = from; (tag = memchr(tag, '<', end - tag)); tag++) {
        if (is_host_start(tag)) {
            extend_entry(dump, from, tag);
            end_entry(dump);
            dump->current = g_string_new(NULL);
            dump->ended = false;
            from = tag;
        } else if (strncmp(tag, DUMP_END, strlen(DUMP_END)) == 0) {
            dump->ended = true;
        }
    }
    extend_entry(dump, from, end);
    g_string_erase(dump->unscanned, 0, size);
}

bool dump_feed(Dump *dump, const char *data, size_t size, GError **error)
{
    dump->size += size;
    if (dump->size > (size_t)DUMP_MAX_MIB * MIB)
        return fail(error, "the dump is over the limit of %d MiB", DUMP_MAX_MIB);
    g_string_append_len(dump->unscanned, data, size);
    if (dump->unscanned->len > LOOKAHEAD)
        scan(dump, dump->unscanned->len - LOOKAHEAD);
    return true;
}

/* ---- The verdict ---- */

static bool explain_absence(const Dump *dump, GError **error)
{
    if (dump->hosts == 0)
        return fail(error, "no host '%s': the dump has no hosts at all", dump->host);
    g_autofree char *others = dump->hosts > MAX_NAMES_SHOWN
                                  ? g_strdup_printf(" and %zu more", dump->hosts - MAX_NAMES_SHOWN)
                                  : g_strdup("");
    return fail(error, "no host '%s' among %s%s; set gmond's 'host' to this one's name", dump->host,
                dump->first_names->str, others);
}

static bool check_found(const Dump *dump, GError **error)
{
    if (dump->size == 0)
        return fail(error, "the dump is empty; does gmond's acl admit this host?");
    if (!dump->ended)
        return fail(error, dump->hosts ? "the dump is cut short" : "this is not Ganglia's XML");
    if (!dump->best.xml)
        return explain_absence(dump, error);
    if (dump->rival) {
        g_autofree char *one = text_printable(dump->best.name);
        g_autofree char *other = text_printable(dump->rival);
        return fail(error, "'%s' could be '%s' or '%s'; set gmond's 'host' to the full name",
                    dump->host, one, other);
    }
    if (dump->best.xml->len > MAX_ENTRY)
        return fail(error, "the entry of '%s' is over the limit of %d MiB", dump->host,
                    DUMP_MAX_ENTRY_MIB);
    return true;
}

Metrics *dump_finish(Dump *dump, GError **error)
{
    scan(dump, dump->unscanned->len);
    end_entry(dump);
    if (!check_found(dump, error))
        return NULL;
    Metrics *metrics = metrics_parse(dump->best.xml->str, dump->best.xml->len, error);
    if (!metrics)
        g_prefix_error(error, "the entry of '%s' is malformed at its ", dump->host);
    return metrics;
}

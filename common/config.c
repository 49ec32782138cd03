#include "common/config.h"

#include "common/config_text.h"
#include "common/text.h"

#include <libconfig.h>
#include <math.h>

struct ConfigFile {
    config_t config; /* first, so that a setting leads back to its file */
    char *path;
    GHashTable *known_keys; /* Section -> GPtrArray of the keys asked of it */
    GPtrArray *allocations;
    char *first_mistake;
};

static ConfigFile *file_of(const Section *section)
{
    return (ConfigFile *)section->config;
}

static void *keep(const Section *section, void *allocation)
{
    g_ptr_array_add(file_of(section)->allocations, allocation);
    return allocation;
}

ConfigFile *config_file_open(const char *path, GError **error)
{
    g_autofree char *text = config_text_load(path, error);
    return text ? config_file_parse(path, text, error) : NULL;
}

ConfigFile *config_file_parse(const char *path, const char *text, GError **error)
{
    g_autoptr(ConfigFile) file = g_new0(ConfigFile, 1);
    config_init(&file->config);
    file->path = g_strdup(path);
    file->known_keys = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    file->allocations = g_ptr_array_new_with_free_func(g_free);
    if (!config_read_string(&file->config, text)) {
        fail(error, "%s:%d: %s", path, config_error_line(&file->config),
             config_error_text(&file->config));
        return NULL;
    }
    /* More likely cut short than meant, and the defaults would undo every exclusion. */
    if (config_setting_length(config_file_root(file)) == 0) {
        fail(error, "%s:1: the file has no settings", path);
        return NULL;
    }
    return g_steal_pointer(&file);
}

void config_file_close(ConfigFile *file)
{
    config_destroy(&file->config);
    g_hash_table_unref(file->known_keys);
    g_ptr_array_unref(file->allocations);
    g_free(file->first_mistake);
    g_free(file->path);
    g_free(file);
}

const char *config_file_path(const ConfigFile *file)
{
    return file->path;
}

Section *config_file_root(ConfigFile *file)
{
    return config_root_setting(&file->config);
}

const char *section_location(Section *section, const char *key)
{
    const Section *setting = key ? config_setting_get_member(section, key) : NULL;
    unsigned line = config_setting_source_line(setting ? setting : section);
    return keep(section, g_strdup_printf("%s:%u", file_of(section)->path, MAX(line, 1)));
}

void section_reject(Section *section, const char *key, const char *format, ...)
{
    if (!section || file_of(section)->first_mistake)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    file_of(section)->first_mistake =
        g_strdup_printf("%s: %s", section_location(section, key), cause);
}

static bool is_known(GPtrArray *keys, const char *key)
{
    return g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL);
}

bool config_file_check(ConfigFile *file, GError **error)
{
    Section *unknown = NULL;
    GHashTableIter iterator;
    void *section, *keys;
    g_hash_table_iter_init(&iterator, file->known_keys);
    while (g_hash_table_iter_next(&iterator, &section, &keys)) {
        for (int i = 0; i < config_setting_length(section); i++) {
            Section *setting = config_setting_get_elem(section, i);
            if (!is_known(keys, setting->name) && (!unknown || setting->line < unknown->line))
                unknown = setting;
        }
    }

    /* A misspelt key is the likely cause of any other mistake, so it comes first. */
    if (unknown) {
        GPtrArray *expected = g_hash_table_lookup(file->known_keys, unknown->parent);
        g_autofree char *list = g_strjoinv(", ", (char **)expected->pdata);
        return fail(error, "%s: unknown key '%s'; the keys here are %s",
                    section_location(unknown, NULL), unknown->name, list);
    }
    return !file->first_mistake || fail(error, "%s", file->first_mistake);
}

static Section *look_up(Section *section, const char *key)
{
    if (!section)
        return NULL;
    GPtrArray *keys = g_hash_table_lookup(file_of(section)->known_keys, section);
    if (!keys) {
        keys = g_ptr_array_new_null_terminated(0, NULL, true);
        g_hash_table_insert(file_of(section)->known_keys, section, keys);
    }
    if (!is_known(keys, key))
        g_ptr_array_add(keys, (char *)key);
    return config_setting_get_member(section, key);
}

static Section *look_up_typed(Section *section, const char *key, int type, const char *expected)
{
    Section *setting = look_up(section, key);
    if (!setting || setting->type == type)
        return setting;
    section_reject(section, key, "'%s' must be %s", key, expected);
    return NULL;
}

bool section_has(Section *section, const char *key)
{
    return section && config_setting_get_member(section, key);
}

Section *section_group(Section *section, const char *key)
{
    return look_up_typed(section, key, CONFIG_TYPE_GROUP, "a group: { ... }");
}

Section *section_list_item(Section *section, const char *key, unsigned index)
{
    Section *list = look_up_typed(section, key, CONFIG_TYPE_LIST, "a list: ( { ... }, { ... } )");
    Section *item = list ? config_setting_get_elem(list, index) : NULL;
    if (!item || config_setting_is_group(item))
        return item;
    section_reject(item, NULL, "each item of '%s' must be a group: { ... }", key);
    return NULL;
}

static const char *text_of(Section *setting, const char *key)
{
    const char *text = config_setting_get_string(setting);
    if (!text)
        section_reject(setting, NULL, "'%s' must be text in double quotes", key);
    else if (!*text)
        section_reject(setting, NULL, "'%s' is empty", key);
    else if (!g_utf8_validate(text, -1, NULL))
        section_reject(setting, NULL, "'%s' is not UTF-8 text: save the file as UTF-8", key);
    else
        return text;
    return NULL;
}

const char *section_string(Section *section, const char *key, const char *fallback)
{
    Section *setting = look_up(section, key);
    const char *text = setting ? text_of(setting, key) : NULL;
    return text ? text : fallback;
}

const char *section_required_string(Section *section, const char *key)
{
    const char *text = section_string(section, key, "");
    if (!*text)
        section_reject(section, NULL, "'%s' is missing", key);
    return text;
}

const char *section_path(Section *section, const char *key, const char *fallback)
{
    const char *path = section_string(section, key, NULL);
    if (!path)
        return fallback;
    g_autofree char *file = g_canonicalize_filename(file_of(section)->path, NULL);
    g_autofree char *folder = g_path_get_dirname(file);
    return keep(section, g_canonicalize_filename(path, folder));
}

const char *const *section_strings(Section *section, const char *key)
{
    Section *setting = look_up(section, key);
    if (!setting)
        return NULL;
    bool several = config_setting_is_array(setting) || config_setting_is_list(setting);
    int count = several ? config_setting_length(setting) : 1;
    const char **texts = keep(section, g_new0(const char *, count + 1));
    for (int i = 0; i < count; i++)
        texts[i] = text_of(several ? config_setting_get_elem(setting, i) : setting, key);
    return texts;
}

int section_choice(Section *section, const char *key, const char *const *choices, int fallback)
{
    const char *text = section_string(section, key, NULL);
    if (!text)
        return fallback;
    int choice = text_index(choices, text, -1);
    if (choice >= 0)
        return choice;
    g_autofree char *list = g_strjoinv("\", \"", (char **)choices);
    section_reject(section, key, "'%s' is \"%s\" but must be one of \"%s\"", key, text, list);
    return fallback;
}

bool section_bool(Section *section, const char *key, bool fallback)
{
    Section *setting = look_up_typed(section, key, CONFIG_TYPE_BOOL, "true or false");
    return setting ? config_setting_get_bool(setting) : fallback;
}

double section_number(Section *section, const char *key, double fallback, double min, double max)
{
    Section *setting = look_up(section, key);
    if (!setting)
        return fallback;
    if (!config_setting_is_number(setting)) {
        section_reject(section, key, "'%s' must be a number, with no quotes or unit", key);
        return fallback;
    }
    double value = setting->type == CONFIG_TYPE_FLOAT ? config_setting_get_float(setting)
                                                      : (double)config_setting_get_int64(setting);
    if (value >= min && value <= max)
        return value;
    section_reject(section, key, "'%s' is %.15g but must be from %.15g to %.15g", key, value, min,
                   max);
    return fallback;
}

int section_integer(Section *section, const char *key, int fallback, int min, int max)
{
    double value = section_number(section, key, fallback, min, max);
    if (value != floor(value))
        section_reject(section, key, "'%s' is %.15g but must be a whole number", key, value);
    return (int)value;
}

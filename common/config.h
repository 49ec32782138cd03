/*
 * Strict reading of libconfig files.
 *
 * A getter never fails: it returns its fallback and the file remembers the first mistake. Ask for
 * every key that you know, then call config_file_check(), which also finds the keys that nobody
 * asked for. Strings live as long as the file. A NULL section reads as an empty one.
 */
#pragma once

#include "common/error.h"

typedef struct ConfigFile ConfigFile;
typedef struct config_setting_t Section;

ConfigFile *config_file_open(const char *path, GError **error);

/* For text that config_text_load() gave earlier. `path` only names it. */
ConfigFile *config_file_parse(const char *path, const char *text, GError **error);
void config_file_close(ConfigFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConfigFile, config_file_close)

const char *config_file_path(const ConfigFile *file);
Section *config_file_root(ConfigFile *file);

/* The error reads "FILE:LINE: cause". */
bool config_file_check(ConfigFile *file, GError **error);

bool section_has(Section *section, const char *key);
Section *section_group(Section *section, const char *key);

/* Item `index` of a list of groups, or NULL past its end. */
Section *section_list_item(Section *section, const char *key, unsigned index);

const char *section_string(Section *section, const char *key, const char *fallback);
const char *section_required_string(Section *section, const char *key);

/* A relative path starts from the file's own folder. */
const char *section_path(Section *section, const char *key, const char *fallback);

/* One string or several, ending in NULL; NULL if the key is absent. */
const char *const *section_strings(Section *section, const char *key);

/* The index in `choices`, which ends in NULL. */
int section_choice(Section *section, const char *key, const char *const *choices, int fallback);

bool section_bool(Section *section, const char *key, bool fallback);
double section_number(Section *section, const char *key, double fallback, double min, double max);
int section_integer(Section *section, const char *key, int fallback, int min, int max);

/* Both point at the key, or at the section if the key is NULL or absent. */
const char *section_location(Section *section, const char *key);
void section_reject(Section *section, const char *key, const char *format, ...) G_GNUC_PRINTF(3, 4);

#include "dom0d/xen/xl_files.h"

#include "common/files.h"
#include "dom0d/move/storage.h"

#include <errno.h>
#include <libxlutil.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_DEFINITION_SIZE = 256 << 10,
};

/* xl takes a key's last value, so pinning is changed by adding to the admin's text, not editing. */
static const char PINNING_HEADING[] = "\n# Added by Lifeboat, to fit this host's CPUs.\n";

static char *read_definition(const char *path)
{
    struct stat status;
    char *text = NULL;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size < MAX_DEFINITION_SIZE)
        g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* A copy of a key's value, "" for a list, or NULL. */
static char *read_key(const char *text, const char *key)
{
    g_autofree char *complaints = NULL;
    FILE *report = open_memstream(&complaints, &(size_t){0});
    XLU_Config *config = xlu_cfg_init(report, "");
    const char *value = "";
    int status = xlu_cfg_readdata(config, text, strlen(text));
    if (status == 0)
        status = xlu_cfg_get_string(config, key, &value, true) == ESRCH;
    char *copy = status == 0 ? g_strdup(value) : NULL;
    xlu_cfg_destroy(config);
    fclose(report);
    return copy;
}

static bool defines(const char *path, const Wire__Guest *guest)
{
    g_autofree char *text = read_definition(path);
    g_autofree char *name = text ? read_key(text, "name") : NULL;
    g_autofree char *uuid = name ? read_key(text, "uuid") : NULL;
    return g_strcmp0(name, guest->name) == 0 ||
           (uuid && g_ascii_strcasecmp(uuid, guest->uuid) == 0);
}

static char *find_in(const char *folder, const char *suffix, const Wire__Guest *guest)
{
    g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (*name != '.' && g_str_has_suffix(name, suffix) && defines(path, guest))
            return g_steal_pointer(&path);
    }
    return NULL;
}

char *xl_files_find_autostart(const MigrationSettings *settings, const Wire__Guest *guest)
{
    return find_in(settings->xl_autostart, "", guest);
}

void xl_files_read(const MigrationSettings *settings, const Wire__Guest *guest,
                   Wire__Definition *definition)
{
    g_autofree char *entry = xl_files_find_autostart(settings, guest);
    g_autofree char *path = NULL;
    if (entry) {
        g_autofree char *link = g_file_read_link(entry, NULL);
        definition->autostart = true;
        definition->autostart_name = g_path_get_basename(entry);
        wire_set_string(&definition->autostart_link, link);
        path = g_canonicalize_filename(link ? link : entry, settings->xl_autostart);
    } else {
        path = find_in(settings->xl_definitions, ".cfg", guest);
    }
    g_autofree char *text = path ? read_definition(path) : NULL;
    wire_set_string(&definition->path, path);
    wire_set_string(&definition->text, text);
}

bool xl_files_disable_autostart(const MigrationSettings *settings, const Wire__Offer *offer,
                                GError **error)
{
    for (;;) {
        g_autofree char *entry = xl_files_find_autostart(settings, offer->guest);
        if (!entry)
            return true;
        if (!file_remove(entry, error))
            return false;
    }
}

static bool make_link(const char *target, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0755) < 0 || (unlink(path) < 0 && errno != ENOENT) ||
        symlink(target, path) < 0)
        return fail_errno(error, "cannot make %s", path);
    return file_sync_name(path, error);
}

/* A definition may hold a VNC password. */
static bool write_definition(const char *path, const char *text, GError **error)
{
    return file_write(path, text, strlen(text), 0600, error);
}

bool xl_files_restore_autostart(const MigrationSettings *settings, const Wire__Offer *offer,
                                GError **error)
{
    const Wire__Definition *definition = offer->definition;
    g_autofree char *path =
        g_build_filename(settings->xl_autostart, definition->autostart_name, NULL);
    if (defines(path, offer->guest))
        return true;
    return *definition->autostart_link ? make_link(definition->autostart_link, path, error)
                                       : write_definition(path, definition->text, error);
}

bool xl_files_remove(const MigrationSettings *settings, const Wire__Offer *offer, GError **error)
{
    const char *path = offer->definition->path;
    g_autofree char *folder = g_path_get_dirname(path);
    bool this_hosts_alone =
        g_str_equal(folder, settings->xl_definitions) && !storage_is_on_cluster_file_system(folder);
    return xl_files_disable_autostart(settings, offer, error) &&
           (!this_hosts_alone || !defines(path, offer->guest) || file_remove(path, error));
}

/* Under the name that the file had on the source, unless something else has that name here. */
static char *place_in(const char *folder, const char *original, const Wire__Guest *guest)
{
    g_autofree char *name = g_path_get_basename(original);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    struct stat status;
    if (lstat(path, &status) < 0 || defines(path, guest))
        return g_steal_pointer(&path);
    return g_strdup_printf("%s/%s.cfg", folder, guest->uuid);
}

static char *fit_pinning(const Wire__Offer *offer)
{
    GString *text = g_string_new(offer->definition->text);
    g_autofree char *pattern = g_strconcat(PINNING_HEADING, "(cpus(_soft)? = .*\n)*", NULL);
    g_autoptr(GRegex) earlier = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *original = g_regex_replace_literal(earlier, text->str, -1, 0, "", 0, NULL);
    g_string_assign(text, original);

    g_autofree char *hard = read_key(original, "cpus");
    g_autofree char *soft = read_key(original, "cpus_soft");
    if (hard || soft || offer->n_vcpu_pins)
        g_string_append(text, PINNING_HEADING);
    for (size_t i = 0; i < offer->n_vcpu_pins; i++)
        g_string_append_printf(text, "%s\"%s\"%s", i ? ", " : "cpus = [",
                               *offer->vcpu_pins[i] ? offer->vcpu_pins[i] : "all",
                               i + 1 < offer->n_vcpu_pins ? "" : "]\n");
    if (hard && !offer->n_vcpu_pins)
        g_string_append(text, "cpus = \"all\"\n");
    if (soft)
        g_string_append(text, "cpus_soft = \"all\"\n");
    return g_string_free(text, false);
}

bool xl_files_install(const MigrationSettings *settings, const Wire__Offer *offer, GError **error)
{
    if (!*offer->definition->text)
        return true;
    g_autofree char *path =
        place_in(settings->xl_definitions, offer->definition->path, offer->guest);
    g_autofree char *text = fit_pinning(offer);
    g_autofree char *present = read_definition(path);
    if (g_strcmp0(present, text) == 0)
        return true;
    g_autofree char *backup = g_strconcat(path, ".before-lifeboat", NULL);
    return (!present || write_definition(backup, present, error)) &&
           write_definition(path, text, error);
}

bool xl_files_install_autostart(const MigrationSettings *settings, const Wire__Offer *offer,
                                GError **error)
{
    const Wire__Definition *definition = offer->definition;
    g_autofree char *file = place_in(settings->xl_definitions, definition->path, offer->guest);
    g_autofree char *entry =
        place_in(settings->xl_autostart, definition->autostart_name, offer->guest);
    return make_link(file, entry, error);
}

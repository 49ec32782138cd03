/* The subcommands that need no controller. None of them replaces a file. */
#include "controller/command/command.h"

#include "common/config_text.h"
#include "common/defaults.h"
#include "common/host_settings.h"
#include "common/hostlist.h"
#include "controller/command/authority.h"
#include "controller/model/settings.h"

static char *path_in(const Invocation *invocation, const char *name)
{
    return g_strdup_printf("%s/%s",
                           invocation->directory ? invocation->directory : CONFIG_DIRECTORY, name);
}

static bool make_folder_for(const char *path, int mode, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    return g_mkdir_with_parents(folder, mode) == 0 || fail_errno(error, "cannot make %s", folder);
}

static void note_file(json_t *files, const char *path, bool created)
{
    g_autofree char *name = g_filename_display_name(path);
    json_array_append_new(files, json_pack("{s:s s:b}", "path", name, "created", created));
}

static bool issue_if_missing(const Authority *authority, Role role, const char *name,
                             const char *path, json_t *files, GError **error)
{
    bool missing = !g_file_test(path, G_FILE_TEST_EXISTS);
    note_file(files, path, missing);
    return !missing || authority_issue(authority, role, name, path, error);
}

static int report_files(const Invocation *invocation, json_t *files, const char *next_step)
{
    if (invocation->json) {
        g_autoptr(json_t) report = json_pack("{s:O}", "files", files);
        print_json(report);
        return EXIT_SUCCESS;
    }
    size_t i;
    json_t *file;
    json_array_foreach (files, i, file)
        print_line("%s %s", json_flag(file, "created") ? "Made" : "Kept", json_text(file, "path"));
    print_line("%s", next_step);
    return EXIT_SUCCESS;
}

static bool create_cluster(const Invocation *invocation, json_t *files, GError **error)
{
    g_autofree char *path = path_in(invocation, "authority.pem");
    g_autofree char *controller = path_in(invocation, "controller.pem");
    g_autofree char *admin = path_in(invocation, "admin.pem");
    bool missing = !g_file_test(path, G_FILE_TEST_EXISTS);
    if (missing &&
        (g_file_test(controller, G_FILE_TEST_EXISTS) || g_file_test(admin, G_FILE_TEST_EXISTS)))
        return fail(
            error,
            "%s is missing, but its credentials are here: restore it, or remove them to start anew",
            path);

    note_file(files, path, missing);
    g_auto(Authority) authority = {0};
    return make_folder_for(path, 0755, error) &&
           (missing ? authority_create : authority_load)(&authority, path, error) &&
           issue_if_missing(&authority, ROLE_CONTROLLER, "controller", controller, files, error) &&
           issue_if_missing(&authority, ROLE_ADMIN, "admin", admin, files, error);
}

int setup_init(const Invocation *invocation)
{
    g_autoptr(json_t) files = json_array();
    g_autoptr(GError) error = NULL;
    if (!create_cluster(invocation, files, &error))
        return command_failure(invocation, error);
    return report_files(invocation, files, "Next: lifeboat enrol 'node[01-16]'");
}

static bool add_hosts(const char *list, GPtrArray *hosts, GError **error)
{
    unsigned first = hosts->len;
    if (!hostlist_expand(list, hosts, error))
        return false;
    for (unsigned i = first; i < hosts->len; i++) {
        const char *name = hosts->pdata[i];
        if (!g_regex_match_simple("^[A-Za-z0-9][\\w.-]{0,63}$", name, G_REGEX_RAW, 0))
            return fail(error,
                        "'%s' is not a host's name: use up to 64 letters, digits, '.', '-' and '_'",
                        name);
    }
    return true;
}

/* One host or list a line. A second column is refused: it could be an address, a rack or a host. */
static bool add_hosts_from(const char *path, GPtrArray *hosts, GError **error)
{
    g_autofree char *text = config_text_read(path, error);
    if (!text)
        return false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int i = 0; lines[i]; i++) {
        char *line = g_strstrip(g_strdelimit(lines[i], "#", '\0'));
        if (strpbrk(line, " \t") ? fail(error, "expected one host, or one list without spaces")
                                 : add_hosts(line, hosts, error))
            continue;
        g_prefix_error(error, "%s:%d: ", path, i + 1);
        return false;
    }
    return true;
}

static bool enrol_hosts(const Invocation *invocation, json_t *files, GError **error)
{
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    for (char **list = invocation->operands; *list; list++) {
        if (!add_hosts(*list, hosts, error))
            return false;
    }
    if (invocation->from && !add_hosts_from(invocation->from, hosts, error))
        return false;
    if (hosts->len == 0)
        return fail(error, "name the hosts to enrol, as in: lifeboat enrol 'node[01-16]'");

    g_autofree char *authority_path = path_in(invocation, "authority.pem");
    g_auto(Authority) authority = {0};
    if (!authority_load(&authority, authority_path, error))
        return false;
    for (unsigned i = 0; i < hosts->len; i++) {
        g_autofree char *file = g_strdup_printf("hosts/%s.pem", (char *)hosts->pdata[i]);
        g_autofree char *path = path_in(invocation, file);
        if (!make_folder_for(path, 0700, error) ||
            !issue_if_missing(&authority, ROLE_HOST, hosts->pdata[i], path, files, error))
            return false;
    }
    return true;
}

int setup_enrol(const Invocation *invocation)
{
    g_autoptr(json_t) files = json_array();
    g_autoptr(GError) error = NULL;
    if (!enrol_hosts(invocation, files, &error))
        return command_failure(invocation, error);
    return report_files(invocation, files,
                        "Next: copy each file to its host as " CONFIG_DIRECTORY
                        "/host.pem, with mode 600.");
}

int setup_check_config(const Invocation *invocation)
{
    const char *path = invocation->operands[0];
    g_autoptr(GError) error = NULL;
    ConfigFile *file = config_file_open(path, &error);
    bool for_host = file && host_settings_recognize(file);
    g_autoptr(HostSettings) host = for_host ? host_settings_read(file, &error) : NULL;
    g_autoptr(Settings) controller = file && !for_host ? settings_read(file, &error) : NULL;
    if (error)
        return command_failure(invocation, error);

    const char *program = for_host ? "lifeboat-dom0d" : "lifeboat-controller";
    g_autoptr(json_t) report = json_pack("{s:s}", "program", program);
    if (invocation->json)
        print_json(report);
    else
        print_line("%s is a valid configuration for %s.", path, program);
    return EXIT_SUCCESS;
}

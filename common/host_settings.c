#include "common/host_settings.h"

#include "common/defaults.h"

static void read_ipmi(Section *group, IpmiSettings *ipmi)
{
    static const char *const interfaces[] = {"local", "lan", NULL};
    static const char *const lan_keys[] = {"address", "port", "user", "password_file"};

    ipmi->lan = section_choice(group, "interface", interfaces, 0);
    ipmi->device = section_integer(group, "device", 0, 0, 255);
    ipmi->address = ipmi->lan ? section_required_string(group, "address")
                              : section_string(group, "address", NULL);
    ipmi->port = section_integer(group, "port", 623, 1, MAX_PORT);
    ipmi->user = section_string(group, "user", "");
    ipmi->password_file = section_path(group, "password_file", NULL);
    ipmi->scan_ipmb = section_bool(group, "scan_ipmb", false);
    ipmi->timeout = section_number(group, "timeout", 30, 0.1, 600);

    for (size_t i = 0; i < G_N_ELEMENTS(lan_keys); i++) {
        if (!ipmi->lan && section_has(group, lan_keys[i]))
            section_reject(group, lan_keys[i], "'%s' needs interface = \"lan\"", lan_keys[i]);
    }
    if (ipmi->lan && section_has(group, "device"))
        section_reject(group, "device", "'device' needs interface = \"local\"");
}

static void read_gmond(Section *group, GmondSettings *gmond)
{
    gmond->address = section_string(group, "address", "127.0.0.1");
    gmond->port = section_integer(group, "port", 8649, 1, MAX_PORT);
    gmond->host = section_string(group, "host", g_get_host_name());
    gmond->timeout = section_number(group, "timeout", 10, 0.1, 600);
}

static void read_migration(Section *group, MigrationSettings *migration)
{
    migration->address = section_string(group, "address", NULL);
    migration->port = section_integer(group, "port", DEFAULT_MIGRATION_PORT, 1, MAX_PORT);
    migration->link_timeout = section_number(group, "link_timeout", 15, 1, 600);
    migration->shared_disks = section_strings(group, "shared_disks");
    migration->xl_definitions = section_path(group, "xl_definitions", "/etc/xen");
    migration->xl_autostart = section_path(group, "xl_autostart", "/etc/xen/auto");
}

bool host_settings_recognize(ConfigFile *file)
{
    static const char *const own_keys[] = {"controller", "ipmi",     "gmond",
                                           "migration",  "interval", "backlog_mib"};
    for (size_t i = 0; i < G_N_ELEMENTS(own_keys); i++) {
        if (section_has(config_file_root(file), own_keys[i]))
            return true;
    }
    return false;
}

HostSettings *host_settings_load(const char *path, GError **error)
{
    ConfigFile *file = config_file_open(path, error);
    return file ? host_settings_read(file, error) : NULL;
}

HostSettings *host_settings_read(ConfigFile *file, GError **error)
{
    g_autoptr(HostSettings) settings = g_new0(HostSettings, 1);
    settings->file = file;

    Section *root = config_file_root(file);
    Section *controller = section_group(root, "controller");
    settings->controller_address = section_required_string(controller, "address");
    settings->controller_port = section_integer(controller, "port", DEFAULT_HOST_PORT, 1, MAX_PORT);
    settings->credential = section_path(root, "credential", CONFIG_DIRECTORY "/host.pem");
    settings->state_directory = section_path(root, "state_directory", STATE_DIRECTORY "/dom0d");
    settings->interval = section_number(root, "interval", 5, 0.1, 3600);
    settings->backlog_bytes = section_number(root, "backlog_mib", 4, 0.01, 1024) * (1 << 20);
    read_migration(section_group(root, "migration"), &settings->migration);

    settings->has_ipmi = section_has(root, "ipmi");
    read_ipmi(section_group(root, "ipmi"), &settings->ipmi);
    settings->has_gmond = section_has(root, "gmond");
    read_gmond(section_group(root, "gmond"), &settings->gmond);

    return config_file_check(file, error) ? g_steal_pointer(&settings) : NULL;
}

void host_settings_free(HostSettings *settings)
{
    config_file_close(settings->file);
    g_free(settings);
}

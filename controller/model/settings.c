#include "controller/model/settings.h"

#include "common/defaults.h"
#include "common/hostlist.h"
#include "controller/model/thresholds.h"

const char *const mode_names[] = {"auto", "advise", NULL};

static const double DAY = 86400;

/* docs/planning.md gives the reasons for these. */
static const HostProfile DEFAULT_PROFILE = {
    .pool = "default",
    .longest_pause = 15,
    .stage_time = 1800,
    .link_speed = 1000 * MBIT,
};

typedef struct {
    Section *section;
    GHashTable *names;   /* NULL where the group holds every host */
    GPtrArray *patterns; /* the names with * or ? */
    GArray *rules;
} Group;

static void group_free(void *data)
{
    Group *group = data;
    g_clear_pointer(&group->names, g_hash_table_unref);
    g_ptr_array_unref(group->patterns);
    g_array_unref(group->rules);
    g_free(group);
}

static double read_speed(Section *section, const char *key, double fallback, double min_mbits)
{
    return MBIT * section_number(section, key, fallback / MBIT, min_mbits, MAX_MBITS);
}

/* What a group leaves out stays as it is. */
static void apply_group(Section *section, HostProfile *profile)
{
    profile->rack = section_string(section, "rack", profile->rack);
    profile->pool = section_string(section, "pool", profile->pool);
    profile->migration_address =
        section_string(section, "migration_address", profile->migration_address);
    profile->mode = section_choice(section, "mode", mode_names, profile->mode);
    profile->spare = section_bool(section, "spare", profile->spare);
    profile->share_cores = section_bool(section, "share_cores", profile->share_cores);
    profile->longest_pause =
        section_number(section, "longest_pause", profile->longest_pause, 0.1, DAY);
    profile->stage_time = section_number(section, "stage_time", profile->stage_time, 0, DAY);
    profile->link_speed = read_speed(section, "link_speed", profile->link_speed, 1);
    profile->bandwidth = read_speed(section, "bandwidth", profile->bandwidth, 0);
    if (profile->bandwidth > 0 && profile->bandwidth < MBIT)
        section_reject(section, "bandwidth", "'bandwidth' is in Mbit/s: at least 1, or 0 for none");

    Policy *policy = &profile->policy;
    policy->persistence =
        section_integer(section, "persistence", policy->persistence, 1, MAX_PERSISTENCE);
    if (section_has(section, "persistence"))
        policy->patience = INFINITY;
    Section *forecast = section_group(section, "forecast");
    policy->forecast_evidence =
        section_number(forecast, "evidence", policy->forecast_evidence, 5, 40);
    policy->forecast_window = section_number(forecast, "window", policy->forecast_window, 10, DAY);
    policy->forecast_horizon =
        section_number(forecast, "horizon", policy->forecast_horizon, 0, DAY);
}

static Group *add_group(Settings *settings, Section *section)
{
    apply_group(section, &(HostProfile){0}); /* to find its mistakes now */
    Group *group = g_new0(Group, 1);
    group->section = section;
    group->patterns = g_ptr_array_new_with_free_func(g_free);
    group->rules = thresholds_read(section);
    g_ptr_array_add(settings->groups, group);
    return group;
}

static void check_address_of_several(Section *section)
{
    if (!strstr(section_string(section, "migration_address", "%h"), "%h"))
        section_reject(section, "migration_address",
                       "several hosts cannot share one migration address: put %%h in it");
}

static void read_members(Group *group)
{
    const char *const *lists = section_strings(group->section, "hosts");
    if (!lists)
        section_reject(group->section, NULL, "a group needs 'hosts'");

    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    while (lists && *lists && hostlist_expand(*lists, names, &error))
        lists++;
    if (error)
        section_reject(group->section, "hosts", "%s", error->message);

    group->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < names->len; i++) {
        g_autofree char *written = names->pdata[i];
        char *name = g_ascii_strdown(written, -1);
        if (strpbrk(name, "*?"))
            g_ptr_array_add(group->patterns, g_strdup(name));
        g_hash_table_add(group->names, name);
    }

    if (names->len > 1 || group->patterns->len > 0)
        check_address_of_several(group->section);
}

static bool group_holds(const Group *group, const char *host)
{
    if (!group->names || g_hash_table_contains(group->names, host))
        return true;
    for (unsigned i = 0; i < group->patterns->len; i++) {
        if (g_pattern_match_simple(group->patterns->pdata[i], host))
            return true;
    }
    return false;
}

static void read_notify(Section *root, Settings *settings)
{
    Section *notify = section_group(root, "notify");
    const char *command = section_required_string(notify, "command");
    settings->notify_timeout = section_number(notify, "timeout", 30, 0.1, 3600);
    g_autoptr(GError) error = NULL;
    if (*command && !g_shell_parse_argv(command, NULL, &settings->notify, &error))
        section_reject(notify, "command", "%s", error->message);
}

static void read_limits(Section *section, MoveLimits *limits)
{
    const int most = 100000;
    limits->per_source = section_integer(section, "moves_per_source", 1, 1, most);
    limits->per_target = section_integer(section, "moves_per_target", 1, 1, most);
    limits->per_cluster = section_integer(section, "moves_per_cluster", 4, 1, most);
    limits->stages = section_integer(section, "stages", 8, 1, most);
    limits->per_guest_hourly = section_integer(section, "moves_per_guest_hourly", 3, 1, most);
    limits->hosts_hourly = section_integer(section, "hosts_emptied_hourly", 0, 1, most);
    limits->reload_hosts = section_integer(section, "hosts_failed_by_reload", 1, 0, most);
}

static void read_daemon(Section *root, Settings *settings)
{
    Section *listen = section_group(root, "listen");
    settings->listen_address = section_string(listen, "address", NULL);
    settings->host_port = section_integer(listen, "host_port", DEFAULT_HOST_PORT, 1, MAX_PORT);
    settings->api_port = section_integer(listen, "api_port", DEFAULT_API_PORT, 1, MAX_PORT);
    if (settings->host_port == settings->api_port)
        section_reject(listen, "api_port", "host_port and api_port must differ");

    settings->credential = section_path(root, "credential", CONFIG_DIRECTORY "/controller.pem");
    settings->state_directory =
        section_path(root, "state_directory", STATE_DIRECTORY "/controller");
    settings->flush_interval = section_number(root, "flush_interval", 60, 1, 3600);
    settings->silent_after = section_number(root, "silent_after", 15, HEARTBEAT_SECONDS + 1, 3600);
    settings->down_after = section_number(root, "down_after", MAX(60, settings->silent_after),
                                          settings->silent_after, DAY);
    settings->retry_after = section_number(root, "retry_after", 30, 1, 3600);
}

Settings *settings_read(ConfigFile *file, GError **error)
{
    g_autoptr(Settings) settings = g_new0(Settings, 1);
    settings->file = file;
    settings->groups = g_ptr_array_new_with_free_func(group_free);

    Section *root = config_file_root(file);
    read_daemon(root, settings);
    read_notify(root, settings);
    read_limits(section_group(root, "limits"), &settings->limits);
    settings->excluded_guests = section_strings(root, "exclude_guests");

    add_group(settings, root);
    check_address_of_several(root);
    Section *item;
    for (unsigned i = 0; (item = section_list_item(root, "groups", i)); i++)
        read_members(add_group(settings, item));
    return config_file_check(file, error) ? g_steal_pointer(&settings) : NULL;
}

Settings *settings_load(const char *path, GError **error)
{
    ConfigFile *file = config_file_open(path, error);
    return file ? settings_read(file, error) : NULL;
}

void settings_free(Settings *settings)
{
    g_ptr_array_unref(settings->groups);
    g_strfreev(settings->notify);
    config_file_close(settings->file);
    g_free(settings);
}

HostProfile *settings_profile(const Settings *settings, const char *host)
{
    HostProfile *profile = g_new(HostProfile, 1);
    *profile = DEFAULT_PROFILE;
    profile->policy = default_policy;
    g_autofree char *name = g_ascii_strdown(host, -1);
    g_autoptr(GArray) rules = g_array_new(false, false, sizeof(Rule));
    for (unsigned i = 0; i < settings->groups->len; i++) {
        const Group *group = settings->groups->pdata[i];
        if (group_holds(group, name)) {
            apply_group(group->section, profile);
            g_array_append_vals(rules, group->rules->data, group->rules->len);
        }
    }
    profile->policy.rules = g_array_steal(rules, &profile->policy.n_rules);
    return profile;
}

void host_profile_free(HostProfile *profile)
{
    g_free((Rule *)profile->policy.rules);
    g_free(profile);
}

bool settings_exclude_guest(const Settings *settings, const Wire__Guest *guest)
{
    for (const char *const *pattern = settings->excluded_guests; pattern && *pattern; pattern++) {
        if (g_pattern_match_simple(*pattern, guest->name) ||
            g_ascii_strcasecmp(*pattern, guest->uuid) == 0)
            return true;
    }
    return false;
}

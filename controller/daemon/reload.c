/* New settings, all at once or not at all. */
#include "controller/daemon/controller.h"

#include "common/text.h"

enum {
    NAMED_HOSTS = 10,
};

static bool needs_restart(const Settings *old, const Settings *new)
{
    return g_strcmp0(old->listen_address, new->listen_address) != 0 ||
           old->host_port != new->host_port || old->api_port != new->api_port ||
           !g_str_equal(old->credential, new->credential) ||
           !g_str_equal(old->state_directory, new->state_directory);
}

/* Also a host that is failing already, if the mode that held its guests back is lifted. */
static bool would_turn_failing(Controller *controller, Host *host, const HostProfile *profile)
{
    if ((host->health == HEALTH_FAILING || host->condemned) &&
        (host->profile->mode == MODE_AUTO || profile->mode != MODE_AUTO))
        return false;
    return host->condemned ||
           host_model_preview(member_of(controller, host)->model, &profile->policy,
                              controller_now(controller)) == HEALTH_FAILING;
}

static bool check_harmless(Controller *controller, const Settings *settings, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    int count = 0;
    for (unsigned i = 0; i < controller->cluster->hosts->len; i++) {
        Host *host = controller->cluster->hosts->pdata[i];
        g_autoptr(HostProfile) profile = settings_profile(settings, host->name);
        if (would_turn_failing(controller, host, profile) && count++ < NAMED_HOSTS)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", host->name);
    }
    /* The limit in force, so that one careless edit cannot lift it too. */
    return count <= controller->settings->limits.reload_hosts ||
           fail(error,
                "the new settings would make %d hosts failing (%s%s); "
                "if that is meant, run 'lifeboat reload --confirm'",
                count, names->str, count > NAMED_HOSTS ? ", ..." : "");
}

static void apply(Controller *controller, Settings *settings)
{
    g_autoptr(Settings) old = controller->settings;
    controller->cluster->settings = controller->settings = settings;
    for (unsigned i = 0; i < controller->cluster->hosts->len; i++) {
        Member *member = member_of(controller, controller->cluster->hosts->pdata[i]);
        g_autoptr(HostProfile) old_profile = member->host->profile;
        member->host->profile = settings_profile(settings, member->host->name);
        health_follow_profile(member);
    }
    health_review_all(controller);
    controller_review_soon(controller);
}

static bool try_reload(Controller *controller, bool confirmed, GError **error)
{
    const char *path = config_file_path(controller->settings->file);
    g_autoptr(Settings) settings = settings_load(path, error);
    if (!settings)
        return false;
    if (needs_restart(controller->settings, settings))
        return fail(error, "%s: a new listen, credential or state_directory needs a restart", path);
    if (!confirmed && !check_harmless(controller, settings, error))
        return false;
    controller_event(controller, WIRE__SEVERITY__INFO, "settings", NULL, NULL, "reloaded %s", path);
    apply(controller, g_steal_pointer(&settings));
    return true;
}

bool controller_reload(Controller *controller, bool confirmed, GError **error)
{
    g_autoptr(GError) problem = NULL;
    bool reloaded = try_reload(controller, confirmed, &problem);
    text_replace(&controller->reload_problem, reloaded ? NULL : problem->message);
    if (reloaded)
        return true;
    controller_event(controller, WIRE__SEVERITY__WARNING, "settings", NULL, NULL,
                     "the old settings stay in force: %s", problem->message);
    return fail(error, "%s", problem->message);
}

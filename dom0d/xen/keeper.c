/*
 * Carries out on_reboot, on_poweroff and on_crash for one xl guest.
 *
 * libxl leaves that to the process that made the guest, and xl's own gives up once the guest has
 * been suspended. So a guest that has moved, or come back from a failed move, gets a keeper. Like
 * xl's, it is a process of its own that needs no daemon. A mark in the domain's user data, which
 * goes with the domain, lets the daemon replace a keeper that was killed.
 */
#include "dom0d/xen/xen.h"

#include "common/files.h"
#include "common/process.h"
#include "dom0d/detach.h"

#include <errno.h>

static const char MARK[] = "lifeboat-keeper";
static const char DUMP_DIRECTORY[] = "/var/lib/xen/dump";

static char *lock_path(Hypervisor *xen, const char *uuid)
{
    g_autofree char *folder = g_build_filename(xen->settings->state_directory, "keepers", NULL);
    g_mkdir_with_parents(folder, 0700);
    return g_build_filename(folder, uuid, NULL);
}

static bool mark(Hypervisor *xen, uint32_t domid, GError **error)
{
    int status = libxl_userdata_store(xen->xl, domid, MARK, (const uint8_t *)MARK, sizeof MARK);
    return xen_check(xen, status, "mark the guest as kept", error);
}

static bool start_unless_running(Hypervisor *xen, const char *uuid, GError **error)
{
    g_autofree char *lock = lock_path(xen, uuid);
    return detach_is_running(lock) || detach_run(xen->settings, "--keep", uuid, -1, error);
}

bool keeper_adopt(Hypervisor *xen, uint32_t domid, const char *uuid, GError **error)
{
    return mark(xen, domid, error) && start_unless_running(xen, uuid, error);
}

void keeper_restart_if_missing(Hypervisor *xen, uint32_t domid, const char *uuid)
{
    g_autoptr(GError) error = NULL;
    if (xen_has_userdata(xen, domid, MARK) && !start_unless_running(xen, uuid, &error))
        g_warning("cannot start a keeper: %s", error->message);
}

/* Returns when the domain shuts down, with the reason, or is destroyed. */
static bool await_end(Hypervisor *xen, uint32_t domid, libxl_shutdown_reason *reason,
                      GError **error)
{
    libxl_evgen_domain_death *watch;
    if (!xen_check(xen, libxl_evenable_domain_death(xen->xl, domid, 0, &watch), "watch the guest",
                   error))
        return false;
    libxl_event *event = NULL;
    int status = libxl_event_wait(xen->xl, &event, LIBXL_EVENTMASK_ALL, NULL, NULL);
    libxl_evdisable_domain_death(xen->xl, watch);
    *reason = status == 0 && event->type == LIBXL_EVENT_TYPE_DOMAIN_SHUTDOWN
                  ? event->u.domain_shutdown.shutdown_reason
                  : LIBXL_SHUTDOWN_REASON_UNKNOWN;
    libxl_event_free(xen->xl, event);
    return xen_check(xen, status, "watch the guest", error);
}

static libxl_action_on_shutdown action_for(const libxl_domain_config *config,
                                           libxl_shutdown_reason reason)
{
    switch (reason) {
    case LIBXL_SHUTDOWN_REASON_REBOOT:
        return config->on_reboot;
    case LIBXL_SHUTDOWN_REASON_CRASH:
        return config->on_crash;
    case LIBXL_SHUTDOWN_REASON_WATCHDOG:
        return config->on_watchdog;
    case LIBXL_SHUTDOWN_REASON_SOFT_RESET:
        return config->on_soft_reset;
    default:
        return config->on_poweroff;
    }
}

static bool run(Hypervisor *xen, uint32_t domid, GError **error)
{
    return mark(xen, domid, error) &&
           xen_check(xen, libxl_domain_unpause(xen->xl, domid, NULL), "unpause the guest", error);
}

static bool create(Hypervisor *xen, libxl_domain_config *config, GError **error)
{
    uint32_t domid = INVALID_DOMID;
    int status = libxl_domain_create_new(xen->xl, config, &domid, NULL, NULL);
    return xen_check(xen, status, "start the guest again", error) && run(xen, domid, error);
}

static bool set_aside(Hypervisor *xen, uint32_t domid, libxl_domain_config *config, GError **error)
{
    libxl_uuid uuid;
    libxl_uuid_generate(&uuid);
    g_autofree char *suffix = g_strdup_printf("-preserved-%u", domid);
    libxl_userdata_unlink(xen->xl, domid, MARK);
    return xen_check(xen, libxl_domain_preserve(xen->xl, domid, &config->c_info, suffix, uuid),
                     "rename the guest", error);
}

static void dump_core(Hypervisor *xen, uint32_t domid, const char *name)
{
    g_autofree char *file = g_path_get_basename(name);
    g_autofree char *path = g_build_filename(DUMP_DIRECTORY, file, NULL);
    g_autoptr(GError) error = NULL;
    if (!xen_check(xen, libxl_domain_core_dump(xen->xl, domid, path, NULL), "dump core", &error))
        g_warning("%s: %s", name, error->message);
}

static bool handle_shutdown(Hypervisor *xen, uint32_t domid, libxl_shutdown_reason reason,
                            GError **error)
{
    g_auto(libxl_domain_config) config;
    if (!xen_read_config(xen, domid, &config, error))
        return false;
    libxl_action_on_shutdown action = action_for(&config, reason);
    g_message("%s: %s, so %s", config.c_info.name, libxl_shutdown_reason_to_string(reason),
              libxl_action_on_shutdown_to_string(action));

    if (action == LIBXL_ACTION_ON_SHUTDOWN_PRESERVE)
        return xen_check(xen, libxl_userdata_unlink(xen->xl, domid, MARK), "let the guest be",
                         error);
    if (action == LIBXL_ACTION_ON_SHUTDOWN_RESTART_RENAME)
        return set_aside(xen, domid, &config, error) && create(xen, &config, error);
    if (action == LIBXL_ACTION_ON_SHUTDOWN_SOFT_RESET)
        return xen_check(xen, libxl_domain_soft_reset(xen->xl, &config, domid, NULL, NULL),
                         "reset the guest", error) &&
               run(xen, domid, error);

    if (action == LIBXL_ACTION_ON_SHUTDOWN_COREDUMP_DESTROY ||
        action == LIBXL_ACTION_ON_SHUTDOWN_COREDUMP_RESTART)
        dump_core(xen, domid, config.c_info.name);
    bool restart = action == LIBXL_ACTION_ON_SHUTDOWN_RESTART ||
                   action == LIBXL_ACTION_ON_SHUTDOWN_COREDUMP_RESTART;
    return xen_check(xen, libxl_domain_destroy(xen->xl, domid, NULL), "destroy the guest", error) &&
           (!restart || create(xen, &config, error));
}

bool hypervisor_keep(Hypervisor *xen, const char *uuid, GError **error)
{
    g_autofree char *path = lock_path(xen, uuid);
    g_autoptr(GError) lock_error = NULL;
    auto_close int lock = process_lock(path, 1, &lock_error);
    if (lock < 0)
        return lock_error->code == EWOULDBLOCK || fail(error, "%s", lock_error->message);

    Wire__MoveOrder wanted = WIRE__MOVE_ORDER__INIT;
    wanted.guest_uuid = (char *)uuid;
    Domain domain;
    while (hypervisor_find(xen, &wanted, &domain, error)) {
        if (!domain.present || !xen_has_userdata(xen, domain.domid, MARK))
            return true;
        libxl_shutdown_reason reason;
        if (!await_end(xen, domain.domid, &reason, error))
            return false;
        if (reason == LIBXL_SHUTDOWN_REASON_SUSPEND || reason == LIBXL_SHUTDOWN_REASON_UNKNOWN)
            g_usleep(G_USEC_PER_SEC); /* until it is resumed or gone */
        else if (!handle_shutdown(xen, domain.domid, reason, error))
            return false;
    }
    return false;
}

/* Moves guests that xl made, through libxl. */
#include "dom0d/xen/xen.h"

#include "common/files.h"
#include "dom0d/xen/xl_files.h"

#include <sys/socket.h>

static int open_stream(Hypervisor *xen, Transfer *transfer, const Wire__MoveRecord *move,
                       GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        fail_errno(error, "cannot make a socket pair");
        return -1;
    }
    int buffer = XL_BUFFER_BYTES / 2; /* which the kernel doubles */
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        setsockopt(ends[i], SOL_SOCKET, SO_SNDBUFFORCE, &buffer, sizeof buffer);
    xen_start_transfer(xen, transfer, move, ends[1]);
    return ends[0];
}

/* ---- The source ---- */

static Wire__Offer *describe(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    g_auto(libxl_domain_config) config;
    Wire__Offer *offer =
        xen_read_config(xen, move->domid, &config, error) ? xen_describe(xen, move, error) : NULL;
    if (offer) {
        offer->configuration = libxl_domain_config_to_json(xen->xl, &config);
        xl_files_read(&xen->settings->migration, offer->guest, offer->definition);
    }
    return offer;
}

static bool disable_autostart(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    return xl_files_disable_autostart(&xen->settings->migration, move->offer, error);
}

static bool save(Hypervisor *xen, const Wire__MoveRecord *move, int descriptor, GError **error)
{
    auto_close int stream = descriptor;
    int flags = xen->sends_live ? LIBXL_SUSPEND_LIVE : 0;
    int status = libxl_domain_suspend(xen->xl, move->domid, stream, flags, NULL);
    return xen_check(xen, status, "send the guest", error);
}

static int start_sending(Hypervisor *xen, const Wire__MoveRecord *move, bool live,
                         char **cookie G_GNUC_UNUSED, GError **error)
{
    xen->sends_live = live;
    return open_stream(xen, save, move, error);
}

static bool revive(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    Domain domain;
    if (!hypervisor_find(xen, move->order, &domain, error))
        return false;
    xen_stop_dirty_logging(xen, move->domid);
    if (domain.state != WIRE__GUEST__STATE__SUSPENDED)
        return true;

    /* First, while it can still be seen that xl's own keeper is gone; but the guest must not wait.
     */
    g_autoptr(GError) keeper_error = NULL;
    if (!keeper_adopt(xen, move->domid, move->order->guest_uuid, &keeper_error))
        g_warning("%s: %s", move->order->guest_name, keeper_error->message);
    return xen_resume(xen, move->domid, error);
}

static bool destroy(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    Domain domain;
    return hypervisor_find(xen, move->order, &domain, error) &&
           (!domain.present || xen_check(xen, libxl_domain_destroy(xen->xl, domain.domid, NULL),
                                         "destroy this host's copy", error));
}

static bool undefine(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    return xl_files_remove(&xen->settings->migration, move->offer, error);
}

/* ---- The target ---- */

static void clear_bitmaps(libxl_bitmap **bitmaps, int *count)
{
    for (int i = 0; i < *count; i++)
        libxl_bitmap_dispose(&(*bitmaps)[i]);
    g_clear_pointer(bitmaps, g_free);
    *count = 0;
}

/* Whatever tied the guest to the source's CPUs and NUMA nodes makes way for the planned pins. */
static void fit_pinning(Hypervisor *xen, libxl_domain_build_info *build, const Wire__Offer *offer)
{
    clear_bitmaps(&build->vcpu_hard_affinity, &build->num_vcpu_hard_affinity);
    clear_bitmaps(&build->vcpu_soft_affinity, &build->num_vcpu_soft_affinity);
    libxl_bitmap_dispose(&build->cpumap);
    libxl_bitmap_dispose(&build->nodemap);
    libxl_defbool_set(&build->numa_placement, offer->n_vcpu_pins == 0);

    build->num_vcpu_hard_affinity = offer->n_vcpu_pins;
    build->vcpu_hard_affinity = g_new0(libxl_bitmap, offer->n_vcpu_pins);
    for (size_t i = 0; i < offer->n_vcpu_pins; i++) {
        libxl_bitmap *cpus = &build->vcpu_hard_affinity[i];
        libxl_cpu_bitmap_alloc(xen->xl, cpus, 0);
        g_auto(GStrv) numbers = g_strsplit(offer->vcpu_pins[i], ",", -1);
        for (char **number = numbers; *number; number++)
            libxl_bitmap_set(cpus, (uint16_t)g_ascii_strtoull(*number, NULL, 10));
        if (!*numbers)
            libxl_bitmap_set_any(cpus);
    }
}

static bool read_offered_config(Hypervisor *xen, const Wire__MoveRecord *move,
                                libxl_domain_config *config, GError **error)
{
    libxl_domain_config_init(config);
    int status = libxl_domain_config_from_json(xen->xl, config, move->offer->configuration);
    if (!xen_check(xen, status, "read the guest's configuration", error))
        return false;
    g_autofree char *uuid = xen_uuid_text(&config->c_info.uuid);
    if (!g_str_equal(uuid, move->order->guest_uuid) ||
        g_strcmp0(config->c_info.name, move->order->guest_name) != 0)
        return fail(error, "the configuration is not that of the guest that was announced");
    config->c_info.domid = INVALID_DOMID;
    fit_pinning(xen, &config->b_info, move->offer);
    return true;
}

/* The guest keeps its name throughout, since sites' hotplug scripts go by it. */
static bool restore(Hypervisor *xen, const Wire__MoveRecord *move, int descriptor, GError **error)
{
    auto_close int stream = descriptor;
    g_auto(libxl_domain_config) config;
    if (!read_offered_config(xen, move, &config, error))
        return false;
    libxl_domain_restore_params parameters;
    libxl_domain_restore_params_init(&parameters);
    parameters.stream_version = 2;
    uint32_t domid = INVALID_DOMID;
    int status =
        libxl_domain_create_restore(xen->xl, &config, &domid, stream, -1, &parameters, NULL, NULL);
    libxl_domain_restore_params_dispose(&parameters);
    return xen_check(xen, status, "restore the guest", error);
}

static int start_receiving(Hypervisor *xen, const Wire__MoveRecord *move,
                           const char *cookie G_GNUC_UNUSED, GError **error)
{
    int stream = open_stream(xen, restore, move, error);
    if (stream >= 0)
        xen->hotplug = hotplug_begin(move);
    return stream;
}

static bool finish_receiving(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    bool restored = xen_finish_transfer(xen, move, error);
    return hotplug_end(g_steal_pointer(&xen->hotplug), restored ? error : NULL) && restored;
}

static bool unpause(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    return xen_check(xen, libxl_domain_unpause(xen->xl, move->domid, NULL), "unpause the guest",
                     error);
}

static bool define(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    Domain domain;
    g_autofree char *boot_id = hypervisor_boot_id(xen->settings);
    if (!hypervisor_find(xen, move->order, &domain, error))
        return false;
    bool arrived_here = domain.present && domain.domid == move->domid &&
                        g_strcmp0(boot_id, move->host_boot_id) == 0;
    return (!arrived_here || keeper_adopt(xen, move->domid, move->order->guest_uuid, error)) &&
           xl_files_install(&xen->settings->migration, move->offer, error);
}

/* ---- Whichever keeps the guest ---- */

static bool enable_autostart(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    const MigrationSettings *settings = &xen->settings->migration;
    return move->order->incoming ? xl_files_install_autostart(settings, move->offer, error)
                                 : xl_files_restore_autostart(settings, move->offer, error);
}

/* Only xl can turn a configuration file into a domain. */
static bool boot(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    g_autofree char *entry = xl_files_find_autostart(&xen->settings->migration, move->offer->guest);
    char *command[] = {"xl", "create", "--quiet", entry, NULL};
    int status;
    if (g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                     error) &&
        g_spawn_check_wait_status(status, error))
        return true;
    g_prefix_error(error, "xl cannot start %s: ", move->order->guest_name);
    return false;
}

const Toolstack xl_toolstack = {
    .describe = describe,
    .disable_autostart = disable_autostart,
    .start_sending = start_sending,
    .finish_sending = xen_finish_transfer,
    .revive = revive,
    .destroy = destroy,
    .undefine = undefine,
    .start_receiving = start_receiving,
    .finish_receiving = finish_receiving,
    .discard = destroy,
    .unpause = unpause,
    .define = define,
    .enable_autostart = enable_autostart,
    .boot = boot,
};

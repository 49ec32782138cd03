#include "dom0d/xen/xen.h"

#include "common/files.h"

enum {
    MAX_COMPLAINT_LENGTH = 400,
};

G_GNUC_PRINTF(5, 0)
static void on_log(xentoollog_logger *logger, xentoollog_level level, int error_number,
                   const char *context G_GNUC_UNUSED, const char *format, va_list arguments)
{
    if (level < XTL_ERROR)
        return;
    Hypervisor *xen = (Hypervisor *)logger;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&xen->complaints_lock);
    GString *complaints = xen->complaints;
    if (complaints->len > MAX_COMPLAINT_LENGTH)
        return;
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    const char *after_place = strstr(line, ".c:") ? strstr(line, ": ") : NULL;
    g_string_append_printf(complaints, "%s%s", complaints->len ? "; " : "",
                           after_place ? after_place + 2 : line);
    if (error_number > 0)
        g_string_append_printf(complaints, " (%s)", g_strerror(error_number));
}

bool xen_check(Hypervisor *xen, int status, const char *what, GError **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&xen->complaints_lock);
    if (status != 0)
        fail(error, "cannot %s: %s", what,
             xen->complaints->len ? xen->complaints->str : libxl_error_to_string(status));
    g_string_truncate(xen->complaints, 0);
    return status == 0;
}

Hypervisor *hypervisor_open(const HostSettings *settings, GError **error)
{
    g_autoptr(Hypervisor) xen = g_new0(Hypervisor, 1);
    xen->logger.vmessage = on_log;
    g_mutex_init(&xen->complaints_lock);
    xen->complaints = g_string_new(NULL);
    xen->settings = settings;
    xen->known_guests = g_hash_table_new_full(NULL, NULL, NULL, wire_free);

    int status = libxl_ctx_alloc(&xen->xl, LIBXL_VERSION, 0, &xen->logger);
    if (status == 0 && !(xen->control = xc_interface_open(&xen->logger, &xen->logger, 0)))
        status = ERROR_FAIL;
    return xen_check(xen, status, "reach Xen (is this dom0, and are we root?)", error)
               ? g_steal_pointer(&xen)
               : NULL;
}

void hypervisor_close(Hypervisor *xen)
{
    g_clear_pointer(&xen->libvirt, virConnectClose);
    g_clear_pointer(&xen->control, xc_interface_close);
    libxl_ctx_free(xen->xl);
    g_hash_table_unref(xen->known_guests);
    g_string_free(xen->complaints, true);
    g_mutex_clear(&xen->complaints_lock);
    g_free(xen);
}

char *hypervisor_boot_id(const HostSettings *settings G_GNUC_UNUSED)
{
    return file_read_word("/proc/sys/kernel/random/boot_id");
}

const Toolstack *hypervisor_toolstack(Wire__Toolstack kind)
{
    if (kind == WIRE__TOOLSTACK__XL)
        return &xl_toolstack;
    return kind == WIRE__TOOLSTACK__LIBVIRT ? &libvirt_toolstack : NULL;
}

GArray *xen_list_domains(Hypervisor *xen, GError **error)
{
    int count = 0;
    g_autofree libxl_dominfo *list = libxl_list_domain(xen->xl, &count);
    if (!xen_check(xen, list ? 0 : ERROR_FAIL, "list the domains", error))
        return NULL;
    GArray *domains = g_array_new(false, false, sizeof *list);
    g_array_set_clear_func(domains, (GDestroyNotify)libxl_dominfo_dispose);
    return g_array_append_vals(domains, list, count);
}

char *xen_uuid_text(const libxl_uuid *uuid)
{
    return g_strdup_printf(LIBXL_UUID_FMT, LIBXL_UUID_BYTES(*uuid));
}

Wire__Guest__State xen_domain_state(const libxl_dominfo *domain)
{
    if (domain->shutdown)
        return domain->shutdown_reason == LIBXL_SHUTDOWN_REASON_SUSPEND
                   ? WIRE__GUEST__STATE__SUSPENDED
                   : WIRE__GUEST__STATE__STOPPED;
    return domain->paused ? WIRE__GUEST__STATE__PAUSED : WIRE__GUEST__STATE__RUNNING;
}

bool hypervisor_find(Hypervisor *xen, const Wire__MoveOrder *order, Domain *found, GError **error)
{
    g_autoptr(GArray) domains = xen_list_domains(xen, error);
    if (!domains)
        return false;
    *found = (Domain){.present = false};
    for (unsigned i = 0; i < domains->len; i++) {
        const libxl_dominfo *domain = &g_array_index(domains, libxl_dominfo, i);
        if (domain->domid == 0 || domain->dying)
            continue;
        g_autofree char *uuid = xen_uuid_text(&domain->uuid);
        bool same_uuid = g_str_equal(uuid, order->guest_uuid);
        g_autofree char *name = same_uuid ? NULL : libxl_domid_to_name(xen->xl, domain->domid);
        if (same_uuid || (name && g_str_equal(name, order->guest_name)))
            *found = (Domain){true, domain->domid, xen_domain_state(domain), !same_uuid};
        /* A guest that restarts under "rename-restart" leaves a stopped domain with its UUID. */
        if (same_uuid && found->state != WIRE__GUEST__STATE__STOPPED)
            break;
    }
    return true;
}

bool xen_read_config(Hypervisor *xen, uint32_t domid, libxl_domain_config *config, GError **error)
{
    libxl_domain_config_init(config);
    int status = libxl_retrieve_domain_configuration(xen->xl, domid, config, NULL);
    config->c_info.domid = INVALID_DOMID; /* whatever is made from this gets a new one */
    return xen_check(xen, status, "read its configuration", error);
}

bool xen_has_userdata(Hypervisor *xen, uint32_t domid, const char *name)
{
    g_autofree uint8_t *data = NULL;
    int size = 0;
    return libxl_userdata_retrieve(xen->xl, domid, name, &data, &size) == 0 && size > 0;
}

typedef struct {
    Hypervisor *xen;
    Transfer *transfer;
    const Wire__MoveRecord *move;
    int argument;
} TransferCall;

static void *run_transfer(void *data)
{
    g_autofree TransferCall *call = data;
    GError *error = NULL;
    call->transfer(call->xen, call->move, call->argument, &error);
    return error;
}

void xen_start_transfer(Hypervisor *xen, Transfer *transfer, const Wire__MoveRecord *move,
                        int argument)
{
    TransferCall call = {xen, transfer, move, argument};
    xen->transfer = g_thread_new("transfer", run_transfer, g_memdup2(&call, sizeof call));
}

bool xen_finish_transfer(Hypervisor *xen, const Wire__MoveRecord *move G_GNUC_UNUSED,
                         GError **error)
{
    GError *outcome = g_thread_join(g_steal_pointer(&xen->transfer));
    if (outcome)
        g_propagate_error(error, outcome);
    return !outcome;
}

bool xen_resume(Hypervisor *xen, uint32_t domid, GError **error)
{
    return xen_check(xen, libxl_domain_resume(xen->xl, domid, true, NULL), "resume the guest",
                     error);
}

void xen_stop_dirty_logging(Hypervisor *xen, uint32_t domid)
{
    xc_shadow_control(xen->control, domid, XEN_DOMCTL_SHADOW_OP_OFF, NULL, 0);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(libxl_domain_sched_params, libxl_domain_sched_params_dispose)

bool hypervisor_get_cap(Hypervisor *xen, uint32_t domid, unsigned *cap, GError **error)
{
    g_auto(libxl_domain_sched_params) schedule;
    libxl_domain_sched_params_init(&schedule);
    int status = libxl_domain_sched_params_get(xen->xl, domid, &schedule);
    *cap = MAX(schedule.cap, 0);
    return xen_check(xen, status, "read the guest's CPU cap", error) &&
           (schedule.cap >= 0 || fail(error, "its scheduler has no caps"));
}

bool hypervisor_set_cap(Hypervisor *xen, uint32_t domid, unsigned cap, GError **error)
{
    g_auto(libxl_domain_sched_params) schedule;
    libxl_domain_sched_params_init(&schedule);
    schedule.cap = (int)cap;
    return xen_check(xen, libxl_domain_sched_params_set(xen->xl, domid, &schedule),
                     "set the guest's CPU cap", error);
}

bool xen_read_domain(Hypervisor *xen, uint32_t domid, xc_dominfo_t *domain)
{
    return xc_domain_getinfo(xen->control, domid, 1, domain) == 1 && domain->domid == domid &&
           !domain->dying;
}

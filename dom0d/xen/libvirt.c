/*
 * Moves guests that libvirt made, through each host's own libvirtd.
 *
 * libvirtd insists on TCP for the guest's memory, so both ends meet it on loopback. It holds a
 * "job" on the guest from Begin to Confirm and from Prepare to Finish, whoever makes the calls, so
 * every way out of a move has to end that job.
 */
#include "dom0d/xen/xen.h"

#include "common/files.h"
#include "common/net.h"
#include "dom0d/stream/outbound.h"
#include "dom0d/xen/libvirt_xml.h"

#include <fcntl.h>
#include <libvirt/virterror.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define LOOPBACK "127.0.0.1"
#define DEFINITIONS "/etc/libvirt/libxl"

enum {
    FLAGS = VIR_MIGRATE_LIVE | VIR_MIGRATE_PAUSED,
    CONNECT_SECONDS = 30,
    JOB_PATIENCE_SECONDS = 5,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(virDomain, virDomainFree)

bool libvirt_is_present(void)
{
    return g_file_test("/run/libvirt/libvirt-sock", G_FILE_TEST_EXISTS) ||
           g_file_test("/run/libvirt/virtxend-sock", G_FILE_TEST_EXISTS);
}

static void stay_quiet(void *data G_GNUC_UNUSED, virErrorPtr error G_GNUC_UNUSED)
{
}

static bool check(bool succeeded, const char *what, GError **error)
{
    return succeeded || fail(error, "libvirt cannot %s: %s", what, virGetLastErrorMessage());
}

static bool connect_to_libvirt(Hypervisor *xen, GError **error)
{
    if (xen->libvirt && virConnectIsAlive(xen->libvirt) == 1)
        return true;
    g_clear_pointer(&xen->libvirt, virConnectClose);
    virSetErrorFunc(NULL, stay_quiet);
    return libvirt_phases_load(&xen->phases, error) &&
           check((xen->libvirt = virConnectOpen("xen:///system")), "connect", error);
}

/* Succeeds with *domain NULL where libvirt knows no such guest. */
static bool look_up(Hypervisor *xen, const Wire__MoveRecord *move, virDomain **domain,
                    GError **error)
{
    if (!connect_to_libvirt(xen, error))
        return false;
    *domain = virDomainLookupByUUIDString(xen->libvirt, move->order->guest_uuid);
    return check(*domain || virGetLastErrorCode() == VIR_ERR_NO_DOMAIN, "find the guest", error);
}

static virDomain *require(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    virDomain *domain = NULL;
    if (look_up(xen, move, &domain, error) && !domain)
        fail(error, "libvirt does not know the guest");
    return domain;
}

static virTypedParameter parameter(const char *name, const char *text)
{
    virTypedParameter result = {.type = VIR_TYPED_PARAM_STRING, .value.s = (char *)text};
    g_strlcpy(result.field, name, sizeof result.field);
    return result;
}

static bool set_autostart(Hypervisor *xen, const Wire__MoveRecord *move, bool on, GError **error)
{
    g_autoptr(virDomain) domain = NULL;
    if (!look_up(xen, move, &domain, error))
        return false;
    /* libvirtd does not sync the link that it makes or removes, and power may fail next. */
    return !domain || (check(virDomainSetAutostart(domain, on) == 0, "change autostart", error) &&
                       file_sync(DEFINITIONS "/autostart", error) && file_sync(DEFINITIONS, error));
}

/* ---- The source ---- */

static bool read_definition(virDomain *domain, Wire__Definition *definition)
{
    int persistent = virDomainIsPersistent(domain);
    if (persistent != 1)
        return persistent == 0;
    int autostart;
    g_autofree char *xml =
        virDomainGetXMLDesc(domain, VIR_DOMAIN_XML_SECURE | VIR_DOMAIN_XML_INACTIVE);
    if (!xml || virDomainGetAutostart(domain, &autostart) < 0)
        return false;
    definition->text = g_steal_pointer(&xml);
    definition->autostart = autostart;
    return true;
}

static Wire__Offer *describe(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    g_autoptr(virDomain) domain = require(xen, move, error);
    g_autoptr(Wire__Offer) offer = domain ? xen_describe(xen, move, error) : NULL;
    if (!offer)
        return NULL;
    offer->configuration = virDomainGetXMLDesc(domain, VIR_DOMAIN_XML_SECURE);
    return check(offer->configuration && read_definition(domain, offer->definition),
                 "describe the guest", error)
               ? g_steal_pointer(&offer)
               : NULL;
}

static bool disable_autostart(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    return set_autostart(xen, move, false, error);
}

static bool begin(Hypervisor *xen, virDomain *domain, char **cookie, GError **error)
{
    g_autofree char *xml = xen->phases.begin(domain, NULL, 0, cookie, &(int){0}, FLAGS);
    return check(xml, "begin the move", error);
}

static bool confirm(Hypervisor *xen, virDomain *domain, bool cancelled, GError **error)
{
    return check(xen->phases.confirm(domain, NULL, 0, NULL, 0, FLAGS, cancelled) == 0,
                 cancelled ? "resume the guest" : "destroy this host's copy", error);
}

static bool perform(Hypervisor *xen, const Wire__MoveRecord *move, int descriptor, GError **error)
{
    auto_close int listener = descriptor;
    g_autofree char *uri = g_strdup_printf("tcp://" LOOPBACK ":%d", net_local_port(listener));
    unsigned flags = xen->sends_live ? FLAGS : FLAGS & ~VIR_MIGRATE_LIVE;
    virTypedParameter where = parameter(VIR_MIGRATE_PARAM_URI, uri);
    g_autofree char *reply = NULL;
    g_autoptr(virDomain) domain = require(xen, move, error);
    bool sent = domain && check(xen->phases.perform(domain, NULL, &where, 1, NULL, 0, &reply,
                                                    &(int){0}, flags) == 0,
                                "send the guest", error);
    shutdown(listener, SHUT_RDWR); /* wakes the thread that waits for a call that never came */
    return sent;
}

static int start_performing(Hypervisor *xen, const Wire__MoveRecord *move, bool live,
                            GError **error)
{
    auto_close int listener = net_listen(LOOPBACK, 0, error);
    if (listener < 0)
        return -1;
    int buffer = LIBVIRT_BUFFER_BYTES / 2; /* which the kernel doubles */
    setsockopt(listener, SOL_SOCKET, SO_RCVBUFFORCE, &buffer, sizeof buffer);
    xen->sends_live = live;
    xen_start_transfer(xen, perform, move, fcntl(listener, F_DUPFD_CLOEXEC, 0));
    poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, -1);
    int stream = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (stream < 0) {
        shutdown(listener, SHUT_RDWR);
        if (xen_finish_transfer(xen, move, error))
            fail(error, "libvirt sent the guest elsewhere");
    }
    return stream;
}

static int start_sending(Hypervisor *xen, const Wire__MoveRecord *move, bool live, char **cookie,
                         GError **error)
{
    g_autoptr(virDomain) domain = require(xen, move, error);
    return domain && begin(xen, domain, cookie, error) ? start_performing(xen, move, live, error)
                                                       : -1;
}

static bool has_job(virDomain *domain)
{
    virDomainJobInfo job;
    return virDomainGetJobInfo(domain, &job) == 0 && job.type != VIR_DOMAIN_JOB_NONE;
}

static bool is_suspended(Hypervisor *xen, const Wire__MoveRecord *move)
{
    Domain found;
    return hypervisor_find(xen, move->order, &found, NULL) && found.present &&
           found.state == WIRE__GUEST__STATE__SUSPENDED;
}

/*
 * A failed Perform ends its job, soon. One that never started does not, and Confirm would mark a
 * running guest as paused: only a Perform that fails ends that job cleanly.
 */
static void end_job_of_running_guest(Hypervisor *xen, const Wire__MoveRecord *move,
                                     virDomain *domain)
{
    for (int tenths = 0; has_job(domain) && !is_suspended(xen, move); tenths++) {
        if (tenths == 10 * JOB_PATIENCE_SECONDS) {
            int stream = start_performing(xen, move, true, NULL);
            if (stream >= 0) {
                outbound_read_opening(stream, &(Opening){0});
                descriptor_close(&stream);
                xen_finish_transfer(xen, move, NULL);
            }
            return;
        }
        g_usleep(G_USEC_PER_SEC / 10);
    }
}

static bool wake_up(virDomain *domain, GError **error)
{
    return check(virDomainPMWakeup(domain, 0) == 0, "wake the guest", error);
}

static bool revive(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    /* A dead libvirtd has no job to end, and its successor takes the guest as it finds it. */
    if (!connect_to_libvirt(xen, NULL)) {
        xen_stop_dirty_logging(xen, move->domid);
        return !is_suspended(xen, move) || xen_resume(xen, move->domid, error);
    }
    g_autoptr(virDomain) domain = require(xen, move, error);
    if (!domain)
        return false;
    end_job_of_running_guest(xen, move, domain);
    xen_stop_dirty_logging(xen, move->domid);
    if (!is_suspended(xen, move))
        return true;

    int state; /* a libvirtd that has restarted knows that the guest is suspended */
    if (virDomainGetState(domain, &state, NULL, 0) == 0 && state == VIR_DOMAIN_PMSUSPENDED)
        return wake_up(domain, error);
    g_autofree char *cookie = NULL;
    if ((!has_job(domain) && !begin(xen, domain, &cookie, error)) ||
        !confirm(xen, domain, true, error))
        return false;

    /* libxl tells of one shutdown only, and that was it. Only a wake-up makes libvirt ask again. */
    return check(virDomainPMSuspendForDuration(domain, VIR_NODE_SUSPEND_TARGET_MEM, 0, 0) == 0,
                 "watch the guest again", error) &&
           wake_up(domain, error);
}

static bool destroy(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    g_autoptr(virDomain) domain = require(xen, move, error);
    return domain && confirm(xen, domain, false, error);
}

static bool undefine(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    g_autoptr(virDomain) domain = NULL;
    return look_up(xen, move, &domain, error) &&
           (!domain || !*move->offer->definition->text ||
            (check(virDomainUndefine(domain) == 0, "undefine the guest", error) &&
             file_sync(DEFINITIONS, error)));
}

/* ---- The target ---- */

static int start_receiving(Hypervisor *xen, const Wire__MoveRecord *move, const char *cookie,
                           GError **error)
{
    g_autofree char *xml = libvirt_xml_fit(move->offer->configuration, move->offer, error);
    if (!xml || !connect_to_libvirt(xen, error))
        return -1;
    virTypedParameter parameters[] = {
        parameter(VIR_MIGRATE_PARAM_DEST_XML, xml),
        parameter(VIR_MIGRATE_PARAM_URI, "tcp://" LOOPBACK),
    };
    g_autofree char *reply = NULL;
    g_autofree char *uri = NULL;
    int status = xen->phases.prepare(xen->libvirt, parameters, G_N_ELEMENTS(parameters), cookie,
                                     strlen(cookie) + 1, &reply, &(int){0}, &uri, FLAGS);
    int port = 0;
    if (!check(status == 0 && g_uri_split_network(uri, 0, NULL, NULL, &port, NULL),
               "prepare for the guest", error))
        return -1;
    int stream = net_connect(LOOPBACK, port, CONNECT_SECONDS, error);
    if (stream >= 0) {
        net_set_timeout(stream, 0);
        xen->libvirt_stream = fcntl(stream, F_DUPFD_CLOEXEC, 0);
        xen->hotplug = hotplug_begin(move);
    }
    return stream;
}

static bool finish(Hypervisor *xen, const Wire__MoveRecord *move, bool cancelled, GError **error)
{
    virTypedParameter name = parameter(VIR_MIGRATE_PARAM_DEST_NAME, move->order->guest_name);
    g_autofree char *reply = NULL;
    g_autoptr(virDomain) domain =
        xen->phases.finish(xen->libvirt, &name, 1, NULL, 0, &reply, &(int){0}, FLAGS, cancelled);
    return check(domain, "restore the guest (see /var/log/libvirt/libxl)", error);
}

static bool finish_receiving(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    /* A Finish must not overtake the stream, so wait for libvirtd to hang up. */
    auto_close int stream = xen->libvirt_stream;
    shutdown(stream, SHUT_WR);
    char ignored;
    while (TEMP_FAILURE_RETRY(read(stream, &ignored, 1)) > 0)
        continue;
    bool restored = finish(xen, move, false, error);
    return hotplug_end(g_steal_pointer(&xen->hotplug), restored ? error : NULL) && restored;
}

static bool discard(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    g_autoptr(virDomain) domain = NULL;
    if (look_up(xen, move, &domain, NULL) && domain)
        finish(xen, move, true, NULL); /* it reports a failure when it has cancelled */
    /* A libvirtd that has died leaves the copy behind, and the source may be waiting. */
    return xl_toolstack.discard(xen, move, error);
}

static bool unpause(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    g_autoptr(virDomain) domain = require(xen, move, error);
    return domain && check(virDomainResume(domain) == 0, "unpause the guest", error);
}

static bool define(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    if (!*move->offer->definition->text)
        return true;
    g_autofree char *xml = libvirt_xml_fit(move->offer->definition->text, move->offer, error);
    if (!xml || !connect_to_libvirt(xen, error))
        return false;
    g_autoptr(virDomain) domain = virDomainDefineXML(xen->libvirt, xml);
    return check(domain, "define the guest", error) && file_sync(DEFINITIONS, error);
}

/* ---- Whichever keeps the guest ---- */

static bool enable_autostart(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    return set_autostart(xen, move, true, error);
}

static bool boot(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    g_autoptr(virDomain) domain = require(xen, move, error);
    return domain && check(virDomainCreate(domain) == 0, "start the guest", error);
}

const Toolstack libvirt_toolstack = {
    .describe = describe,
    .disable_autostart = disable_autostart,
    .locks_guest = true,
    .start_sending = start_sending,
    .finish_sending = xen_finish_transfer,
    .revive = revive,
    .destroy = destroy,
    .undefine = undefine,
    .start_receiving = start_receiving,
    .finish_receiving = finish_receiving,
    .discard = discard,
    .unpause = unpause,
    .define = define,
    .enable_autostart = enable_autostart,
    .boot = boot,
};

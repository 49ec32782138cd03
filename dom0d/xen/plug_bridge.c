/* What vif-bridge does. Debian's sets no firewall rules, and one that does is another script. */
#include "dom0d/xen/plugs.h"

#include "common/files.h"
#include "common/process.h"

#include <errno.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>

/* The kernel says that the back end is ready just before it makes the interface. */
static const double PATIENCE_SECONDS = 30;
static const double POLL_SECONDS = 0.005;

/* An HVM guest's emulated card needs a second run of the script, for its tap. */
static bool accept_interface(Xenstore *store, Device *device)
{
    g_autofree char *type = xenstore_read(store, "%s/type", device->folder);
    g_autofree char *name = xenstore_read(store, "%s/vifname", device->folder);
    device->target = xenstore_read(store, "%s/bridge", device->folder);
    if (g_strcmp0(type, "vif") != 0 || name || !device->target)
        return false;
    g_autofree char *bridge = g_build_filename("/sys/class/net", device->target, "bridge", NULL);
    return g_file_test(bridge, G_FILE_TEST_IS_DIR);
}

static struct ifreq request_for(const char *interface)
{
    struct ifreq request = {0};
    g_strlcpy(request.ifr_name, interface, sizeof request.ifr_name);
    return request;
}

static bool await_interface(int control, struct ifreq *port)
{
    double end = monotonic_seconds() + PATIENCE_SECONDS;
    while (ioctl(control, SIOCGIFINDEX, port) < 0) {
        if (monotonic_seconds() > end)
            return false;
        g_usleep(POLL_SECONDS * G_USEC_PER_SEC);
    }
    return true;
}

static bool set_mtu(Xenstore *store, const Device *device, int control, const char *name,
                    GError **error)
{
    struct ifreq bridge = request_for(device->target), port = request_for(name);
    g_autofree char *own = xenstore_read(store, "%s/mtu", device->folder);
    if (!own && ioctl(control, SIOCGIFMTU, &bridge) < 0)
        return fail_errno(error, "cannot read the MTU of %s", device->target);
    port.ifr_mtu = own ? (int)g_ascii_strtoull(own, NULL, 10) : bridge.ifr_mtu;
    ioctl(control, SIOCSIFMTU, &port); /* the script goes on without, too */

    g_autofree char *front =
        g_strdup_printf("/local/domain/%u/device/vif/%u", device->domid, device->number);
    g_autofree char *mtu = g_strdup_printf("%d", port.ifr_mtu);
    return xenstore_write(store, front, "mtu", mtu, error);
}

static bool attach_interface(Xenstore *store, const Device *device, GError **error)
{
    g_autofree char *name = g_strdup_printf("vif%u.%u", device->domid, device->number);
    auto_close int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq port = request_for(name), bridge = request_for(device->target);
    if (!await_interface(control, &port))
        return fail_errno(error, "%s has not appeared", name);
    if (!set_mtu(store, device, control, name, error))
        return false;

    bridge.ifr_ifindex = port.ifr_ifindex;
    if ((ioctl(control, SIOCBRADDIF, &bridge) < 0 && errno != EBUSY) ||
        ioctl(control, SIOCGIFFLAGS, &port) < 0)
        return fail_errno(error, "cannot add %s to %s", name, device->target);
    port.ifr_flags |= IFF_UP;
    return ioctl(control, SIOCSIFFLAGS, &port) == 0 ||
           fail_errno(error, "cannot bring %s up", name);
}

const Plug bridge_plug = {
    .kind = "vif",
    .files = (const char *const[]){"vif-bridge", "vif-common.sh", "xen-network-common.sh",
                                   COMMON_SCRIPTS, NULL},
    .checksum = "8ba7036c6ed516bc0ba8f9188240cba65445ba620a29922a339d91ca982b213b",
    .hooks = "vif-post.d",
    .accept = accept_interface,
    .attach = attach_interface,
};

/* Whether a guest is using its devices, which takes a kernel that is alive. */
#include "dom0d/xen/xen.h"

#include "common/process.h"
#include "dom0d/xen/xenstore.h"

static const double PATIENCE_SECONDS = 20;
static const double POLL_SECONDS = 0.5; /* the guest needs xenstore too */

static const char CONNECTED[] = "4";

/* By the back ends' word, since a guest can write what it likes in its own folder. */
static unsigned count_connected(Xenstore *store, uint32_t domid)
{
    static const char *const kinds[] = {"vbd", "qdisk", "vif"};
    unsigned count = 0;
    for (size_t i = 0; store && i < G_N_ELEMENTS(kinds); i++) {
        g_auto(GStrv) devices = xenstore_list(store, "backend/%s/%u", kinds[i], domid);
        for (char **device = devices; *device; device++) {
            g_autofree char *state =
                xenstore_read(store, "backend/%s/%u/%s/state", kinds[i], domid, *device);
            count += g_strcmp0(state, CONNECTED) == 0;
        }
    }
    return count;
}

unsigned xen_connected_devices(uint32_t domid)
{
    g_autoptr(Xenstore) store = xs_open(0);
    return count_connected(store, domid);
}

bool hypervisor_confirm_running(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    g_autoptr(Xenstore) store = xs_open(0);
    unsigned wanted = move->offer->connected_devices;
    for (double end = monotonic_seconds() + PATIENCE_SECONDS;;) {
        g_usleep(POLL_SECONDS * G_USEC_PER_SEC);
        xc_dominfo_t domain;
        if (!xen_read_domain(xen, move->domid, &domain) || domain.shutdown || domain.crashed)
            return fail(error, "the guest stopped as soon as it had arrived");
        unsigned connected = count_connected(store, move->domid);
        if (domain.cpu_time > 0 && connected >= wanted)
            return true;
        if (monotonic_seconds() < end)
            continue;
        if (domain.cpu_time == 0)
            return fail(error, "the guest has arrived, but has not run in %.0f s",
                        PATIENCE_SECONDS);
        return fail(error, "the guest has taken up only %u of its %u disks and networks in %.0f s",
                    connected, wanted, PATIENCE_SECONDS);
    }
}

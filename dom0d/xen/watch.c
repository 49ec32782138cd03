/* Looks at a guest, and at Xen's log of its writes, while a toolstack sends it. */
#include "dom0d/xen/xen.h"

#include "common/files.h"
#include "dom0d/xen/savers.h"
#include "dom0d/xen/xenstore.h"

#include <signal.h>
#include <string.h>

enum {
    /* That a domain owns beyond those of the stream: rings, firmware and video memory aside. */
    UNSENT_PAGES = 64,
    BUFFER_OVERRUN = 256 << 10, /* a socket takes one more write once it is nearly full */
};

struct Watch {
    Hypervisor *xen;
    uint32_t domid;
    Extent extent;
    Xenstore *store;
    char *devices;
    xc_hypercall_buffer_t buffer;
    FrameSet rewritten; /* in that buffer */
};

static size_t bitmap_bytes(const Watch *watch)
{
    return (watch->extent.frames + 63) / 64 * 8;
}

static int bitmap_pages(const Watch *watch)
{
    return (int)(bitmap_bytes(watch) / XC_PAGE_SIZE + 1);
}

/* From libxl's own folder, which a guest cannot write. A new medium shows in a disk's params. */
static char *list_devices(Watch *watch)
{
    Xenstore *store = watch->store;
    g_autofree char *memory = xenstore_read(store, "/local/domain/%u/memory/target", watch->domid);
    GString *list = g_string_new(memory);
    g_auto(GStrv) kinds = xenstore_list(store, "/libxl/%u/device", watch->domid);
    for (char **kind = kinds; *kind; kind++) {
        g_auto(GStrv) devices = xenstore_list(store, "/libxl/%u/device/%s", watch->domid, *kind);
        const char *detail = g_str_equal(*kind, "vif") ? "mac" : "params";
        for (char **device = devices; *device; device++) {
            g_autofree char *value = xenstore_read(store, "/libxl/%u/device/%s/%s/%s", watch->domid,
                                                   *kind, *device, detail);
            g_string_append_printf(list, " %s/%s=%s", *kind, *device, value ? value : "");
        }
    }
    return g_string_free(list, false);
}

static uint64_t buffer_bytes(Wire__Toolstack toolstack)
{
    if (toolstack != WIRE__TOOLSTACK__LIBVIRT)
        return XL_BUFFER_BYTES + BUFFER_OVERRUN;
    g_autofree char *limits = file_read_word("/proc/sys/net/ipv4/tcp_wmem");
    const char *largest = limits ? strrchr(limits, '\t') : NULL;
    return LIBVIRT_BUFFER_BYTES + BUFFER_OVERRUN +
           (largest ? g_ascii_strtoull(largest, NULL, 10) : 0);
}

Watch *watch_open(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    g_autoptr(GArray) savers = savers_of(move->domid);
    if (savers->len > 0) {
        fail(error, "someone else is saving the guest");
        return NULL;
    }
    g_autoptr(Watch) watch = g_new(Watch, 1);
    *watch = (Watch){xen, move->domid, .store = xs_open(0)};
    xc_dominfo_t domain;
    xen_pfn_t last_frame;
    if (!watch->store || !xen_read_domain(xen, move->domid, &domain) ||
        xc_domain_maximum_gpfn(xen->control, move->domid, &last_frame) < 0) {
        fail_errno(error, "cannot look at the guest");
        return NULL;
    }
    watch->extent = (Extent){
        .frames = last_frame + 1,
        .pages = domain.nr_pages - MIN(domain.nr_pages, UNSENT_PAGES),
        .buffer_bytes = buffer_bytes(move->order->toolstack),
    };
    watch->devices = list_devices(watch);
    watch->rewritten = (FrameSet){
        xc__hypercall_buffer_alloc_pages(xen->control, &watch->buffer, bitmap_pages(watch)),
        watch->extent.frames,
    };
    if (watch->rewritten.bits)
        return g_steal_pointer(&watch);
    fail_errno(error, "cannot make room for the guest's log of writes");
    return NULL;
}

void watch_close(Watch *watch)
{
    if (watch->rewritten.bits)
        xc__hypercall_buffer_free_pages(watch->xen->control, &watch->buffer, bitmap_pages(watch));
    g_clear_pointer(&watch->store, xs_close);
    g_free(watch->devices);
    g_free(watch);
}

Extent watch_extent(const Watch *watch)
{
    return watch->extent;
}

bool watch_is_suspended(Watch *watch)
{
    xc_dominfo_t domain;
    return xen_read_domain(watch->xen, watch->domid, &domain) && domain.shutdown &&
           domain.shutdown_reason == SHUTDOWN_suspend;
}

const FrameSet *watch_rewritten(Watch *watch, uint64_t *count)
{
    xc_shadow_op_stats_t log;
    if (watch_is_suspended(watch) ||
        xc_logdirty_control(watch->xen->control, watch->domid, XEN_DOMCTL_SHADOW_OP_PEEK,
                            &watch->buffer, watch->extent.frames, 0, &log) < 0)
        return NULL;
    *count = log.dirty_count;
    return &watch->rewritten;
}

static bool is_subset(const uint64_t *one, const uint64_t *other, size_t words)
{
    for (size_t i = 0; i < words; i++) {
        if (one[i] & ~other[i])
            return false;
    }
    return true;
}

/* A save of any kind ends by turning the log off, and Xen says that it is on only by refusing. */
bool watch_check_log(Watch *watch, GError **error)
{
    size_t size = bitmap_bytes(watch);
    g_autofree uint64_t *before = g_memdup2(watch->rewritten.bits, size);
    bool was_off = xc_shadow_control(watch->xen->control, watch->domid,
                                     XEN_DOMCTL_SHADOW_OP_ENABLE_LOGDIRTY, NULL, 0) == 0;
    if (was_off)
        xen_stop_dirty_logging(watch->xen, watch->domid);
    return (!was_off && watch_rewritten(watch, &(uint64_t){0}) &&
            is_subset(before, (uint64_t *)watch->rewritten.bits, size / sizeof *before)) ||
           fail(error, "someone else has saved the guest, or tried to");
}

bool watch_yield_to_rival(Watch *watch)
{
    g_autoptr(GArray) savers = savers_of(watch->domid);
    /* There was none when ours began. Killed outright, it cannot turn their log of writes off. */
    if (savers->len > 1)
        kill(g_array_index(savers, Saver, 0).pid, SIGKILL);
    return savers->len > 1;
}

bool watch_check_devices(Watch *watch, GError **error)
{
    xc_dominfo_t domain;
    if (!xen_read_domain(watch->xen, watch->domid, &domain) || domain.crashed ||
        (domain.shutdown && domain.shutdown_reason != SHUTDOWN_suspend))
        return fail(error, "the guest has rebooted or stopped");
    g_autofree char *devices = list_devices(watch);
    return g_str_equal(devices, watch->devices) ||
           fail(error, "the guest's devices or memory were changed during its move");
}

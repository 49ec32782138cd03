/*
 * The Xen back end's own shared parts.
 *
 * Everything is observed through libxl, which sees the guests of both toolstacks. A guest is
 * changed only through the toolstack that made it.
 */
#pragma once

#define LIBXL_API_VERSION 0x041400

#include "dom0d/hypervisor.h"
#include "dom0d/xen/hotplug.h"
#include "dom0d/xen/libvirt_phases.h"

#include <libxl.h>
#include <libxl_utils.h>
#include <xenctrl.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(libxl_domain_config, libxl_domain_config_dispose)

struct Hypervisor {
    xentoollog_logger logger; /* first, so that a log call leads back here */
    GMutex complaints_lock;
    GString *complaints; /* what libxl logged as errors, which say more than its codes */
    const HostSettings *settings;
    libxl_ctx *xl;
    xc_interface *control;
    virConnectPtr libvirt; /* opened on first use */
    LibvirtPhases phases;
    int libvirt_stream;       /* a second hold on the incoming stream */
    GHashTable *known_guests; /* domid -> Wire__Guest, since reading a configuration is slow */
    double known_since;
    GThread *transfer; /* in the toolstack's blocking call */
    bool sends_live;
    Hotplug *hotplug; /* while a guest arrives */
};

/* What the stream can hold between a toolstack and us. */
enum {
    XL_BUFFER_BYTES = 1 << 20,
    LIBVIRT_BUFFER_BYTES = 512 << 10, /* of our end; libvirtd's grows to the kernel's limit */
};

/* Turns the status of a libxl call into true, or an error with libxl's complaints. */
bool xen_check(Hypervisor *xen, int status, const char *what, GError **error);

/* All domains, dom0 included, or NULL. */
GArray *xen_list_domains(Hypervisor *xen, GError **error);
char *xen_uuid_text(const libxl_uuid *uuid);
Wire__Guest__State xen_domain_state(const libxl_dominfo *domain);

bool xen_read_config(Hypervisor *xen, uint32_t domid, libxl_domain_config *config, GError **error);
bool xen_has_userdata(Hypervisor *xen, uint32_t domid, const char *name);

/* One hypercall. False if the domain is gone. */
bool xen_read_domain(Hypervisor *xen, uint32_t domid, xc_dominfo_t *domain);

/* Runs a blocking call on a thread, so that the caller can relay the stream. */
typedef bool Transfer(Hypervisor *xen, const Wire__MoveRecord *move, int argument, GError **error);
void xen_start_transfer(Hypervisor *xen, Transfer *transfer, const Wire__MoveRecord *move,
                        int argument);
ToolstackAction xen_finish_transfer;

bool xen_resume(Hypervisor *xen, uint32_t domid, GError **error);

/* A killed save leaves Xen logging the guest's writes, which slows it. */
void xen_stop_dirty_logging(Hypervisor *xen, uint32_t domid);

/* inventory.c: what ties a guest to its host, and all of an offer that both toolstacks share. */
bool xen_check_movable(const libxl_domain_config *config, GError **error);
Wire__Offer *xen_describe(Hypervisor *xen, const Wire__MoveRecord *move, GError **error);

/* cpus.c: each returns an array of uint32_t. */
GArray *xen_host_features(Hypervisor *xen);
GArray *xen_guest_features(Hypervisor *xen, uint32_t domid);
GArray *xen_pinned_cpus(Hypervisor *xen, uint32_t domid);
char *xen_cpu_vendor(void);
void xen_offer_pins(Hypervisor *xen, const Wire__MoveRecord *move, Wire__Offer *offer);

/* devices.c: how many of its disks and networks a guest has taken up. */
unsigned xen_connected_devices(uint32_t domid);

/* keeper.c */
bool keeper_adopt(Hypervisor *xen, uint32_t domid, const char *uuid, GError **error);
void keeper_restart_if_missing(Hypervisor *xen, uint32_t domid, const char *uuid);

bool libvirt_is_present(void);

extern const Toolstack xl_toolstack;
extern const Toolstack libvirt_toolstack;

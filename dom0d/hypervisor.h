/*
 * All that dom0d asks of the hypervisor and its toolstacks. dom0d/xen/ is the implementation.
 *
 * Any call may block, so none is made on the daemon's event loop.
 */
#pragma once

#include "common/host_settings.h"
#include "common/wire.h"

typedef struct Hypervisor Hypervisor;

Hypervisor *hypervisor_open(const HostSettings *settings, GError **error);
void hypervisor_close(Hypervisor *hypervisor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hypervisor, hypervisor_close)

/* Changes when the host reboots, and with that every domain is gone. */
char *hypervisor_boot_id(const HostSettings *settings);

Wire__Inventory *hypervisor_inventory(Hypervisor *hypervisor, GError **error);

typedef struct {
    bool present;
    uint32_t domid;
    Wire__Guest__State state;
    bool namesake; /* it has the guest's name, but another UUID */
} Domain;

/* Finds the order's guest by UUID or else by name, since xl makes up a new UUID at each start. */
bool hypervisor_find(Hypervisor *hypervisor, const Wire__MoveOrder *order, Domain *domain,
                     GError **error);

/* Carries out a guest's reboots and shutdowns for as long as it is on this host. */
bool hypervisor_keep(Hypervisor *hypervisor, const char *uuid, GError **error);

/* Every action may be repeated, also by a later process that finds it half done. */
typedef bool ToolstackAction(Hypervisor *hypervisor, const Wire__MoveRecord *move, GError **error);

/*
 * A start_ function returns a descriptor for the guest's memory, or -1. If it succeeded, close
 * the descriptor, then call the finish_ function. Closing early makes the toolstack give up.
 */
typedef struct {
    /* On the source. */
    Wire__Offer *(*describe)(Hypervisor *hypervisor, const Wire__MoveRecord *move, GError **error);
    ToolstackAction *disable_autostart;
    int (*start_sending)(Hypervisor *hypervisor, const Wire__MoveRecord *move, char **cookie,
                         GError **error);
    ToolstackAction *finish_sending; /* leaves the guest suspended */
    ToolstackAction *revive;         /* undoes the sending, however far it got */
    ToolstackAction *destroy;
    ToolstackAction *undefine;

    /* On the target. */
    int (*start_receiving)(Hypervisor *hypervisor, const Wire__MoveRecord *move, const char *cookie,
                           GError **error);
    ToolstackAction *finish_receiving; /* leaves the guest paused */
    ToolstackAction *discard;          /* undoes the receiving, however far it got */
    ToolstackAction *unpause;
    ToolstackAction *define;

    /* On whichever keeps the guest. */
    ToolstackAction *enable_autostart;
    ToolstackAction *boot;
} Toolstack;

/* NULL for one that this version does not know. */
const Toolstack *hypervisor_toolstack(Wire__Toolstack kind);

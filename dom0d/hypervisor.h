/*
 * All that dom0d asks of the hypervisor and its toolstacks. dom0d/xen/ is the implementation.
 *
 * Any call may block, so none is made on the daemon's event loop.
 */
#pragma once

#include "common/host_settings.h"
#include "common/wire.h"
#include "dom0d/stream/xen_format.h"

typedef struct Hypervisor Hypervisor;

Hypervisor *hypervisor_open(const HostSettings *settings, GError **error);
void hypervisor_close(Hypervisor *hypervisor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Hypervisor, hypervisor_close)

/* Changes when the host reboots, and with that every domain is gone. */
char *hypervisor_boot_id(const HostSettings *settings);

Wire__Inventory *hypervisor_inventory(Hypervisor *hypervisor, GError **error);
bool hypervisor_free_memory(Hypervisor *hypervisor, uint64_t *mib, GError **error);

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

/* In percent of a CPU, and 0 for none. Both fail under a scheduler that has no caps. */
bool hypervisor_get_cap(Hypervisor *hypervisor, uint32_t domid, unsigned *cap, GError **error);
bool hypervisor_set_cap(Hypervisor *hypervisor, uint32_t domid, unsigned cap, GError **error);

/* Waits a while for signs of life from a guest that has just arrived. */
bool hypervisor_confirm_running(Hypervisor *hypervisor, const Wire__MoveRecord *move,
                                GError **error);

/* ---- A guest that is being sent. These do not wait for the toolstack ---- */

typedef struct Watch Watch;

Watch *watch_open(Hypervisor *hypervisor, const Wire__MoveRecord *move, GError **error);
void watch_close(Watch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_close)

typedef struct {
    uint64_t frames;       /* that the first pass goes through */
    uint64_t pages;        /* that it finds in them, at least */
    uint64_t buffer_bytes; /* by which the toolstack's writing can be ahead of our reading */
} Extent;

Extent watch_extent(const Watch *watch);
bool watch_is_suspended(Watch *watch);

/* What the guest has written in this pass, until the next call. NULL unless it is still running. */
const FrameSet *watch_rewritten(Watch *watch, uint64_t *count);

/* Within one pass: fails if Xen's log of writes has lost any, as it does to another save. */
bool watch_check_log(Watch *watch, GError **error);

/* If someone else is saving the guest too, ends our save in a way that spares theirs. */
bool watch_yield_to_rival(Watch *watch);

/* Fails if the guest has stopped, or its devices or memory are no longer as they were. */
bool watch_check_devices(Watch *watch, GError **error);

/* ---- Toolstacks ---- */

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
    bool locks_guest; /* against any other change, from start_sending on */
    int (*start_sending)(Hypervisor *hypervisor, const Wire__MoveRecord *move, bool live,
                         char **cookie, GError **error);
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

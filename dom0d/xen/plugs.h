/* The work of Xen's own hotplug scripts, for the plainest devices. */
#pragma once

#include "dom0d/xen/xenstore.h"

#define SCRIPT_FOLDER "/etc/xen/scripts"
#define COMMON_SCRIPTS "xen-hotplug-common.sh", "xen-script-common.sh", "locking.sh", "logging.sh"

typedef struct {
    uint32_t domid;
    uint32_t number;
    char *folder; /* of its back end */
    char *target; /* its bridge or block device */
} Device;

typedef struct {
    const char *kind;         /* as in xenstore */
    const char *const *files; /* the script, then all that it reads; ends in NULL */
    const char *checksum;     /* SHA-256 of those, one after another, as in Debian 12 */
    const char *hooks;        /* a folder that must be empty; NULL for none */

    /* Sets `target`, if the device is one that `attach` serves. */
    bool (*accept)(Xenstore *store, Device *device);
    bool (*attach)(Xenstore *store, const Device *device, GError **error);
} Plug;

extern const Plug bridge_plug;
extern const Plug block_plug;

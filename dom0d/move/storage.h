/*
 * Whether two hosts see the same disk. Disks are not copied, and an equal path proves nothing: a
 * guest that wakes on a look-alike of its disk destroys the data on it.
 */
#pragma once

#include "common/host_settings.h"
#include "common/wire.h"

/* Text that is equal on two hosts only for the same data. NULL if the disk cannot be shared. */
char *storage_identity(const MigrationSettings *settings, const char *path, bool writable,
                       GError **error);

/* Adds a disk to an offer, on the source. */
bool storage_offer_disk(const MigrationSettings *settings, Wire__Offer *offer, const char *path,
                        bool writable, GError **error);

/* Adds a file that need only exist, such as the kernel that the guest reboots with. */
void storage_offer_file(Wire__Offer *offer, const char *path);

/* Checks all that an offer needs, on the target. Opens no disk that the guest writes to. */
bool storage_check_offer(const MigrationSettings *settings, const Wire__Offer *offer,
                         GError **error);

bool storage_is_on_cluster_file_system(const char *path);

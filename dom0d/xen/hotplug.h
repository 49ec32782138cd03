/*
 * Attaches an arriving guest's ordinary disks and networks without starting a shell.
 *
 * libxl runs a script for each device while the guest is paused. It reads the script's name from
 * xenstore, but only once the kernel's back end is ready, which takes many exchanges. A thread here
 * needs few: it puts `true` in that name's place, does the script's work, and later puts the name
 * back. Neither the guest's configuration nor any file changes, so this serves both toolstacks. If
 * the thread is late, the script runs as well, to the same end.
 *
 * Only scripts that are byte for byte the ones known here are stood in for.
 */
#pragma once

#include "common/wire.h"

typedef struct Hotplug Hotplug;

/* NULL if there is nothing that it may do. */
Hotplug *hotplug_begin(const Wire__MoveRecord *move);

/* Once the toolstack has finished. Fails if a device that it took on is not attached. */
bool hotplug_end(Hotplug *hotplug, GError **error);

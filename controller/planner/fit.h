/* Whether a guest can move at all, and whether to a given host. An error is the true reason. */
#pragma once

#include "controller/planner/load.h"

bool guest_can_move(const Wire__Guest *guest, GError **error);
bool host_takes_guests(const Host *target, GError **error);

/* Disks are left to the two hosts, which compare them before any memory is copied. */
bool guest_fits(const Wire__Guest *guest, const Host *source, const Host *target, const Load *load,
                GError **error);

const char *toolstack_name(Wire__Toolstack toolstack);
const char *guest_state_name(Wire__Guest__State state);

/* Whether a guest can move at all, and whether to a given host. An error is the true reason. */
#pragma once

#include "controller/planner/load.h"

bool guest_can_move(const Wire__Guest *guest, GError **error);
bool host_takes_guests(const Host *target, GError **error);

/* The part of guest_fits() that is only arithmetic. */
bool guest_has_room(const Wire__Guest *guest, const Host *target, const Load *load, GError **error);

/* Disks are left to the two hosts, which compare them before any memory is copied. */
bool guest_fits(const Wire__Guest *guest, const Host *source, const Host *target, const Load *load,
                GError **error);

const char *toolstack_name(Wire__Toolstack toolstack);
const char *method_name(Wire__Method method);
const char *guest_state_name(Wire__Guest__State state);

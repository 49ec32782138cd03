/*
 * The five calls that make up a libvirt migration.
 *
 * virDomainMigrate3() makes them in one go. It would need the source to have root on the target's
 * libvirtd, would destroy the source's copy before the target may start, and cannot be taken up
 * again by a later process. So each host makes its own calls, to its own libvirtd.
 *
 * The calls mirror libvirt's RPC protocol, which is frozen, but the library exports them under a
 * symbol version that changes with each release. They are therefore looked up by name.
 */
#pragma once

#include "common/error.h"

#include <libvirt/libvirt.h>

typedef struct {
    char *(*begin)(virDomainPtr domain, virTypedParameterPtr parameters, int count, char **cookie,
                   int *cookie_size, unsigned flags);
    int (*prepare)(virConnectPtr target, virTypedParameterPtr parameters, int count,
                   const char *cookie, int cookie_size, char **reply, int *reply_size, char **uri,
                   unsigned flags);
    int (*perform)(virDomainPtr domain, const char *target, virTypedParameterPtr parameters,
                   int count, const char *cookie, int cookie_size, char **reply, int *reply_size,
                   unsigned flags);
    virDomainPtr (*finish)(virConnectPtr target, virTypedParameterPtr parameters, int count,
                           const char *cookie, int cookie_size, char **reply, int *reply_size,
                           unsigned flags, int cancelled);
    int (*confirm)(virDomainPtr domain, virTypedParameterPtr parameters, int count,
                   const char *cookie, int cookie_size, unsigned flags, int cancelled);
} LibvirtPhases;

bool libvirt_phases_load(LibvirtPhases *phases, GError **error);

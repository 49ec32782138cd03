#include "controller/planner/fit.h"

#include "common/cpu_features.h"

#include <inttypes.h>

const char *toolstack_name(Wire__Toolstack toolstack)
{
    return wire_enum_name(&wire__toolstack__descriptor, toolstack);
}

const char *method_name(Wire__Method method)
{
    return wire_enum_name(&wire__method__descriptor, method);
}

const char *guest_state_name(Wire__Guest__State state)
{
    return wire_enum_name(&wire__guest__state__descriptor, state);
}

bool guest_can_move(const Wire__Guest *guest, GError **error)
{
    if (*guest->obstacle)
        return fail(error, "%s", guest->obstacle);
    return guest->state == WIRE__GUEST__STATE__RUNNING ||
           fail(error, "it is %s, and a guest has to take part in its move",
                guest_state_name(guest->state));
}

bool host_takes_guests(const Host *target, GError **error)
{
    if (target->liveness != LIVENESS_UP)
        return fail(error, "it is %s", liveness_names[target->liveness]);
    if (target->hold.by)
        return fail(error, "it is held by %s", target->hold.by);
    if (target->health != HEALTH_HEALTHY)
        return fail(error, "it is %s", health_names[target->health]);
    if (!target->inventory)
        return fail(error, "its hypervisor does not answer");
    return target->judged || fail(error, "it has only just joined or been repaired");
}

static bool has_text(char **list, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++) {
        if (g_str_equal(list[i], text))
            return true;
    }
    return false;
}

static bool has_toolstack(const Wire__Inventory *host, Wire__Toolstack toolstack)
{
    for (size_t i = 0; i < host->n_toolstacks; i++) {
        if (host->toolstacks[i] == toolstack)
            return true;
    }
    return false;
}

static bool can_run(const Wire__Guest *guest, const Wire__Inventory *from,
                    const Wire__Inventory *to, GError **error)
{
    if (!has_toolstack(to, guest->toolstack))
        return fail(error, "it does not run %s", toolstack_name(guest->toolstack));
    if (!has_text(to->guest_types, to->n_guest_types, guest->type))
        return fail(error, "it cannot run %s guests", guest->type);
    if (to->xen_major != from->xen_major ? to->xen_major < from->xen_major
                                         : to->xen_minor < from->xen_minor)
        return fail(error, "its Xen %u.%u is older than %u.%u", to->xen_major, to->xen_minor,
                    from->xen_major, from->xen_minor);
    if (!g_str_equal(to->cpu_vendor, from->cpu_vendor))
        return fail(error, "its CPU is %s, not %s", to->cpu_vendor, from->cpu_vendor);

    g_autofree char *missing = cpu_features_missing(guest->cpu_features, guest->n_cpu_features,
                                                    to->cpu_features, to->n_cpu_features);
    if (missing)
        return fail(error, "its CPU lacks %s", missing);
    for (size_t i = 0; i < guest->n_bridges; i++) {
        if (!has_text(to->bridges, to->n_bridges, guest->bridges[i]))
            return fail(error, "it has no bridge %s", guest->bridges[i]);
    }
    return true;
}

bool guest_has_room(const Wire__Guest *guest, const Host *target, const Load *load, GError **error)
{
    if (load->free_memory_mib < (int64_t)guest->memory_mib) {
        bool promised = load->free_memory_mib < (int64_t)target->inventory->free_memory_mib;
        return fail(error, "it has %" PRId64 " MiB free%s, and the guest needs %" PRIu64,
                    MAX(load->free_memory_mib, 0), promised ? " after other arrivals" : "",
                    guest->memory_mib);
    }
    return load->free_cores >= (int)guest->vcpus || target->profile->share_cores ||
           fail(error, "it has %d free cores, the guest needs %u, and share_cores is off",
                MAX(load->free_cores, 0), guest->vcpus);
}

bool guest_fits(const Wire__Guest *guest, const Host *source, const Host *target, const Load *load,
                GError **error)
{
    if (!g_str_equal(source->profile->pool, target->profile->pool))
        return fail(error, "it is in pool %s, not %s", target->profile->pool,
                    source->profile->pool);
    return host_takes_guests(target, error) &&
           can_run(guest, source->inventory, target->inventory, error) &&
           (!host_find_guest(target, guest) ||
            fail(error, "it has a guest of that name or UUID")) &&
           guest_has_room(guest, target, load, error);
}

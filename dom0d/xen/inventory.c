/* What this host has to give, and what each of its guests needs. */
#include "dom0d/xen/xen.h"

#include "common/process.h"
#include "dom0d/move/storage.h"

#include <net/if.h>

enum {
    KNOWN_GUEST_SECONDS = 30,
    KIB_PER_MIB = 1024,
    PAGES_PER_MIB = 256,
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(libxl_physinfo, libxl_physinfo_dispose)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(libxl_dominfo, libxl_dominfo_dispose)

static void take_words(GArray *words, uint32_t **field, size_t *count)
{
    *field = g_array_steal(words, count);
    g_array_unref(words);
}

static bool is_set(libxl_defbool option)
{
    return !libxl_defbool_is_default(option) && libxl_defbool_val(option);
}

static bool read_host(Hypervisor *xen, libxl_physinfo *host, GError **error)
{
    libxl_physinfo_init(host);
    return xen_check(xen, libxl_get_physinfo(xen->xl, host), "read the host's capacity", error);
}

bool xen_check_movable(const libxl_domain_config *config, GError **error)
{
    const libxl_domain_build_info *build = &config->b_info;
    if (config->num_pcidevs || config->num_usbdevs || build->num_ioports || build->num_irqs ||
        build->num_iomem)
        return fail(error, "it has a device of the host passed through");
    if (build->num_vnuma_nodes)
        return fail(error, "it has virtual NUMA nodes, which libxl cannot move");
    if (is_set(build->nested_hvm))
        return fail(error, "it may run nested guests, which Xen cannot move");
    if (is_set(build->disable_migrate))
        return fail(error, "its configuration says nomigrate");
    if (is_set(config->c_info.driver_domain))
        return fail(error, "it is a driver domain");
    if (config->num_p9s || config->num_vtpms)
        return fail(error, "it has a 9p file system or a virtual TPM, which stays with the host");
    return true;
}

/* With `everything` false, only finds out whether the guest's disks can be shared at all. */
static bool offer_storage(Hypervisor *xen, const libxl_domain_config *config, Wire__Offer *offer,
                          bool everything, GError **error)
{
    for (int i = 0; i < config->num_disks; i++) {
        const libxl_device_disk *disk = &config->disks[i];
        if (disk->backend_domid || disk->backend_domname)
            return fail(error, "its disk %s is served by a driver domain", disk->vdev);
        if (disk->pdev_path && *disk->pdev_path && (everything || disk->readwrite) &&
            !storage_offer_disk(&xen->settings->migration, offer, disk->pdev_path, disk->readwrite,
                                error))
            return false;
    }
    storage_offer_file(offer, config->b_info.kernel);
    storage_offer_file(offer, config->b_info.ramdisk);
    return true;
}

static void add_needs(Hypervisor *xen, uint32_t domid, libxl_domain_config *config,
                      Wire__Guest *guest)
{
    uint64_t needed_kib;
    if (libxl_domain_need_memory(xen->xl, config, domid, &needed_kib) == 0)
        guest->memory_mib = MAX(guest->memory_mib, needed_kib / KIB_PER_MIB);
    for (int i = 0; i < config->num_nics; i++) {
        if (config->nics[i].bridge)
            WIRE_APPEND(guest, bridges, g_strdup(config->nics[i].bridge));
    }
    take_words(xen_guest_features(xen, domid), &guest->cpu_features, &guest->n_cpu_features);
}

static Wire__Offer *examine(Hypervisor *xen, const libxl_dominfo *domain,
                            const libxl_physinfo *host, bool everything)
{
    Wire__Offer *offer = wire_new(&wire__offer__descriptor);
    Wire__Guest *guest = offer->guest = wire_new(&wire__guest__descriptor);
    g_autofree char *name = libxl_domid_to_name(xen->xl, domain->domid);
    wire_set_string(&guest->name, name);
    guest->uuid = xen_uuid_text(&domain->uuid);
    guest->state = xen_domain_state(domain);
    guest->memory_mib = guest->held_mib = domain->current_memkb / KIB_PER_MIB;
    guest->vcpus = MAX(domain->vcpu_online, 1);
    if (xen_has_userdata(xen, domain->domid, "libvirt-xml"))
        guest->toolstack = WIRE__TOOLSTACK__LIBVIRT;
    take_words(xen_pinned_cpus(xen, domain->domid), &guest->pinned_cpus, &guest->n_pinned_cpus);

    g_autoptr(GError) obstacle = NULL;
    g_auto(libxl_domain_config) config;
    if (xen_read_config(xen, domain->domid, &config, &obstacle)) {
        wire_set_string(&guest->type, libxl_domain_type_to_string(config.b_info.type));
        /* Logging a PV guest's writes takes shadow paging, which Debian's Xen lacks. */
        guest->must_stop = config.b_info.type == LIBXL_DOMAIN_TYPE_PV && !host->cap_shadow;
        if (xen_check_movable(&config, &obstacle))
            offer_storage(xen, &config, offer, everything, &obstacle);
        add_needs(xen, domain->domid, &config, guest);
    }
    if (obstacle)
        wire_set_string(&guest->obstacle, obstacle->message);
    return offer;
}

Wire__Offer *xen_describe(Hypervisor *xen, const Wire__MoveRecord *move, GError **error)
{
    g_auto(libxl_dominfo) domain;
    libxl_dominfo_init(&domain);
    g_auto(libxl_physinfo) host;
    if (!read_host(xen, &host, error) ||
        !xen_check(xen, libxl_domain_info(xen->xl, &domain, move->domid), "find the guest", error))
        return NULL;
    Wire__Offer *offer = examine(xen, &domain, &host, true);
    offer->definition = wire_new(&wire__definition__descriptor);
    offer->connected_devices = xen_connected_devices(move->domid);
    xen_offer_pins(xen, move, offer);
    return offer;
}

static Wire__Guest *describe_guest(Hypervisor *xen, const libxl_dominfo *domain,
                                   const libxl_physinfo *host)
{
    void *key = GUINT_TO_POINTER(domain->domid);
    const Wire__Guest *known = g_hash_table_lookup(xen->known_guests, key);
    Wire__Guest__State state = xen_domain_state(domain);
    /* One that had yet to run may have been half made. */
    if (known && (known->state == WIRE__GUEST__STATE__RUNNING || known->state == state)) {
        Wire__Guest *guest = wire_copy(known);
        guest->state = state;
        guest->held_mib = domain->current_memkb / KIB_PER_MIB;
        return guest;
    }

    g_autoptr(Wire__Offer) offer = examine(xen, domain, host, false);
    Wire__Guest *guest = g_steal_pointer(&offer->guest);
    bool running = guest->state == WIRE__GUEST__STATE__RUNNING;
    if (!running || *guest->type)
        g_hash_table_insert(xen->known_guests, key, wire_copy(guest));
    if (running && *guest->type)
        keeper_restart_if_missing(xen, domain->domid, guest->uuid);
    return guest;
}

static bool has_link_entry(const char *link, const char *entry)
{
    g_autofree char *path = g_build_filename("/sys/class/net", link, entry, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void add_bridges(Wire__Inventory *inventory)
{
    /* Open vSwitch's bridges look like any other link without hardware. */
    bool open_vswitch = has_link_entry("ovs-system", NULL);
    struct if_nameindex *links = if_nameindex();
    for (struct if_nameindex *link = links; link && link->if_name; link++) {
        if (has_link_entry(link->if_name, "bridge") ||
            (open_vswitch && !has_link_entry(link->if_name, "device")))
            WIRE_APPEND(inventory, bridges, g_strdup(link->if_name));
    }
    if (links)
        if_freenameindex(links);
}

static uint64_t free_memory_mib(const libxl_physinfo *host)
{
    uint64_t pages = host->free_pages + host->scrub_pages;
    return (pages - MIN(pages, host->outstanding_pages)) / PAGES_PER_MIB;
}

bool hypervisor_free_memory(Hypervisor *xen, uint64_t *mib, GError **error)
{
    g_auto(libxl_physinfo) host;
    if (!read_host(xen, &host, error))
        return false;
    *mib = free_memory_mib(&host);
    return true;
}

static void add_capacity(Hypervisor *xen, const libxl_physinfo *host, Wire__Inventory *inventory)
{
    const libxl_version_info *version = libxl_get_version_info(xen->xl);
    inventory->xen_major = version->xen_version_major;
    inventory->xen_minor = version->xen_version_minor;
    inventory->cpu_vendor = xen_cpu_vendor();
    take_words(xen_host_features(xen), &inventory->cpu_features, &inventory->n_cpu_features);
    take_words(xen_pinned_cpus(xen, 0), &inventory->dom0_cpus, &inventory->n_dom0_cpus);
    inventory->cpus = host->nr_cpus;
    inventory->memory_mib = host->total_pages / PAGES_PER_MIB;
    inventory->free_memory_mib = free_memory_mib(host);

    if (host->cap_pv)
        WIRE_APPEND(inventory, guest_types, g_strdup("pv"));
    if (host->cap_hvm) {
        WIRE_APPEND(inventory, guest_types, g_strdup("pvh"));
        WIRE_APPEND(inventory, guest_types, g_strdup("hvm"));
    }
    WIRE_APPEND(inventory, toolstacks, WIRE__TOOLSTACK__XL);
    if (libvirt_is_present())
        WIRE_APPEND(inventory, toolstacks, WIRE__TOOLSTACK__LIBVIRT);
    add_bridges(inventory);
}

Wire__Inventory *hypervisor_inventory(Hypervisor *xen, GError **error)
{
    /* In this order, memory that an arriving guest takes in between is not counted as free. */
    g_autoptr(GArray) domains = xen_list_domains(xen, error);
    if (!domains)
        return NULL;
    g_auto(libxl_physinfo) host;
    if (!read_host(xen, &host, error))
        return NULL;
    if (monotonic_seconds() > xen->known_since + KNOWN_GUEST_SECONDS) {
        g_hash_table_remove_all(xen->known_guests);
        xen->known_since = monotonic_seconds();
    }

    Wire__Inventory *inventory = wire_new(&wire__inventory__descriptor);
    add_capacity(xen, &host, inventory);
    for (unsigned i = 0; i < domains->len; i++) {
        const libxl_dominfo *domain = &g_array_index(domains, libxl_dominfo, i);
        if (domain->domid != 0 && !domain->dying && !libxl_is_stubdom(xen->xl, domain->domid, NULL))
            WIRE_APPEND(inventory, guests, describe_guest(xen, domain, &host));
    }
    return inventory;
}

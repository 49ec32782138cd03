/* What CPUs a guest needs: their features, and the ones that it is pinned to. */
#include "dom0d/xen/xen.h"

#include "common/cpu_features.h"

#include <cpuid.h>
#include <xenguest.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xc_cpu_policy_t, xc_cpu_policy_destroy)

static GArray *new_words(void)
{
    return g_array_new(false, true, sizeof(uint32_t));
}

static uint32_t find_word(const xen_cpuid_leaf_t *leaves, size_t count, const CpuFeatureWord *word)
{
    for (const xen_cpuid_leaf_t *leaf = leaves; leaf < leaves + count; leaf++) {
        if (leaf->leaf == word->leaf &&
            (leaf->subleaf == word->subleaf || leaf->subleaf == XEN_CPUID_NO_SUBLEAF))
            return (uint32_t[]){leaf->a, leaf->b, leaf->c, leaf->d}[word->register_letter - 'a'];
    }
    return 0;
}

/* Empty if Xen does not tell. */
static GArray *features_of(Hypervisor *xen, const xc_cpu_policy_t *policy)
{
    GArray *words = new_words();
    uint32_t n_leaves, n_msrs;
    if (!policy || xc_cpu_policy_get_size(xen->control, &n_leaves, &n_msrs) != 0)
        return words;
    g_autofree xen_cpuid_leaf_t *leaves = g_new0(xen_cpuid_leaf_t, n_leaves);
    if (xc_cpu_policy_serialise(xen->control, policy, leaves, &n_leaves, NULL, NULL) != 0)
        return words;
    for (size_t i = 0; i < n_cpu_feature_words; i++) {
        uint32_t word = find_word(leaves, n_leaves, &cpu_feature_words[i]);
        g_array_append_val(words, word);
    }
    return words;
}

GArray *xen_host_features(Hypervisor *xen)
{
    g_autoptr(xc_cpu_policy_t) policy = xc_cpu_policy_init();
    bool known =
        policy &&
        (xc_cpu_policy_get_system(xen->control, XEN_SYSCTL_cpu_policy_hvm_max, policy) == 0 ||
         xc_cpu_policy_get_system(xen->control, XEN_SYSCTL_cpu_policy_pv_max, policy) == 0);
    return features_of(xen, known ? policy : NULL);
}

/* The guest's own, not its host's: one that was started on an older CPU can go back to it. */
GArray *xen_guest_features(Hypervisor *xen, uint32_t domid)
{
    GArray *words = xen_host_features(xen);
    g_autoptr(xc_cpu_policy_t) policy = xc_cpu_policy_init();
    bool known = policy && xc_cpu_policy_get_domain(xen->control, domid, policy) == 0;
    g_autoptr(GArray) seen = features_of(xen, known ? policy : NULL);
    for (unsigned i = 0; i < MIN(words->len, seen->len); i++)
        g_array_index(words, uint32_t, i) &= g_array_index(seen, uint32_t, i);
    return words;
}

char *xen_cpu_vendor(void)
{
    uint32_t highest_leaf, name[3];
    __cpuid(0, highest_leaf, name[0], name[2], name[1]);
    return g_strndup((char *)name, sizeof name);
}

/* For each vCPU, the CPUs that it is held to; empty for one that may run anywhere. */
static GPtrArray *read_pins(Hypervisor *xen, uint32_t domid)
{
    GPtrArray *pins = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    int n_vcpus = 0, n_cpus = 0;
    libxl_vcpuinfo *vcpus = libxl_list_vcpu(xen->xl, domid, &n_vcpus, &n_cpus);
    int online = libxl_get_online_cpus(xen->xl);
    for (int i = 0; vcpus && i < n_vcpus; i++) {
        GArray *cpus = new_words();
        for (uint32_t cpu = 0; (int)cpu < online; cpu++) {
            if (libxl_bitmap_test(&vcpus[i].cpumap, cpu))
                g_array_append_val(cpus, cpu);
        }
        g_ptr_array_add(pins, (int)cpus->len == online ? g_array_set_size(cpus, 0) : cpus);
    }
    if (vcpus)
        libxl_vcpuinfo_list_free(vcpus, n_vcpus);
    return pins;
}

static int compare_cpus(const void *one, const void *other)
{
    return (int)*(const uint32_t *)one - (int)*(const uint32_t *)other;
}

static void add_to_set(GArray *set, uint32_t cpu)
{
    if (!g_array_binary_search(set, &cpu, compare_cpus, NULL))
        g_array_sort(g_array_append_val(set, cpu), compare_cpus);
}

GArray *xen_pinned_cpus(Hypervisor *xen, uint32_t domid)
{
    GArray *all = new_words();
    g_autoptr(GPtrArray) pins = read_pins(xen, domid);
    for (unsigned vcpu = 0; vcpu < pins->len; vcpu++) {
        GArray *cpus = pins->pdata[vcpu];
        for (unsigned i = 0; i < cpus->len; i++)
            add_to_set(all, g_array_index(cpus, uint32_t, i));
    }
    return all;
}

static char *map_to_target(GArray *cpus, const Wire__MoveOrder *order)
{
    g_autoptr(GArray) mapped = new_words();
    for (size_t i = 0; i < order->n_from_cpus; i++) {
        if (g_array_binary_search(cpus, &order->from_cpus[i], compare_cpus, NULL))
            add_to_set(mapped, order->to_cpus[i]);
    }
    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < mapped->len; i++)
        g_string_append_printf(list, "%s%u", i ? "," : "", g_array_index(mapped, uint32_t, i));
    return g_string_free(list, false);
}

void xen_offer_pins(Hypervisor *xen, const Wire__MoveRecord *move, Wire__Offer *offer)
{
    if (move->order->n_from_cpus == 0)
        return;
    g_autoptr(GPtrArray) pins = read_pins(xen, move->domid);
    for (unsigned vcpu = 0; vcpu < pins->len; vcpu++)
        WIRE_APPEND(offer, vcpu_pins, map_to_target(pins->pdata[vcpu], move->order));
}

#include "common/cpu_features.h"

#include <glib.h>
#include <stdbool.h>

#define BIT(n) (1U << (n))

/* Only ever append: a word's place is part of the wire format. */
const CpuFeatureWord cpu_feature_words[] = {
    {0x1, 0, 'd', BIT(28)}, /* HTT */
    {0x1, 0, 'c', BIT(27)}, /* OSXSAVE */
    {0x7, 0, 'b', 0},
    {0x7, 0, 'c', BIT(4)}, /* OSPKE */
    {0x7, 0, 'd', 0},
    {0x7, 1, 'a', 0},
    {0xd, 1, 'a', 0},
    {0x80000001, 0, 'd', 0},
    {0x80000001, 0, 'c', BIT(1)}, /* CMP_LEGACY */
    {0x80000008, 0, 'b', 0},
};
const size_t n_cpu_feature_words = G_N_ELEMENTS(cpu_feature_words);

/* Those that tell one generation of compute node from the next, as /proc/cpuinfo spells them. */
static const char *const feature_names[G_N_ELEMENTS(cpu_feature_words)][32] = {
    [1] = {[1] = "pclmulqdq",
           [9] = "ssse3",
           [12] = "fma",
           [19] = "sse4_1",
           [20] = "sse4_2",
           [22] = "movbe",
           [23] = "popcnt",
           [25] = "aes",
           [26] = "xsave",
           [28] = "avx",
           [29] = "f16c",
           [30] = "rdrand"},
    [2] = {[0] = "fsgsbase",
           [3] = "bmi1",
           [4] = "hle",
           [5] = "avx2",
           [8] = "bmi2",
           [11] = "rtm",
           [16] = "avx512f",
           [17] = "avx512dq",
           [18] = "rdseed",
           [19] = "adx",
           [28] = "avx512cd",
           [29] = "sha_ni",
           [30] = "avx512bw",
           [31] = "avx512vl"},
    [3] = {[3] = "pku", [8] = "gfni", [9] = "vaes", [11] = "avx512_vnni"},
    [5] = {[4] = "avx_vnni", [5] = "avx512_bf16"},
    [7] = {[26] = "pdpe1gb", [27] = "rdtscp"},
};

char *cpu_features_missing(const uint32_t *needed, size_t n_needed, const uint32_t *offered,
                           size_t n_offered)
{
    GString *names = NULL;
    for (size_t i = 0; i < MIN(n_cpu_feature_words, MIN(n_needed, n_offered)); i++) {
        const CpuFeatureWord *word = &cpu_feature_words[i];
        uint32_t missing = needed[i] & ~offered[i] & ~word->ignored;
        for (int bit = -1; missing && (bit = g_bit_nth_lsf(missing, bit)) >= 0;) {
            names = names ? g_string_append(names, ", ") : g_string_new(NULL);
            if (feature_names[i][bit])
                g_string_append(names, feature_names[i][bit]);
            else
                g_string_append_printf(names, "CPUID %#x.%u e%cx bit %d", word->leaf, word->subleaf,
                                       word->register_letter, bit);
        }
    }
    return names ? g_string_free(names, false) : NULL;
}

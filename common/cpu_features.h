/* A CPU's features, as the wire carries them: one CPUID register a word, in this table's order. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t leaf;
    uint32_t subleaf;
    char register_letter; /* 'c' for ECX */
    uint32_t ignored;     /* bits that tell of topology or of the running system */
} CpuFeatureWord;

extern const CpuFeatureWord cpu_feature_words[];
extern const size_t n_cpu_feature_words;

/* Names what is needed and not offered, or returns NULL. Words unknown to either are skipped. */
char *cpu_features_missing(const uint32_t *needed, size_t n_needed, const uint32_t *offered,
                           size_t n_offered);

#include "predictor/roles.h"

/* Patterns are matched against the name in lower case, with spaces for its punctuation. */
static const struct {
    const char *kind; /* NULL for any */
    const char *pattern;
    const char *unless;
    Role role;
} table[] = {
    {"temperature", "inlet|intake|\\bamb(ient)?\\b|front panel|\\bfp\\b",
     "\\b(ps|psu|p s|pdb|gpu|cpu|hdd?|raid|pcie?|nic|riser|mezz)\\d*\\b", ROLE_INLET},
    {"temperature",
     "cpu|\\b(proc(essor)?|socket|package|core|coretemp|tctl|tdie)\\d*\\b|^p\\d |^temp$",
     "\\bvr|dimm|\\bmem|zone|area|ctrl", ROLE_CPU_HEAT},
    {"temperature", "", "ctrl|limit|\\bmax\\b|\\bcrit", ROLE_PART_HEAT},
    {"fan", "", NULL, ROLE_FAN},
    /* Core voltages follow the load, mains the grid, and a battery only matters at boot. */
    {"voltage", "", "core|vccp|vccin|\\bvid\\b|cpu|gpu|\\bsoc\\b|bat|\\bac\\b|input|\\bvin\\b",
     ROLE_RAIL},
    {"power", "", "cap\\b|capacity|limit|budget|\\b(max|min|peak|avg)\\b|energy", ROLE_POWER},
    {"current", "", NULL, ROLE_CURRENT},
    {NULL,
     "\\b(ce|correct(ed|able))\\b.*(count|err|ecc)|(ecc|edac|mem).*\\b(ce|correct(ed|able))\\b",
     "rate|\\bper\\b", ROLE_ERROR_COUNT},
    {"metric", "^(cpu )?(load|usage|util\\w*)$|^load ?(one|1)$", NULL, ROLE_LOAD},
};

/* A host has hundreds of sensors and a cluster thousands of hosts, so each is compiled once. */
static bool matches(GRegex **compiled, const char *pattern, const char *words)
{
    if (g_once_init_enter(compiled))
        g_once_init_leave(compiled, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    return g_regex_match(*compiled, words, 0, NULL);
}

static char *words_of(const char *name)
{
    return g_strcanon(g_ascii_strdown(name, -1), G_CSET_a_2_z G_CSET_DIGITS, ' ');
}

Role role_of(const SensorInfo *sensor)
{
    static GRegex *patterns[G_N_ELEMENTS(table)], *exceptions[G_N_ELEMENTS(table)];
    if (sensor->discrete) {
        bool redundant =
            g_str_equal(sensor->kind, "power_supply") || g_str_equal(sensor->kind, "fan");
        return redundant ? ROLE_REDUNDANCY : ROLE_NONE;
    }

    g_autofree char *words = words_of(sensor->name);
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if ((!table[i].kind || g_str_equal(table[i].kind, sensor->kind)) &&
            matches(&patterns[i], table[i].pattern, words) &&
            !(table[i].unless && matches(&exceptions[i], table[i].unless, words)))
            return table[i].role;
    }
    return ROLE_NONE;
}

bool is_thermal_margin(const SensorInfo *sensor)
{
    static const double HIGHEST_LIMIT = 20;
    static GRegex *pattern;
    g_autofree char *words = words_of(sensor->name);
    return sensor->limits.critical_above <= HIGHEST_LIMIT ||
           matches(&pattern, "margin|mrgn|\\bmgn\\b|\\bdts\\b", words);
}

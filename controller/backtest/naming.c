/* Every pattern here is matched against a name's words, as naming_words() gives them. */
#include "controller/backtest/naming.h"

typedef enum {
    CPU,
    MARGIN,
    HEADROOM,
    TEMPERATURE,
    FAN,
    VOLTAGE,
    CURRENT,
    POWER,
    METRIC,
    IGNORE,
    N_NATURES,
} NatureId;

static const Nature natures[N_NATURES] = {
    [CPU] = {"cpu", "temperature", "C", 95},
    [MARGIN] = {"margin", "temperature", "C", 0},
    [HEADROOM] = {"headroom", "temperature", "C", 0, .counts_down = true},
    [TEMPERATURE] = {"temperature", "temperature", "C", NAN},
    [FAN] = {"fan", "fan", "RPM", NAN},
    [VOLTAGE] = {"voltage", "voltage", "V", NAN},
    [CURRENT] = {"current", "current", "A", NAN},
    [POWER] = {"power", "power", "W", NAN},
    [METRIC] = {"metric", "metric", "", NAN},
    [IGNORE] = {"ignore", NULL, "", NAN},
};

#define WORD(choices) "\\b(" choices ")\\b"
#define WITH(choices) "(?=.*" WORD(choices) ")"
#define WITHOUT(choices) "(?!.*" WORD(choices) ")"

/* A letter at the end of a name is its unit, unless it counts the memory's channels. */
#define LETTER(letter) \
    "(?<!dimm |channel |ch |bank |zone )\\b" letter "$|\\bdeg(rees?)? ?" letter "\\b"
#define PERCENT "percent(age)?|pct"

static const Unit units[] = {
    {"F", "C", WORD("fahrenheit") "|" LETTER("f"), -32, 5.0 / 9},
    {"K", "C", WORD("kelvins?") "|" LETTER("k"), -273.15, 1},
    {"mC", "C", WORD("milli ?(deg(rees)?|celsius)|m ?c$|m deg c"), 0, 1e-3},
    {"C", "C", WORD("celsius|deg(rees)?$") "|" LETTER("c"), 0, 1},
    {"RPM", "RPM", WORD("rpm"), 0, 1},
    {"mV", "V", WORD("m ?v|millivolts?"), 0, 1e-3},
    {"V", "V", WORD("v|volts?"), 0, 1},
    {"mA", "A", WORD("m ?a|milliamps?"), 0, 1e-3},
    {"A", "A", WORD("a|amps?|amperes?"), 0, 1},
    {"kW", "W", WORD("k ?w|kilowatts?"), 0, 1e3},
    {"mW", "W", WORD("m ?w|milliwatts?"), 0, 1e-3},
    {"W", "W", WORD("w|watts?"), 0, 1},
    {"%", "", WORD(PERCENT), 0, 1},
};

#define HEAT "\\w*temps?|\\w*temperature|therm(al)?|celsius|fahrenheit|deg(rees)? ?[cf]?"
#define PROCESSOR \
    "cpus?|proc(essor)?|cores?|package|pkg|socket|tctl|tdie|tccd|^p \\d|(cpu|core)temp|k 10 temp"
#define BESIDE_PROCESSOR \
    "vr\\w*|dimm\\w*|mem(ory)?|gpu|zone|inlet|outlet|exhaust|ambient|pch|area|fan"
#define RAIL "core|bat|cc\\w*|dd\\w*|dimm\\w*|cpu|tt|pp|sb|in|out|soc"
#define AIR "inlet|intake|ambient|amb|exhaust|outlet"

/* The first that matches decides. */
static const struct {
    NatureId nature;
    const char *pattern;
} defaults[] = {
    /* These speak of a sensor, but are not its reading. */
    {METRIC, WORD("status|state|health|presen(t|ce)|redundan\\w+|fail(ure)?|fault|alarm|good|pg|"
                  "trip|throttl\\w+|ctrl|threshold|limit|crit(ical)?|cap|target|setpoint|count|"
                  "errors?|energy|k ?wh|cfm|airflow|bytes|free|used|files")},
    {METRIC, WORD(PERCENT "|duty|pwm|ratio|util\\w*|usage|load|freq\\w*|[mg] ?hz")},

    {MARGIN, WORD("margin|mrgn|mgn")},
    {HEADROOM, WORD("headroom|distance to tj ?max")},
    {FAN, WORD("rpm|tach")},
    {CPU, "^" WITH(HEAT "|[cf]$|^\\d\\d") WITH(PROCESSOR) WITHOUT(BESIDE_PROCESSOR)},
    {CPU, "^temp( deg)?( [cf])?$"},                                        /* Dell */
    {CPU, "^(core|package id|physical id) \\d+$|" WORD("tctl|tdie|tccd")}, /* lm-sensors */
    {TEMPERATURE, WORD(HEAT)},
    {FAN, WORD("\\w*fans?|fan[a-z]|blower")},
    {POWER, WORD("watts?|[km] ?w|w$")},
    {VOLTAGE, WORD("\\w*volts?|voltage|m ?v$")},
    {CURRENT, WORD("amps?|amperes?|m ?a$")},
    {POWER, WORD("power|pwr|pin|pout")},
    {CURRENT, WORD("current|curr|iout|iin")},
    {VOLTAGE, WORD("v$|\\d+ v(dual|aux|stby)?|[ap]?v ?(" RAIL ")") "|^in \\d+( input)?$"},
    {TEMPERATURE, WORD(AIR) "|^\\d\\d [a-z]|" LETTER("[cf]")}, /* HPE numbers its temperatures */
};

typedef struct {
    char *text;
    GPatternSpec *names;
    Meaning meaning;
    bool used;
} Correction;

struct Naming {
    GRegex *defaults[G_N_ELEMENTS(defaults)];
    GRegex *units[G_N_ELEMENTS(units)];
    GArray *corrections;
};

static bool starts_word(const char *name, const char *c)
{
    return c > name && (!g_ascii_isalnum(c[-1]) || g_ascii_isdigit(c[-1]) != g_ascii_isdigit(*c) ||
                        (g_ascii_islower(c[-1]) && g_ascii_isupper(*c)));
}

char *naming_words(const char *name)
{
    g_autoptr(GString) spelt = g_string_new(name);
    g_string_replace(spelt, "%", " percent ", 0);
    g_string_replace(spelt, "°", " deg ", 0);
    g_string_replace(spelt, "℃", " deg c ", 0);
    g_string_replace(spelt, "℉", " deg f ", 0);

    GString *words = g_string_new(NULL);
    for (const char *c = spelt->str; *c; c++) {
        if (!g_ascii_isalnum(*c))
            continue;
        if (words->len && starts_word(spelt->str, c))
            g_string_append_c(words, ' ');
        g_string_append_c(words, g_ascii_tolower(*c));
    }
    return g_string_free(words, false);
}

const Unit *naming_unit(const Naming *naming, const Nature *nature, const char *text)
{
    g_autofree char *words = naming_words(text);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (g_str_equal(units[i].base, nature->unit) &&
            g_regex_match(naming->units[i], words, 0, NULL))
            return &units[i];
    }
    return NULL;
}

static const Nature *nature_called(const char *word, GError **error)
{
    g_autoptr(GString) choices = g_string_new(NULL);
    for (const Nature *nature = natures; nature < natures + N_NATURES; nature++) {
        if (g_ascii_strcasecmp(nature->word, word) == 0)
            return nature;
        g_string_append_printf(choices, "%s%s", choices->len ? ", " : "", nature->word);
    }
    fail(error, "'%s' is not a kind: choose from %s", word, choices->str);
    return NULL;
}

static bool add_correction(Naming *naming, const char *text, GError **error)
{
    const char *equals = strrchr(text, '=');
    if (!equals || !equals[1] || !g_utf8_validate(text, -1, NULL))
        return fail(error, "write a kind as NAME=KIND, as in 'Temp*=cpu', not '%s'", text);
    g_auto(GStrv) words = g_strsplit(equals + 1, ":", 2);
    Meaning meaning = {nature_called(words[0], error), NULL};
    if (!meaning.nature)
        return false;
    if (words[1] && !(meaning.unit = naming_unit(naming, meaning.nature, words[1])))
        return fail(error, "'%s' is not a unit of the kind %s", words[1], meaning.nature->word);

    g_autofree char *pattern = g_utf8_casefold(text, equals - text);
    Correction correction = {g_strdup(text), g_pattern_spec_new(pattern), meaning, false};
    g_array_append_val(naming->corrections, correction);
    return true;
}

static void correction_clear(void *data)
{
    Correction *correction = data;
    g_free(correction->text);
    g_pattern_spec_free(correction->names);
}

Naming *naming_new(char *const *corrections, GError **error)
{
    g_autoptr(Naming) naming = g_new(Naming, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        naming->defaults[i] = g_regex_new(defaults[i].pattern, G_REGEX_RAW, 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        naming->units[i] = g_regex_new(units[i].pattern, G_REGEX_RAW, 0, NULL);
    naming->corrections = g_array_new(false, false, sizeof(Correction));
    g_array_set_clear_func(naming->corrections, correction_clear);
    for (; corrections && *corrections; corrections++) {
        if (!add_correction(naming, *corrections, error))
            return NULL;
    }
    return g_steal_pointer(&naming);
}

void naming_free(Naming *naming)
{
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        g_regex_unref(naming->defaults[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        g_regex_unref(naming->units[i]);
    g_array_unref(naming->corrections);
    g_free(naming);
}

static const Nature *default_nature(const Naming *naming, const char *name)
{
    g_autofree char *words = naming_words(name);
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        if (g_regex_match(naming->defaults[i], words, 0, NULL))
            return &natures[defaults[i].nature];
    }
    return &natures[METRIC];
}

Meaning naming_explain(Naming *naming, const char *name)
{
    Meaning meaning = {default_nature(naming, name), NULL};
    g_autofree char *folded = g_utf8_casefold(name, -1);
    for (size_t i = 0; i < naming->corrections->len; i++) {
        Correction *correction = &g_array_index(naming->corrections, Correction, i);
        if (g_pattern_spec_match_string(correction->names, folded)) {
            meaning = correction->meaning;
            correction->used = true;
        }
    }
    if (!meaning.unit)
        meaning.unit = naming_unit(naming, meaning.nature, name);
    return meaning;
}

const char *naming_idle_correction(const Naming *naming)
{
    for (size_t i = 0; i < naming->corrections->len; i++) {
        const Correction *correction = &g_array_index(naming->corrections, Correction, i);
        if (!correction->used)
            return correction->text;
    }
    return NULL;
}

SensorInfo meaning_sensor(Meaning meaning, const char *key, const char *name)
{
    const Nature *nature = meaning.nature;
    SensorInfo sensor = {
        .key = key,
        .name = name,
        .kind = nature->kind,
        .unit = meaning.unit && !*nature->unit ? meaning.unit->symbol : nature->unit,
        .limits = NO_LIMITS,
    };
    sensor.limits.critical_above = nature->critical;
    return sensor;
}

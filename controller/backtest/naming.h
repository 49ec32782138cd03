/* What a sensor measures, told from its name, for histories that say no more than that. */
#pragma once

#include "common/error.h"
#include "predictor/predictor.h"

typedef struct {
    const char *word; /* for --kind */
    const char *kind; /* of sensor_kinds[]; NULL for what is not read at all */
    const char *unit; /* that the predictor gets */
    double critical;  /* at this and above; NAN for never */
    bool counts_down; /* its readings are negated */
} Nature;

/* A reading in this unit is (reading + offset) * scale in the unit `base`. */
typedef struct {
    const char *symbol;
    const char *base;
    const char *pattern;
    double offset;
    double scale;
} Unit;

typedef struct {
    const Nature *nature;
    const Unit *unit; /* that it is written in; NULL if unknown */
} Meaning;

typedef struct Naming Naming;

/* Each correction reads "PATTERN=KIND" or "PATTERN=KIND:UNIT". The list may be NULL. */
Naming *naming_new(char *const *corrections, GError **error);
void naming_free(Naming *naming);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Naming, naming_free)

Meaning naming_explain(Naming *naming, const char *name);

/* A correction that has matched no name so far, or NULL. */
const char *naming_idle_correction(const Naming *naming);

/* The unit that `text` names, if a sensor of that nature can have it. */
const Unit *naming_unit(const Naming *naming, const Nature *nature, const char *text);

/* "CPU1_Temp (°C)" gives "cpu 1 temp deg c". */
char *naming_words(const char *name);

/* The strings are borrowed. */
SensorInfo meaning_sensor(Meaning meaning, const char *key, const char *name);

/* From the unit that it is written in to what the predictor gets. */
static inline double meaning_convert(Meaning meaning, double reading)
{
    /* Rounded, so that 203 °F is at a limit of 95 °C and not a hair below. */
    if (meaning.unit && (meaning.unit->scale != 1 || meaning.unit->offset != 0))
        reading = round((reading + meaning.unit->offset) * meaning.unit->scale * 1e6) / 1e6;
    return meaning.nature->counts_down ? -reading : reading;
}

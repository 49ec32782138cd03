#include "controller/model/thresholds.h"

#include "common/sensor_kinds.h"

#include <math.h>

static const double LARGEST_READING = 1e18;

/* From the lowest to the highest. */
static const char *const limit_keys[] = {"critical_below", "warn_below", "warn_above",
                                         "critical_above"};

static Limits read_limits(Section *item)
{
    double values[G_N_ELEMENTS(limit_keys)];
    for (size_t high = 0; high < G_N_ELEMENTS(values); high++) {
        values[high] =
            section_number(item, limit_keys[high], NAN, -LARGEST_READING, LARGEST_READING);
        for (size_t low = 0; low < high; low++) {
            bool same_side = low / 2 == high / 2;
            if (values[low] > values[high] || (values[low] == values[high] && !same_side))
                section_reject(item, limit_keys[high],
                               "%s = %g contradicts %s = %g, which must be lower", limit_keys[high],
                               values[high], limit_keys[low], values[low]);
        }
    }
    return (Limits){.critical_below = values[0],
                    .warn_below = values[1],
                    .warn_above = values[2],
                    .critical_above = values[3]};
}

static void check_sense(Section *item, const Rule *rule)
{
    double floor = fmax(rule->limits.critical_below, rule->limits.warn_below);
    double ceiling = fmin(rule->limits.warn_above, rule->limits.critical_above);
    bool has_limit = !isnan(floor) || !isnan(ceiling);

    if (!rule->kind && !rule->name)
        section_reject(item, NULL, "a threshold needs a 'kind' or a 'name' to choose its sensors");
    else if (!has_limit && !rule->action && !rule->persistence && isnan(rule->hysteresis))
        section_reject(item, NULL, "this threshold sets nothing");
    else if (has_limit && rule->action == ACTION_IGNORE)
        section_reject(item, "action", "action = \"ignore\" contradicts the limits beside it");
    else if (rule->hysteresis >= ceiling - floor)
        section_reject(item, "hysteresis",
                       "hysteresis = %g leaves no healthy reading between %g and %g",
                       rule->hysteresis, floor, ceiling);
}

static Rule read_rule(Section *item)
{
    static const char *const actions[] = {"ignore", "suspect", "failing", NULL};
    int kind = section_choice(item, "kind", sensor_kinds, -1);
    Rule rule = {.kind = kind < 0 ? NULL : sensor_kinds[kind],
                 .origin = section_location(item, NULL)};
    rule.name = section_string(item, "name", NULL);
    rule.limits = read_limits(item);
    rule.action =
        ACTION_IGNORE + section_choice(item, "action", actions, ACTION_DEFAULT - ACTION_IGNORE);
    rule.persistence = section_integer(item, "persistence", 0, 1, MAX_PERSISTENCE);
    rule.hysteresis = section_number(item, "hysteresis", NAN, 0, LARGEST_READING);
    check_sense(item, &rule);
    return rule;
}

GArray *thresholds_read(Section *section)
{
    GArray *rules = g_array_new(false, false, sizeof(Rule));
    for (Section *item; (item = section_list_item(section, "thresholds", rules->len));) {
        Rule rule = read_rule(item);
        g_array_append_val(rules, rule);
    }
    return rules;
}

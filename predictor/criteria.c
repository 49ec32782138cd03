#include "predictor/criteria.h"

#include "predictor/roles.h"

#include <math.h>

static Quantity quantity_of(const SensorInfo *sensor)
{
    if (sensor->discrete)
        return QUANTITY_STATES;
    if (g_str_equal(sensor->kind, "temperature"))
        return QUANTITY_TEMPERATURE;
    if (g_str_equal(sensor->kind, "fan"))
        return QUANTITY_FAN_SPEED;
    if (g_str_equal(sensor->kind, "voltage"))
        return QUANTITY_VOLTAGE;
    return QUANTITY_OTHER;
}

static bool rule_matches(const Rule *rule, const char *kind, const char *name)
{
    if (rule->kind && !g_str_equal(rule->kind, kind))
        return false;
    if (!rule->name)
        return true;
    g_autofree char *pattern = g_utf8_casefold(rule->name, -1);
    g_autofree char *folded = g_utf8_casefold(name, -1);
    return g_pattern_match_simple(pattern, folded);
}

static double value_of(const Limits *limits, LimitId id)
{
    const double values[N_LIMITS] = {
        [CRITICAL_BELOW] = limits->critical_below,
        [WARN_BELOW] = limits->warn_below,
        [WARN_ABOVE] = limits->warn_above,
        [CRITICAL_ABOVE] = limits->critical_above,
    };
    return isfinite(values[id]) ? values[id] : NAN;
}

static bool contradict(const Limit *limits, LimitId one, LimitId other)
{
    double lower = limits[MIN(one, other)].value;
    double higher = limits[MAX(one, other)].value;
    return limit_is_upper(one) == limit_is_upper(other) ? lower > higher : lower >= higher;
}

/* Some BMCs fill unused limits with zeros, which would leave no healthy reading at all. */
static bool leave_room(const Limits *limits)
{
    double floor = fmax(limits->critical_below, limits->warn_below);
    double ceiling = fmin(limits->critical_above, limits->warn_above);
    return !isgreaterequal(floor, ceiling);
}

static void inherit_limits(Limit *limits, const SensorInfo *sensor)
{
    bool usable = !g_str_equal(sensor->kind, "metric") && leave_room(&sensor->limits);
    for (LimitId id = 0; id < N_LIMITS; id++)
        limits[id] = (Limit){.value = usable ? value_of(&sensor->limits, id) : NAN};
}

static void overlay_limits(Limit *limits, const Rule *rule)
{
    for (LimitId id = 0; id < N_LIMITS; id++) {
        double value = value_of(&rule->limits, id);
        if (isnan(value))
            continue;
        limits[id] = (Limit){.value = value, .set_by = rule};
        for (LimitId other = 0; other < N_LIMITS; other++) {
            if (limits[other].set_by != rule && contradict(limits, id, other))
                limits[other] = (Limit){.value = NAN};
        }
    }
}

static double default_hysteresis(Quantity quantity, double limit)
{
    switch (quantity) {
    case QUANTITY_TEMPERATURE:
        return 2;
    case QUANTITY_FAN_SPEED:
        return 0.10 * fabs(limit);
    case QUANTITY_VOLTAGE:
        return 0.01 * fabs(limit);
    default:
        return 0.05 * fabs(limit);
    }
}

static Health health_when_critical(RuleAction action, bool fatal_by_default)
{
    if (action == ACTION_IGNORE)
        return HEALTH_HEALTHY;
    bool fatal = action == ACTION_DEFAULT ? fatal_by_default : action == ACTION_FAILING;
    return fatal ? HEALTH_FAILING : HEALTH_SUSPECT;
}

static Health health_past(const Criteria *criteria, LimitId id)
{
    if (!limit_is_critical(id))
        return criteria->action == ACTION_IGNORE ? HEALTH_HEALTHY : HEALTH_SUSPECT;

    /* Fans and power supplies are redundant, and cold does no quick harm. */
    bool fatal = criteria->quantity == QUANTITY_VOLTAGE ||
                 (criteria->quantity == QUANTITY_TEMPERATURE && id == CRITICAL_ABOVE) ||
                 (criteria->quantity != QUANTITY_STATES && criteria->limits[id].set_by);
    return health_when_critical(criteria->action, fatal);
}

Criteria criteria_for_sensor(const Policy *policy, const SensorInfo *sensor)
{
    Criteria criteria = {
        .quantity = quantity_of(sensor),
        .persistence = MAX(policy->persistence, 1),
        .patience = policy->patience,
        .forecast_evidence = policy->forecast_evidence,
        .forecast_window = policy->forecast_window,
        .forecast_horizon = policy->forecast_horizon,
    };
    criteria.is_margin = criteria.quantity == QUANTITY_TEMPERATURE && is_thermal_margin(sensor);
    double hysteresis = NAN;

    inherit_limits(criteria.limits, sensor);
    for (size_t i = 0; i < policy->n_rules; i++) {
        const Rule *rule = &policy->rules[i];
        if (!rule_matches(rule, sensor->kind, sensor->name))
            continue;
        overlay_limits(criteria.limits, rule);
        if (rule->action != ACTION_DEFAULT)
            criteria.action = rule->action;
        if (rule->persistence > 0) {
            criteria.persistence = rule->persistence;
            criteria.patience = INFINITY;
        }
        if (!isnan(rule->hysteresis))
            hysteresis = rule->hysteresis;
    }

    for (LimitId id = 0; id < N_LIMITS; id++) {
        Limit *limit = &criteria.limits[id];
        limit->health = health_past(&criteria, id);
        limit->hysteresis =
            isnan(hysteresis) ? default_hysteresis(criteria.quantity, limit->value) : hysteresis;
    }
    return criteria;
}

Health health_after_event(const Policy *policy, const char *kind, const char *sensor_name)
{
    /* An event is judged as a critical state of the sensor that it names. */
    SensorInfo sensor = {.name = sensor_name, .kind = kind, .limits = NO_LIMITS, .discrete = true};
    return criteria_for_sensor(policy, &sensor).limits[CRITICAL_ABOVE].health;
}

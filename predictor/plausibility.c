#include "predictor/plausibility.h"

#include <math.h>

enum {
    COLDEST_C = -50,
    WIDEST_MARGIN_C = -100,
    HOTTEST_C = 150,
    FASTEST_RPM = 60000,
    HIGHEST_V = 1000,
};

static bool is_plausible_temperature(const Criteria *criteria, double value)
{
    double floor = fmax(criteria->limits[WARN_BELOW].value, criteria->limits[CRITICAL_BELOW].value);
    if (value == 0 && (floor >= 0 || !criteria->is_margin))
        return false;

    /* A thermal margin is far below 0 when healthy. */
    double lowest = isnan(floor) && criteria->is_margin ? WIDEST_MARGIN_C : COLDEST_C;
    double highest = fmax(HOTTEST_C, 1.25 * criteria->limits[CRITICAL_ABOVE].value);
    return value >= lowest && value <= highest;
}

bool is_plausible(const Criteria *criteria, double value)
{
    switch (criteria->quantity) {
    case QUANTITY_TEMPERATURE:
        return is_plausible_temperature(criteria, value);
    case QUANTITY_FAN_SPEED:
        return value >= 0 && value <= FASTEST_RPM;
    case QUANTITY_VOLTAGE:
        return value != 0 && fabs(value) <= HIGHEST_V;
    case QUANTITY_STATES:
        return value >= 0 && value <= G_MAXUINT;
    default:
        return isfinite(value);
    }
}

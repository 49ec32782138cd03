#include "predictor/ruler.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    SMALL_GROUP = 8
};

Ruler ruler_centred_on(const double *values, size_t count, double *scratch)
{
    size_t n = 0;
    for (size_t i = 0; i < count; i++) {
        scratch[n] = values[i];
        n += !isnan(values[i]);
    }
    double median = n < FEWEST_PEERS ? NAN : gsl_stats_select(scratch, 1, n, n / 2);
    return (Ruler){.median = median, .n_values = n};
}

static double straighten(const Ruler *ruler, double value)
{
    return ruler->bend ? copysign(log(1 + ruler->bend * fabs(value)), value) : value;
}

bool ruler_graduate(Ruler *ruler, const Yardstick *yardstick, double whole)
{
    double least = fmax(yardstick->least, yardstick->share * fabs(whole));
    if (isnan(ruler->median) || !isnormal(least) || least < 0)
        return false;
    ruler->bend = yardstick->growth / least;
    ruler->origin = straighten(ruler, ruler->median);
    ruler->step = straighten(ruler, least);
    return true;
}

double ruler_read(const Ruler *ruler, double value)
{
    return (straighten(ruler, value) - ruler->origin) / ruler->step;
}

/* From the quarter of the hosts that are nearest the median, which even among several jobs tend to
 * run the same one. A small group must use up to half. */
static double standard_deviation(double *distances, size_t count)
{
    size_t rank = MAX(count / 4, MIN(count / 2, SMALL_GROUP));
    double share = (rank + 0.5) / count;
    return gsl_stats_select(distances, 1, count, rank) / gsl_cdf_ugaussian_Pinv(0.5 + share / 2);
}

/* Four in a large group. As with Student's t, it takes far more where few hosts show the spread. */
static double deviations_a_step(size_t count)
{
    return 4 * (1 + (double)SMALL_GROUP / (count - FEWEST_PEERS + 1));
}

size_t ruler_normalise(Ruler *ruler, double *values, size_t count, double *scratch)
{
    size_t n = 0, strays = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = ruler_read(ruler, values[i]);
        scratch[n] = fabs(values[i]);
        strays += scratch[n] >= 1;
        n += !isnan(values[i]);
    }
    if (strays == 0)
        return 0;

    double widening = deviations_a_step(n) * standard_deviation(scratch, n);
    if (widening <= 1)
        return strays;
    ruler->step *= widening;
    strays = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] /= widening;
        strays += fabs(values[i]) >= 1;
    }
    return strays;
}

#include "predictor/phrases.h"

#include <math.h>

static bool shares_name(const HostModel *model, const Sensor *sensor)
{
    for (size_t i = 0; i < model->n_sensors; i++) {
        const Sensor *other = &model->sensors[i];
        if (other != sensor && g_str_equal(other->info.name, sensor->info.name))
            return true;
    }
    return false;
}

void append_name(GString *text, const HostModel *model, const Sensor *sensor)
{
    g_string_append(text, sensor->info.name);
    if (shares_name(model, sensor))
        g_string_append_printf(text, " (%s)", sensor->info.key);
}

void append_amount(GString *text, const char *before, double value, const char *unit)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    bool large = fabs(value) >= 1e5 && fabs(value) < 1e15;
    g_ascii_formatd(number, sizeof number, large ? "%.0f" : "%.5g", value);
    g_string_append_printf(text, "%s%s%s%s", before, number, *unit ? " " : "", unit);
}

void append_limit(GString *text, const char *before, const Sensor *sensor, LimitId id)
{
    const Limit *limit = &sensor->criteria.limits[id];
    append_amount(text, before, limit->value, sensor->info.unit);
    if (limit->set_by && limit->set_by->origin)
        g_string_append_printf(text, " (set at %s)", limit->set_by->origin);
}

void append_states(GString *text, const char *before, const Sensor *sensor, unsigned states)
{
    for (unsigned bit = 0; states; bit++, states >>= 1) {
        if (!(states & 1))
            continue;
        if (bit < sensor->info.n_state_names && *sensor->info.state_names[bit])
            g_string_append_printf(text, "%s\"%s\"", before, sensor->info.state_names[bit]);
        else
            g_string_append_printf(text, "%sstate %u", before, bit);
        before = " and ";
    }
}

void append_slope(GString *text, const char *before, double slope, const char *unit)
{
    bool quick = fabs(slope) * 60 >= 1;
    g_string_append(text, before);
    append_amount(text, slope > 0 ? "rising " : "falling ",
                  round_to_digits(fabs(slope) * (quick ? 60 : 3600), 2), unit);
    g_string_append(text, quick ? "/min" : "/h");
}

void append_time_left(GString *text, double seconds)
{
    if (seconds < 120)
        g_string_append_printf(text, " in about %.0f s", ceil(seconds));
    else if (seconds < 2 * 3600)
        g_string_append_printf(text, " in about %.0f min", seconds / 60);
    else
        g_string_append_printf(text, " in about %.0f h", seconds / 3600);
}

double round_to_digits(double value, int digits)
{
    if (value == 0)
        return 0;
    double unit = pow(10, floor(log10(fabs(value))) + 1 - digits);
    return round(value / unit) * unit;
}

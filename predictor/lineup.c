/*
 * Each feature is normalised, and those in which no host strays from the median are dropped; in a
 * healthy group that is usually the end of it. Otherwise PCA and the grid name the outliers, and
 * each of those must then stand out in a feature that an admin can check.
 */
#include "predictor/lineup.h"

#include "predictor/components.h"
#include "predictor/ruler.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_COLUMNS = 24,  /* PCA costs their square */
    MOST_OUTLIERS = 32, /* with more, the hosts are not alike */
    /* Hosts with one fault may keep each other company. More than this are running a job. */
    HOSTS_A_NEIGHBOUR = 15,
    MOST_NEIGHBOURS = 2,
};

/* In steps of a feature's ruler. */
static const double REACH = 1;
static const double NEAR = 0.5;
static const double FURTHEST = 100;
static const double GRAIN = 1.0 / 256;

/* A feature in which some hosts stray. */
typedef struct {
    size_t feature;
    size_t n_strays;
} Column;

typedef struct {
    Entrant *const *hosts;
    size_t n_hosts;
    const Yardstick *yardsticks;
    size_t n_features;
    double *levels; /* feature by feature; normalised in place */
    Ruler *rulers;  /* with a step of 0 where the feature is left out */
    Column *columns;
    size_t n_columns;
} Lineup;

/* How one host stands in one column. */
typedef enum {
    STANCE_PLAIN,
    STANCE_ASTRAY,  /* to one side of the median, all through the window */
    STANCE_EXCUSED, /* the column says nothing about this host */
} Stance;

static double *levels_of(const Lineup *lineup, size_t feature)
{
    return &lineup->levels[feature * lineup->n_hosts];
}

/* The median of the window, which one burst or one host being a sample ahead does not move. */
static double level_of(const Track *track)
{
    G_STATIC_ASSERT(WINDOW == 3);
    double a = track->samples[0], b = track->samples[1], c = track->samples[2];
    if (isnan(a + b + c))
        return (fmin(a, fmin(b, c)) + fmax(a, fmax(b, c))) / 2;
    double low = MIN(a, b), high = MAX(b, a);
    high = MIN(high, c);
    return MAX(low, high);
}

/* It rises on most hosts, and falls only on the few that have restarted. */
static bool is_running_total(const Lineup *lineup, size_t feature)
{
    size_t rising = 0, falling = 0;
    for (size_t i = 0; i < lineup->n_hosts; i++) {
        const double *samples = lineup->hosts[i]->tracks[feature].samples;
        rising += samples[0] < samples[1] && samples[1] < samples[2];
        falling += samples[0] > samples[1] || samples[1] > samples[2];
    }
    return 2 * rising > lineup->rulers[feature].n_values && rising > 4 * falling;
}

static int fewest_strays_first(const void *a, const void *b)
{
    const Column *x = a, *y = b;
    if (x->n_strays != y->n_strays)
        return x->n_strays < y->n_strays ? -1 : 1;
    return x->feature < y->feature ? -1 : 1;
}

static void gather_levels(Lineup *lineup)
{
    for (size_t i = 0; i < lineup->n_hosts; i++) {
        for (size_t f = 0; f < lineup->n_features; f++)
            levels_of(lineup, f)[i] = level_of(&lineup->hosts[i]->tracks[f]);
    }
}

static void choose_columns(Lineup *lineup)
{
    g_autofree bool *watched = g_new0(bool, lineup->n_features);
    for (size_t i = 0; i < lineup->n_hosts; i++)
        watched[lineup->hosts[i]->oddity.feature] |= lineup->hosts[i]->known_odd;

    g_autofree double *scratch = g_new(double, lineup->n_hosts);
    for (size_t f = 0; f < lineup->n_features; f++)
        lineup->rulers[f] = ruler_centred_on(levels_of(lineup, f), lineup->n_hosts, scratch);

    for (size_t f = 0; f < lineup->n_features; f++) {
        const Yardstick *yardstick = &lineup->yardsticks[f];
        Ruler *ruler = &lineup->rulers[f];
        if (yardstick->nature == NATURE_POINTLESS ||
            !ruler_graduate(ruler, yardstick, lineup->rulers[yardstick->whole].median))
            continue;
        size_t n_strays = ruler_normalise(ruler, levels_of(lineup, f), lineup->n_hosts, scratch);
        if (n_strays == 0 && !watched[f])
            continue;
        if (yardstick->nature != NATURE_UNKNOWN || !is_running_total(lineup, f))
            lineup->columns[lineup->n_columns++] = (Column){f, n_strays};
    }
    /* Faults are rare, so where many stray it is more likely a job's doing. */
    qsort(lineup->columns, lineup->n_columns, sizeof(Column), fewest_strays_first);
    lineup->n_columns = MIN(lineup->n_columns, MOST_COLUMNS);
}

static void note_usual_levels(const Lineup *lineup)
{
    for (size_t i = 0; i < lineup->n_hosts; i++) {
        for (size_t f = 0; f < lineup->n_features; f++) {
            if (lineup->yardsticks[f].nature == NATURE_STATED || !lineup->rulers[f].step)
                continue;
            Track *track = &lineup->hosts[i]->tracks[f];
            if (isnan(track->usual) || fabs(levels_of(lineup, f)[i]) < NEAR)
                track->usual = level_of(track);
        }
    }
}

/* A row for each host; a missing value counts as the median. Being bounded multiples of GRAIN, the
 * numbers multiply and add exactly, so the order of the hosts cannot sway the components. */
static double *tabulate(const Lineup *lineup)
{
    double *rows = g_new(double, lineup->n_hosts * lineup->n_columns);
    double *cell = rows;
    for (size_t i = 0; i < lineup->n_hosts; i++) {
        for (size_t c = 0; c < lineup->n_columns; c++) {
            double level = levels_of(lineup, lineup->columns[c].feature)[i];
            *cell++ = isnan(level) ? 0 : (int)(CLAMP(level, -FURTHEST, FURTHEST) / GRAIN) * GRAIN;
        }
    }
    return rows;
}

static Stance stance_of(const Lineup *lineup, size_t host, size_t feature, double reach)
{
    const Track *track = &lineup->hosts[host]->tracks[feature];
    const Ruler *ruler = &lineup->rulers[feature];
    double level = levels_of(lineup, feature)[host];
    if (isnan(level))
        return STANCE_EXCUSED;
    if (fabs(level) < reach)
        return STANCE_PLAIN;
    /* A metric counts only if the host has moved: not its larger disk, nor a spare's idleness. */
    if (lineup->yardsticks[feature].nature != NATURE_STATED &&
        fabs(level - ruler_read(ruler, track->usual)) < NEAR * reach)
        return STANCE_EXCUSED;

    for (int i = 0; i < WINDOW; i++) {
        if (copysign(1, level) * ruler_read(ruler, track->samples[i]) < reach)
            return STANCE_PLAIN;
    }
    return STANCE_ASTRAY;
}

/* Whether it is astray in any. */
static bool take_stances(const Lineup *lineup, size_t host, double reach, Stance *stances)
{
    bool astray = false;
    for (size_t c = 0; c < lineup->n_columns; c++) {
        stances[c] = stance_of(lineup, host, lineup->columns[c].feature, reach);
        astray |= stances[c] == STANCE_ASTRAY;
    }
    return astray;
}

static size_t most_neighbours(const Lineup *lineup)
{
    return MIN(lineup->n_hosts / HOSTS_A_NEIGHBOUR, MOST_NEIGHBOURS);
}

/* Many differences, each too small to matter, add up to a distance but not to a fault. */
static bool has_company(const Lineup *lineup, const double *table, size_t host,
                        const Stance *stances, double reach)
{
    size_t width = lineup->n_columns, most = most_neighbours(lineup), neighbours = 0;
    const double *own = &table[host * width];
    for (size_t i = 0; i < lineup->n_hosts && neighbours <= most; i++) {
        const double *other = &table[i * width];
        size_t c = 0;
        while (c < width && (stances[c] == STANCE_EXCUSED || fabs(own[c] - other[c]) < reach))
            c++;
        neighbours += i != host && c == width;
    }
    return neighbours > most;
}

/* The feature in which the fewest peers are like it, and of those the one where it is furthest. */
static Oddity describe(const Lineup *lineup, size_t host, const Stance *stances)
{
    size_t best = 0, fewest = SIZE_MAX;
    for (size_t c = 0; c < lineup->n_columns; c++) {
        if (stances[c] != STANCE_ASTRAY)
            continue;
        const double *levels = levels_of(lineup, lineup->columns[c].feature);
        size_t alike = 0;
        for (size_t i = 0; i < lineup->n_hosts; i++)
            alike += fabs(levels[i] - levels[host]) < NEAR;
        if (alike < fewest ||
            (alike == fewest && fabs(levels[host]) > fabs(levels_of(lineup, best)[host]))) {
            fewest = alike;
            best = lineup->columns[c].feature;
        }
    }
    return (Oddity){
        .feature = best,
        .value = level_of(&lineup->hosts[host]->tracks[best]),
        .peers_value = lineup->rulers[best].median,
        .n_peers = lineup->rulers[best].n_values - 1,
    };
}

/* Strikes off the outliers that are astray in nothing, and all of them if too many are left. */
static void shortlist(const Lineup *lineup, bool *outlying)
{
    size_t count = 0;
    for (size_t i = 0; i < lineup->n_hosts; i++) {
        Stance stances[MOST_COLUMNS];
        outlying[i] = outlying[i] && take_stances(lineup, i, REACH, stances);
        count += outlying[i];
    }
    if (count > MOST_OUTLIERS)
        memset(outlying, 0, lineup->n_hosts * sizeof *outlying);
}

static void single_out(const Lineup *lineup)
{
    g_autofree double *table = tabulate(lineup);
    gsl_matrix_view rows = gsl_matrix_view_array(table, lineup->n_hosts, lineup->n_columns);
    g_autofree Position *points = g_new(Position, lineup->n_hosts);
    g_autofree bool *outlying = g_new(bool, lineup->n_hosts);
    project_on_components(&rows.matrix, points);
    find_outliers(points, lineup->n_hosts, REACH, most_neighbours(lineup), outlying);
    shortlist(lineup, outlying);

    for (size_t i = 0; i < lineup->n_hosts; i++) {
        Entrant *host = lineup->hosts[i];
        Stance stances[MOST_COLUMNS];
        double reach = host->known_odd ? NEAR : REACH;
        host->stands_out = (outlying[i] || host->known_odd) &&
                           take_stances(lineup, i, reach, stances) &&
                           !has_company(lineup, table, i, stances, reach);
        if (host->stands_out)
            host->oddity = describe(lineup, i, stances);
    }
}

void lineup_judge(Entrant *const *hosts, size_t n_hosts, const Yardstick *yardsticks,
                  size_t n_features)
{
    for (size_t i = 0; i < n_hosts; i++)
        hosts[i]->stands_out = false;
    if (n_hosts < FEWEST_PEERS || n_features == 0)
        return;

    g_autofree double *levels = g_new(double, n_hosts *n_features);
    g_autofree Ruler *rulers = g_new(Ruler, n_features);
    g_autofree Column *columns = g_new(Column, n_features);
    Lineup lineup = {hosts, n_hosts, yardsticks, n_features, levels, rulers, .columns = columns};
    gather_levels(&lineup);
    choose_columns(&lineup);
    note_usual_levels(&lineup);
    if (lineup.n_columns > 0)
        single_out(&lineup);
}

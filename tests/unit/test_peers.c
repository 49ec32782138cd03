/* Peer comparison: its mathematics against their definitions, and made-up clusters through time. */
#include "predictor/components.h"
#include "predictor/peers.h"

#include <glib.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <setjmp.h>

#include <cmocka.h>

enum {
    SEEDS = 20,
    MINUTE = 60,
    HOUR = 3600,
    DAY = 86400,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_rng, gsl_rng_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_matrix, gsl_matrix_free)

static gsl_rng *seeded(unsigned seed)
{
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(random, seed + 1);
    return random;
}

static double distance(const double *a, const double *b, size_t count)
{
    double square = 0;
    for (size_t i = 0; i < count; i++)
        square += pow(a[i] - b[i], 2);
    return sqrt(square);
}

static void cells_agree_with_the_definition(G_GNUC_UNUSED void **state)
{
    size_t n_outliers = 0, n_others = 0;
    for (unsigned seed = 0; seed < 10 * SEEDS; seed++) {
        g_autoptr(gsl_rng) random = seeded(seed);
        size_t count = 1 + gsl_rng_uniform_int(random, 200), most = seed % 4;
        double reach = ldexp(1, (int)(seed % 5) - 2), spread = gsl_ran_flat(random, 0.1, 2) * reach;
        Position points[200] = {0};
        for (size_t i = 0; i < count; i++) {
            for (unsigned axis = 0; axis <= seed / 4 % DIMENSIONS; axis++) {
                double x = gsl_ran_laplace(random, spread);
                /* On a lattice, points coincide, sit on cells' walls and lie just within reach. */
                points[i].along[axis] = seed % 3 ? x : round(4 * x / reach) * reach / 4;
            }
        }
        bool outlying[200];
        find_outliers(points, count, reach, most, outlying);
        for (size_t i = 0; i < count; i++) {
            size_t near = 0;
            for (size_t j = 0; j < count; j++)
                near += j != i && distance(points[i].along, points[j].along, DIMENSIONS) <= reach;
            assert_int_equal(outlying[i], near <= most);
            n_outliers += outlying[i];
            n_others += !outlying[i];
        }
    }
    assert_true(n_outliers > 1000 && n_others > 1000);
}

static void the_first_component_is_a_planted_direction(G_GNUC_UNUSED void **state)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(gsl_rng) random = seeded(seed);
        g_autoptr(gsl_matrix) rows = gsl_matrix_alloc(100, 10);
        double direction[10], along[100];
        gsl_ran_dir_nd(random, 10, direction);
        for (size_t i = 0; i < 100; i++) {
            along[i] = gsl_ran_gaussian(random, 10);
            for (size_t j = 0; j < 10; j++)
                gsl_matrix_set(rows, i, j, along[i] * direction[j] + gsl_ran_gaussian(random, 0.1));
        }
        Position points[100];
        project_on_components(rows, points);
        for (size_t i = 0; i < 100; i++)
            assert_float_equal(fabs(points[i].along[0]), fabs(along[i]), 0.5);
    }
}

static void projection_keeps_lengths_and_stretches_no_distance(G_GNUC_UNUSED void **state)
{
    static const double origin[24];
    for (unsigned seed = 0; seed < 10 * SEEDS; seed++) {
        g_autoptr(gsl_rng) random = seeded(seed);
        size_t count = 1 + seed % 7, width = 1 + seed % 24;
        /* Mostly singular, and sometimes all zero. */
        g_autoptr(gsl_matrix) rows = gsl_matrix_calloc(count, width);
        for (size_t i = 0; i < count * width; i++)
            rows->data[i] = gsl_ran_bernoulli(random, seed % 5 / 4.0) * gsl_ran_ugaussian(random);
        Position points[7];
        project_on_components(rows, points);
        for (size_t i = 0; i < count; i++) {
            const double *row = gsl_matrix_ptr(rows, i, 0);
            assert_float_equal(distance(points[i].along, origin, DIMENSIONS),
                               distance(row, origin, width), 1e-5);
            assert_true(distance(points[i].along, points[0].along, DIMENSIONS) <=
                        distance(row, rows->data, width) + 1e-5);
        }
    }
}

enum {
    TEMPERATURE,
    FAN,
    CPU,
    LOAD,
    NETWORK,
    MEMORY,
    ALL_MEMORY,
    PROCESSES,
    BOOT_TIME,
    CUSTOM,
    N_FEATURES
};

static const Feature features[N_FEATURES] = {
    [TEMPERATURE] = {"CPU1 Temp", "C", 8},   [FAN] = {"Fan1", "%", 10},
    [CPU] = {"cpu_user", "%", NAN},          [LOAD] = {"load_one", "", NAN},
    [NETWORK] = {"bytes_out", "", NAN},      [MEMORY] = {"mem_free", "KB", NAN},
    [ALL_MEMORY] = {"mem_total", "KB", NAN}, [PROCESSES] = {"proc_total", "", NAN},
    [BOOT_TIME] = {"boottime", "s", NAN},    [CUSTOM] = {"queue_depth", NULL, NAN},
};
static const double normal[N_FEATURES] = {0, 0, 50, 8, 5e6, 4e7, 6.4e7, 400, 1.7e9, 100};
static const double noise[N_FEATURES] = {1.5, 1, 3, 0.5, 5e5, 2e5, 0, 3, 0, 5};

typedef struct {
    Peer *peer;
    double offsets[N_FEATURES]; /* from normal */
    double pace[N_FEATURES];    /* at which the offsets grow, a second */
    bool silent;
    bool was_ever_odd;
} Host;

typedef struct {
    PeerGroup *group;
    Host *hosts;
    size_t n_hosts;
    gsl_rng *random;
    double now;
    double interval;
    double noisiness;
    double share_missing;
    double unit; /* of the features whose names say nothing */
} Cluster;

static Cluster *cluster_in_units(size_t n_hosts, double interval, unsigned seed, double unit)
{
    Feature scaled[N_FEATURES];
    memcpy(scaled, features, sizeof features);
    scaled[TEMPERATURE].least_difference *= unit;
    Cluster *cluster = g_new(Cluster, 1);
    *cluster = (Cluster){
        .group = peer_group_new(scaled, N_FEATURES),
        .hosts = g_new0(Host, n_hosts),
        .n_hosts = n_hosts,
        .random = seeded(seed),
        .now = 1.7e9,
        .interval = interval,
        .noisiness = 1,
        .unit = unit,
    };
    for (size_t i = 0; i < n_hosts; i++)
        cluster->hosts[i].peer = peer_group_join(cluster->group);
    return cluster;
}

static Cluster *cluster_new(size_t n_hosts, double interval, unsigned seed)
{
    return cluster_in_units(n_hosts, interval, seed, 1);
}

static void cluster_free(Cluster *cluster)
{
    peer_group_free(cluster->group);
    gsl_rng_free(cluster->random);
    g_free(cluster->hosts);
    g_free(cluster);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cluster, cluster_free)

static void report(Cluster *cluster, Host *host)
{
    double values[N_FEATURES];
    for (int f = 0; f < N_FEATURES; f++) {
        host->offsets[f] += host->pace[f] * cluster->interval;
        values[f] = normal[f] + host->offsets[f] +
                    gsl_ran_gaussian_ziggurat(cluster->random, noise[f] * cluster->noisiness);
        if (gsl_ran_bernoulli(cluster->random, cluster->share_missing))
            values[f] = NAN;
    }
    values[TEMPERATURE] *= cluster->unit;
    values[CUSTOM] *= cluster->unit;
    peer_observe(host->peer, cluster->now, values);
}

static const Oddity *oddity_of(const Cluster *cluster, size_t host)
{
    return peer_oddity(cluster->hosts[host].peer, cluster->now);
}

/* The hosts report out of step, one after another. */
static void run(Cluster *cluster, double seconds)
{
    for (long round = lround(seconds / cluster->interval); round > 0; round--) {
        for (size_t i = 0; i < cluster->n_hosts; i++) {
            Host *host = &cluster->hosts[i];
            cluster->now += cluster->interval / cluster->n_hosts;
            if (host->silent)
                continue;
            report(cluster, host);
            peer_group_compare(cluster->group, cluster->now);
            host->was_ever_odd |= oddity_of(cluster, i) != NULL;
        }
    }
}

/* Long enough for a verdict to come or go. */
static void settle(Cluster *cluster)
{
    run(cluster, MAX(8 * MINUTE, 12 * cluster->interval));
}

static size_t count_ever_odd(const Cluster *cluster)
{
    size_t count = 0;
    for (size_t i = 0; i < cluster->n_hosts; i++)
        count += cluster->hosts[i].was_ever_odd;
    return count;
}

static void assert_odd_in(const Cluster *cluster, size_t host, size_t feature)
{
    assert_non_null(oddity_of(cluster, host));
    assert_int_equal(oddity_of(cluster, host)->feature, feature);
}

static void a_fault_is_found_named_and_dropped_at_any_interval(G_GNUC_UNUSED void **state)
{
    static const double intervals[] = {1, 5, 15, 60, 300, HOUR};
    static const struct {
        size_t feature;
        double offset;
    } faults[] = {{TEMPERATURE, 25}, {FAN, -30},       {CPU, -45},       {LOAD, 16},
                  {NETWORK, 1e8},    {MEMORY, -1.5e7}, {PROCESSES, 500}, {CUSTOM, 200}};
    for (unsigned seed = 0; seed < G_N_ELEMENTS(intervals) * G_N_ELEMENTS(faults); seed++) {
        g_autoptr(Cluster) cluster = cluster_new(16, intervals[seed / G_N_ELEMENTS(faults)], seed);
        size_t victim = seed % 16, feature = faults[seed % G_N_ELEMENTS(faults)].feature;
        double offset = faults[seed % G_N_ELEMENTS(faults)].offset;
        settle(cluster);
        cluster->hosts[victim].offsets[feature] = offset;
        settle(cluster);
        assert_odd_in(cluster, victim, feature);
        const Oddity *oddity = oddity_of(cluster, victim);
        assert_float_equal(oddity->value, normal[feature] + offset, 4 * noise[feature]);
        assert_float_equal(oddity->peers_value, normal[feature], 2 * noise[feature]);
        assert_int_equal(oddity->n_peers, 15);

        cluster->hosts[victim].offsets[feature] = 0;
        settle(cluster);
        assert_null(oddity_of(cluster, victim));
        assert_int_equal(count_ever_odd(cluster), 1);
    }
}

static void a_slow_leak_does_not_become_usual(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cluster) cluster = cluster_new(16, MINUTE, 0);
    cluster->hosts[3].pace[MEMORY] = -1e7 / DAY;
    run(cluster, DAY);
    assert_odd_in(cluster, 3, MEMORY);
}

static void noise_of_any_size_gives_nothing(G_GNUC_UNUSED void **state)
{
    static const size_t sizes[] = {5, 6, 8, 16, 100};
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Cluster) cluster = cluster_new(sizes[seed % 5], 300, seed);
        cluster->noisiness = (double[]){0, 1, 10, 1000}[seed / 5 % 4];
        run(cluster, 100.0 * DAY / cluster->n_hosts);
        assert_int_equal(count_ever_odd(cluster), 0);
    }
}

static void a_difference_too_small_to_matter_gives_nothing(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cluster) cluster = cluster_new(16, 10, 0);
    cluster->noisiness = 0;
    settle(cluster);
    static const double slight[N_FEATURES] = {7, 9, 15, 3, 2e6, -5e6, 0, 100, 0, 40};
    memcpy(cluster->hosts[0].offsets, slight, sizeof slight);
    run(cluster, HOUR);
    assert_int_equal(count_ever_odd(cluster), 0);
    cluster->hosts[0].offsets[TEMPERATURE] = 9;
    settle(cluster);
    assert_odd_in(cluster, 0, TEMPERATURE);
}

static void small_differences_do_not_add_up(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cluster) cluster = cluster_new(10, 10, 0);
    cluster->noisiness = 0;
    cluster->hosts[0].offsets[FAN] = -30;
    /* These two differ by a little less than matters, in two features. */
    cluster->hosts[1].offsets[TEMPERATURE] = 2;
    cluster->hosts[2].offsets[TEMPERATURE] = 9;
    cluster->hosts[2].offsets[FAN] = 8;
    run(cluster, HOUR);
    assert_odd_in(cluster, 0, FAN);
    assert_int_equal(count_ever_odd(cluster), 1);
}

static void start_job(Cluster *cluster, size_t first, size_t count)
{
    double offsets[N_FEATURES] = {0};
    for (int f = CPU; f <= MEMORY; f++)
        offsets[f] = normal[f] * gsl_ran_flat(cluster->random, -0.9, 0.9);
    for (size_t i = first; i < first + count; i++)
        memcpy(cluster->hosts[i].offsets, offsets, sizeof offsets);
}

static void jobs_that_come_and_go_give_nothing_and_hide_no_fault(G_GNUC_UNUSED void **state)
{
    static const size_t bounds[] = {0, 5, 12, 24, 40, 64};
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Cluster) cluster = cluster_new(64, seed % 2 ? 20 : 300, seed);
        for (int change = 0; change < 20; change++) {
            size_t job = gsl_rng_uniform_int(cluster->random, 5);
            start_job(cluster, bounds[job], bounds[job + 1] - bounds[job]);
            run(cluster, gsl_ran_flat(cluster->random, 1, 40) * cluster->interval);
        }
        assert_int_equal(count_ever_odd(cluster), 0);
        cluster->hosts[seed].offsets[TEMPERATURE] = 20;
        settle(cluster);
        assert_odd_in(cluster, seed, TEMPERATURE);
        assert_int_equal(count_ever_odd(cluster), 1);
    }
}

static void a_mixture_that_no_job_shows_is_odd(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cluster) cluster = cluster_new(30, 10, 0);
    for (size_t i = 0; i < 6; i++) {
        cluster->hosts[i].offsets[CPU] = -50;
        cluster->hosts[i].offsets[MEMORY] = 2e7;
    }
    settle(cluster);
    /* It stops working, like the idle hosts, but keeps its memory, like the busy ones. */
    cluster->hosts[20].offsets[CPU] = -50;
    settle(cluster);
    assert_odd_in(cluster, 20, CPU);
    assert_int_equal(count_ever_odd(cluster), 1);
}

static void bursts_and_their_tails_give_nothing(G_GNUC_UNUSED void **state)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Cluster) cluster = cluster_new(16, 10, seed);
        double *offsets = cluster->hosts[seed % 16].offsets;
        run(cluster, 2 * MINUTE + 10 * seed);
        for (int second = 0; second < HOUR; second += 10) {
            bool bursting = second % (15 * MINUTE) < 3 * MINUTE;
            offsets[CPU] = 50 * bursting;
            offsets[LOAD] += (200 * bursting - offsets[LOAD]) * (1 - exp(-10.0 / MINUTE));
            run(cluster, 10);
        }
        assert_int_equal(count_ever_odd(cluster), 0);
    }
}

static void bursts_on_other_hosts_hide_no_fault(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cluster) cluster = cluster_new(16, 10, 0);
    cluster->hosts[0].offsets[CPU] = 45;
    for (int round = 0; round < 2; round++) {
        for (int bursting = 1; bursting >= 0; bursting--) {
            cluster->hosts[1].offsets[CPU] = 45 * bursting;
            cluster->hosts[2].offsets[LOAD] = 30 * bursting;
            cluster->hosts[3].offsets[NETWORK] = 1e8 * bursting;
            run(cluster, 2 * MINUTE);
        }
    }
    assert_odd_in(cluster, 0, CPU);
    assert_int_equal(count_ever_odd(cluster), 1);
}

static void constants_totals_and_spares_give_nothing(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cluster) cluster = cluster_new(16, MINUTE, 0);
    cluster->hosts[0].offsets[PROCESSES] = 2000;
    cluster->hosts[1].offsets[MEMORY] = cluster->hosts[1].offsets[ALL_MEMORY] = 6.4e7;
    cluster->hosts[2].offsets[CPU] = -normal[CPU];
    cluster->hosts[2].offsets[LOAD] = -normal[LOAD];
    for (size_t i = 0; i < 16; i++)
        cluster->hosts[i].pace[CUSTOM] = i == 3 ? 100 : 10;
    run(cluster, HOUR);
    /* A reboot. */
    cluster->hosts[4].offsets[BOOT_TIME] = 1.7e9;
    cluster->hosts[4].offsets[CUSTOM] = 0;
    run(cluster, HOUR);
    assert_int_equal(count_ever_odd(cluster), 0);

    cluster->hosts[5].offsets[CPU] = 45;
    settle(cluster);
    assert_odd_in(cluster, 5, CPU);
}

static void a_host_that_is_hot_or_busy_from_the_start_is_odd(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cluster) cluster = cluster_new(40, 10, 0);
    cluster->hosts[0].offsets[TEMPERATURE] = 20;
    cluster->hosts[1].offsets[LOAD] = 30;
    settle(cluster);
    assert_odd_in(cluster, 0, TEMPERATURE);
    assert_odd_in(cluster, 1, LOAD);
}

static void several_faults_are_found_among_thousands(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cluster) cluster = cluster_new(10000, 300, 0);
    for (size_t job = 0; job < 10; job++)
        start_job(cluster, 1000 * job, 1000);
    for (size_t i = 0; i < 3; i++)
        cluster->hosts[i].offsets[TEMPERATURE] = 25;
    cluster->hosts[5000].offsets[FAN] = -30;
    settle(cluster);
    for (size_t i = 0; i < 3; i++)
        assert_odd_in(cluster, i, TEMPERATURE);
    assert_odd_in(cluster, 5000, FAN);
    assert_int_equal(count_ever_odd(cluster), 4);
}

static void unlike_faults_are_found_together_in_a_small_group(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cluster) cluster = cluster_new(16, 10, 0);
    settle(cluster);
    cluster->hosts[0].offsets[MEMORY] = -2e7;
    cluster->hosts[1].offsets[NETWORK] = 1e8;
    cluster->hosts[2].offsets[CPU] = 45;
    settle(cluster);
    assert_odd_in(cluster, 0, MEMORY);
    assert_odd_in(cluster, 1, NETWORK);
    assert_odd_in(cluster, 2, CPU);
}

static void hosts_that_are_not_alike_give_nothing(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cluster) cluster = cluster_new(32, MINUTE, 0);
    settle(cluster);
    for (size_t i = 0; i < 10; i++)
        cluster->hosts[i].offsets[NETWORK] = 1e7 * pow(10, i);
    run(cluster, HOUR);
    assert_int_equal(count_ever_odd(cluster), 0);
}

static void too_few_peers_give_no_verdict(G_GNUC_UNUSED void **state)
{
    for (size_t size = 1; size <= 6; size++) {
        g_autoptr(Cluster) cluster = cluster_new(size, 10, 0);
        cluster->hosts[0].offsets[TEMPERATURE] = 60;
        run(cluster, HOUR);
        assert_int_equal(count_ever_odd(cluster), size >= 5);
    }
}

static void a_host_on_the_edge_does_not_flap(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cluster) cluster = cluster_new(16, 10, 0);
    cluster->hosts[0].offsets[TEMPERATURE] = 20;
    settle(cluster);
    cluster->hosts[0].offsets[TEMPERATURE] = 7.5;
    cluster->noisiness = 0.5;
    for (int minute = 0; minute < 120; minute++) {
        run(cluster, MINUTE);
        assert_odd_in(cluster, 0, TEMPERATURE);
    }
}

static void gaps_junk_and_departures_hide_no_fault(G_GNUC_UNUSED void **state)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Cluster) cluster = cluster_new(30, seed % 2 ? 10 : 300, seed);
        cluster->share_missing = 0.1;
        settle(cluster);
        for (size_t i = 0; i < 20; i++) {
            cluster->hosts[i].silent = true;
            if (i % 2)
                peer_leave(cluster->hosts[i].peer);
        }
        assert_int_equal(peer_group_size(cluster->group), 20);
        for (int f = 0; f < N_FEATURES; f++)
            cluster->hosts[20].offsets[f] = (double[]){NAN, INFINITY, -INFINITY, DBL_MAX}[f % 4];
        cluster->hosts[29].offsets[FAN] = -1e90;
        settle(cluster);
        assert_odd_in(cluster, 29, FAN);
        assert_int_equal(count_ever_odd(cluster), 1);
    }
}

static void a_verdict_lapses_with_silence_or_a_clock_set_back(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cluster) cluster = cluster_new(16, 10, 0);
    cluster->hosts[0].offsets[FAN] = -50;
    settle(cluster);
    assert_odd_in(cluster, 0, FAN);
    cluster->hosts[0].silent = true;
    run(cluster, 4 * MINUTE);
    assert_null(oddity_of(cluster, 0));

    cluster->hosts[0].silent = false;
    run(cluster, 4 * MINUTE);
    assert_null(oddity_of(cluster, 0));
    settle(cluster);
    assert_odd_in(cluster, 0, FAN);

    cluster->now -= DAY;
    run(cluster, MINUTE);
    assert_null(oddity_of(cluster, 0));
    settle(cluster);
    assert_odd_in(cluster, 0, FAN);
}

/* The faults are near the edge, where any difference in the arithmetic would show. */
static void verdicts_depend_on_neither_order_nor_units(G_GNUC_UNUSED void **state)
{
    size_t n_found = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Cluster) plain = cluster_new(40, MINUTE, seed);
        g_autoptr(Cluster) other = cluster_in_units(40, MINUTE, seed, seed % 2 ? 1e-6 : 1e9);
        g_autoptr(gsl_rng) random = seeded(seed);
        gsl_ran_shuffle(random, other->hosts, 40, sizeof(Host));
        for (int minute = 0; minute < 60; minute++) {
            for (int i = 0; i < 2; i++) {
                Cluster *cluster = i ? other : plain;
                if (minute == 10) {
                    start_job(cluster, 0, 15);
                    cluster->hosts[0].offsets[TEMPERATURE] = 8 + 0.2 * seed;
                    cluster->hosts[39].offsets[CUSTOM] = 50 + seed;
                }
                run(cluster, MINUTE);
            }
            for (size_t i = 0; i < 40; i++)
                assert_int_equal(!oddity_of(plain, i), !oddity_of(other, i));
        }
        n_found += count_ever_odd(plain);
    }
    assert_in_range(n_found, 5, 2 * SEEDS - 5);
}

static void one_feature_among_hundreds_is_enough(G_GNUC_UNUSED void **state)
{
    static const size_t widths[] = {1, 300};
    for (size_t w = 0; w < G_N_ELEMENTS(widths); w++) {
        size_t width = widths[w];
        Feature sensors[300];
        for (size_t f = 0; f < width; f++)
            sensors[f] = (Feature){"sensor", "C", 5};
        g_autoptr(PeerGroup) group = peer_group_new(sensors, width);
        g_autoptr(gsl_rng) random = seeded(0);
        Peer *peers[50];
        for (size_t i = 0; i < 50; i++)
            peers[i] = peer_group_join(group);
        for (int time = 0; time <= 10 * MINUTE; time += MINUTE) {
            for (size_t i = 0; i < 50; i++) {
                /* A job on ten of the hosts shows in every sensor but the last. */
                double values[300];
                for (size_t f = 0; f < width; f++)
                    values[f] =
                        gsl_ran_ugaussian(random) + (f < width - 1 ? 50 * (i < 10) : 15 * !i);
                peer_observe(peers[i], time, values);
            }
            peer_group_compare(group, time);
        }
        for (size_t i = 0; i < 50; i++)
            assert_int_equal(peer_oddity(peers[i], 10 * MINUTE) != NULL, i == 0);
        assert_int_equal(peer_oddity(peers[0], 10 * MINUTE)->feature, width - 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_agree_with_the_definition),
        cmocka_unit_test(the_first_component_is_a_planted_direction),
        cmocka_unit_test(projection_keeps_lengths_and_stretches_no_distance),
        cmocka_unit_test(a_fault_is_found_named_and_dropped_at_any_interval),
        cmocka_unit_test(a_slow_leak_does_not_become_usual),
        cmocka_unit_test(noise_of_any_size_gives_nothing),
        cmocka_unit_test(a_difference_too_small_to_matter_gives_nothing),
        cmocka_unit_test(small_differences_do_not_add_up),
        cmocka_unit_test(jobs_that_come_and_go_give_nothing_and_hide_no_fault),
        cmocka_unit_test(a_mixture_that_no_job_shows_is_odd),
        cmocka_unit_test(bursts_and_their_tails_give_nothing),
        cmocka_unit_test(bursts_on_other_hosts_hide_no_fault),
        cmocka_unit_test(constants_totals_and_spares_give_nothing),
        cmocka_unit_test(a_host_that_is_hot_or_busy_from_the_start_is_odd),
        cmocka_unit_test(several_faults_are_found_among_thousands),
        cmocka_unit_test(unlike_faults_are_found_together_in_a_small_group),
        cmocka_unit_test(hosts_that_are_not_alike_give_nothing),
        cmocka_unit_test(too_few_peers_give_no_verdict),
        cmocka_unit_test(a_host_on_the_edge_does_not_flap),
        cmocka_unit_test(gaps_junk_and_departures_hide_no_fault),
        cmocka_unit_test(a_verdict_lapses_with_silence_or_a_clock_set_back),
        cmocka_unit_test(verdicts_depend_on_neither_order_nor_units),
        cmocka_unit_test(one_feature_among_hundreds_is_enough),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The series store against real files, read back through librrd. */
#include "controller/store/series.h"

#include "controller/store/rrd_reader.h"
#include "controller/store/series_index_json.h"
#include "controller/store/series_writer.h"

#include <fcntl.h>
#include <ftw.h>
#include <jansson.h>
#include <math.h>
#include <rrd.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#define FIRST "ipmi-1.rrd"
#define SECOND "ipmi-2.rrd"

enum {
    HOUR = 3600,
    DAY = 24 * HOUR
};

typedef struct {
    char *directory;
    SeriesStore *store;
    HostSeries *series;
    GAsyncQueue *results;
    GString *notices;
    GPtrArray *strings;
    time_t start; /* two days ago, on a boundary of every archive */
} Bench;

static void on_notice(void *data, G_GNUC_UNUSED const char *host, const char *text)
{
    g_string_append_printf(((Bench *)data)->notices, "%s\n", text);
}

static void on_flushed(void *data, const GError *error)
{
    g_async_queue_push(data, g_strdup(error ? error->message : ""));
}

static void reopen(Bench *bench)
{
    series_store_close(bench->store);
    bench->store = series_store_open(bench->directory, on_notice, bench, NULL);
    assert_non_null(bench->store);
    bench->series = series_store_add_host(bench->store, "node");
}

static int set_up(void **state)
{
    Bench *bench = *state = g_new0(Bench, 1);
    bench->directory = g_dir_make_tmp("series-XXXXXX", NULL);
    bench->results = g_async_queue_new();
    bench->notices = g_string_new(NULL);
    bench->strings = g_ptr_array_new_with_free_func(g_free);
    bench->start = (time(NULL) / DAY - 2) * DAY;
    reopen(bench);
    return 0;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *walk)
{
    return remove(path);
}

static int remove_tree(const char *path)
{
    return nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static int tear_down(void **state)
{
    g_autofree Bench *bench = *state;
    g_autofree char *directory = bench->directory;
    series_store_close(bench->store);
    g_async_queue_unref(bench->results);
    g_string_free(bench->notices, true);
    g_ptr_array_unref(bench->strings);
    return remove_tree(directory);
}

static char *keep(Bench *bench, char *text)
{
    g_ptr_array_add(bench->strings, text);
    return text;
}

static const char *path_of(Bench *bench, const char *file)
{
    return keep(bench, g_build_filename(bench->directory, "node", file, NULL));
}

static off_t size_of(Bench *bench, const char *file)
{
    struct stat status;
    return stat(path_of(bench, file), &status) == 0 ? status.st_size : -1;
}

static const char *contents_of(Bench *bench, const char *file)
{
    char *text;
    assert_true(g_file_get_contents(path_of(bench, file), &text, NULL, NULL));
    return keep(bench, text);
}

/* `sensors` reads "KEY=NAME,KEY=NAME", where a name may be left out. */
static void announce(Bench *bench, const char *sensors, double interval)
{
    g_autoptr(Wire__Catalog) catalog = wire_new(&wire__catalog__descriptor);
    g_auto(GStrv) items = g_strsplit(sensors, ",", 0);
    for (char **item = items; *item; item++) {
        g_auto(GStrv) parts = g_strsplit(*item, "=", 2);
        Wire__Sensor *sensor = wire_new(&wire__sensor__descriptor);
        wire_set_string(&sensor->key, parts[0]);
        wire_set_string(&sensor->name, parts[1] ? parts[1] : parts[0]);
        wire_set_string(&sensor->kind, "temperature");
        wire_set_string(&sensor->unit, "C");
        WIRE_APPEND(catalog, sensors, sensor);
    }
    series_set_catalog(bench->series, "ipmi", catalog, interval);
}

static void announce_many(Bench *bench, int first, int count, double interval)
{
    g_autoptr(GString) sensors = g_string_new(NULL);
    for (int i = first; i < first + count; i++)
        g_string_append_printf(sensors, ",s%d", i);
    announce(bench, sensors->str + 1, interval);
}

/* The same values at `from`, `from` + `step`, ... `to` seconds after the start. */
static void add_rows(Bench *bench, double from, double to, double step, const double *values)
{
    for (int i = 0; from + i * step <= to; i++)
        series_add_row(bench->series, "ipmi", (double)bench->start + from + i * step, values);
}

/* Returns the error, or "". */
static const char *flush(Bench *bench)
{
    series_flush(bench->series, on_flushed, bench->results);
    return keep(bench, g_async_queue_pop(bench->results));
}

static void store(Bench *bench, double from, double to, double step, const double *values)
{
    add_rows(bench, from, to, step, values);
    assert_string_equal(flush(bench), "");
}

static void store_a(Bench *bench, double from, double to, double value)
{
    announce(bench, "a", 1);
    store(bench, from, to, 1, &value);
}

/* The row of `seconds` that ends `at` seconds after the start. */
static double summary(Bench *bench, const char *file, const char *ds, const char *function,
                      unsigned long seconds, time_t at)
{
    time_t end = bench->start + at, start = end - (time_t)seconds;
    unsigned long step = seconds, count;
    char **names;
    double *rows, value = INFINITY;
    rrd_clear_error();
    if (rrd_fetch_r(path_of(bench, file), function, &start, &end, &step, &count, &names, &rows))
        fail_msg("%s", rrd_get_error());
    for (size_t i = 0; i < count; i++) {
        if (g_str_equal(names[i], ds))
            value = rows[i];
        free(names[i]);
    }
    free(names);
    free(rows);
    assert_int_equal(step, seconds);
    assert_false(isinf(value));
    return value;
}

static double value_at(Bench *bench, const char *file, const char *ds, time_t at)
{
    return summary(bench, file, ds, "AVERAGE", 1, at);
}

static bool has(const char *text, const char *part)
{
    return strstr(text, part) != NULL;
}

static void archives_keep_minimum_average_and_maximum(void **state)
{
    Bench *bench = *state;
    store_a(bench, 1, 30, 10);
    store_a(bench, 31, 60, 30);
    assert_true(summary(bench, FIRST, "a", "MAX", 1, 30) == 10);
    store_a(bench, 61, 6 * HOUR, 20);
    static const int resolutions[] = {60, 900, 6 * HOUR};
    for (size_t i = 0; i < G_N_ELEMENTS(resolutions); i++) {
        assert_true(summary(bench, FIRST, "a", "MIN", resolutions[i], resolutions[i]) == 10);
        assert_true(summary(bench, FIRST, "a", "AVERAGE", resolutions[i], resolutions[i]) == 20);
        assert_true(summary(bench, FIRST, "a", "MAX", resolutions[i], resolutions[i]) == 30);
    }
    assert_string_equal(bench->notices->str, "");
}

static void a_year_fits_125_kb_at_any_interval(void **state)
{
    Bench *bench = *state;
    static const double intervals[] = {0.1, 1, 7, 45, 300, HOUR};
    for (int i = 0; i < (int)G_N_ELEMENTS(intervals); i++) {
        const char *file = keep(bench, g_strdup_printf("ipmi-%d.rrd", i + 1));
        announce_many(bench, i, 1, intervals[i]);
        store(bench, 1, 1, 1, (double[]){1});
        assert_in_range(size_of(bench, file), 1, 125000);
        int coarsest = intervals[i] < 60 ? 9 : intervals[i] < 900 ? 6 : 3;
        assert_true(rrd_first_r(path_of(bench, file), coarsest) < bench->start - 366L * DAY);
    }
}

static void numbers_keep_nine_digits_and_infinities_are_unknown(void **state)
{
    Bench *bench = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double values[300] = {0, -124, 11.97, 0.9999999999, 999999999.9, 1.8e19, -1.5e-30};
    announce(bench, "a", 1);
    for (int i = 0; i < (int)G_N_ELEMENTS(values); i++) {
        if (i > 6)
            values[i] = g_rand_double_range(random, -1, 1) * pow(10, i % 40 - 20);
        add_rows(bench, i + 1, i + 1, 1, &values[i]);
    }
    static const double odd[] = {INFINITY, -INFINITY, NAN, 1e308, 5e-324};
    for (int i = 0; i < 5; i++)
        store(bench, 301 + i, 301 + i, 1, &odd[i]);

    for (int i = 0; i < (int)G_N_ELEMENTS(values); i++)
        assert_true(fabs(value_at(bench, FIRST, "a", i + 1) - values[i]) <= 5e-9 * fabs(values[i]));
    for (int i = 0; i < 4; i++)
        assert_true(isnan(value_at(bench, FIRST, "a", 301 + i)));
    assert_true(value_at(bench, FIRST, "a", 305) == 0);
}

static void sensors_come_and_go_across_restarts(void **state)
{
    Bench *bench = *state;
    announce(bench, "1=Temp,2=Temp", 1);
    store(bench, 1, 5, 1, (double[]){41, 42});
    announce(bench, "3=Fan,2=Temp", 1);
    store(bench, 6, 10, 1, (double[]){900, 52});
    reopen(bench);
    announce(bench, "2=Temp,1=Renamed", 1);
    add_rows(bench, 11, 15, 1, (double[]){62, 61});
    reopen(bench);

    assert_true(value_at(bench, FIRST, "Temp", 5) == 41);
    assert_true(isnan(value_at(bench, FIRST, "Temp", 8)));
    assert_true(value_at(bench, FIRST, "Temp", 15) == 61);
    assert_true(value_at(bench, FIRST, "Temp_2", 8) == 52);
    assert_true(value_at(bench, FIRST, "Temp_2", 15) == 62);
    assert_true(value_at(bench, SECOND, "Fan", 6) == 900);
    assert_int_equal(size_of(bench, "ipmi-3.rrd"), -1);
    assert_true(has(contents_of(bench, "index.json"), "\"name\": \"Renamed\""));
}

static void ds_names_are_readable_and_unique(void **state)
{
    Bench *bench = *state;
    announce(bench,
             "1=BB +12.0V,2=:\xff:,3=Processor core temperature 1,4=Processor core temperature 2",
             1);
    store(bench, 1, 2, 1, (double[]){0, 1, 2, 3});
    static const char *const names[] = {"BB_12_0V", "sensor", "Processor_core_temp",
                                        "Processor_core_te_2"};
    for (int i = 0; i < 4; i++)
        assert_true(value_at(bench, FIRST, names[i], 2) == i);
    json_auto_t *index = json_loads(contents_of(bench, "index.json"), 0, NULL);
    json_t *file = json_array_get(json_object_get(index, "files"), 0);
    assert_int_equal(json_array_size(json_object_get(file, "series")), 4);
}

static void any_host_name_is_one_folder_of_its_own(void **state)
{
    Bench *bench = *state;
    const char *hosts[] = {"",
                           ".",
                           "..",
                           "../up",
                           "a/b",
                           "a%2Fb",
                           "%",
                           "\xff\n",
                           keep(bench, g_strnfill(999, 'x')),
                           keep(bench, g_strnfill(998, 'x'))};
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        bench->series = series_store_add_host(bench->store, hosts[i]);
        store_a(bench, 1, 2, 1);
    }
    g_autoptr(GDir) listing = g_dir_open(bench->directory, 0, NULL);
    size_t count = 0;
    for (const char *name; (name = g_dir_read_name(listing)); count++)
        assert_true(g_file_test(keep(bench, g_build_filename(bench->directory, name, FIRST, NULL)),
                                G_FILE_TEST_IS_REGULAR));
    assert_int_equal(count, G_N_ELEMENTS(hosts));
}

static void rows_of_one_second_are_averaged_and_gaps_are_unknown(void **state)
{
    Bench *bench = *state;
    announce(bench, "a", 0.25);
    add_rows(bench, 0.25, 0.5, 0.25, (double[]){10});
    add_rows(bench, 0.75, 2.5, 0.25, (double[]){20});
    store(bench, 100.5, 102, 0.25, (double[]){50});
    assert_true(value_at(bench, FIRST, "a", 1) == 15);
    assert_true(value_at(bench, FIRST, "a", 3) == 20);
    assert_true(isnan(value_at(bench, FIRST, "a", 4)));
    assert_true(isnan(value_at(bench, FIRST, "a", 100)));
    assert_true(value_at(bench, FIRST, "a", 101) == 50);
}

static void a_changed_interval_keeps_the_data_known(void **state)
{
    Bench *bench = *state;
    store_a(bench, 1, 60, 1);
    reopen(bench);
    announce(bench, "a", HOUR);
    store(bench, HOUR, 5 * HOUR, HOUR, (double[]){2});
    for (time_t at = 120; at <= 5L * HOUR; at += 600)
        assert_true(summary(bench, FIRST, "a", "AVERAGE", 60, at) == 2);
}

static void a_replayed_backlog_is_skipped(void **state)
{
    Bench *bench = *state;
    store_a(bench, 1, 10, 1);
    reopen(bench);
    store_a(bench, 2, 8, 2);
    store_a(bench, 5, 15, 2);
    assert_true(value_at(bench, FIRST, "a", 10) == 1);
    assert_true(value_at(bench, FIRST, "a", 11) == 2);
    assert_string_equal(bench->notices->str, "");
}

static void a_row_with_an_absurd_time_blocks_nothing(void **state)
{
    Bench *bench = *state;
    store_a(bench, 1, 5, 1);
    static const double times[] = {NAN, INFINITY, -1, 0, 4e9};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        series_add_row(bench->series, "ipmi", times[i], (double[]){9});
    store_a(bench, 6, 10, 2);
    assert_true(value_at(bench, FIRST, "a", 5) == 1);
    assert_true(value_at(bench, FIRST, "a", 10) == 2);
    assert_true(has(bench->notices->str, "check the controller's clock"));
}

static void a_file_from_the_future_is_set_aside(void **state)
{
    Bench *bench = *state;
    store_a(bench, 1, 5, 1);
    reopen(bench);
    const char *update = keep(bench, g_strdup_printf("%ld:7", (long)time(NULL) + DAY));
    assert_int_equal(rrd_update_r(path_of(bench, FIRST), NULL, 1, &update), 0);
    store_a(bench, 6, 10, 2);
    assert_true(value_at(bench, FIRST, "a", 10) == 2);
    assert_true(size_of(bench, FIRST ".future-1") > 0);
    assert_true(has(bench->notices->str, "in the future"));
}

static void damaged_files_are_set_aside(void **state)
{
    Bench *bench = *state;
    store_a(bench, 1, 1, 1);
    off_t whole = size_of(bench, FIRST);
    const off_t cuts[][2] = {{0, 0}, {0, whole}, {100, 100}, {40, whole}, {whole / 2, whole / 2}};
    for (int i = 0; i < (int)G_N_ELEMENTS(cuts); i++) {
        if (i % 2)
            reopen(bench);
        assert_int_equal(truncate(path_of(bench, FIRST), cuts[i][0]), 0);
        assert_int_equal(truncate(path_of(bench, FIRST), cuts[i][1]), 0);
        store_a(bench, 10 + i, 10 + i, i);
        const char *aside = keep(bench, g_strdup_printf(FIRST ".damaged-%d", i + 1));
        assert_int_equal(size_of(bench, aside), cuts[i][1]);
        assert_true(has(bench->notices->str, aside));
        assert_true(value_at(bench, FIRST, "a", 10 + i) == i);
    }
}

static void a_removed_folder_is_made_again(void **state)
{
    Bench *bench = *state;
    store_a(bench, 1, 5, 1);
    assert_int_equal(remove_tree(path_of(bench, NULL)), 0);
    store_a(bench, 6, 10, 2);
    assert_true(value_at(bench, FIRST, "a", 10) == 2);
    assert_true(has(contents_of(bench, "index.json"), FIRST));
}

static void a_lost_or_damaged_index_overwrites_nothing(void **state)
{
    Bench *bench = *state;
    static const char *const indexes[] = {NULL, "", "{\"version\": 1, \"files\": [{}]}",
                                          "{\"version\": 1, \"files\": [{\"file\": \"../x.rrd\", "
                                          "\"source\": \"\", \"series\": []}]}"};
    store_a(bench, 1, 5, -1);
    for (int i = 0; i < (int)G_N_ELEMENTS(indexes); i++) {
        reopen(bench);
        g_string_truncate(bench->notices, 0);
        assert_int_equal(unlink(path_of(bench, "index.json")), 0);
        if (indexes[i])
            assert_true(g_file_set_contents(path_of(bench, "index.json"), indexes[i], -1, NULL));
        store_a(bench, 1, 5, i);
        assert_true(value_at(bench, keep(bench, g_strdup_printf("ipmi-%d.rrd", i + 2)), "a", 5) ==
                    i);
        assert_true(has(bench->notices->str, indexes[i] ? "was damaged" : "is missing"));
    }
    assert_true(value_at(bench, FIRST, "a", 5) == -1);
}

static void a_newer_index_is_refused_and_kept(void **state)
{
    Bench *bench = *state;
    store_a(bench, 1, 5, 1);
    reopen(bench);
    assert_true(g_file_set_contents(path_of(bench, "index.json"), "{\"version\": 2}", -1, NULL));
    announce(bench, "a", 1);
    add_rows(bench, 6, 10, 1, (double[]){2});
    assert_true(has(flush(bench), "version 2, from a newer Lifeboat"));
    assert_string_equal(contents_of(bench, "index.json"), "{\"version\": 2}");
    assert_int_equal(size_of(bench, SECOND), -1);
}

/* This kind of lock belongs to the descriptor, so it stops librrd even in the same process. */
static int lock(Bench *bench, const char *file)
{
    int descriptor = open(path_of(bench, file), O_RDWR);
    assert_int_equal(fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}), 0);
    return descriptor;
}

static const Series *first_series(const SeriesIndex *index, size_t column)
{
    assert_non_null(index);
    return ((const SeriesFile *)index->files->pdata[0])->series->pdata[column];
}

static void an_index_without_limits_opens_and_gains_them(void **state)
{
    Bench *bench = *state;
    announce(bench, "1=Temp,2=Gone", 1);
    store(bench, 1, 2, 1, (double[]){40, 1});
    reopen(bench);
    static const char old[] =
        "{\"version\": 1, \"host\": \"node\", \"files\": [{\"file\": \"" FIRST "\","
        "\"source\": \"ipmi\", \"series\": ["
        "{\"ds\":\"Temp\",\"key\":\"1\",\"name\":\"Temp\",\"kind\":\"temperature\",\"unit\":\"C\"},"
        "{\"ds\":\"Gone\",\"key\":\"2\",\"name\":\"Gone\",\"kind\":\"fan\",\"unit\":\"\"}]}]}";
    assert_true(g_file_set_contents(path_of(bench, "index.json"), old, -1, NULL));

    Wire__Sensor sensor = WIRE__SENSOR__INIT, *sensors[] = {&sensor};
    sensor.key = "1";
    sensor.name = "Temp";
    sensor.kind = "temperature";
    sensor.unit = "C";
    sensor.critical_below = sensor.warn_below = NAN;
    sensor.warn_above = 0.1;
    sensor.critical_above = 90;
    Wire__Catalog catalog = WIRE__CATALOG__INIT;
    catalog.sensors = sensors;
    catalog.n_sensors = 1;
    series_set_catalog(bench->series, "ipmi", &catalog, 1);
    store(bench, 3, 4, 1, (double[]){41});

    assert_string_equal(bench->notices->str, "");
    assert_true(value_at(bench, FIRST, "Temp", 2) == 40 && value_at(bench, FIRST, "Temp", 4) == 41);
    g_autoptr(SeriesIndex) index = series_index_read(path_of(bench, "."), NULL);
    assert_true(wire_equal(first_series(index, 0)->sensor, &sensor));
    assert_false(first_series(index, 0)->lacks_criteria);
    assert_true(first_series(index, 1)->lacks_criteria);
}

static void a_reader_follows_a_file_that_is_being_written(void **state)
{
    Bench *bench = *state;
    announce(bench, "1=Temp", 1);
    store(bench, 1, 2 * HOUR, 1, (double[]){40});
    assert_true(rrd_reader_load_library(NULL));
    g_autoptr(RrdReader) reader = rrd_reader_new(path_of(bench, FIRST), NULL);
    store(bench, 2 * HOUR + 1, 2 * HOUR + 600, 1, (double[]){40});

    RrdQuery query = {.after = bench->start, .until = G_MAXUINT32, .max_rows = 1000};
    RrdBlock block = {0};
    time_t seconds_at_finest = 0;
    while (rrd_reader_fetch(reader, &query, &block, NULL) && block.n_rows > 0) {
        assert_int_equal(block.start, query.after);
        assert_true(block.means[0] == 40 && block.means[block.n_rows - 1] == 40);
        query.after += (time_t)block.n_rows * block.step;
        seconds_at_finest += block.step == 1 ? (time_t)block.n_rows : 0;
    }
    assert_int_equal(query.after - bench->start, 2 * HOUR + 600);
    assert_int_equal(seconds_at_finest, HOUR);
}

static void rows_outlast_a_locked_file(void **state)
{
    Bench *bench = *state;
    store_a(bench, 1, 5, 1);
    int held = lock(bench, FIRST);
    announce(bench, "a,b", 1);
    add_rows(bench, 6, 10, 1, (double[]){2, 3});
    assert_true(has(flush(bench), "could not lock"));
    assert_true(value_at(bench, SECOND, "b", 10) == 3);
    close(held);
    assert_string_equal(flush(bench), "");
    assert_true(value_at(bench, FIRST, "a", 6) == 2);
    assert_string_equal(bench->notices->str, "");
}

static void kept_rows_are_bounded_and_the_newest_stay(void **state)
{
    Bench *bench = *state;
    const int fit = MAX_KEPT_NUMBERS / 128;
    double values[127] = {7};
    announce_many(bench, 0, 127, 1);
    store(bench, 1, 1, 1, values);
    int held = lock(bench, FIRST);
    add_rows(bench, 2, fit + 100, 1, values);
    assert_true(has(flush(bench), "could not lock"));
    assert_true(has(bench->notices->str, "the oldest are being dropped"));
    close(held);
    assert_string_equal(flush(bench), "");
    assert_true(isnan(value_at(bench, FIRST, "s0", 100)));
    assert_true(value_at(bench, FIRST, "s0", 101) == 7);
}

static void rows_outlast_a_lack_of_space(void **state)
{
    Bench *bench = *state;
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    announce(bench, "a", 1);
    add_rows(bench, 1, 5, 1, (double[]){1});
    static const rlim_t room[] = {10, 50000, 123000};
    for (size_t i = 0; i < G_N_ELEMENTS(room); i++) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){room[i], usual.rlim_max});
        const char *error = flush(bench);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_string_not_equal(error, "");
    }
    assert_string_equal(flush(bench), "");
    assert_true(value_at(bench, FIRST, "a", 1) == 1);
    assert_string_equal(bench->notices->str, "");

    g_autoptr(GDir) listing = g_dir_open(path_of(bench, NULL), 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));)
        assert_true(g_str_equal(name, FIRST) || g_str_equal(name, "index.json"));
}

static void churning_names_stop_at_the_limit(void **state)
{
    Bench *bench = *state;
    const double values[MAX_SERIES_IN_HOST] = {5};
    announce_many(bench, 0, MAX_SERIES_IN_HOST, HOUR);
    store(bench, HOUR, HOUR, 1, values);
    announce(bench, "s0,newcomer", HOUR);
    store(bench, 2 * HOUR, 2 * HOUR, 1, values);
    assert_true(has(bench->notices->str, "limit of 2048 series, so newcomer"));
    assert_true(summary(bench, FIRST, "s0", "AVERAGE", HOUR, 2L * HOUR) == 5);
    assert_true(size_of(bench, "ipmi-16.rrd") > 0);
    assert_int_equal(size_of(bench, "ipmi-17.rrd"), -1);
}

static void a_directory_that_cannot_be_made_is_refused(void **state)
{
    Bench *bench = *state;
    store_a(bench, 1, 1, 1);
    g_autoptr(GError) error = NULL;
    assert_null(series_store_open(path_of(bench, FIRST "/below"), on_notice, bench, &error));
    assert_true(has(error->message, "cannot keep series in"));
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(archives_keep_minimum_average_and_maximum),
        TEST(a_year_fits_125_kb_at_any_interval),
        TEST(numbers_keep_nine_digits_and_infinities_are_unknown),
        TEST(sensors_come_and_go_across_restarts),
        TEST(ds_names_are_readable_and_unique),
        TEST(any_host_name_is_one_folder_of_its_own),
        TEST(rows_of_one_second_are_averaged_and_gaps_are_unknown),
        TEST(a_changed_interval_keeps_the_data_known),
        TEST(a_replayed_backlog_is_skipped),
        TEST(a_row_with_an_absurd_time_blocks_nothing),
        TEST(a_file_from_the_future_is_set_aside),
        TEST(damaged_files_are_set_aside),
        TEST(a_removed_folder_is_made_again),
        TEST(a_lost_or_damaged_index_overwrites_nothing),
        TEST(a_newer_index_is_refused_and_kept),
        TEST(an_index_without_limits_opens_and_gains_them),
        TEST(a_reader_follows_a_file_that_is_being_written),
        TEST(rows_outlast_a_locked_file),
        TEST(kept_rows_are_bounded_and_the_newest_stay),
        TEST(rows_outlast_a_lack_of_space),
        TEST(churning_names_stop_at_the_limit),
        TEST(a_directory_that_cannot_be_made_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

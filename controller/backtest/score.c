#include "controller/backtest/score.h"

#include "controller/backtest/times.h"

#include <gsl/gsl_statistics_double.h>

const char *const failure_outcome_names[] = {"predicted", "missed", "unknown_host",
                                             "outside_history"};

/* A failure ends its host's readings, so it may be dated a little after the last of all. */
static const double LATE_ENTRY_SECONDS = 3600;

/* A host's `failing` alarms that no failure has yet passed, oldest first. */
typedef struct {
    const ReplayHost *host;
    GQueue alarms;
} Record;

static void failure_clear(void *failure)
{
    g_free(((Failure *)failure)->host);
}

static int compare_failures(const void *first, const void *second)
{
    const Failure *one = first, *other = second;
    if (one->time != other->time)
        return one->time < other->time ? -1 : 1;
    return g_ascii_strcasecmp(one->host, other->host);
}

static void drop_repeats(GArray *failures)
{
    Failure *all = (Failure *)failures->data;
    size_t kept = 0;
    for (size_t i = 0; i < failures->len; i++) {
        Failure failure = all[i];
        all[i].host = NULL;
        if (kept > 0 && compare_failures(&all[kept - 1], &failure) == 0)
            failure_clear(&failure);
        else
            all[kept++] = failure;
    }
    g_array_set_size(failures, kept);
}

GArray *failures_load(const char *path, const Dialect *dialect, GError **error)
{
    g_autoptr(Sheet) sheet = sheet_open(path, dialect->encoding, error);
    if (!sheet)
        return NULL;
    g_autoptr(GArray) failures = g_array_new(false, false, sizeof(Failure));
    g_array_set_clear_func(failures, failure_clear);

    GError *cause = NULL;
    TimeReader times = {.dialect = *dialect};
    g_auto(SheetRow) row = sheet_rows(sheet);
    for (double time; sheet_next(&row, &cause) && time_reader_read(&times, &row, &time, &cause) &&
                      sheet_check_host(&row, &cause);) {
        Failure failure = {.host = g_strdup(row.cells[sheet->host_column]), .time = time};
        g_array_append_val(failures, failure);
    }
    if (cause) {
        g_propagate_error(error, cause);
        return NULL;
    }
    g_array_sort(failures, compare_failures);
    drop_repeats(failures);
    return g_steal_pointer(&failures);
}

static void record_free(void *data)
{
    Record *record = data;
    g_queue_clear(&record->alarms);
    g_free(record);
}

/* As in the configuration, a name's case does not matter. */
static Record *find_record(GHashTable *records, const char *host)
{
    g_autofree char *name = g_ascii_strdown(host, -1);
    return g_hash_table_lookup(records, name);
}

static GHashTable *gather_records(const Replay *replay)
{
    GHashTable *records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, record_free);
    for (size_t i = 0; i < replay->hosts->len; i++) {
        Record *record = g_new0(Record, 1);
        record->host = replay->hosts->pdata[i];
        g_hash_table_insert(records, g_ascii_strdown(record->host->name, -1), record);
    }
    for (size_t i = 0; i < replay->alarms->len; i++) {
        Alarm *alarm = replay->alarms->pdata[i];
        if (alarm->verdict.health == HEALTH_FAILING)
            g_queue_push_tail(&find_record(records, alarm->host->name)->alarms, alarm);
    }
    return records;
}

static FailureOutcome judge_failure(const Replay *replay, Record *record, Failure *failure,
                                    Score *score)
{
    failure->warning = NAN;
    if (!record)
        return FAILURE_UNKNOWN_HOST;

    const Alarm *alarm;
    while ((alarm = g_queue_peek_head(&record->alarms)) && alarm->time <= failure->time) {
        g_queue_pop_head(&record->alarms);
        if (failure->time - alarm->time <= score->window) {
            failure->warning = fmax(failure->warning, failure->time - alarm->time);
            score->true_alarms++;
        }
    }
    bool watched = failure->time >= record->host->first_reading &&
                   failure->time <= record->host->last_reading + score->window &&
                   failure->time <= replay->last_reading + LATE_ENTRY_SECONDS;
    if (!watched)
        return FAILURE_OUTSIDE_HISTORY;
    return isnan(failure->warning) ? FAILURE_MISSED : FAILURE_PREDICTED;
}

static double share(size_t part, size_t rest)
{
    return part + rest > 0 ? (double)part / (double)(part + rest) : NAN;
}

Score score_replay(const Replay *replay, GArray *failures, double window)
{
    Score score = {.window = window};
    size_t n_warnings = 0;
    g_autoptr(GHashTable) records = gather_records(replay);
    g_autofree double *warnings = g_new(double, failures->len);
    for (size_t i = 0; i < failures->len; i++) {
        Failure *failure = &g_array_index(failures, Failure, i);
        failure->outcome =
            judge_failure(replay, find_record(records, failure->host), failure, &score);
        score.outcomes[failure->outcome]++;
        if (failure->outcome == FAILURE_PREDICTED)
            warnings[n_warnings++] = failure->warning;
    }
    score.false_alarms = replay->episodes[HEALTH_FAILING] - score.true_alarms;
    score.precision = share(score.true_alarms, score.false_alarms);
    score.recall = share(n_warnings, score.outcomes[FAILURE_MISSED]);
    score.median_warning = n_warnings ? gsl_stats_median(warnings, 1, n_warnings) : NAN;
    return score;
}

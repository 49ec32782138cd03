#include "controller/store/state.h"

#include <sqlite3.h>

#define FORMAT_VERSION 1
#define KEPT_EVENTS "100000"

static const char SCHEMA[] =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; BEGIN;"
    "CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, value TEXT NOT NULL);"
    "CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, time REAL NOT NULL,"
    "  severity TEXT NOT NULL, type TEXT NOT NULL, host TEXT, guest TEXT, text TEXT NOT NULL);"
    "CREATE TRIGGER IF NOT EXISTS forget_old_events AFTER INSERT ON events"
    "  BEGIN DELETE FROM events WHERE id <= new.id - " KEPT_EVENTS "; END;"
    "PRAGMA user_version = " G_STRINGIFY(FORMAT_VERSION) "; COMMIT;";

/* Never below the clock, so that hosts also obey a controller whose state was wiped. */
static const char NEXT_EPOCH[] =
    "INSERT INTO records VALUES ('epoch', unixepoch())"
    " ON CONFLICT DO UPDATE SET value = max(value + 1, unixepoch()) RETURNING value + 0 AS epoch";

struct StateStore {
    sqlite3 *database;
    struct event_base *loop;
    GAsyncQueue *jobs;
    GThread *thread;
};

typedef struct {
    const char *sql; /* NULL ends the thread */
    json_t *parameters;
    StateDone *done;
    void *data;
    json_t *rows;
    GError *error;
} Job;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static bool check(sqlite3 *database, int status, GError **error)
{
    return status == SQLITE_OK || status == SQLITE_DONE ||
           fail(error, "%s: %s", sqlite3_db_filename(database, "main"), sqlite3_errmsg(database));
}

static void bind_parameters(sqlite3_stmt *statement, json_t *parameters)
{
    size_t i;
    json_t *value;
    json_array_foreach (parameters, i, value) {
        if (json_is_string(value))
            sqlite3_bind_text(statement, i + 1, json_string_value(value), -1, SQLITE_STATIC);
        else if (json_is_number(value))
            sqlite3_bind_double(statement, i + 1, json_number_value(value));
    }
}

static json_t *read_cell(sqlite3_stmt *statement, int column)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(statement, column));
    case SQLITE_TEXT:
        return json_string((const char *)sqlite3_column_text(statement, column));
    default:
        return json_null();
    }
}

/* An array with an object for each row. */
static json_t *query(sqlite3 *database, const char *sql, json_t *parameters, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (!check(database, sqlite3_prepare_v2(database, sql, -1, &statement, NULL), error))
        return NULL;
    bind_parameters(statement, parameters);

    g_autoptr(json_t) rows = json_array();
    int status;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        json_t *row = json_object();
        for (int i = 0; i < sqlite3_column_count(statement); i++)
            json_object_set_new(row, sqlite3_column_name(statement, i), read_cell(statement, i));
        json_array_append_new(rows, row);
    }
    return check(database, status, error) ? g_steal_pointer(&rows) : NULL;
}

static bool execute(sqlite3 *database, const char *sql, GError **error)
{
    return check(database, sqlite3_exec(database, sql, NULL, NULL, NULL), error);
}

static void finish_job(void *data)
{
    g_autofree Job *job = data;
    job->done(job->data, job->rows, job->error);
    json_decref(job->parameters);
    json_decref(job->rows);
    g_clear_error(&job->error);
}

/* All that has queued up shares one commit. */
static void run_together(StateStore *store, GPtrArray *jobs)
{
    g_autoptr(GError) error = NULL;
    execute(store->database, "BEGIN", &error);
    for (unsigned i = 0; i < jobs->len && !error; i++) {
        Job *job = jobs->pdata[i];
        job->rows = query(store->database, job->sql, job->parameters, &error);
    }
    if (error || !execute(store->database, "COMMIT", &error))
        execute(store->database, "ROLLBACK", NULL);

    for (unsigned i = 0; i < jobs->len; i++) {
        Job *job = jobs->pdata[i];
        job->error = error ? g_error_copy(error) : NULL;
        loop_post(store->loop, finish_job, job);
    }
}

static void *run_jobs(void *data)
{
    StateStore *store = data;
    for (Job *job = NULL; !job;) {
        g_autoptr(GPtrArray) jobs = g_ptr_array_new();
        for (job = g_async_queue_pop(store->jobs); job && job->sql;
             job = g_async_queue_try_pop(store->jobs))
            g_ptr_array_add(jobs, job);
        run_together(store, jobs);
    }
    return NULL;
}

static void submit(StateStore *store, const char *sql, json_t *parameters, StateDone *done,
                   void *data)
{
    Job job = {.sql = sql, .parameters = parameters, .done = done, .data = data};
    g_async_queue_push(store->jobs, g_memdup2(&job, sizeof job));
}

static json_t *load(sqlite3 *database, uint64_t *epoch, GError **error)
{
    const char *path = sqlite3_db_filename(database, "main");
    g_autoptr(json_t) version = query(database, "PRAGMA user_version", NULL, error);
    if (!version)
        return NULL;
    if (json_figure(json_array_get(version, 0), "user_version") > FORMAT_VERSION) {
        fail(error, "%s is from a later version of Lifeboat", path);
        return NULL;
    }
    g_autoptr(json_t) next =
        execute(database, SCHEMA, error) ? query(database, NEXT_EPOCH, NULL, error) : NULL;
    g_autoptr(json_t) rows =
        next ? query(database, "SELECT * FROM records ORDER BY rowid", NULL, error) : NULL;
    if (!rows)
        return NULL;
    *epoch = json_figure(json_array_get(next, 0), "epoch");

    g_autoptr(json_t) records = json_object();
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row) {
        json_t *record = json_loads(json_text(row, "value"), JSON_DECODE_ANY, NULL);
        if (json_object_set_new(records, json_text(row, "key"), record) < 0) {
            fail(error, "%s: the record %s is damaged", path, json_text(row, "key"));
            return NULL;
        }
    }
    return g_steal_pointer(&records);
}

StateStore *state_store_open(const char *path, struct event_base *loop, json_t **records,
                             uint64_t *epoch, GError **error)
{
    sqlite3 *database = NULL;
    if (sqlite3_open(path, &database) != SQLITE_OK)
        fail(error, "%s: %s", path, sqlite3_errmsg(database));
    else if (sqlite3_busy_timeout(database, 2000) == SQLITE_OK)
        *records = load(database, epoch, error);
    if (!*records) {
        sqlite3_close(database);
        return NULL;
    }

    StateStore *store = g_new(StateStore, 1);
    *store = (StateStore){.database = database, .loop = loop, .jobs = g_async_queue_new()};
    store->thread = g_thread_new("state", run_jobs, store);
    return store;
}

void state_store_close(StateStore *store)
{
    g_async_queue_push(store->jobs, &(Job){.sql = NULL});
    g_thread_join(store->thread);
    g_async_queue_unref(store->jobs);
    sqlite3_close(store->database);
    g_free(store);
}

void state_store_put(StateStore *store, const char *key, json_t *record, StateDone *done,
                     void *data)
{
    g_autofree char *value = record ? json_dumps(record, JSON_COMPACT) : NULL;
    json_decref(record);
    submit(store,
           value ? "INSERT INTO records VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2"
                 : "DELETE FROM records WHERE key = ?1",
           json_pack("[s s*]", key, value), done, data);
}

void state_store_add_event(StateStore *store, const Event *event, StateDone *done, void *data)
{
    submit(store, "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)",
           json_pack("[f s s s? s? s]", event->time, event->severity, event->type, event->host,
                     event->guest, event->text),
           done, data);
}

void state_store_list_events(StateStore *store, const char *host, int64_t after, int limit,
                             StateDone *done, void *data)
{
#define MATCHING "SELECT * FROM events WHERE (?1 IS NULL OR host = ?1) AND id > ?2 ORDER BY id"
    submit(store,
           after < 0 ? "SELECT * FROM (" MATCHING " DESC LIMIT ?3) ORDER BY id"
                     : MATCHING " LIMIT ?3",
           json_pack("[s? I i]", host, (json_int_t)after, limit), done, data);
}

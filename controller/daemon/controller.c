#include "controller/daemon/controller.h"

#include "common/process.h"
#include "common/text.h"
#include "controller/planner/estimate.h"
#include "controller/store/records.h"

enum {
    MAX_EVENT_CHARACTERS = 2000,
};

double controller_now(const Controller *controller)
{
    return monotonic_seconds() + controller->clock_offset;
}

/* ---- Saving ---- */

typedef struct {
    Controller *controller;
    StateDone *done;
    void *data;
} Saving;

static void on_saved(void *data, json_t *rows, const GError *error)
{
    g_autofree Saving *saving = data;
    Controller *controller = saving->controller;
    if (error && !controller->storage_fault) {
        controller->storage_fault = g_strdup(error->message);
        controller_event(controller, WIRE__SEVERITY__CRITICAL, "storage", NULL, NULL,
                         "no move can start, because the state cannot be stored: %s",
                         error->message);
    }
    if (saving->done)
        saving->done(saving->data, rows, error);
}

void controller_save(Controller *controller, const char *key, json_t *record, StateDone *done,
                     void *data)
{
    state_store_put(controller->state, key, record, on_saved,
                    g_memdup2(&(Saving){controller, done, data}, sizeof(Saving)));
}

void controller_save_host(Controller *controller, const Host *host, StateDone *done, void *data)
{
    g_autofree char *key = record_host_key(host);
    controller_save(controller, key, record_of_host(host), done, data);
}

void controller_save_pause(Controller *controller, StateDone *done, void *data)
{
    controller_save(controller, PAUSE_KEY, record_of_hold(&controller->cluster->pause), done, data);
}

static void save_all_lessons(Controller *controller)
{
    for (unsigned i = 0; i < controller->cluster->hosts->len; i++)
        health_save_lessons(member_of(controller, controller->cluster->hosts->pdata[i]));
}

/* Once the store takes a record again, it gets every one that it may have missed. */
static void on_store_probed(void *data, json_t *rows G_GNUC_UNUSED, const GError *error)
{
    Controller *controller = data;
    if (error || !controller->storage_fault)
        return;
    g_clear_pointer(&controller->storage_fault, g_free);
    for (unsigned i = 0; i < controller->cluster->hosts->len; i++)
        controller_save_host(controller, controller->cluster->hosts->pdata[i], NULL, NULL);
    for (unsigned i = 0; i < controller->cluster->moves->len; i++)
        moves_save(controller, controller->cluster->moves->pdata[i]);
    save_all_lessons(controller);
    controller_event(controller, WIRE__SEVERITY__INFO, "storage", NULL, NULL,
                     "the state is being stored again");
}

/* ---- Events ---- */

void controller_event(Controller *controller, Wire__Severity severity, const char *type,
                      const Host *host, const char *guest, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *whole = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = text_printable(whole);
    if (g_utf8_strlen(text, -1) > MAX_EVENT_CHARACTERS)
        *g_utf8_offset_to_pointer(text, MAX_EVENT_CHARACTERS) = '\0';

    Event event = {
        .time = (double)g_get_real_time() / G_USEC_PER_SEC,
        .severity = wire_enum_name(&wire__severity__descriptor, severity),
        .type = type,
        .host = host ? host->name : NULL,
        .guest = guest,
        .text = text,
    };
    g_log(NULL, severity == WIRE__SEVERITY__INFO ? G_LOG_LEVEL_MESSAGE : G_LOG_LEVEL_WARNING, "%s",
          text);
    state_store_add_event(controller->state, &event, on_saved,
                          g_memdup2(&(Saving){.controller = controller}, sizeof(Saving)));
    if (controller->settings->notify)
        notifier_send(controller->notifier, controller->settings->notify,
                      controller->settings->notify_timeout, &event);
}

typedef struct {
    Controller *controller;
    char *host;
    char *text;
} SeriesNote;

static void report_series_note(void *data)
{
    g_autofree SeriesNote *note = data;
    g_autofree char *host = note->host;
    g_autofree char *text = note->text;
    controller_event(note->controller, WIRE__SEVERITY__WARNING, "storage",
                     cluster_find_host(note->controller->cluster, host), NULL, "%s: %s", host,
                     text);
}

static void on_series_notice(void *data, const char *host, const char *text)
{
    SeriesNote note = {data, g_strdup(host), g_strdup(text)};
    loop_post(note.controller->loop, report_series_note, g_memdup2(&note, sizeof note));
}

/* ---- Running ---- */

static void on_review(evutil_socket_t socket G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                      void *controller)
{
    moves_review(controller);
    rescues_review(controller);
}

void controller_review_soon(Controller *controller)
{
    controller->next_plan = 0;
    event_active(controller->review, EV_TIMEOUT, 0);
}

static void tick(void *data)
{
    Controller *controller = data;
    health_compare_hosts(controller);
    for (unsigned i = 0; i < controller->cluster->hosts->len; i++)
        member_tick(member_of(controller, controller->cluster->hosts->pdata[i]));
    if (controller->storage_fault)
        controller_save_pause(controller, on_store_probed, controller);
    event_active(controller->review, EV_TIMEOUT, 0);
}

static bool open_stores(Controller *controller, GError **error)
{
    const char *directory = controller->settings->state_directory;
    g_autofree char *database = g_build_filename(directory, "state.db", NULL);
    g_autofree char *series = g_build_filename(directory, "series", NULL);
    g_autoptr(json_t) records = NULL;
    bool opened =
        process_claim_directory(directory, error) &&
        (controller->state =
             state_store_open(database, controller->loop, &records, &controller->epoch, error)) &&
        records_restore(controller->cluster, records, controller_now(controller), error) &&
        (controller->series = series_store_open(series, on_series_notice, controller, error));
    for (unsigned i = 0; opened && i < controller->cluster->hosts->len; i++)
        health_recall_lessons(member_of(controller, controller->cluster->hosts->pdata[i]), records);
    estimate_average_links(controller->cluster);
    return opened;
}

bool controller_start(Controller *controller, Settings *settings, GError **error)
{
    struct event_base *loop = loop_new();
    *controller = (Controller){
        .loop = loop,
        .clock_offset = (double)g_get_real_time() / G_USEC_PER_SEC - monotonic_seconds(),
        .settings = settings,
        .cluster = cluster_new(settings),
        .members = g_hash_table_new(NULL, NULL),
        .predictor = predictor_new(),
        .notifier = notifier_new(),
        .review = evtimer_new(loop, on_review, controller),
    };
    loop_every(loop, 1, tick, controller);
    return open_stores(controller, error) && links_listen(controller, error);
}

void controller_stop(Controller *controller)
{
    save_all_lessons(controller);
    series_store_close(controller->series);
    state_store_close(controller->state);
}

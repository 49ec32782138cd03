#include "dom0d/daemon.h"

#include "common/process.h"
#include "common/text.h"
#include "dom0d/move/dispatcher.h"
#include "dom0d/poller.h"
#include "dom0d/sensors/source.h"
#include "dom0d/survey.h"
#include "dom0d/uplink.h"

#include <signal.h>

enum {
    LONGEST_SURVEY_INTERVAL = 5,
    SURVEY_TIMEOUT = 30,
};

typedef struct {
    const HostSettings *settings;
    Uplink *uplink;
    Dispatcher *dispatcher;
    GPtrArray *sources;
    Surveyor *surveyor;
    Poller *surveys;
    Wire__HostState *survey;
    GTree *faults; /* source -> text */
} Daemon;

typedef struct {
    Daemon *daemon;
    Source *source;
    GBytes *catalog; /* the latest */
} Sampler;

static gboolean collect_fault(void *source, void *text, void *state)
{
    survey_add_fault(state, source, text);
    return false;
}

static void publish_state(Daemon *daemon)
{
    if (!daemon->survey)
        return;
    g_autoptr(Wire__HostState) state = wire_copy(daemon->survey);
    g_tree_foreach(daemon->faults, collect_fault, state);
    uplink_set_state(daemon->uplink, state);
}

static void set_fault(Daemon *daemon, const char *source, const GError *error)
{
    if (g_strcmp0(g_tree_lookup(daemon->faults, source), error ? error->message : NULL) == 0)
        return;
    if (error) {
        g_warning("%s: %s", source, error->message);
        g_tree_insert(daemon->faults, g_strdup(source), g_strdup(error->message));
    } else {
        g_message("%s: working again", source);
        g_tree_remove(daemon->faults, source);
    }
    publish_state(daemon);
}

static void *take_samples(void *data, GError **error)
{
    Sampler *sampler = data;
    Reading reading;
    if (!sampler->source->read(sampler->source, &reading, error))
        return NULL;

    g_autoptr(GBytes) catalog = wire_pack(reading.catalog);
    if (!sampler->catalog || !g_bytes_equal(catalog, sampler->catalog)) {
        g_clear_pointer(&sampler->catalog, g_bytes_unref);
        sampler->catalog = g_steal_pointer(&catalog);
    }

    Wire__Samples samples = WIRE__SAMPLES__INIT;
    samples.source = (char *)sampler->source->name;
    samples.taken_ms = g_get_monotonic_time() / 1000;
    samples.n_values = reading.catalog->n_sensors;
    samples.values = (double *)reading.values;
    samples.n_events = reading.n_events;
    samples.events = reading.events;
    return g_memdup2(&(Batch){wire_copy(&samples), g_bytes_ref(sampler->catalog)}, sizeof(Batch));
}

static void deliver_samples(void *data, void *batch, const GError *error)
{
    Sampler *sampler = data;
    set_fault(sampler->daemon, sampler->source->name, error);
    if (batch)
        uplink_add_batch(sampler->daemon->uplink, batch);
}

static void *take_survey(void *data, GError **error G_GNUC_UNUSED)
{
    Daemon *daemon = data;
    return surveyor_take(daemon->surveyor);
}

static void deliver_survey(void *data, void *survey, const GError *error)
{
    Daemon *daemon = data;
    wire_free(daemon->survey);
    daemon->survey = survey ? survey : wire_new(&wire__host_state__descriptor);
    set_fault(daemon, "hypervisor", error);
    publish_state(daemon);
}

static void on_journal_changed(void *data)
{
    Daemon *daemon = data;
    poller_hurry(daemon->surveys);
}

static void on_controller_message(void *data, const Wire__ControllerMessage *message)
{
    Daemon *daemon = data;
    if (message->body_case == WIRE__CONTROLLER_MESSAGE__BODY_MOVE) {
        g_autoptr(GError) error = NULL;
        if (!dispatcher_take_order(daemon->dispatcher, message->move, &error))
            g_prefix_error(&error, "cannot take on the move of %s: ", message->move->guest_name);
        set_fault(daemon, "orders", error);
    } else if (message->body_case == WIRE__CONTROLLER_MESSAGE__BODY_FORGET_MOVE) {
        dispatcher_forget(daemon->dispatcher, message->forget_move);
    }
}

static void start_pollers(Daemon *daemon, struct event_base *loop)
{
    const HostSettings *settings = daemon->settings;
    double survey_interval = MIN(settings->interval, LONGEST_SURVEY_INTERVAL);
    daemon->surveyor = surveyor_new(settings, survey_interval);
    daemon->surveys = poller_start(loop, (PollJob){
                                             .name = "hypervisor",
                                             .interval = survey_interval,
                                             .hung_after = SURVEY_TIMEOUT,
                                             .poll = take_survey,
                                             .deliver = deliver_survey,
                                             .data = daemon,
                                         });

    for (unsigned i = 0; i < daemon->sources->len; i++) {
        Sampler *sampler = g_new(Sampler, 1);
        *sampler = (Sampler){.daemon = daemon, .source = daemon->sources->pdata[i]};
        poller_start(loop,
                     (PollJob){
                         .name = sampler->source->name,
                         .interval = settings->interval,
                         /* A source keeps to its own time-out, unless the kernel holds it. */
                         .hung_after = 2 * MAX(settings->ipmi.timeout, settings->gmond.timeout),
                         .poll = take_samples,
                         .deliver = deliver_samples,
                         .data = sampler,
                     });
    }
}

static void stop(void *data G_GNUC_UNUSED)
{
    g_message("stopping; moves under way go on");
    exit(EXIT_SUCCESS);
}

static void decline_reload(void *data G_GNUC_UNUSED)
{
    g_message("restart the daemon to change its settings; that disturbs no guest");
}

static bool start(Daemon *daemon, struct event_base *loop, GError **error)
{
    const HostSettings *settings = daemon->settings;
    if (!*settings->controller_address)
        return fail(error, "%s:1: controller = { address = \"...\"; }; is missing",
                    config_file_path(settings->file));
    return process_claim_directory(settings->state_directory, error) &&
           (daemon->uplink = uplink_start(loop, settings, on_controller_message, daemon, error)) &&
           (daemon->dispatcher =
                dispatcher_start(loop, settings, on_journal_changed, daemon, error));
}

void daemon_run(const HostSettings *settings)
{
    struct event_base *loop = loop_new();
    Daemon daemon = {
        .settings = settings,
        .sources = sources_new(settings),
        .faults = text_table_new(),
    };
    GError *error = NULL;
    if (!start(&daemon, loop, &error))
        exit(process_failure(error));

    start_pollers(&daemon, loop);
    loop_on_signal(loop, SIGTERM, stop, NULL);
    loop_on_signal(loop, SIGINT, stop, NULL);
    loop_on_signal(loop, SIGHUP, decline_reload, NULL);
    event_base_dispatch(loop);
    g_error("the event loop failed");
}

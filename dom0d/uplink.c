#include "dom0d/uplink.h"

#include "common/defaults.h"
#include "common/net.h"
#include "common/text.h"
#include "common/tls.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>

enum {
    LINK_TIMEOUT_SECONDS = 15,
    MAX_UNSENT_BYTES = 64 << 10, /* so that news of a move never queues behind a long backlog */
};

static const double FIRST_RETRY_SECONDS = 0.25;
static const double LAST_RETRY_SECONDS = 10;

struct Uplink {
    struct event_base *loop;
    const HostSettings *settings;
    SSL_CTX *tls;
    UplinkHandler *handler;
    void *data;
    char *boot_id;
    uint64_t highest_epoch;

    Backlog *backlog;
    uint64_t written_sequence;
    uint64_t sent_sequence; /* to the present controller */
    bool overflowing;
    Wire__HostState *state;
    bool state_is_unsent;

    struct event *retry;
    double retry_delay;
    char *last_complaint;
    /* The dialling thread's, until it posts them. */
    int dialled_socket;
    GError *dial_error;

    struct bufferevent *stream; /* NULL between connections */
    bool welcomed;
    GHashTable *sent_catalogs; /* source -> GBytes */
};

static void send_message(Uplink *uplink, Wire__HostMessage *message)
{
    message->sent_ms = g_get_monotonic_time() / 1000;
    wire_put(bufferevent_get_output(uplink->stream), message);
}

static void send_batch(Uplink *uplink, const Batch *batch)
{
    Wire__Samples samples = *batch->samples;
    samples.lost = samples.sequence - uplink->sent_sequence - 1;
    uplink->sent_sequence = samples.sequence;
    if (g_hash_table_lookup(uplink->sent_catalogs, samples.source) != batch->catalog) {
        g_hash_table_insert(uplink->sent_catalogs, g_strdup(samples.source),
                            g_bytes_ref(batch->catalog));
        samples.catalog.data = (uint8_t *)g_bytes_get_data(batch->catalog, &samples.catalog.len);
    }
    Wire__HostMessage message = WIRE__HOST_MESSAGE__INIT;
    message.body_case = WIRE__HOST_MESSAGE__BODY_SAMPLES;
    message.samples = &samples;
    send_message(uplink, &message);
}

static bool has_room(Uplink *uplink)
{
    return uplink->welcomed &&
           evbuffer_get_length(bufferevent_get_output(uplink->stream)) < MAX_UNSENT_BYTES;
}

static void send_news(Uplink *uplink)
{
    if (uplink->state_is_unsent && has_room(uplink)) {
        Wire__HostMessage message = WIRE__HOST_MESSAGE__INIT;
        message.body_case = WIRE__HOST_MESSAGE__BODY_STATE;
        message.state = uplink->state;
        send_message(uplink, &message);
        uplink->state_is_unsent = false;
    }
    for (const Batch *batch; has_room(uplink) && (batch = backlog_next(uplink->backlog));)
        send_batch(uplink, batch);
}

static void send_heartbeat(void *uplink)
{
    if (has_room(uplink))
        send_message(uplink, &(Wire__HostMessage)WIRE__HOST_MESSAGE__INIT);
}

static void send_hello(Uplink *uplink)
{
    Wire__Hello hello = WIRE__HELLO__INIT;
    hello.version = WIRE_VERSION;
    hello.boot_id = uplink->boot_id;
    hello.interval_ms = uplink->settings->interval * 1000;
    hello.reads_sensors = uplink->settings->has_ipmi || uplink->settings->has_gmond;
    hello.migration_port = uplink->settings->migration.port;
    hello.migration_address = (char *)uplink->settings->migration.address;

    Wire__HostMessage message = WIRE__HOST_MESSAGE__INIT;
    message.body_case = WIRE__HOST_MESSAGE__BODY_HELLO;
    message.hello = &hello;
    send_message(uplink, &message);
}

static void retry_later(Uplink *uplink, const char *cause)
{
    if (text_replace(&uplink->last_complaint, cause))
        g_warning("no connection to the controller: %s; retrying", cause);
    g_clear_pointer(&uplink->stream, bufferevent_free);
    g_hash_table_remove_all(uplink->sent_catalogs);
    uplink->welcomed = false;

    /* The jitter keeps a cluster from calling a restarted controller all at once. */
    struct timeval delay = timeval_of(uplink->retry_delay * g_random_double_range(0.5, 1));
    evtimer_add(uplink->retry, &delay);
    uplink->retry_delay = MIN(2 * uplink->retry_delay, LAST_RETRY_SECONDS);
}

static void on_welcome(Uplink *uplink, uint64_t resume_after)
{
    g_message("joined the controller at %s", uplink->settings->controller_address);
    g_clear_pointer(&uplink->last_complaint, g_free);
    bufferevent_set_timeouts(uplink->stream, NULL, NULL);
    uplink->welcomed = true;
    uplink->state_is_unsent = uplink->state != NULL;
    uplink->sent_sequence = MAX(resume_after, uplink->written_sequence);
    backlog_resume_after(uplink->backlog, uplink->sent_sequence);
    send_news(uplink);
}

static void on_written(Uplink *uplink, uint64_t sequence)
{
    uplink->written_sequence = sequence;
    uplink->overflowing = false;
    backlog_acknowledge(uplink->backlog, sequence);
    /* Only now: a controller that welcomes us and then hangs up must not be hammered. */
    uplink->retry_delay = FIRST_RETRY_SECONDS;
}

static bool on_message(Uplink *uplink, const Wire__ControllerMessage *message, GError **error)
{
    if (message->epoch < uplink->highest_epoch)
        return fail(error, "a later controller has replaced it");
    uplink->highest_epoch = message->epoch;

    if (message->body_case == WIRE__CONTROLLER_MESSAGE__BODY_REFUSAL)
        return fail(error, "it refused us: %s", message->refusal);
    if (message->body_case == WIRE__CONTROLLER_MESSAGE__BODY_RESUME_AFTER)
        on_welcome(uplink, message->resume_after);
    else if (message->body_case == WIRE__CONTROLLER_MESSAGE__BODY_WRITTEN_SEQUENCE)
        on_written(uplink, message->written_sequence);
    else
        uplink->handler(uplink->data, message);
    return true;
}

static void on_readable(struct bufferevent *stream, void *uplink)
{
    g_autoptr(GError) error = NULL;
    for (;;) {
        g_autoptr(Wire__ControllerMessage) message =
            wire_take(bufferevent_get_input(stream), &wire__controller_message__descriptor, &error);
        if (!message || !on_message(uplink, message, &error))
            break;
    }
    if (error)
        retry_later(uplink, error->message);
}

static void on_writable(struct bufferevent *stream G_GNUC_UNUSED, void *uplink)
{
    send_news(uplink);
}

static void on_stream_event(struct bufferevent *stream, short what, void *uplink)
{
    if (what & BEV_EVENT_CONNECTED)
        send_hello(uplink);
    else
        retry_later(uplink, tls_stream_failure(stream, what));
}

static void on_dialled(void *data)
{
    Uplink *uplink = data;
    g_autoptr(GError) error = g_steal_pointer(&uplink->dial_error);
    if (error) {
        retry_later(uplink, error->message);
        return;
    }
    net_watch_link(uplink->dialled_socket, LINK_TIMEOUT_SECONDS);
    uplink->stream = tls_stream_new(uplink->loop, uplink->tls, uplink->dialled_socket, false);
    struct timeval timeout = {.tv_sec = LINK_TIMEOUT_SECONDS};
    bufferevent_set_timeouts(uplink->stream, &timeout, &timeout);
    bufferevent_setcb(uplink->stream, on_readable, on_writable, on_stream_event, uplink);
    bufferevent_enable(uplink->stream, EV_READ | EV_WRITE);
}

/* On a thread, because looking up a name can block. */
static void *dial(void *data)
{
    Uplink *uplink = data;
    uplink->dialled_socket =
        net_connect(uplink->settings->controller_address, uplink->settings->controller_port,
                    LINK_TIMEOUT_SECONDS, &uplink->dial_error);
    loop_post(uplink->loop, on_dialled, uplink);
    return NULL;
}

static void on_retry(evutil_socket_t socket G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *uplink)
{
    g_thread_unref(g_thread_new("dial", dial, uplink));
}

Uplink *uplink_start(struct event_base *loop, const HostSettings *settings, UplinkHandler *handler,
                     void *data, GError **error)
{
    SSL_CTX *tls = tls_context_new(settings->credential, ROLE_HOST, ROLE_CONTROLLER, error);
    if (!tls)
        return NULL;
    Uplink *uplink = g_new(Uplink, 1);
    *uplink = (Uplink){
        .loop = loop,
        .settings = settings,
        .tls = tls,
        .handler = handler,
        .data = data,
        .boot_id = g_uuid_string_random(),
        .backlog = backlog_new(settings->backlog_bytes),
        .retry = evtimer_new(loop, on_retry, uplink),
        .retry_delay = FIRST_RETRY_SECONDS,
        .sent_catalogs =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref),
    };
    loop_every(loop, HEARTBEAT_SECONDS, send_heartbeat, uplink);
    event_active(uplink->retry, EV_TIMEOUT, 0);
    return uplink;
}

void uplink_add_batch(Uplink *uplink, Batch *batch)
{
    if (backlog_add(uplink->backlog, batch) > 0 && !uplink->overflowing) {
        g_warning("the backlog is full: the oldest readings are being dropped");
        uplink->overflowing = true;
    }
    send_news(uplink);
}

void uplink_set_state(Uplink *uplink, const Wire__HostState *state)
{
    if (wire_equal(state, uplink->state))
        return;
    wire_free(uplink->state);
    uplink->state = wire_copy(state);
    uplink->state_is_unsent = true;
    send_news(uplink);
}

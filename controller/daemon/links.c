/* The hosts' connections. A host is who its certificate says, and speaks only for itself. */
#include "controller/daemon/controller.h"

#include "common/defaults.h"
#include "common/net.h"
#include "common/process.h"
#include "common/tls.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/listener.h>

/* How fast two hosts' clocks may drift apart. */
static const double MAX_DRIFT = 1e-3;

typedef struct {
    Controller *controller;
    SSL_CTX *tls;
} Listener;

struct Link {
    Controller *controller;
    struct bufferevent *stream;
    char *address;
    Member *member; /* NULL until it has said hello */
    /* What to add to a time on the host's clock to get ours, from its least delayed message. */
    double clock_offset;
    double last_message;
};

void link_send(Link *link, Wire__ControllerMessage *message)
{
    message->epoch = link->controller->epoch;
    wire_put(bufferevent_get_output(link->stream), message);
}

static void link_free(Link *link)
{
    bufferevent_free(link->stream);
    g_free(link->address);
    g_free(link);
}

static void part_with(Link *link, const char *cause)
{
    if (link->member)
        member_leave(g_steal_pointer(&link->member), cause);
    else
        g_warning("refused a connection from %s: %s", link->address, cause);
}

static void on_stream_event(struct bufferevent *stream, short what, void *link)
{
    if (what & BEV_EVENT_CONNECTED)
        return;
    part_with(link, tls_stream_failure(stream, what));
    link_free(link);
}

static void on_refusal_sent(struct bufferevent *stream G_GNUC_UNUSED, void *link)
{
    link_free(link);
}

static void on_refusal_lost(struct bufferevent *stream G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                            void *link)
{
    link_free(link);
}

static void refuse(Link *link, const char *cause)
{
    part_with(link, cause);
    bufferevent_disable(link->stream, EV_READ);
    bufferevent_setcb(link->stream, NULL, on_refusal_sent, on_refusal_lost, link);

    Wire__ControllerMessage message = WIRE__CONTROLLER_MESSAGE__INIT;
    message.body_case = WIRE__CONTROLLER_MESSAGE__BODY_REFUSAL;
    message.refusal = (char *)cause;
    link_send(link, &message);
}

static bool greet(Link *link, const Wire__HostMessage *message, GError **error)
{
    Cluster *cluster = link->controller->cluster;
    g_autofree char *name = tls_peer_name(bufferevent_openssl_get_ssl(link->stream));
    if (message->body_case != WIRE__HOST_MESSAGE__BODY_HELLO)
        return fail(error, "%s did not begin with a hello", name);
    const Wire__Hello *hello = message->hello;
    if (!wire_check_version(hello->version, name, error))
        return false;
    if (hello->interval_ms == 0 || hello->migration_port > MAX_PORT ||
        !g_uuid_string_is_valid(hello->boot_id))
        return fail(error, "the hello of %s is malformed", name);

    Host *host = cluster_find_host(cluster, name);
    Member *member = member_of(link->controller, host ? host : cluster_add_host(cluster, name));
    Link *earlier = member->link;
    if (earlier && !g_str_equal(member->boot_id, hello->boot_id))
        return fail(error, "%s is already connected from %s: do two hosts share its credential?",
                    name, earlier->address);
    if (earlier)
        link_free(earlier);
    link->member = member;
    member_join(member, link, hello, link->address);
    return true;
}

static void follow_clock(Link *link, int64_t sent_ms)
{
    double now = monotonic_seconds();
    double loosened = link->clock_offset + MAX_DRIFT * (now - link->last_message);
    link->clock_offset = fmin(loosened, now - (double)sent_ms / 1000);
    link->last_message = now;
}

static bool take_message(Link *link, Wire__HostMessage *message, GError **error)
{
    follow_clock(link, message->sent_ms);
    if (!link->member)
        return greet(link, message, error);

    link->member->host->last_heard = controller_now(link->controller);
    if (message->body_case == WIRE__HOST_MESSAGE__BODY_STATE)
        return member_take_state(link->member, message->state, error);
    if (message->body_case != WIRE__HOST_MESSAGE__BODY_SAMPLES)
        return true;
    double taken = (double)message->samples->taken_ms / 1000 + link->clock_offset;
    return member_take_samples(link->member, message->samples, fmax(0, link->last_message - taken),
                               error);
}

static void on_readable(struct bufferevent *stream, void *link)
{
    g_autoptr(GError) error = NULL;
    for (;;) {
        g_autoptr(Wire__HostMessage) message =
            wire_take(bufferevent_get_input(stream), &wire__host_message__descriptor, &error);
        if (!message || !take_message(link, message, &error))
            break;
    }
    if (error)
        refuse(link, error->message);
}

static void on_connection(struct evconnlistener *source G_GNUC_UNUSED, evutil_socket_t socket,
                          struct sockaddr *address G_GNUC_UNUSED, int size G_GNUC_UNUSED,
                          void *data)
{
    Listener *listener = data;
    Controller *controller = listener->controller;
    Link *link = g_new(Link, 1);
    *link = (Link){
        .controller = controller,
        .stream = tls_stream_new(controller->loop, listener->tls, socket, true),
        .address = net_peer_address(socket),
        .clock_offset = INFINITY,
    };
    net_watch_link(socket, controller->settings->silent_after);
    struct timeval timeout = timeval_of(controller->settings->silent_after);
    bufferevent_set_timeouts(link->stream, &timeout, &timeout);
    bufferevent_setcb(link->stream, on_readable, NULL, on_stream_event, link);
    bufferevent_enable(link->stream, EV_READ | EV_WRITE);
}

bool links_listen(Controller *controller, GError **error)
{
    const Settings *settings = controller->settings;
    g_autoptr(SSL_CTX) tls =
        tls_context_new(settings->credential, ROLE_CONTROLLER, ROLE_HOST, error);
    int socket = tls ? net_listen(settings->listen_address, settings->host_port, error) : -1;
    if (socket < 0)
        return false;
    Listener listener = {controller, g_steal_pointer(&tls)};
    evconnlistener_new(controller->loop, on_connection, g_memdup2(&listener, sizeof listener),
                       LEV_OPT_CLOSE_ON_EXEC, 0, socket);
    return true;
}

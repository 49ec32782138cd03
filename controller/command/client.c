/* One call to the controller's API. */
#include "controller/command/command.h"

#include "common/defaults.h"
#include "common/files.h"
#include "common/net.h"
#include "common/tls.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>

enum {
    TIMEOUT_SECONDS = 20,
};

typedef struct {
    struct event_base *loop;
    struct bufferevent *stream;
    const char *failure;
    int http_status;
    json_t *body;
} Exchange;

static void on_failure(enum evhttp_request_error kind, void *data)
{
    Exchange *exchange = data;
    exchange->failure =
        tls_stream_failure(exchange->stream, kind == EVREQ_HTTP_TIMEOUT ? BEV_EVENT_TIMEOUT : 0);
}

static void on_response(struct evhttp_request *response, void *data)
{
    Exchange *exchange = data;
    if (response && (exchange->http_status = evhttp_request_get_response_code(response))) {
        struct evbuffer *body = evhttp_request_get_input_buffer(response);
        exchange->body =
            json_loadb((char *)evbuffer_pullup(body, -1), evbuffer_get_length(body), 0, NULL);
    } else if (!exchange->failure) {
        on_failure(EVREQ_HTTP_EOF, exchange);
    }
    event_base_loopbreak(exchange->loop);
}

static char *target_of(const char *call, json_t *query)
{
    GString *target = g_string_new("/v1/");
    g_string_append(target, call);
    const char *key;
    json_t *value;
    json_object_foreach (query, key, value) {
        g_string_append_printf(target, "%c%s=", strchr(target->str, '?') ? '&' : '?', key);
        if (json_is_integer(value))
            g_string_append_printf(target, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        else
            g_string_append_uri_escaped(target, json_string_value(value), NULL, false);
    }
    return g_string_free(target, false);
}

static void run_exchange(Exchange *exchange, SSL_CTX *tls, const char *address, int port, bool post,
                         const char *call, json_t *arguments)
{
    exchange->loop = event_base_new();
    exchange->stream = tls_stream_new(exchange->loop, tls, -1, false);
    struct evhttp_connection *connection = evhttp_connection_base_bufferevent_new(
        exchange->loop, NULL, exchange->stream, address, port);
    evhttp_connection_set_timeout(connection, TIMEOUT_SECONDS);

    struct evhttp_request *request = evhttp_request_new(on_response, exchange);
    evhttp_request_set_error_cb(request, on_failure);
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Host", address);
    if (post) {
        g_autofree char *body = json_dumps(arguments, JSON_COMPACT);
        evhttp_add_header(headers, "Content-Type", "application/json");
        evbuffer_add(evhttp_request_get_output_buffer(request), body, strlen(body));
    }
    g_autofree char *target = target_of(call, post ? NULL : arguments);
    if (evhttp_make_request(connection, request, post ? EVHTTP_REQ_POST : EVHTTP_REQ_GET, target) ==
            0 &&
        !exchange->failure) {
        net_watch_link(bufferevent_getfd(exchange->stream), TIMEOUT_SECONDS);
        event_base_dispatch(exchange->loop);
    }
    evhttp_connection_free(connection);
    event_base_free(exchange->loop);
}

/* libevent would try only a name's first address, and would not say why that failed. */
static char *find_address(const char *name, int port, GError **error)
{
    auto_close int socket = net_connect(name, port, TIMEOUT_SECONDS, error);
    if (socket >= 0)
        return net_peer_address(socket);
    g_prefix_error(error, "no answer from the controller: ");
    return NULL;
}

static const char *setting(const char *option, const char *variable, const char *fallback)
{
    if (option)
        return option;
    return g_getenv(variable) ? g_getenv(variable) : fallback;
}

static json_t *make_call(const Invocation *invocation, bool post, const char *call,
                         json_t *arguments, int *status, GError **error)
{
    const char *where = setting(invocation->controller, "LIFEBOAT_CONTROLLER", "127.0.0.1");
    g_autofree char *uri = g_strconcat("https://", where, NULL);
    g_autofree char *address = NULL;
    int port;
    *status = EXIT_USAGE;
    if (!g_uri_split_network(uri, 0, NULL, &address, &port, NULL) || !arguments) {
        fail(error, arguments ? "the controller must be HOST or HOST:PORT"
                              : "an argument is not UTF-8 text");
        return NULL;
    }

    *status = EXIT_UNREACHABLE;
    const char *credential =
        setting(invocation->credential, "LIFEBOAT_CREDENTIAL", CONFIG_DIRECTORY "/admin.pem");
    g_autoptr(SSL_CTX) tls = tls_context_new(credential, ROLE_ADMIN, ROLE_CONTROLLER, error);
    port = port < 0 ? DEFAULT_API_PORT : port;
    g_autofree char *reachable = tls ? find_address(address, port, error) : NULL;
    if (!reachable)
        return NULL;
    Exchange exchange = {0};
    run_exchange(&exchange, tls, reachable, port, post, call, arguments);
    g_autoptr(json_t) body = exchange.body;
    if (!body) {
        fail(error, "no answer from the controller at %s: %s", where,
             exchange.failure ? exchange.failure : "its reply is not JSON");
        return NULL;
    }

    *status = exchange.http_status == HTTP_OK ? EXIT_SUCCESS : EXIT_FAILURE;
    if (*status == EXIT_SUCCESS)
        return g_steal_pointer(&body);
    fail(error, "%s", json_text(body, "error"));
    return NULL;
}

static json_t *call_and_report(const Invocation *invocation, bool post, const char *call,
                               json_t *arguments, int *status)
{
    g_autoptr(json_t) owned = arguments;
    g_autoptr(GError) error = NULL;
    json_t *reply = make_call(invocation, post, call, owned, status, &error);
    if (!reply)
        command_failure(invocation, error);
    return reply;
}

json_t *client_get(const Invocation *invocation, const char *call, json_t *arguments, int *status)
{
    return call_and_report(invocation, false, call, arguments, status);
}

json_t *client_post(const Invocation *invocation, const char *call, json_t *arguments, int *status)
{
    return call_and_report(invocation, true, call, arguments, status);
}

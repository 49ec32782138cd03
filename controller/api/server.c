#include "controller/api/api.h"

#include "common/net.h"
#include "common/tls.h"

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/http.h>

enum {
    MAX_REQUEST_BYTES = 16 << 10,
    TIMEOUT_SECONDS = 30,
    HTTP_FORBIDDEN = 403,
};

static const struct {
    enum evhttp_cmd_type method;
    const char *path;
    Handler *handler;
} routes[] = {
    {EVHTTP_REQ_GET, "/v1/status", get_status},
    {EVHTTP_REQ_GET, "/v1/hosts", get_hosts},
    {EVHTTP_REQ_GET, "/v1/why", get_why},
    {EVHTTP_REQ_GET, "/v1/guests", get_guests},
    {EVHTTP_REQ_GET, "/v1/moves", get_moves},
    {EVHTTP_REQ_GET, "/v1/readiness", get_readiness},
    {EVHTTP_REQ_GET, "/v1/events", get_events},
    {EVHTTP_REQ_POST, "/v1/drain", post_drain},
    {EVHTTP_REQ_POST, "/v1/resume", post_resume},
    {EVHTTP_REQ_POST, "/v1/pause", post_pause},
    {EVHTTP_REQ_POST, "/v1/migrate", post_migrate},
    {EVHTTP_REQ_POST, "/v1/cancel", post_cancel},
    {EVHTTP_REQ_POST, "/v1/settle", post_settle},
    {EVHTTP_REQ_POST, "/v1/reload", post_reload},
    {EVHTTP_REQ_POST, "/v1/repaired", post_repaired},
};

static void finish(Call *call, int status, json_t *body)
{
    g_autofree char *text = json_dumps(body, JSON_COMPACT | JSON_REAL_PRECISION(13));
    evbuffer_add(evhttp_request_get_output_buffer(call->request), text, strlen(text));
    evhttp_add_header(evhttp_request_get_output_headers(call->request), "Content-Type",
                      "application/json");
    evhttp_send_reply(call->request, status, NULL, NULL);
    json_decref(body);
    json_decref(call->arguments);
    g_free(call->admin);
    g_free(call);
}

void call_reply(Call *call, json_t *body)
{
    finish(call, HTTP_OK, body);
}

void call_refuse(Call *call, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(cause, -1);
    finish(call, status, json_pack("{s:s}", "error", valid));
}

Host *call_host(Call *call)
{
    const char *name = json_text(call->arguments, "host");
    Host *host = name ? cluster_find_host(call->controller->cluster, name) : NULL;
    if (!host)
        call_refuse(call, HTTP_NOTFOUND, "no host named '%s' has ever joined", name ? name : "");
    return host;
}

static json_t *parse_query(const char *query)
{
    g_autoptr(GHashTable) pairs =
        g_uri_parse_params(query ? query : "", -1, "&", G_URI_PARAMS_WWW_FORM, NULL);
    if (!pairs)
        return NULL;
    json_t *arguments = json_object();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, pairs);
    for (void *key, *value; g_hash_table_iter_next(&iterator, &key, &value);)
        json_object_set_new(arguments, key, json_string(value));
    return arguments;
}

static json_t *read_arguments(struct evhttp_request *request)
{
    if (evhttp_request_get_command(request) == EVHTTP_REQ_GET)
        return parse_query(evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request)));
    /* A browser that holds an admin's certificate sends this type only at its user's wish. */
    const char *type =
        evhttp_find_header(evhttp_request_get_input_headers(request), "Content-Type");
    if (!type || !g_str_has_prefix(type, "application/json"))
        return NULL;
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    return json_loadb((char *)evbuffer_pullup(body, -1), evbuffer_get_length(body), 0, NULL);
}

static void on_request(struct evhttp_request *request, void *controller)
{
    struct bufferevent *stream =
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
    Call *call = g_new(Call, 1);
    *call = (Call){controller, request, tls_peer_name(bufferevent_openssl_get_ssl(stream)),
                   read_arguments(request), controller_now(controller)};
    if (!call->admin) {
        call_refuse(call, HTTP_FORBIDDEN, "this needs an admin's credential");
        return;
    }
    if (!json_is_object(call->arguments)) {
        call_refuse(
            call, HTTP_BADREQUEST,
            "the arguments must be a query string, or a JSON object sent as application/json");
        return;
    }
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (routes[i].method == evhttp_request_get_command(request) &&
            g_strcmp0(routes[i].path, path) == 0) {
            routes[i].handler(call);
            return;
        }
    }
    call_refuse(call, HTTP_NOTFOUND, "this controller has no such call");
}

static struct bufferevent *new_stream(struct event_base *loop, void *tls)
{
    return tls_stream_new(loop, tls, -1, true);
}

bool api_listen(Controller *controller, GError **error)
{
    const Settings *settings = controller->settings;
    g_autoptr(SSL_CTX) tls =
        tls_context_new(settings->credential, ROLE_CONTROLLER, ROLE_ADMIN, error);
    int socket = tls ? net_listen(settings->listen_address, settings->api_port, error) : -1;
    if (socket < 0)
        return false;

    struct evhttp *server = evhttp_new(controller->loop);
    evhttp_set_bevcb(server, new_stream, g_steal_pointer(&tls));
    evhttp_set_gencb(server, on_request, controller);
    evhttp_set_max_headers_size(server, MAX_REQUEST_BYTES);
    evhttp_set_max_body_size(server, MAX_REQUEST_BYTES);
    evhttp_set_timeout(server, TIMEOUT_SECONDS);
    return evhttp_accept_socket(server, socket) == 0 || fail_errno(error, "cannot serve the API");
}

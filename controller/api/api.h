/* The admins' interface: JSON over HTTPS, for holders of an admin's credential. */
#pragma once

#include "controller/daemon/controller.h"

bool api_listen(Controller *controller, GError **error);

/* ---- For the handlers ---- */

enum {
    HTTP_CONFLICT = 409,
};

typedef struct {
    Controller *controller;
    struct evhttp_request *request;
    char *admin;
    json_t *arguments; /* from the query string or the body */
    double received;
} Call;

/* A handler ends its call with exactly one of these, now or later. Both free the call. */
void call_reply(Call *call, json_t *body);
void call_refuse(Call *call, int status, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The host that the argument "host" names. If there is none, refuses the call and returns NULL. */
Host *call_host(Call *call);

typedef void Handler(Call *call);

/* views.c */
Handler get_status, get_hosts, get_guests, get_events;
json_t *view_host(const Controller *controller, const Host *host);
GPtrArray *hosts_in_order(const Cluster *cluster);

/* plans.c */
Handler get_moves, get_why, get_readiness;
json_t *view_move(const Controller *controller, const Move *move);

/* actions.c */
Handler post_drain, post_resume, post_repaired, post_pause, post_reload;
Handler post_migrate, post_cancel, post_settle;

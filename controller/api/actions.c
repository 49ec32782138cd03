/* The calls that change something. Each is recorded with the admin's name. */
#include "controller/api/api.h"

#include "controller/executor/executor.h"

#include <event2/http.h>

/* For a stage that is in the way of an admin's move. The command waits twice as long for a reply.
 */
static const double STAGE_PATIENCE = 10;
static const struct timeval STAGE_POLL = {.tv_usec = 200000};

static void reply_once_saved(void *call, json_t *rows G_GNUC_UNUSED, const GError *error)
{
    if (error)
        call_refuse(call, HTTP_INTERNAL, "this is in force, but a restart would forget it: %s",
                    error->message);
    else
        call_reply(call, json_object());
}

static void record(Call *call, const Host *host, const char *guest, const char *deed,
                   const char *object)
{
    const char *note = json_text(call->arguments, "note");
    controller_event(call->controller, WIRE__SEVERITY__INFO, "admin", host, guest, "%s %s %s%s%s",
                     call->admin, deed, object, note ? ": " : "", note ? note : "");
    controller_review_soon(call->controller);
}

static void place_hold(Call *call, Hold *hold)
{
    const char *note = json_text(call->arguments, "note");
    hold_set(hold, call->admin, note ? note : hold->note, controller_now(call->controller));
}

void post_drain(Call *call)
{
    Host *host = call_host(call);
    if (!host)
        return;
    place_hold(call, &host->hold);
    record(call, host, NULL, "is draining", host->name);
    controller_save_host(call->controller, host, reply_once_saved, call);
}

void post_pause(Call *call)
{
    place_hold(call, &call->controller->cluster->pause);
    record(call, NULL, NULL, "paused", "Lifeboat");
    controller_save_pause(call->controller, reply_once_saved, call);
}

static void note_repair(Call *call, Host *host, bool new_hardware)
{
    hold_set(&host->repair, call->admin, json_text(call->arguments, "note"),
             controller_now(call->controller));
    health_note_repair(member_of(call->controller, host), new_hardware);
}

void post_repaired(Call *call)
{
    Host *host = call_host(call);
    if (!host)
        return;
    bool new_hardware = json_flag(call->arguments, "new_hardware");
    note_repair(call, host, new_hardware);
    record(call, host, NULL, new_hardware ? "recorded new hardware in" : "recorded the repair of",
           host->name);
    controller_save_host(call->controller, host, reply_once_saved, call);
}

void post_resume(Call *call)
{
    if (!json_object_get(call->arguments, "host")) {
        hold_set(&call->controller->cluster->pause, NULL, NULL, 0);
        record(call, NULL, NULL, "resumed", "Lifeboat");
        controller_save_pause(call->controller, reply_once_saved, call);
        return;
    }
    Host *host = call_host(call);
    if (!host)
        return;
    hold_set(&host->hold, NULL, NULL, 0);
    if (host->health != HEALTH_HEALTHY)
        note_repair(call, host, false);
    record(call, host, NULL, "resumed", host->name);
    controller_save_host(call->controller, host, reply_once_saved, call);
}

static bool is_called(const Wire__Guest *guest, const char *name)
{
    return name && (g_str_equal(guest->name, name) || g_ascii_strcasecmp(guest->uuid, name) == 0);
}

/* The guest that the argument "guest" names. If there is not exactly one, refuses the call. */
static const Wire__Guest *call_guest(Call *call, Host **home)
{
    const Cluster *cluster = call->controller->cluster;
    const char *name = json_text(call->arguments, "guest");
    const Wire__Guest *found = NULL;
    for (unsigned i = 0; i < cluster->hosts->len; i++) {
        Host *host = cluster->hosts->pdata[i];
        g_autoptr(GPtrArray) guests = cluster_guests_on(cluster, host);
        for (unsigned j = 0; host->liveness == LIVENESS_UP && j < guests->len; j++) {
            if (!is_called(guests->pdata[j], name))
                continue;
            if (found) {
                call_refuse(call, HTTP_CONFLICT, "both %s and %s have a guest '%s': give its UUID",
                            (*home)->name, host->name, name);
                return NULL;
            }
            found = guests->pdata[j];
            *home = host;
        }
    }
    if (!found)
        call_refuse(call, HTTP_NOTFOUND, "no host that is up has a guest '%s'", name ? name : "");
    return found;
}

static void migrate_again(evutil_socket_t socket G_GNUC_UNUSED, short what G_GNUC_UNUSED,
                          void *call)
{
    post_migrate(call);
}

static void start_move(Call *call, const Wish *wish)
{
    Controller *controller = call->controller;
    const char *guest = wish->guest->name;
    double now = controller_now(controller);
    g_autoptr(Plan) plan = plan_move(controller->cluster, now, wish);
    const Placement *placement = plan_only_placement(plan);
    if (placement->awaits_stage && now < call->received + STAGE_PATIENCE) {
        rescues_drop_stages(controller, plan);
        event_base_once(controller->loop, -1, EV_TIMEOUT, migrate_again, call, &STAGE_POLL);
        return;
    }
    const char *obstacle = placement->reason ? placement->reason : controller->storage_fault;
    if (obstacle) {
        call_refuse(call, HTTP_CONFLICT, "%s cannot move: %s", guest, obstacle);
        return;
    }
    record(call, wish->source, guest, wish->force ? "forced a move of" : "ordered a move of",
           guest);
    call_reply(
        call, view_move(controller, moves_begin(controller, wish->source, placement, CAUSE_ADMIN)));
}

void post_migrate(Call *call)
{
    Wish wish = {.force = json_flag(call->arguments, "force")};
    if (json_object_get(call->arguments, "host") && !(wish.target = call_host(call)))
        return;
    if (!(wish.guest = call_guest(call, &wish.source)))
        return;
    const json_t *limit = json_object_get(call->arguments, "bandwidth");
    double mbits = json_number_value(limit);
    wish.bandwidth = limit ? mbits * MBIT : wish.source->profile->bandwidth;

    if (limit && (!json_is_number(limit) || (mbits != 0 && mbits < 1) || mbits > MAX_MBITS))
        call_refuse(call, HTTP_BADREQUEST, "'bandwidth' is in Mbit/s: from 1 to %d, or 0 for none",
                    MAX_MBITS);
    else if (mbits > 0 && !host_can_steer(wish.source))
        call_refuse(call, HTTP_CONFLICT, "the lifeboat-dom0d of %s is too old to limit a move",
                    wish.source->name);
    else if (wish.source == wish.target)
        call_refuse(call, HTTP_CONFLICT, "%s is already on %s", wish.guest->name,
                    wish.source->name);
    else
        start_move(call, &wish);
}

/* The undecided move of the argument "guest". If there is not exactly one, refuses the call. */
static Move *call_move(Call *call)
{
    const char *name = json_text(call->arguments, "guest");
    GPtrArray *moves = call->controller->cluster->moves;
    Move *found = NULL;
    for (unsigned i = 0; i < moves->len; i++) {
        Move *move = moves->pdata[i];
        if (move_is_decided(move) || !is_called(move->guest, name))
            continue;
        if (found) {
            call_refuse(call, HTTP_CONFLICT, "two guests named '%s' are moving: give a UUID", name);
            return NULL;
        }
        found = move;
    }
    if (!found)
        call_refuse(call, HTTP_NOTFOUND, "no move of '%s' is under way", name ? name : "");
    return found;
}

void post_cancel(Call *call)
{
    Move *move = call_move(call);
    if (!move)
        return;
    Controller *controller = call->controller;
    g_autofree char *why = g_strconcat("cancelled by ", call->admin, NULL);
    g_autoptr(GError) error = NULL;
    if (!move_cancel(move, why, &error)) {
        call_refuse(call, HTTP_CONFLICT, "the move of %s goes on: %s", move->guest->name,
                    error->message);
        return;
    }
    place_hold(call, &move->veto);
    moves_save(controller, move);
    record(call, move->source.host, move->guest->name, "cancelled the move of", move->guest->name);
    call_reply(call, view_move(controller, move));
}

void post_settle(Call *call)
{
    const Host *keeper = call_host(call);
    Move *move = keeper ? call_move(call) : NULL;
    if (!move)
        return;
    g_autoptr(GError) error = NULL;
    if (!move_settle(move, keeper, &error)) {
        call_refuse(call, HTTP_CONFLICT, "%s", error->message);
        return;
    }
    g_autofree char *where = g_strdup_printf("%s on %s", move->guest->name, keeper->name);
    record(call, keeper, move->guest->name, "vouched that the other host is off, and settled",
           where);
    moves_save(call->controller, move);
    call_reply(call, view_move(call->controller, move));
}

void post_reload(Call *call)
{
    bool confirmed = json_flag(call->arguments, "confirm");
    record(call, NULL, NULL, confirmed ? "confirmed" : "asked for", "a reload");
    g_autoptr(GError) error = NULL;
    if (controller_reload(call->controller, confirmed, &error))
        call_reply(call, json_object());
    else
        call_refuse(call, HTTP_CONFLICT, "%s", error->message);
}

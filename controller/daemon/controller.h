/*
 * The running controller: the one place where the pure parts meet clocks, sockets and stores.
 * Everything here happens on the event loop.
 *
 * Data flows from links.c (connections) through members.c (what a host reports) and health.c (what
 * that means) to rescues.c (plans) and moves.c.
 */
#pragma once

#include "controller/daemon/notifier.h"
#include "controller/planner/planner.h"
#include "controller/store/series.h"
#include "controller/store/state.h"

typedef struct Link Link;

typedef struct {
    struct event_base *loop;
    double clock_offset;
    uint64_t epoch;
    Settings *settings;
    char *reload_problem; /* why the file is not what is in force, or NULL */
    Cluster *cluster;
    GHashTable *members; /* by Host */
    Predictor *predictor;
    SeriesStore *series;
    StateStore *state;
    char *storage_fault; /* NULL while commits succeed */
    Notifier *notifier;
    struct event *review;
    double next_plan; /* unless there is news */
} Controller;

/* The daemon's own things for one host. */
typedef struct {
    Controller *controller;
    Host *host;
    HostModel *model;
    HostSeries *series;
    Link *link; /* NULL unless the host is up */
    bool announce_return;
    double joined;
    bool reads_sensors;
    double interval;
    char *boot_id;
    uint64_t received_sequence;
    uint64_t flushed_sequence;
    bool flushing;
    double next_flush;
    double next_lessons;
    double catching_up_until;
    GHashTable *source_sizes;    /* source -> its number of sensors */
    GHashTable *reported_faults; /* the sources that the host itself says are faulty */
    GHashTable *decisions; /* guest's UUID -> the name of the last decision that was told of */
} Member;

/* ---- controller.c ---- */

/* Takes the settings. The controller lasts as long as the process. */
bool controller_start(Controller *controller, Settings *settings, GError **error);

/* Waits until everything is on disk. */
void controller_stop(Controller *controller);

/* Epoch seconds as of the start, counted on without steps. */
double controller_now(const Controller *controller);

/* Logs it, stores it, and tells the notification command. `host` and `guest` may be NULL. */
void controller_event(Controller *controller, Wire__Severity severity, const char *type,
                      const Host *host, const char *guest, const char *format, ...)
    G_GNUC_PRINTF(6, 7);

/* A commit that fails is reported and repeated. `done` may be NULL. */
void controller_save(Controller *controller, const char *key, json_t *record, StateDone *done,
                     void *data);
void controller_save_host(Controller *controller, const Host *host, StateDone *done, void *data);
void controller_save_pause(Controller *controller, StateDone *done, void *data);

/* Looks at moves and plans again, once the events at hand are dealt with. */
void controller_review_soon(Controller *controller);

/* ---- links.c ---- */

bool links_listen(Controller *controller, GError **error);
void link_send(Link *link, Wire__ControllerMessage *message);

/* ---- members.c ---- */

Member *member_of(Controller *controller, Host *host);
void member_join(Member *member, Link *link, const Wire__Hello *hello, const char *address);
void member_leave(Member *member, const char *cause);
bool member_take_state(Member *member, Wire__HostState *state, GError **error);
bool member_take_samples(Member *member, const Wire__Samples *samples, double age, GError **error);
void member_tick(Member *member);

/* ---- health.c ---- */

void health_describe_sensors(Member *member, const char *source, const Wire__Catalog *catalog);
void health_note_event(Member *member, double time, const Wire__HardwareEvent *event);
void health_follow_profile(Member *member);
void health_review(Member *member);
void health_review_all(Controller *controller);

/* Finds the hosts that differ from their peers, and the racks that warm as one. */
void health_compare_hosts(Controller *controller);

/* What the predictor has learnt of the host, to and from the state store. */
void health_save_lessons(Member *member);
void health_recall_lessons(Member *member, const json_t *records);

/* Forgets that the host has failed. Its readings may say so again. */
void health_note_repair(Member *member, bool new_hardware);

/* `text` NULL clears it. */
void health_set_fault(Member *member, const char *source, const char *text);

/* ---- rescues.c ---- */

void rescues_review(Controller *controller);
void rescues_drop_stages(Controller *controller, const Plan *plan);

/* ---- moves.c ---- */

/* Starts a move or a stage, or finishes a stage. */
Move *moves_begin(Controller *controller, Host *source, const Placement *placement, Cause cause);
void moves_save(Controller *controller, Move *move);
void moves_take_reports(Member *member, const Wire__HostState *state);
void moves_repeat_orders(Member *member);
void moves_review(Controller *controller);

/* ---- reload.c ---- */

/* Reads the file again. The old settings stay if it is wrong, or drastic and not `confirmed`. */
bool controller_reload(Controller *controller, bool confirmed, GError **error);

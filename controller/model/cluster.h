/*
 * What the controller believes about the cluster: plain data, which the daemon keeps up to date
 * and the planner and the executor read. Times are seconds on a clock that never steps.
 */
#pragma once

#include "common/phase.h"
#include "controller/model/settings.h"

typedef enum {
    LIVENESS_UP,
    LIVENESS_SILENT,
    LIVENESS_DOWN,
} Liveness;

/* An admin's order, which only an admin lifts. */
typedef struct {
    char *by; /* NULL while there is none */
    char *note;
    double since;
} Hold;

/* When a host will fail. NAN where unknown. */
typedef struct {
    double likely;
    double soonest;
    double latest;
} Prognosis;

#define NO_PROGNOSIS ((Prognosis){NAN, NAN, NAN})

typedef struct {
    char *name;
    HostProfile *profile;
    Liveness liveness;
    double last_heard;
    char *own_address; /* for migration, as the host gave it or called from */
    unsigned migration_port;
    Wire__Inventory *inventory; /* the last one known; NULL while the hypervisor does not answer */

    Health health;
    char *reason;
    Prognosis failure;
    bool in_warm_room; /* it shares in a room event */
    bool blames_room;  /* its reason is that heat, which a guest cannot flee within the room */
    bool on_probation; /* it has not yet done well under load since its repair */
    Hold repair;       /* who recorded the last one */
    bool judged;       /* it has been watched for long enough that "healthy" means something */
    bool condemned;    /* guests have fled it, so cooling down does not make it healthy */
    GTree *faults;     /* of its monitoring: source -> text */
    Hold hold;
} Host;

typedef enum {
    CAUSE_HEALTH,
    CAUSE_DRAIN,
    CAUSE_ADMIN,
} Cause;

typedef enum {
    OUTCOME_UNDER_WAY,
    OUTCOME_IN_DOUBT, /* the guest may be paused, and it may take an admin to say where it runs */
    OUTCOME_MOVED,
    OUTCOME_FAILED,
} Outcome;

typedef struct {
    Host *host;
    Wire__Phase phase;
    char *reason;
    Wire__Phase admins_word; /* a phase that an admin vouches for, where the host cannot speak */
    bool ordered;            /* on the host's present connection */
    Wire__Phase told;        /* what that order said of the other end */
} MoveEnd;

typedef struct {
    char *id;
    Wire__Guest *guest; /* as it was when the move was planned */
    GArray *cpus;       /* of uint32_t: the target's CPU for each of guest->pinned_cpus */
    Cause cause;
    MoveEnd source;
    MoveEnd target;
    Outcome outcome;
    uint64_t copied_bytes;
    double started;
    double last_news;
    double decided;
    unsigned revision;
    unsigned stored_revision; /* 0 until the intent is on disk, and no order goes out before */
} Move;

typedef struct {
    const Settings *settings;
    GPtrArray *hosts;
    GHashTable *hosts_by_name;
    GPtrArray *moves; /* oldest first, ended ones included */
    Hold pause;
    char *room_event; /* NULL while there is none */
} Cluster;

/* Each ends in NULL. */
extern const char *const liveness_names[];
extern const char *const cause_names[];
extern const char *const outcome_names[];

Cluster *cluster_new(const Settings *settings);
void cluster_free(Cluster *cluster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cluster, cluster_free)

/* A new host is silent. */
Host *cluster_add_host(Cluster *cluster, const char *name);
Host *cluster_find_host(const Cluster *cluster, const char *name);

/* Copies the guest and shares `cpus`. */
Move *cluster_add_move(Cluster *cluster, const char *id, const Wire__Guest *guest, GArray *cpus,
                       Host *source, Host *target);
Move *cluster_find_move(const Cluster *cluster, const char *id);

/* The guest's move that is not decided yet, or NULL. */
Move *cluster_move_of(const Cluster *cluster, const char *uuid);

/* The guests that live on a host: without copies that are arriving, or that a move left behind. */
GPtrArray *cluster_guests_on(const Cluster *cluster, const Host *host);

/* What the host has that bears the guest's UUID or name, or NULL. */
const Wire__Guest *host_find_guest(const Host *host, const Wire__Guest *guest);

char *host_migration_address(const Host *host);

/* `by` NULL lifts it. */
void hold_set(Hold *hold, const char *by, const char *note, double since);

static inline bool move_is_decided(const Move *move)
{
    return move->outcome == OUTCOME_MOVED || move->outcome == OUTCOME_FAILED;
}

/* Neither host has anything left to do. */
static inline bool move_is_over(const Move *move)
{
    return phase_has_ended(move->source.phase) && phase_has_ended(move->target.phase);
}

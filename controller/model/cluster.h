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

/* When a host will fail: NAN where unknown, INFINITY where the danger has passed for now. */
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
    GHashTable *link_speeds;    /* another host's name -> bytes a second, as last measured */

    Health health;
    double health_since;
    char *reason;
    Danger danger;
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
    OUTCOME_CANCELLED,
    OUTCOME_LET_GO, /* a stage that ended before anyone wanted it finished */
} Outcome;

/* What a guest's last move has shown of it, whatever the link. */
typedef struct {
    double overhead;     /* seconds between order and running in which no memory flows */
    double handover;     /* seconds of the pause in which none does */
    double own_pace;     /* seconds for a byte of memory, leaving out the link's */
    double sent_share;   /* bytes over the link for a byte of memory */
    double busy_share;   /* of the copy, for what the guest keeps rewriting */
    double capped_pause; /* its whole pause, if a cap was enough; otherwise 0 */
    bool outruns_copier; /* so it has to be stopped or capped */
    double learnt;
} Habits;

typedef struct {
    Wire__Method method; /* that the source is expected to come to */
    double seconds;      /* from the order until the guest runs on the target */
    double pause;
    double handover; /* the part of that pause which follows the copy */
    bool measured;   /* or else a cautious guess */
} Estimate;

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

    Wire__Intent intent;
    bool staged;         /* it began as a stage */
    double bandwidth;    /* bytes a second; 0 for no limit */
    bool may_pause_long; /* it is forced, or the host is about to fail */
    Hold veto;           /* the admin who cancelled it */
    char *dropped;       /* why it was cancelled */
    Estimate estimate;

    Wire__Progress progress; /* a host that cannot steer gives copied_bytes only */
    bool was_held;
    double lag; /* by which the source's count of seconds is short of ours; NAN until heard */

    double started;
    double finish_ordered; /* for a stage; 0 until then */
    double last_news;
    double decided;
    unsigned revision;
    unsigned stored_revision; /* 0 until the intent is on disk, and no order goes out before */
    unsigned intent_revision; /* the first that holds the present intent */
    Wire__Intent told_intent;
    double told_deadline;
} Move;

typedef struct {
    const Settings *settings;
    GPtrArray *hosts;
    GHashTable *hosts_by_name;
    GPtrArray *moves;   /* oldest first, ended ones included */
    GHashTable *habits; /* by the guest's UUID */
    double link_speed;  /* the mean over the hosts that have one; 0 if none has */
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

/* Seconds until it is likely to fail: 0 if it may at any moment, INFINITY with no forecast. */
double host_time_left(const Host *host, double now);

static inline bool host_can_steer(const Host *host)
{
    return host->inventory && host->inventory->can_steer;
}

/* `by` NULL lifts it. */
void hold_set(Hold *hold, const char *by, const char *note, double since);

static inline bool move_is_decided(const Move *move)
{
    return move->outcome != OUTCOME_UNDER_WAY && move->outcome != OUTCOME_IN_DOUBT;
}

/* The guest may have stopped for good on the source. */
static inline bool move_is_handing_over(const Move *move)
{
    return move->source.phase == WIRE__PHASE__RELEASED ||
           (move->target.phase >= WIRE__PHASE__COMPLETE &&
            move->target.phase != WIRE__PHASE__REFUSING &&
            move->target.phase != WIRE__PHASE__REFUSED);
}

/* It only prepares a move, or did. A source whose guest suspends too early may finish unasked. */
static inline bool move_is_stage(const Move *move)
{
    return move->staged && move->finish_ordered == 0 && move->outcome != OUTCOME_MOVED &&
           !move_is_handing_over(move);
}

static inline bool move_is_held(const Move *move)
{
    return move->progress.held && move->intent == WIRE__INTENT__STAGE && !move_is_decided(move);
}

/* When the guest was told to leave, or else when its stage began. */
static inline double move_ordered_at(const Move *move)
{
    return fmax(move->started, move->finish_ordered);
}

/* Neither host has anything left to do. */
static inline bool move_is_over(const Move *move)
{
    return phase_has_ended(move->source.phase) && phase_has_ended(move->target.phase);
}

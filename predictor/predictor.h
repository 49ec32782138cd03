/*
 * Samples and events in, verdicts out.
 *
 * The predictor touches no clock, socket or file. Times are seconds on any one clock of the
 * caller's, and may arrive late, unevenly or with gaps. One Predictor holds a whole cluster, so
 * that hosts can be compared; it is used by one thread.
 */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>

typedef enum {
    HEALTH_HEALTHY,
    HEALTH_SUSPECT, /* take no new guests */
    HEALTH_FAILING, /* move now */
} Health;

/* "healthy", "suspect", "failing", NULL. */
extern const char *const health_names[];

/* NAN where there is none. A reading at a limit has crossed it. */
typedef struct {
    double warn_below;
    double critical_below;
    double warn_above;
    double critical_above;
} Limits;

#define NO_LIMITS ((Limits){NAN, NAN, NAN, NAN})

/* A sensor as its source describes it. The predictor copies what it keeps. */
typedef struct {
    const char *key; /* unique in its source; names may repeat */
    const char *name;
    const char *kind;
    const char *unit;
    Limits limits;
    bool discrete; /* then a value is a mask: bit n is state_names[n] */
    unsigned warn_states;
    unsigned critical_states;
    const char *const *state_names;
    size_t n_state_names;
} SensorInfo;

typedef enum {
    ACTION_DEFAULT,
    ACTION_IGNORE,
    ACTION_SUSPECT, /* a critical reading makes the host no more than suspect */
    ACTION_FAILING,
} RuleAction;

/* An admin's word on some sensors. What it leaves unset comes from earlier rules or the source. */
typedef struct {
    const char *kind;   /* NULL for any */
    const char *name;   /* a pattern with * and ?, in either case; NULL for any */
    const char *origin; /* "FILE:LINE", for reasons */
    Limits limits;
    RuleAction action;
    int persistence;   /* readings in a row that change a level; 0 for unset */
    double hysteresis; /* how far back inside a limit a reading must come; NAN for unset */
} Rule;

typedef struct {
    int persistence;
    double patience;          /* two readings this many seconds apart are persistence enough */
    double forecast_evidence; /* the points at which a departure from the normal is `failing` */
    double forecast_window;   /* seconds of readings that a trend is drawn through */
    double forecast_horizon;  /* a limit further away than this is no concern; 0 for no forecast */
    const Rule *rules;        /* later ones win */
    size_t n_rules;
} Policy;

/* The shipped values, with no rules. */
extern const Policy default_policy;

/* Something that a host's BMC logged. */
typedef struct {
    const char *sensor_name;
    const char *kind;
    const char *text;
    bool critical;
} HostEvent;

/* What a suspect host's reason says of its hardware. */
typedef enum {
    DANGER_VAGUE,
    DANGER_NONE,  /* only its work is unlike its peers' */
    DANGER_DATED, /* it is heading for a limit that stops it, and no job can explain that */
} Danger;

typedef struct {
    Health health;
    Danger danger;
    char *reason;           /* for an admin to check; NULL if healthy */
    double time_to_failure; /* seconds, NAN where unknown */
    double soonest;         /* it lies between these two about four times in five */
    double latest;
    bool in_warm_room; /* it shares in a room event, so it is a poor refuge */
    bool blames_room;  /* and the reason is that heat */
    char *fault;       /* readings that cannot be true, which move nothing; NULL if none */
} Verdict;

void verdict_clear(Verdict *verdict);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Verdict, verdict_clear)

typedef struct Predictor Predictor;
typedef struct HostModel HostModel;

Predictor *predictor_new(void);
void predictor_free(Predictor *predictor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Predictor, predictor_free)

/* Holds the hosts against each other. Call it whenever time has moved on: it paces itself. */
void predictor_compare(Predictor *predictor, double now);

/* A rack or the room has begun to warm as one, or all has cooled again. */
typedef struct {
    bool over;
    char *reason;
} RoomEvent;

/* Each piece of news once, oldest first. The caller frees the reason. */
bool predictor_take_room_event(Predictor *predictor, RoomEvent *event);

/* The predictor owns the model. A policy is borrowed until it is replaced. */
HostModel *predictor_add_host(Predictor *predictor, const Policy *policy);

/* Hosts of one rack share their air; NULL if it is unknown. Hosts of one `likeness` that have the
 * same sensors are peers. */
void host_model_set_company(HostModel *model, const char *rack, const char *likeness);

typedef enum {
    ACTIVITY_BUSY, /* also where nobody knows */
    ACTIVITY_IDLE, /* it has no guests */
    ACTIVITY_MOVING,
} Activity;

void host_model_set_activity(HostModel *model, Activity activity);

/* Judges the readings so far anew, without waiting for persistence. */
void host_model_set_policy(HostModel *model, const Policy *policy);

/* What host_model_verdict() would say after host_model_set_policy(). Changes nothing. */
Health host_model_preview(const HostModel *model, const Policy *policy, double now);

/* Replaces a source's sensors. Those whose key stays keep their past. */
void host_model_set_sensors(HostModel *model, const char *source, const SensorInfo *sensors,
                            size_t count);

/* One value for each of the source's sensors, NAN where there is no reading. */
void host_model_observe(HostModel *model, const char *source, double time, const double *values);

void host_model_note_event(HostModel *model, double time, const HostEvent *event);

/* Drops every conclusion, and puts the host on probation: it is held against its healthy past, and
 * learns nothing, until it has done well under load. New hardware has no past to be held to. */
void host_model_note_repair(HostModel *model, bool forget_normal);
bool host_model_is_on_probation(const HostModel *model);

/* All that a host's model has learnt: GArrays of doubles, by name. */
typedef GHashTable Lessons;
Lessons *lessons_new(void);
Lessons *host_model_lessons(const HostModel *model);

/* For a model that has no sensors yet. */
void host_model_recall(HostModel *model, Lessons *lessons);

/* Cheap enough to ask after each observation: a healthy host's verdict allocates nothing. */
Verdict host_model_verdict(const HostModel *model, double now);

/* The same health, without the words. */
Health host_model_health(const HostModel *model, double now);

/* Whether there have been readings enough that "healthy" means something. */
bool host_model_is_informed(const HostModel *model);

/* Plays tracks through the predictor as the controller would have, and notes what it says. */
#pragma once

#include "controller/backtest/track.h"
#include "controller/model/settings.h"

#define N_LEVELS (HEALTH_FAILING + 1)

typedef struct {
    char *name;
    HostProfile *profile;
    HostModel *model;
    Health level;
    double first_reading; /* both NAN while there has been none */
    double last_reading;
} ReplayHost;

/* A rise in a host's level. */
typedef struct {
    const ReplayHost *host;
    double time;
    double until; /* when the level fell below the verdict's again; NAN if it never did */
    Verdict verdict;
} Alarm;

typedef struct {
    double time;
    char *reason;
} RoomAlarm;

typedef struct {
    Predictor *predictor;
    GPtrArray *hosts;       /* ReplayHost, by name */
    GPtrArray *alarms;      /* Alarm, by time and then by host */
    GPtrArray *room_alarms; /* RoomAlarm, by time */
    guint64 samples;
    size_t episodes[N_LEVELS];   /* the alarms of each level */
    double seconds_at[N_LEVELS]; /* host time that readings cover */
    double first_reading;        /* of any host; both NAN while there has been none */
    double last_reading;
} Replay;

/* Called once all rows of an instant are observed and judged. */
typedef void ReplayWatcher(const Replay *replay, double time, void *data);

/* The settings of a controller whose file sets nothing. */
Settings *replay_shipped_settings(void);

/* Uses the tracks up. The settings must outlive the result. `watcher` may be NULL. */
Replay *replay_run(GPtrArray *tracks, const Settings *settings, ReplayWatcher *watcher, void *data,
                   GError **error);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

/*
 * The tracks are merged through a heap, so that only the row at hand of each need be in memory.
 * Ties go by host and source: nothing depends on the order in which the tracks were found.
 */
#include "controller/backtest/replay.h"

typedef struct {
    ReplayHost host;
    Alarm *standing[N_LEVELS];
} Subject;

typedef struct {
    Track *track;
    Subject *subject;
} Feed;

/* A feed's place in the heap. */
typedef struct {
    double time;
    size_t feed;
} Turn;

typedef struct {
    Replay *replay;
    Feed *feeds; /* by host, then by source */
    Turn *turns;
    size_t n_feeds;
    Subject **observed; /* at this instant */
    size_t n_observed;
} Player;

static void player_clear(Player *player)
{
    g_free(player->feeds);
    g_free(player->turns);
    g_free(player->observed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Player, player_clear)

static void host_free(void *data)
{
    ReplayHost *host = data;
    g_free(host->name);
    host_profile_free(host->profile);
    g_free(host);
}

static void alarm_free(void *data)
{
    Alarm *alarm = data;
    verdict_clear(&alarm->verdict);
    g_free(alarm);
}

static void room_alarm_free(void *data)
{
    RoomAlarm *alarm = data;
    g_free(alarm->reason);
    g_free(alarm);
}

static Replay *replay_new(void)
{
    Replay *replay = g_new(Replay, 1);
    *replay = (Replay){
        .predictor = predictor_new(),
        .hosts = g_ptr_array_new_with_free_func(host_free),
        .alarms = g_ptr_array_new_with_free_func(alarm_free),
        .room_alarms = g_ptr_array_new_with_free_func(room_alarm_free),
        .first_reading = NAN,
        .last_reading = NAN,
    };
    return replay;
}

void replay_free(Replay *replay)
{
    predictor_free(replay->predictor);
    g_ptr_array_unref(replay->hosts);
    g_ptr_array_unref(replay->alarms);
    g_ptr_array_unref(replay->room_alarms);
    g_free(replay);
}

static Subject *add_subject(Replay *replay, const Settings *settings, const char *name)
{
    Subject *subject = g_new0(Subject, 1);
    HostProfile *profile = settings_profile(settings, name);
    subject->host = (ReplayHost){
        .name = g_strdup(name),
        .profile = profile,
        .model = predictor_add_host(replay->predictor, &profile->policy),
        .first_reading = NAN,
        .last_reading = NAN,
    };
    host_model_set_company(subject->host.model, profile->rack, profile->pool);
    g_ptr_array_add(replay->hosts, &subject->host);
    return subject;
}

/* Without branches, which would be mispredicted half the time. */
static bool comes_before(Turn one, Turn other)
{
    return (one.time < other.time) | ((one.time == other.time) & (one.feed < other.feed));
}

static void sift_down(Turn *turns, size_t count, size_t place)
{
    Turn sinking = turns[place];
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += comes_before(turns[MIN(child + 1, count - 1)], turns[child]);
        if (!comes_before(turns[child], sinking))
            break;
        turns[place] = turns[child];
    }
    turns[place] = sinking;
}

static int compare_feeds(const void *first, const void *second)
{
    const Track *one = ((const Feed *)first)->track, *other = ((const Feed *)second)->track;
    int order = strcmp(one->host, other->host);
    return order ? order : strcmp(one->source, other->source);
}

static bool cue_tracks(Player *player, GPtrArray *tracks, const Settings *settings, GError **error)
{
    player->n_feeds = tracks->len;
    player->feeds = g_new(Feed, tracks->len);
    player->turns = g_new0(Turn, tracks->len);
    player->observed = g_new(Subject *, tracks->len);
    for (size_t i = 0; i < player->n_feeds; i++)
        player->feeds[i].track = tracks->pdata[i];
    qsort(player->feeds, player->n_feeds, sizeof(Feed), compare_feeds);

    Subject *subject = NULL;
    for (size_t i = 0; i < player->n_feeds; i++) {
        Track *track = player->feeds[i].track;
        if (!subject || !g_str_equal(subject->host.name, track->host))
            subject = add_subject(player->replay, settings, track->host);
        host_model_set_sensors(subject->host.model, track->source, track->sensors,
                               track->n_sensors);
        if (!track->advance(track, error))
            return false;
        player->feeds[i].subject = subject;
        player->turns[i] = (Turn){track->time, i};
    }
    for (size_t i = player->n_feeds / 2; i-- > 0;)
        sift_down(player->turns, player->n_feeds, i);
    return true;
}

/* A row covers the time since the host's last reading, unless a whole row is missing there. */
static void count_row(Replay *replay, ReplayHost *host, const Track *track)
{
    size_t readings = 0;
    for (size_t i = 0; i < track->n_sensors; i++)
        readings += !isnan(track->values[i]);
    if (readings == 0)
        return;

    double gap = track->time - host->last_reading;
    replay->seconds_at[host->level] += gap < 2 * track->interval ? gap : track->interval;
    replay->samples += readings;
    if (isnan(host->first_reading))
        host->first_reading = track->time;
    if (isnan(replay->first_reading))
        replay->first_reading = track->time;
    replay->last_reading = host->last_reading = track->time;
}

static bool observe_instant(Player *player, double now, GError **error)
{
    player->n_observed = 0;
    for (Turn *first = player->turns; first->time == now;) {
        Track *track = player->feeds[first->feed].track;
        Subject *subject = player->feeds[first->feed].subject;
        host_model_observe(subject->host.model, track->source, now, track->values);
        count_row(player->replay, &subject->host, track);
        if (player->n_observed == 0 || player->observed[player->n_observed - 1] != subject)
            player->observed[player->n_observed++] = subject;

        if (!track->advance(track, error))
            return false;
        first->time = track->time;
        sift_down(player->turns, player->n_feeds, 0);
    }
    return true;
}

static void judge_room(Replay *replay, double now)
{
    predictor_compare(replay->predictor, now);
    for (RoomEvent event; predictor_take_room_event(replay->predictor, &event);) {
        RoomAlarm alarm = {now, event.reason};
        if (event.over)
            g_free(event.reason);
        else
            g_ptr_array_add(replay->room_alarms, g_memdup2(&alarm, sizeof alarm));
    }
}

static void judge_host(Replay *replay, Subject *subject, double now)
{
    ReplayHost *host = &subject->host;
    Health level = host_model_health(host->model, now);
    if (level > host->level) {
        Alarm alarm = {host, now, NAN, host_model_verdict(host->model, now)};
        subject->standing[level] = g_memdup2(&alarm, sizeof alarm);
        g_ptr_array_add(replay->alarms, subject->standing[level]);
        replay->episodes[level]++;
    }
    for (Health left = host->level; left > level; left--) {
        Alarm *alarm = g_steal_pointer(&subject->standing[left]);
        if (alarm)
            alarm->until = now;
    }
    host->level = level;
}

Settings *replay_shipped_settings(void)
{
    return settings_read(config_file_parse("defaults", "groups = ();", NULL), NULL);
}

Replay *replay_run(GPtrArray *tracks, const Settings *settings, ReplayWatcher *watcher, void *data,
                   GError **error)
{
    g_autoptr(Replay) replay = replay_new();
    if (tracks->len == 0)
        return g_steal_pointer(&replay);
    g_auto(Player) player = {.replay = replay};
    if (!cue_tracks(&player, tracks, settings, error))
        return NULL;

    while (isfinite(player.turns[0].time)) {
        double now = player.turns[0].time;
        if (!observe_instant(&player, now, error))
            return NULL;
        judge_room(replay, now);
        for (size_t i = 0; i < player.n_observed; i++)
            judge_host(replay, player.observed[i], now);
        if (watcher)
            watcher(replay, now, data);
    }
    return g_steal_pointer(&replay);
}

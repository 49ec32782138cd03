/*
 * The passing of time. Readings are averaged into samples, the hosts are lined up whenever most of
 * them have a whole window of new samples, and a host is odd once it has stood out for minutes.
 */
#include "predictor/peers.h"

#include "predictor/lineup.h"
#include "predictor/ruler.h"

#include <glib.h>
#include <math.h>

enum {
    LINEUPS_TO_CHANGE = 2, /* in a row, either way */
    HOSTS_AN_OUTLIER = 5,  /* while more stand out than one in so many, none is called odd */
    OVERDUE = 2 * WINDOW,  /* new samples */
    SAMPLES_TO_EXPIRE = 2 * WINDOW + 1,
};

/* Twenty seconds, less some slack for a reading that comes a moment early. */
static const double SHORTEST_SAMPLE = 19;
/* From the first odd sample to the last. It outlasts a cron job, a checkpoint or a job's start. */
static const double PERSISTENCE = 270;
/* A difference that shrinks to this share between lineups is the tail of a burst. */
static const double FADING = 0.6;
/* No sum of smaller readings overflows. */
static const double ABSURD = 1e100;

typedef struct {
    double sum;
    double count;
} Tally;

struct Peer {
    Entrant entrant; /* first, so that a lineup's entrants are peers */
    PeerGroup *group;
    guint index;          /* in the group */
    double times[WINDOW]; /* of its samples */
    int n_new;            /* samples since its last lineup */

    int n_stood_out; /* lineups in a row, up to LINEUPS_TO_CHANGE */
    int n_blended_in;
    double stood_out_since;
    double expiry; /* of all that, unless it is lined up again */
    Oddity oddity;

    Tally tallies[]; /* the sample that is filling */
};

struct PeerGroup {
    Yardstick *yardsticks;
    size_t n_features;
    GPtrArray *peers;
    size_t n_heard; /* peers with a new sample */
    size_t n_ready; /* peers with a window of them */
    size_t n_overdue;
};

static void free_peer(void *data)
{
    Peer *peer = data;
    g_free(peer->entrant.tracks);
    g_free(peer);
}

PeerGroup *peer_group_new(const Feature *features, size_t count)
{
    PeerGroup *group = g_new0(PeerGroup, 1);
    group->yardsticks = g_new(Yardstick, count);
    for (size_t f = 0; f < count; f++)
        group->yardsticks[f] = yardstick_for(features, count, f);
    group->n_features = count;
    group->peers = g_ptr_array_new_with_free_func(free_peer);
    return group;
}

void peer_group_free(PeerGroup *group)
{
    if (!group)
        return;
    g_ptr_array_unref(group->peers);
    g_free(group->yardsticks);
    g_free(group);
}

Peer *peer_group_join(PeerGroup *group)
{
    Peer *peer = g_malloc0(sizeof *peer + group->n_features * sizeof(Tally));
    peer->group = group;
    peer->index = group->peers->len;
    for (int i = 0; i < WINDOW; i++)
        peer->times[i] = -INFINITY;
    peer->entrant.tracks = g_new0(Track, group->n_features);
    for (size_t f = 0; f < group->n_features; f++)
        peer->entrant.tracks[f].usual = group->yardsticks[f].at_rest;
    g_ptr_array_add(group->peers, peer);
    return peer;
}

static void set_new_samples(Peer *peer, int count)
{
    peer->group->n_heard += (count > 0) - (peer->n_new > 0);
    peer->group->n_ready += (count >= WINDOW) - (peer->n_new >= WINDOW);
    peer->group->n_overdue += (count >= OVERDUE) - (peer->n_new >= OVERDUE);
    peer->n_new = count;
}

void peer_leave(Peer *peer)
{
    GPtrArray *peers = peer->group->peers;
    Peer *last = peers->pdata[peers->len - 1];
    set_new_samples(peer, 0);
    last->index = peer->index;
    g_ptr_array_remove_index_fast(peers, peer->index);
}

size_t peer_group_size(const PeerGroup *group)
{
    return group->peers->len;
}

static void forget_verdict(Peer *peer)
{
    peer->entrant.known_odd = false;
    peer->n_stood_out = 0;
}

static void push(double window[WINDOW], double newest)
{
    for (int i = 1; i < WINDOW; i++)
        window[i - 1] = window[i];
    window[WINDOW - 1] = newest;
}

static void close_sample(Peer *peer, double time)
{
    for (size_t f = 0; f < peer->group->n_features; f++) {
        Tally *tally = &peer->tallies[f];
        push(peer->entrant.tracks[f].samples, tally->count ? tally->sum / tally->count : NAN);
        *tally = (Tally){0};
    }
    push(peer->times, time);
    set_new_samples(peer, MIN(peer->n_new + 1, OVERDUE));
}

/* A reading from minutes ago is not merely late: the clock was set back. */
static void start_afresh(Peer *peer)
{
    for (int i = 0; i < WINDOW; i++)
        peer->times[i] = -INFINITY;
    set_new_samples(peer, 0);
    forget_verdict(peer);
}

void peer_observe(Peer *peer, double time, const double *values)
{
    if (!isfinite(time))
        return;
    if (time < peer->times[WINDOW - 1] - PERSISTENCE)
        start_afresh(peer);
    for (size_t f = 0; f < peer->group->n_features; f++) {
        if (fabs(values[f]) < ABSURD) {
            peer->tallies[f].sum += values[f];
            peer->tallies[f].count++;
        }
    }
    if (time - peer->times[WINDOW - 1] >= SHORTEST_SAMPLE)
        close_sample(peer, time);
}

static bool is_fading(const Oddity *before, const Oddity *now)
{
    return before->feature == now->feature &&
           fabs(now->value - now->peers_value) < FADING * fabs(before->value - before->peers_value);
}

static void note_standing_out(Peer *peer, bool rare)
{
    if (peer->n_stood_out == 0)
        peer->stood_out_since = peer->times[0];
    peer->n_stood_out = MIN(peer->n_stood_out + 1, LINEUPS_TO_CHANGE);
    peer->n_blended_in = 0;
    if (rare && peer->n_stood_out == LINEUPS_TO_CHANGE &&
        peer->times[WINDOW - 1] - peer->stood_out_since >= PERSISTENCE &&
        !is_fading(&peer->oddity, &peer->entrant.oddity))
        peer->entrant.known_odd = true;
    peer->oddity = peer->entrant.oddity;
}

static void note_outcome(Peer *peer, bool rare)
{
    if (peer->entrant.stands_out)
        note_standing_out(peer, rare);
    else if (!peer->entrant.known_odd || ++peer->n_blended_in == LINEUPS_TO_CHANGE)
        forget_verdict(peer);

    /* The shorter of its last two intervals, because the other may be a gap. */
    const double *times = peer->times;
    peer->expiry = times[2] + SAMPLES_TO_EXPIRE * MIN(times[2] - times[1], times[1] - times[0]);
}

/* Most of the hosts are ready, or the rest have fallen silent. */
static bool is_due(const PeerGroup *group)
{
    return (group->n_ready >= FEWEST_PEERS && 2 * group->n_ready > group->n_heard) ||
           group->n_overdue >= FEWEST_PEERS;
}

void peer_group_compare(PeerGroup *group, double now)
{
    if (!is_due(group))
        return;

    g_autofree Entrant **entrants = g_new(Entrant *, group->n_heard);
    size_t count = 0;
    for (guint i = 0; i < group->peers->len; i++) {
        Peer *peer = group->peers->pdata[i];
        if (now > peer->expiry)
            forget_verdict(peer);
        if (peer->n_new > 0 && isfinite(peer->times[0]))
            entrants[count++] = &peer->entrant;
        set_new_samples(peer, 0);
    }
    lineup_judge(entrants, count, group->yardsticks, group->n_features);

    size_t n_standing_out = 0;
    for (size_t i = 0; i < count; i++)
        n_standing_out += entrants[i]->stands_out;
    for (size_t i = 0; i < count; i++)
        note_outcome((Peer *)entrants[i], n_standing_out * HOSTS_AN_OUTLIER <= count);
}

const Oddity *peer_oddity(const Peer *peer, double now)
{
    return peer->entrant.known_odd && now <= peer->expiry ? &peer->oddity : NULL;
}

#include "controller/planner/history.h"

#include <math.h>

enum {
    HOUR = 3600,
    MAX_DOUBLINGS = 5,
    MAX_STAGE_DOUBLINGS = 10, /* nothing is lost by waiting longer */
};

struct MoveHistory {
    const Cluster *cluster;
    double now;
    GHashTable *by_guest; /* UUID -> GSList of moves, the latest first */
};

MoveHistory *move_history_new(const Cluster *cluster, double now)
{
    GHashTable *by_guest =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_slist_free);
    for (unsigned i = 0; i < cluster->moves->len; i++) {
        Move *move = cluster->moves->pdata[i];
        void *earlier = NULL;
        g_hash_table_steal_extended(by_guest, move->guest->uuid, NULL, &earlier);
        g_hash_table_insert(by_guest, move->guest->uuid, g_slist_prepend(earlier, move));
    }
    return g_memdup2(&(MoveHistory){cluster, now, by_guest}, sizeof(MoveHistory));
}

void move_history_free(MoveHistory *history)
{
    g_hash_table_unref(history->by_guest);
    g_free(history);
}

static const GSList *moves_of(const MoveHistory *history, const Wire__Guest *guest)
{
    return g_hash_table_lookup(history->by_guest, guest->uuid);
}

Move *history_latest(const MoveHistory *history, const Wire__Guest *guest)
{
    const GSList *moves = moves_of(history, guest);
    for (const GSList *each = moves; each; each = each->next) {
        if (!move_is_decided(each->data))
            return each->data;
    }
    return moves ? moves->data : NULL;
}

Setbacks history_setbacks(const MoveHistory *history, const Wire__Guest *guest, const Host *target,
                          Outcome outcome)
{
    Setbacks setbacks = {0};
    for (const GSList *each = moves_of(history, guest); each; each = each->next) {
        const Move *move = each->data;
        if (!move_is_decided(move))
            continue;
        if (move->outcome == OUTCOME_MOVED || move->decided < history->now - 24 * HOUR)
            break;
        /* It may have been void before it was finished, which says nothing of a fresh move. */
        if (move->staged && move->outcome == OUTCOME_FAILED)
            continue;
        if (move->outcome == outcome && (!target || move->target.host == target) &&
            setbacks.count++ == 0)
            setbacks.latest = move;
    }
    return setbacks;
}

double history_delay(const MoveHistory *history, Setbacks setbacks, int prompt_tries)
{
    int doublings = setbacks.count - prompt_tries;
    if (doublings < 0 || !setbacks.latest)
        return 0;
    int most = setbacks.latest->staged ? MAX_STAGE_DOUBLINGS : MAX_DOUBLINGS;
    double delay = ldexp(history->cluster->settings->retry_after, MIN(doublings, most));
    return fmax(0, setbacks.latest->decided + delay - history->now);
}

int history_expired_stages(const MoveHistory *history, const Wire__Guest *guest, const Host *host)
{
    int expired = 0;
    for (const GSList *each = moves_of(history, guest); each; each = each->next) {
        const Move *move = each->data;
        expired += move->outcome == OUTCOME_LET_GO && move->source.host == host &&
                   move->decided >= host->health_since &&
                   move->decided - move->started >= host->profile->stage_time;
    }
    return expired;
}

static bool is_recent_flight(const Move *move, double now)
{
    return move->cause == CAUSE_HEALTH && !move_is_stage(move) &&
           move_ordered_at(move) > now - HOUR;
}

int history_flights(const MoveHistory *history, const Wire__Guest *guest)
{
    int flights = 0;
    for (const GSList *each = moves_of(history, guest); each; each = each->next) {
        const Move *move = each->data;
        flights += is_recent_flight(move, history->now) && move->outcome == OUTCOME_MOVED;
    }
    return flights;
}

GHashTable *history_fled_hosts(const MoveHistory *history)
{
    GHashTable *hosts = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < history->cluster->moves->len; i++) {
        const Move *move = history->cluster->moves->pdata[i];
        if (is_recent_flight(move, history->now) &&
            (move->outcome == OUTCOME_MOVED || !move_is_decided(move)))
            g_hash_table_add(hosts, move->source.host);
    }
    return hosts;
}

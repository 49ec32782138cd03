#include "controller/planner/history.h"

#include <math.h>

enum {
    HOUR = 3600,
    PROMPT_TRIES = 3, /* other hosts are tried at once this often; each try may pause the guest */
    MAX_DOUBLINGS = 5,
};

int history_failures(const Cluster *cluster, const Wire__Guest *guest, const Host *target,
                     double now, const Move **latest)
{
    int failures = 0;
    for (unsigned i = cluster->moves->len; i-- > 0;) {
        const Move *move = cluster->moves->pdata[i];
        if (!move_is_decided(move) || !g_str_equal(move->guest->uuid, guest->uuid))
            continue;
        if (move->outcome == OUTCOME_MOVED || move->decided < now - 24 * HOUR)
            break;
        if ((!target || move->target.host == target) && failures++ == 0 && latest)
            *latest = move;
    }
    return failures;
}

double history_retry_delay(const Cluster *cluster, const Wire__Guest *guest, const Host *target,
                           double now, const Move **latest)
{
    int doublings =
        history_failures(cluster, guest, target, now, latest) - (target ? 1 : PROMPT_TRIES);
    if (doublings < 0)
        return 0;
    double delay = ldexp(cluster->settings->retry_after, MIN(doublings, MAX_DOUBLINGS));
    return fmax(0, (*latest)->decided + delay - now);
}

static bool is_recent_flight(const Move *move, double now)
{
    return move->cause == CAUSE_HEALTH && move->started > now - HOUR;
}

int history_flights(const Cluster *cluster, const Wire__Guest *guest, double now)
{
    int flights = 0;
    for (unsigned i = 0; i < cluster->moves->len; i++) {
        const Move *move = cluster->moves->pdata[i];
        flights += is_recent_flight(move, now) && move->outcome == OUTCOME_MOVED &&
                   g_str_equal(move->guest->uuid, guest->uuid);
    }
    return flights;
}

GHashTable *history_fled_hosts(const Cluster *cluster, double now)
{
    GHashTable *hosts = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < cluster->moves->len; i++) {
        const Move *move = cluster->moves->pdata[i];
        if (is_recent_flight(move, now) && move->outcome != OUTCOME_FAILED)
            g_hash_table_add(hosts, move->source.host);
    }
    return hosts;
}

#include "controller/planner/estimate.h"

/* A guest that has never moved: none of its pages is zero, and half of them are sent twice. */
static const Habits STRANGER = {
    .overhead = 5,
    .handover = 2,
    .own_pace = 2e-9,
    .sent_share = 1.5,
    .busy_share = 1.0 / 3,
};

/* A move that came this near to its bandwidth limit has measured the limit, not the link. */
static const double NEAR_LIMIT = 0.5;

/* While a cap takes hold, the busy part is sent about this many more times. */
static const double CAPPED_ROUNDS = 2;

static double memory_bytes(const Wire__Guest *guest)
{
    return ldexp(MAX(guest->memory_mib, 1), 20);
}

static double cost_of_capping(double busy_share)
{
    return 1 + CAPPED_ROUNDS * busy_share;
}

/* ---- Links ---- */

/* NAN if it has none. */
static double mean_link_speed(const Host *host)
{
    double sum = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, host->link_speeds);
    for (void *speed; g_hash_table_iter_next(&each, NULL, &speed);)
        sum += *(double *)speed;
    return sum > 0 ? sum / g_hash_table_size(host->link_speeds) : NAN;
}

static double link_speed(const Cluster *cluster, const Host *source, const Host *target)
{
    const double *pair = target ? g_hash_table_lookup(source->link_speeds, target->name) : NULL;
    if (pair)
        return *pair;
    double slower_end = fmin(mean_link_speed(source), target ? mean_link_speed(target) : NAN);
    if (!isnan(slower_end))
        return slower_end;
    return cluster->link_speed > 0 ? cluster->link_speed : source->profile->link_speed;
}

void estimate_average_links(Cluster *cluster)
{
    double sum = 0;
    unsigned count = 0;
    for (unsigned i = 0; i < cluster->hosts->len; i++) {
        double speed = mean_link_speed(cluster->hosts->pdata[i]);
        if (!isnan(speed)) {
            sum += speed;
            count++;
        }
    }
    cluster->link_speed = count ? sum / count : 0;
}

static void learn_link(Cluster *cluster, const Move *move)
{
    Host *source = move->source.host, *target = move->target.host;
    double speed = move->progress.sent_bytes / move->progress.link_seconds;
    bool was_limited = move->bandwidth > 0 && speed > NEAR_LIMIT * move->bandwidth;
    if (!isfinite(speed) || (was_limited && speed <= link_speed(cluster, source, target)))
        return;
    g_hash_table_insert(source->link_speeds, g_strdup(target->name),
                        g_memdup2(&speed, sizeof speed));
    g_hash_table_insert(target->link_speeds, g_strdup(source->name),
                        g_memdup2(&speed, sizeof speed));
    estimate_average_links(cluster);
}

/* ---- Guests ---- */

static Habits habits_shown(const Move *move, double now)
{
    const Wire__Progress *progress = &move->progress;
    double memory = memory_bytes(move->guest);
    double busy_share = 1;
    if (!move->guest->must_stop)
        busy_share = fmin((double)progress->busy_bytes / progress->sent_bytes, 1);
    double stopped_copy = busy_share * progress->copy_seconds;

    /* The share of this copy that a plain move would have needed. */
    double plain = 1;
    if (progress->method == WIRE__METHOD__CAPPED) {
        plain = 1 / cost_of_capping(busy_share);
        stopped_copy = fmax(progress->pause_seconds - STRANGER.handover, 0);
    } else if (move->was_held) {
        plain = fmin((memory + progress->busy_bytes) / progress->copied_bytes, 1);
    }
    return (Habits){
        .overhead = fmax(move->lag, 0) + progress->seconds - progress->copy_seconds,
        .handover = fmax(progress->pause_seconds - stopped_copy, 0),
        .own_pace = plain * fmax(progress->copy_seconds - progress->link_seconds, 0) / memory,
        .sent_share = plain * progress->sent_bytes / memory,
        .busy_share = progress->method == WIRE__METHOD__CAPPED
                          ? busy_share
                          : fmin(busy_share, progress->pause_seconds / progress->copy_seconds),
        .capped_pause = progress->method == WIRE__METHOD__CAPPED ? progress->pause_seconds : 0,
        .outruns_copier = progress->method != WIRE__METHOD__LIVE,
        .learnt = now,
    };
}

bool estimate_learn(Cluster *cluster, const Move *move, double now)
{
    const Wire__Progress *progress = &move->progress;
    if (progress->sent_bytes == 0 || progress->copy_seconds <= 0 ||
        progress->seconds < progress->copy_seconds)
        return false;
    Habits habits = habits_shown(move, now);
    g_hash_table_insert(cluster->habits, g_strdup(move->guest->uuid),
                        g_memdup2(&habits, sizeof habits));
    learn_link(cluster, move);
    return true;
}

static double copy_seconds(const Cluster *cluster, const Wire__Guest *guest, const Habits *habits,
                           const Route *route)
{
    double memory = memory_bytes(guest), sent = habits->sent_share * memory;
    double unlimited =
        habits->own_pace * memory + sent / link_speed(cluster, route->source, route->target);
    /* The source does its own work while it waits for a limit. */
    return route->bandwidth > 0 ? fmax(unlimited, sent / route->bandwidth) : unlimited;
}

Estimate estimate_move(const Cluster *cluster, const Wire__Guest *guest, const Route *route)
{
    /* An older host sends the stream as it is, so what a newer one has shown does not hold. */
    bool steered =
        host_can_steer(route->source) && (!route->target || host_can_steer(route->target));
    const Habits *known = steered ? g_hash_table_lookup(cluster->habits, guest->uuid) : NULL;
    Habits habits = known ? *known : STRANGER;
    if (guest->must_stop) {
        habits.sent_share = known ? known->sent_share : 1;
        habits.busy_share = 1;
    }

    double copy = copy_seconds(cluster, guest, &habits, route);
    Estimate stopped = {
        .method = WIRE__METHOD__STOP_AND_COPY,
        .seconds = habits.overhead + copy,
        .pause = habits.handover + habits.busy_share * copy,
        .handover = habits.handover,
        .measured = known != NULL,
    };
    if (guest->must_stop)
        return stopped;

    double allowed = fmax(route->source->profile->longest_pause, habits.handover);
    Estimate running = stopped;
    running.pause = fmin(stopped.pause, allowed);
    if (!habits.outruns_copier) {
        running.method = WIRE__METHOD__LIVE;
        return running;
    }
    running.method = WIRE__METHOD__CAPPED;
    running.seconds = habits.overhead + copy * cost_of_capping(habits.busy_share);
    if (habits.capped_pause > 0)
        running.pause = fmin(habits.capped_pause, allowed);
    bool takes_cap = habits.capped_pause > 0 || stopped.pause > allowed;
    return takes_cap && running.seconds <= route->time_left ? running : stopped;
}

Estimate estimate_rest(const Move *move)
{
    const Wire__Progress *progress = &move->progress;
    Estimate rest = move->estimate;
    if (progress->copied_bytes > 0 && progress->copy_seconds > 0)
        rest.seconds =
            rest.handover + progress->copy_seconds * progress->left_bytes / progress->copied_bytes;
    if (move->staged) /* it has yet to send what the guest keeps rewriting */
        rest.seconds = fmax(rest.seconds, rest.measured ? rest.pause - progress->pause_seconds : 0);
    rest.pause = fmin(rest.pause, rest.seconds + progress->pause_seconds);
    return rest;
}

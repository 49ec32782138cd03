#include "controller/planner/planner.h"

#include "common/text.h"
#include "controller/executor/executor.h"
#include "controller/planner/fit.h"
#include "controller/planner/history.h"

#include <math.h>

enum {
    QUOTED_REFUSALS = 3,
    FEWEST_HOSTS_HOURLY = 3,
    HOSTS_PER_HOURLY_EVACUATION = 20,
};

const char *const decision_names[] = {"move", "moving", "wait", "withhold", "stuck", NULL};

typedef struct {
    const Cluster *cluster;
    double now;
    Loads *loads;
} Planning;

typedef struct {
    Host *source;
    Cause cause;
    const Host *only_target; /* NULL for any */
    bool explain;
    const char *withheld; /* why nothing may start, or NULL */
} Request;

/* A target's drawbacks, the gravest first. The lowest wins. */
typedef struct {
    double drawbacks[9];
} Rank;

static bool is_busy(Planning *planning, const Host *target)
{
    return loads_of(planning->loads, target)->arriving >=
           planning->cluster->settings->limits.per_target;
}

static Rank rank(Planning *planning, const Wire__Guest *guest, const Host *source,
                 const Host *target, int failures)
{
    const Load *load = loads_of(planning->loads, target);
    const char *rack = source->profile->rack;
    bool shares_cores = (int)guest->vcpus > load->free_cores; /* which slows the whole job */
    bool is_unwatched = g_tree_nnodes(target->faults) > 0;    /* we could not see it fail */
    bool shares_rack = rack && g_strcmp0(rack, target->profile->rack) == 0;
    double fullness = (double)(load->cores - load->free_cores) / MAX(load->cores, 1);
    return (Rank){{failures, target->in_warm_room, shares_cores, target->on_probation,
                   !target->profile->spare, is_unwatched, is_busy(planning, target), fullness,
                   shares_rack}};
}

static bool ranks_before(const Rank *one, const Host *host, const Rank *other, const Host *rival)
{
    for (size_t i = 0; i < G_N_ELEMENTS(one->drawbacks); i++) {
        if (one->drawbacks[i] != other->drawbacks[i])
            return one->drawbacks[i] < other->drawbacks[i];
    }
    uint64_t memory = host->inventory->free_memory_mib;
    uint64_t rivals_memory = rival->inventory->free_memory_mib;
    return memory != rivals_memory ? memory > rivals_memory
                                   : strverscmp(host->name, rival->name) < 0;
}

static bool may_retry(Planning *planning, const Wire__Guest *guest, const Host *target,
                      GError **error)
{
    const Move *failed;
    double delay = history_retry_delay(planning->cluster, guest, target, planning->now, &failed);
    if (delay == 0)
        return true;
    g_autofree char *wait = text_duration(ceil(delay));
    g_autofree char *reason = move_reason(failed);
    return fail(error, "the move to %s failed (%s); next try in %s", failed->target.host->name,
                reason, wait);
}

static bool escapes_cause(const Request *request, const Host *target, GError **error)
{
    return request->cause != CAUSE_HEALTH || !request->source->blames_room ||
           !target->in_warm_room || fail(error, "it is in the same warm air");
}

/* Fills in the best target, or says why the first few would not do. */
static void choose_target(Planning *planning, const Request *request, Placement *placement)
{
    const Cluster *cluster = planning->cluster;
    const Wire__Guest *guest = placement->guest;
    bool has_failed = history_failures(cluster, guest, NULL, planning->now, NULL) > 0;
    Rank best;
    for (unsigned i = 0; i < cluster->hosts->len; i++) {
        Host *host = cluster->hosts->pdata[i];
        if (host == request->source || (request->only_target && host != request->only_target))
            continue;

        g_autoptr(GError) error = NULL;
        GError **why =
            request->explain || placement->refusals->len < QUOTED_REFUSALS ? &error : NULL;
        if (!guest_fits(guest, request->source, host, loads_of(planning->loads, host), why) ||
            !escapes_cause(request, host, why) ||
            (has_failed && request->cause != CAUSE_ADMIN &&
             !may_retry(planning, guest, host, why))) {
            if (error)
                g_array_append_vals(placement->refusals, &(Refusal){host, g_strdup(error->message)},
                                    1);
            continue;
        }
        int failures = has_failed ? history_failures(cluster, guest, host, planning->now, NULL) : 0;
        Rank candidate = rank(planning, guest, request->source, host, failures);
        if (!placement->target || ranks_before(&candidate, host, &best, placement->target)) {
            placement->target = host;
            best = candidate;
        }
    }
}

static char *summarise_refusals(const Planning *planning, const Request *request,
                                const Placement *placement)
{
    unsigned others = request->only_target ? 1 : planning->cluster->hosts->len - 1;
    if (others == 0)
        return g_strdup("there is no other host");
    GString *text = g_string_new(request->only_target ? "refused by " : "no host can take it: ");
    unsigned quoted = MIN(placement->refusals->len, QUOTED_REFUSALS);
    for (unsigned i = 0; i < quoted; i++) {
        const Refusal *refusal = &g_array_index(placement->refusals, Refusal, i);
        g_string_append_printf(text, "%s%s: %s", i ? "; " : "", refusal->host->name,
                               refusal->reason);
    }
    if (others > quoted)
        g_string_append_printf(text, "; and %u more", others - quoted);
    return g_string_free(text, false);
}

static bool may_move(Planning *planning, const Request *request, const Wire__Guest *guest,
                     GError **error)
{
    const Settings *settings = planning->cluster->settings;
    if (!guest_can_move(guest, error))
        return false;
    if (request->cause == CAUSE_ADMIN)
        return true;
    if (settings_exclude_guest(settings, guest))
        return fail(error, "it is in exclude_guests");
    if (request->cause == CAUSE_HEALTH &&
        history_flights(planning->cluster, guest, planning->now) >=
            settings->limits.per_guest_hourly)
        return fail(error, "it has fled %d failing hosts within an hour, and may be the cause",
                    settings->limits.per_guest_hourly);
    return may_retry(planning, guest, NULL, error);
}

static const char *reason_to_wait(Planning *planning, const Host *source, const Host *target)
{
    const MoveLimits *limits = &planning->cluster->settings->limits;
    if (loads_of(planning->loads, source)->leaving >= limits->per_source)
        return "the source is at its limit of moves at once";
    if (is_busy(planning, target))
        return "the target is at its limit of moves at once";
    if (loads_moves(planning->loads) >= limits->per_cluster)
        return "the cluster is at its limit of moves at once";
    return NULL;
}

static Placement *decide(Placement *placement, Decision decision, const char *reason)
{
    placement->decision = decision;
    placement->reason = g_strdup(reason);
    return placement;
}

static void refusal_clear(void *refusal)
{
    g_free(((Refusal *)refusal)->reason);
}

static Placement *place(Planning *planning, const Request *request, const Wire__Guest *guest)
{
    Placement *placement = g_new0(Placement, 1);
    placement->guest = guest;
    placement->refusals = g_array_new(false, false, sizeof(Refusal));
    g_array_set_clear_func(placement->refusals, refusal_clear);

    const Move *move = cluster_move_of(planning->cluster, guest->uuid);
    if (move) {
        placement->target = move->target.host;
        return decide(placement, DECISION_MOVING, "it is already being moved");
    }
    g_autoptr(GError) error = NULL;
    if (!may_move(planning, request, guest, &error))
        return decide(placement, DECISION_STUCK, error->message);
    choose_target(planning, request, placement);
    if (!placement->target) {
        g_autofree char *summary = summarise_refusals(planning, request, placement);
        return decide(placement, DECISION_STUCK, summary);
    }

    Load *load = loads_of(planning->loads, placement->target);
    placement->cpus = load_choose_cpus(load, placement->target, guest);
    load_reserve(load, guest, placement->cpus);
    if (request->withheld)
        return decide(placement, DECISION_WITHHOLD, request->withheld);
    const char *wait = reason_to_wait(planning, request->source, placement->target);
    if (wait)
        return decide(placement, DECISION_WAIT, wait);
    loads_count_move(planning->loads, request->source, placement->target);
    return decide(placement, DECISION_MOVE, NULL);
}

void placement_free(Placement *placement)
{
    g_clear_pointer(&placement->cpus, g_array_unref);
    g_array_unref(placement->refusals);
    g_free(placement->reason);
    g_free(placement);
}

Placement *plan_move(const Cluster *cluster, double now, const Wire__Guest *guest, Host *source,
                     const Host *target)
{
    g_autoptr(Loads) loads = loads_new(cluster);
    Request request = {
        .source = source, .cause = CAUSE_ADMIN, .only_target = target, .explain = true};
    return place(&(Planning){cluster, now, loads}, &request, guest);
}

bool host_needs_emptying(const Host *host)
{
    return host->liveness == LIVENESS_UP && host->inventory &&
           (host->health == HEALTH_FAILING || host->hold.by);
}

/* A pause stops what was set going before it, but not a drain that an admin orders during it. */
static Request request_for(const Cluster *cluster, Host *host)
{
    Request request = {.source = host, .cause = host->hold.by ? CAUSE_DRAIN : CAUSE_HEALTH};
    if (cluster->pause.by && !(host->hold.by && host->hold.since > cluster->pause.since))
        request.withheld = "Lifeboat is paused";
    else if (request.cause == CAUSE_HEALTH && host->profile->mode == MODE_ADVISE)
        request.withheld = "the mode is advise";
    return request;
}

static double deadline(const Host *host)
{
    if (host->health != HEALTH_FAILING)
        return INFINITY;
    return isnan(host->failure.likely) ? -INFINITY : host->failure.likely;
}

static int compare_urgency(const void *one, const void *other)
{
    const Request *first = one, *second = other;
    if (!first->withheld != !second->withheld) /* advice must not take the room of real moves */
        return first->withheld ? 1 : -1;
    if (deadline(first->source) != deadline(second->source))
        return deadline(first->source) < deadline(second->source) ? -1 : 1;
    return strverscmp(first->source->name, second->source->name);
}

/* The largest are the hardest to find room for. */
static int compare_sizes(const void *one, const void *other)
{
    const Wire__Guest *first = *(Wire__Guest *const *)one, *second = *(Wire__Guest *const *)other;
    if (first->memory_mib != second->memory_mib)
        return first->memory_mib > second->memory_mib ? -1 : 1;
    return strverscmp(first->name, second->name);
}

static void rescue_free(void *data)
{
    Rescue *rescue = data;
    g_ptr_array_unref(rescue->placements);
    g_free(rescue);
}

/* When a whole room heats up, moving everything about only adds to the trouble. */
static Rescue *plan_rescue(Planning *planning, Request request, GHashTable *fled_hosts)
{
    const Cluster *cluster = planning->cluster;
    unsigned hourly = cluster->settings->limits.hosts_hourly;
    if (hourly == 0)
        hourly = MAX(FEWEST_HOSTS_HOURLY, cluster->hosts->len / HOSTS_PER_HOURLY_EVACUATION);
    bool counts = request.cause == CAUSE_HEALTH && !request.withheld &&
                  !g_hash_table_contains(fled_hosts, request.source);
    if (counts && g_hash_table_size(fled_hosts) >= hourly)
        request.withheld = "too many hosts have failed within an hour (hosts_emptied_hourly)";

    Rescue *rescue = g_new(Rescue, 1);
    *rescue = (Rescue){request.source, request.cause,
                       g_ptr_array_new_with_free_func((GDestroyNotify)placement_free)};
    g_autoptr(GPtrArray) guests = cluster_guests_on(cluster, request.source);
    g_ptr_array_sort(guests, compare_sizes);
    for (unsigned i = 0; i < guests->len; i++) {
        Placement *placement = place(planning, &request, guests->pdata[i]);
        g_ptr_array_add(rescue->placements, placement);
        if (counts && placement->decision == DECISION_MOVE)
            g_hash_table_add(fled_hosts, request.source);
    }
    return rescue;
}

GPtrArray *plan_rescues(const Cluster *cluster, double now, const Host *explained)
{
    g_autoptr(GArray) requests = g_array_new(false, false, sizeof(Request));
    for (unsigned i = 0; i < cluster->hosts->len; i++) {
        Host *host = cluster->hosts->pdata[i];
        if (!host_needs_emptying(host))
            continue;
        Request request = request_for(cluster, host);
        request.explain = host == explained;
        g_array_append_val(requests, request);
    }
    g_array_sort(requests, compare_urgency);

    g_autoptr(Loads) loads = loads_new(cluster);
    g_autoptr(GHashTable) fled_hosts = history_fled_hosts(cluster, now);
    Planning planning = {cluster, now, loads};
    GPtrArray *rescues = g_ptr_array_new_with_free_func(rescue_free);
    for (unsigned i = 0; i < requests->len; i++)
        g_ptr_array_add(rescues,
                        plan_rescue(&planning, g_array_index(requests, Request, i), fled_hosts));
    return rescues;
}

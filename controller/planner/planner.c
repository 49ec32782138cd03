/* Which hosts are emptied and which are staged, and who comes first. */
#include "controller/planner/planning.h"

enum {
    FEWEST_HOSTS_HOURLY = 3,
    HOSTS_PER_HOURLY_EVACUATION = 20,
};

static void rescue_free(void *data)
{
    Rescue *rescue = data;
    g_ptr_array_unref(rescue->placements);
    g_free(rescue);
}

void plan_free(Plan *plan)
{
    g_ptr_array_unref(plan->rescues);
    g_hash_table_unref(plan->drops);
    g_free(plan);
}

static Planning begin_planning(const Cluster *cluster, double now)
{
    Plan plan = {g_ptr_array_new_with_free_func(rescue_free), g_hash_table_new(NULL, NULL)};
    Planning planning = {
        .cluster = cluster,
        .now = now,
        .plan = g_memdup2(&plan, sizeof plan),
        .loads = loads_new(cluster),
        .history = move_history_new(cluster, now),
        .stages = g_ptr_array_new(),
    };
    stages_review(&planning);
    return planning;
}

static Plan *end_planning(Planning *planning)
{
    g_clear_pointer(&planning->candidates, g_array_unref);
    g_ptr_array_unref(planning->stages);
    move_history_free(planning->history);
    loads_free(planning->loads);
    return planning->plan;
}

static Rescue *add_rescue(Planning *planning, const Request *request)
{
    Rescue *rescue = g_new(Rescue, 1);
    *rescue = (Rescue){
        .source = request->source,
        .cause = request->cause,
        .staging = request->purpose == PURPOSE_STAGE,
        .withheld = request->withheld,
        .placements = g_ptr_array_new_with_free_func((GDestroyNotify)placement_free),
    };
    g_ptr_array_add(planning->plan->rescues, rescue);
    return rescue;
}

/* Returns whether any guest starts. */
static bool plan_host(Planning *planning, const Request *request)
{
    Rescue *rescue = add_rescue(planning, request);
    g_autoptr(GPtrArray) guests = agenda_of(planning, request->source);
    double time_left = host_time_left(request->source, planning->now), needed = 0;
    bool any_starts = false, any_waits = false;
    for (unsigned i = 0; i < guests->len; i++) {
        Placement *placement = placement_new(planning, request, guests->pdata[i]);
        g_ptr_array_add(rescue->placements, placement);
        if (!placement->target)
            continue;
        needed += placement->estimate.seconds;
        placement->too_late = !rescue->staging && time_left > 0 && needed > time_left;
        if (request->purpose != PURPOSE_REHEARSE)
            placement_take_turn(planning, request->source, placement, any_waits);
        any_starts = any_starts || placement->decision == DECISION_MOVE;
        any_waits = any_waits || (placement->decision == DECISION_WAIT && !placement->too_late);
    }
    return any_starts;
}

/* ---- What each host needs ---- */

/* A host that is failing with no forecast may do so at any moment. */
static bool is_about_to_fail(const Planning *planning, const Host *host)
{
    if (host->health != HEALTH_FAILING)
        return false;
    return isnan(host->failure.soonest) ? host->judged : agenda_is_due(planning, host);
}

/* A pause stops what was set going before it, but not a drain that an admin orders during it. */
static Request request_for(const Planning *planning, Host *host)
{
    const Hold *pause = &planning->cluster->pause;
    Request request = {
        .source = host,
        .cause = host->hold.by ? CAUSE_DRAIN : CAUSE_HEALTH,
        .bandwidth = host->profile->bandwidth,
        .may_pause_long = is_about_to_fail(planning, host),
    };
    if (pause->by && !(host->hold.by && host->hold.since > pause->since))
        request.withheld = "Lifeboat is paused";
    else if (request.cause == CAUSE_HEALTH && host->profile->mode == MODE_ADVISE)
        request.withheld = "the mode is advise";
    return request;
}

/* Once its first guest has fled, the others follow, though that has eased the forecast. */
static bool needs_emptying(const Planning *planning, const Host *host)
{
    return host->health == HEALTH_FAILING || host->hold.by || host->condemned ||
           (host->danger == DANGER_DATED && agenda_is_due(planning, host));
}

static double deadline(const Host *host)
{
    if (isnan(host->failure.likely))
        return host->health == HEALTH_FAILING ? -INFINITY : INFINITY;
    return host->failure.likely;
}

/* Stages must not take the room of real moves, nor advice that of either. */
static int precedence(const Request *request)
{
    return request->withheld ? 2 : request->purpose == PURPOSE_STAGE;
}

static int compare_urgency(const void *one, const void *other)
{
    const Request *first = one, *second = other;
    if (precedence(first) != precedence(second))
        return precedence(first) - precedence(second);
    if (deadline(first->source) != deadline(second->source))
        return deadline(first->source) < deadline(second->source) ? -1 : 1;
    if (first->source->health != second->source->health)
        return first->source->health > second->source->health ? -1 : 1;
    return strverscmp(first->source->name, second->source->name);
}

static bool can_be_asked(const Host *host)
{
    return host->liveness == LIVENESS_UP && host->inventory;
}

static GArray *gather_requests(const Planning *planning, const Host *explained)
{
    GArray *requests = g_array_new(false, false, sizeof(Request));
    for (unsigned i = 0; i < planning->cluster->hosts->len; i++) {
        Host *host = planning->cluster->hosts->pdata[i];
        if (!can_be_asked(host) || (host->health == HEALTH_HEALTHY && !host->hold.by))
            continue;
        Request request = request_for(planning, host);
        request.explain = host == explained;
        if (!needs_emptying(planning, host))
            request.purpose = PURPOSE_STAGE;
        bool stages = host->profile->stage_time > 0 && host->danger != DANGER_NONE;
        if (request.purpose == PURPOSE_MOVE || (stages && !request.withheld))
            g_array_append_val(requests, request);
    }
    g_array_sort(requests, compare_urgency);
    return requests;
}

/* ---- Plans ---- */

/* When a whole room heats up, moving everything about only adds to the trouble. */
static void plan_within_hourly_limit(Planning *planning, Request request, GHashTable *fled_hosts)
{
    const Cluster *cluster = planning->cluster;
    unsigned hourly = cluster->settings->limits.hosts_hourly;
    if (hourly == 0)
        hourly = MAX(FEWEST_HOSTS_HOURLY, cluster->hosts->len / HOSTS_PER_HOURLY_EVACUATION);
    bool counts =
        request.cause == CAUSE_HEALTH && !g_hash_table_contains(fled_hosts, request.source);
    if (counts && g_hash_table_size(fled_hosts) >= hourly)
        request.withheld = "too many hosts have failed within an hour (hosts_emptied_hourly)";
    if (plan_host(planning, &request) && counts)
        g_hash_table_add(fled_hosts, request.source);
}

Plan *plan_rescues(const Cluster *cluster, double now, const Host *explained)
{
    Planning planning = begin_planning(cluster, now);
    g_autoptr(GArray) requests = gather_requests(&planning, explained);
    g_autoptr(GHashTable) fled_hosts = history_fled_hosts(planning.history);
    unsigned i = 0;
    for (; i < requests->len && precedence(&g_array_index(requests, Request, i)) == 0; i++)
        plan_within_hourly_limit(&planning, g_array_index(requests, Request, i), fled_hosts);
    stages_give_way(&planning);
    for (; i < requests->len; i++)
        plan_host(&planning, &g_array_index(requests, Request, i));
    return end_planning(&planning);
}

Plan *plan_move(const Cluster *cluster, double now, const Wish *wish)
{
    Planning planning = begin_planning(cluster, now);
    Request request = {
        .source = wish->source,
        .cause = CAUSE_ADMIN,
        .only_target = wish->target,
        .bandwidth = wish->bandwidth,
        .may_pause_long = wish->force || is_about_to_fail(&planning, wish->source),
        .explain = true,
    };
    Placement *placement = placement_new(&planning, &request, wish->guest);
    placement_take_turn(&planning, wish->source, placement, false);
    g_ptr_array_add(add_rescue(&planning, &request)->placements, placement);
    return end_planning(&planning);
}

/* Counts the room of the host's stages as taken, or as free for whoever needs it. */
static void count_stages(Planning *planning, const GPtrArray *stages, const Host *source,
                         bool taken)
{
    for (unsigned i = 0; i < stages->len; i++) {
        const Move *stage = stages->pdata[i];
        Load *load = loads_of(planning->loads, stage->target.host);
        if (source && stage->source.host != source)
            continue;
        if (taken)
            load_reserve(load, stage->guest, NULL);
        else
            load_release(load, stage->guest);
    }
}

/* Leaves the loads as it found them. */
static void rehearse(Planning *planning, Host *host, const GPtrArray *stages)
{
    Request request = request_for(planning, host);
    const char *withheld = g_steal_pointer(&request.withheld);
    request.purpose = PURPOSE_REHEARSE;
    request.may_pause_long = true;
    count_stages(planning, stages, host, true);
    plan_host(planning, &request);
    count_stages(planning, stages, host, false);

    Rescue *rescue = planning->plan->rescues->pdata[planning->plan->rescues->len - 1];
    rescue->withheld = withheld;
    for (unsigned i = 0; i < rescue->placements->len; i++) {
        const Placement *placement = rescue->placements->pdata[i];
        if (placement->decision == DECISION_MOVE && !placement->stage)
            load_release(loads_of(planning->loads, placement->target), placement->guest);
    }
}

Plan *plan_rehearsals(const Cluster *cluster, double now, const GPtrArray *hosts)
{
    Planning planning = begin_planning(cluster, now);
    g_autoptr(GPtrArray) stages = g_ptr_array_copy(planning.stages, NULL, NULL);
    count_stages(&planning, stages, NULL, false);
    for (unsigned i = 0; i < hosts->len; i++) {
        Host *host = hosts->pdata[i];
        if (can_be_asked(host))
            rehearse(&planning, host, stages);
        else
            add_rescue(&planning, &(Request){.source = host});
    }
    return end_planning(&planning);
}

/*
 * Where a guest goes. Hosts are sorted once a plan by the best rank that any guest could give
 * them, so a search ends at the first that cannot beat the best so far: as a rule, the second.
 */
#include "common/text.h"
#include "controller/executor/executor.h"
#include "controller/planner/fit.h"
#include "controller/planner/planning.h"

enum {
    QUOTED_REFUSALS = 3,
    PROMPT_TRIES = 3, /* other hosts are tried at once this often; each try may pause the guest */
};

/* What may be wrong with a target, the gravest first. */
typedef enum {
    DRAWBACK_SETBACKS,
    DRAWBACK_WARM_ROOM,
    DRAWBACK_SHARED_CORES, /* which slows the whole job */
    DRAWBACK_PROBATION,
    DRAWBACK_NO_SPARE,
    DRAWBACK_UNWATCHED, /* we could not see it fail */
    DRAWBACK_BUSY,
    DRAWBACK_FULLNESS,
    DRAWBACK_SAME_RACK,
    N_DRAWBACKS,
} Drawback;

typedef struct {
    Host *host;
    const Load *load;
    float drawbacks[N_DRAWBACKS];
} Candidate;

static int compare_candidates(const void *one, const void *other)
{
    const Candidate *first = one, *second = other;
    for (Drawback i = 0; i < N_DRAWBACKS; i++) {
        if (first->drawbacks[i] != second->drawbacks[i])
            return first->drawbacks[i] < second->drawbacks[i] ? -1 : 1;
    }
    uint64_t memory = first->host->inventory->free_memory_mib;
    uint64_t others_memory = second->host->inventory->free_memory_mib;
    if (memory != others_memory)
        return memory > others_memory ? -1 : 1;
    return strverscmp(first->host->name, second->host->name);
}

static Candidate rank_host(const Planning *planning, Host *host, const Load *load)
{
    const MoveLimits *limits = &planning->cluster->settings->limits;
    Candidate candidate = {.host = host, .load = load};
    float *drawbacks = candidate.drawbacks;
    drawbacks[DRAWBACK_WARM_ROOM] = host->in_warm_room;
    drawbacks[DRAWBACK_SHARED_CORES] = load->free_cores < 1;
    drawbacks[DRAWBACK_PROBATION] = host->on_probation;
    drawbacks[DRAWBACK_NO_SPARE] = !host->profile->spare;
    drawbacks[DRAWBACK_UNWATCHED] = g_tree_nnodes(host->faults) > 0;
    drawbacks[DRAWBACK_BUSY] = load->arriving >= limits->per_target;
    drawbacks[DRAWBACK_FULLNESS] = (float)(load->cores - load->free_cores) / MAX(load->cores, 1);
    return candidate;
}

static Candidate rank_for_guest(const Planning *planning, const Request *request,
                                const Wire__Guest *guest, const Candidate *at_best)
{
    Host *host = at_best->host;
    const char *rack = request->source->profile->rack;
    Outcome setback = request->purpose == PURPOSE_STAGE ? OUTCOME_LET_GO : OUTCOME_FAILED;
    Candidate candidate = rank_host(planning, host, at_best->load);
    float *drawbacks = candidate.drawbacks;
    drawbacks[DRAWBACK_SETBACKS] = history_setbacks(planning->history, guest, host, setback).count;
    drawbacks[DRAWBACK_SHARED_CORES] = (int)guest->vcpus > at_best->load->free_cores;
    drawbacks[DRAWBACK_SAME_RACK] = rack && g_strcmp0(rack, host->profile->rack) == 0;
    return candidate;
}

static const GArray *candidates_of(Planning *planning)
{
    if (planning->candidates)
        return planning->candidates;
    planning->candidates = g_array_new(false, false, sizeof(Candidate));
    for (unsigned i = 0; i < planning->cluster->hosts->len; i++) {
        Host *host = planning->cluster->hosts->pdata[i];
        if (!host_takes_guests(host, NULL))
            continue;
        Candidate candidate = rank_host(planning, host, loads_of(planning->loads, host));
        g_array_append_val(planning->candidates, candidate);
    }
    g_array_sort(planning->candidates, compare_candidates);
    return planning->candidates;
}

bool target_may_retry(const Planning *planning, const Wire__Guest *guest, const Host *target,
                      GError **error)
{
    Setbacks failures = history_setbacks(planning->history, guest, target, OUTCOME_FAILED);
    double delay = history_delay(planning->history, failures, target ? 1 : PROMPT_TRIES);
    if (delay == 0)
        return true;
    g_autofree char *wait = text_duration(ceil(delay));
    g_autofree char *reason = move_reason(failures.latest);
    return fail(error, "the move to %s failed (%s); next try in %s",
                failures.latest->target.host->name, reason, wait);
}

static bool is_in_question(const Request *request, const Host *host)
{
    return host != request->source && (!request->only_target || host == request->only_target);
}

bool target_accepts(const Planning *planning, const Request *request, const Wire__Guest *guest,
                    const Host *target, const Load *load, GError **error)
{
    if (!is_in_question(request, target) ||
        !guest_fits(guest, request->source, target, load, error))
        return false;
    if (request->cause == CAUSE_HEALTH && request->source->blames_room && target->in_warm_room)
        return fail(error, "it is in the same warm air");
    if (request->purpose == PURPOSE_STAGE && !host_can_steer(target))
        return fail(error, "its lifeboat-dom0d is too old to hold a stage");
    return request->cause == CAUSE_ADMIN || target_may_retry(planning, guest, target, error);
}

Host *target_choose(Planning *planning, const Request *request, const Wire__Guest *guest)
{
    const GArray *candidates = candidates_of(planning);
    Candidate best = {0};
    for (unsigned i = 0; i < candidates->len; i++) {
        const Candidate *at_best = &g_array_index(candidates, Candidate, i);
        if (!guest_has_room(guest, at_best->host, at_best->load, NULL))
            continue;
        if (best.host && compare_candidates(at_best, &best) > 0)
            break;
        if (!target_accepts(planning, request, guest, at_best->host, at_best->load, NULL))
            continue;
        Candidate candidate = rank_for_guest(planning, request, guest, at_best);
        if (!best.host || compare_candidates(&candidate, &best) < 0)
            best = candidate;
    }
    return best.host;
}

void target_list_refusals(Planning *planning, const Request *request, Placement *placement)
{
    const GPtrArray *hosts = planning->cluster->hosts;
    unsigned wanted = request->explain ? hosts->len : QUOTED_REFUSALS;
    for (unsigned i = 0; i < hosts->len && placement->refusals->len < wanted; i++) {
        const Host *host = hosts->pdata[i];
        g_autoptr(GError) error = NULL;
        target_accepts(planning, request, placement->guest, host, loads_of(planning->loads, host),
                       &error);
        if (error)
            g_array_append_vals(placement->refusals, &(Refusal){host, g_strdup(error->message)}, 1);
    }
}

char *target_sum_up_refusals(const Planning *planning, const Request *request,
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

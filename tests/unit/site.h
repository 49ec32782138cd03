/* A cluster on paper, for the tests of the planner and the executor. */
#pragma once

#include "controller/executor/executor.h"
#include "controller/planner/planner.h"
#include "controller/store/records.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const double NOW = 1e6;

typedef struct {
    Settings *settings;
    Cluster *cluster;
    Plan *plan;
} Site;

static inline void site_free(Site *site)
{
    g_clear_pointer(&site->plan, plan_free);
    cluster_free(site->cluster);
    settings_free(site->settings);
    g_free(site);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, site_free)

static inline Site *site_new(const char *settings)
{
    g_autofree char *text = g_strconcat("groups = ({ hosts = \"spare*\"; spare = true; },"
                                        "{ hosts = \"gpu*\"; pool = \"gpu\"; },"
                                        "{ hosts = \"*-a\"; rack = \"a\"; },"
                                        "{ hosts = \"advised*\"; mode = \"advise\"; });",
                                        settings, NULL);
    Site *site = g_new0(Site, 1);
    site->settings = settings_read(config_file_parse("test.cfg", text, NULL), NULL);
    site->cluster = cluster_new(site->settings);
    return site;
}

static inline Host *add_host(Site *site, const char *name, Health health)
{
    Host *host = cluster_add_host(site->cluster, name);
    host->liveness = LIVENESS_UP;
    host->health = health;
    host->judged = true;
    Wire__Inventory *inventory = host->inventory = wire_new(&wire__inventory__descriptor);
    inventory->can_steer = true;
    inventory->xen_major = 4;
    inventory->xen_minor = 17;
    inventory->cpus = 8;
    inventory->free_memory_mib = 8000;
    wire_set_string(&inventory->cpu_vendor, "GenuineIntel");
    for (int i = 0; i < 3; i++)
        WIRE_APPEND(inventory, cpu_features, G_MAXUINT32);
    WIRE_APPEND(inventory, guest_types, g_strdup("pvh"));
    WIRE_APPEND(inventory, toolstacks, WIRE__TOOLSTACK__XL);
    WIRE_APPEND(inventory, bridges, g_strdup("xenbr0"));
    return host;
}

static inline Wire__Guest *add_guest(Host *host, unsigned memory_mib, unsigned vcpus)
{
    Wire__Guest *guest = wire_new(&wire__guest__descriptor);
    guest->uuid = g_uuid_string_random();
    guest->name = g_strdup_printf("%s-%zu", host->name, host->inventory->n_guests);
    guest->type = g_strdup("pvh");
    guest->memory_mib = memory_mib;
    guest->vcpus = vcpus;
    for (int i = 0; i < 3; i++)
        WIRE_APPEND(guest, cpu_features, G_MAXUINT32);
    WIRE_APPEND(guest, bridges, g_strdup("xenbr0"));
    WIRE_APPEND(host->inventory, guests, guest);
    return guest;
}

static inline const Placement *plan_for(Site *site, const Wire__Guest *guest)
{
    g_clear_pointer(&site->plan, plan_free);
    site->plan = plan_rescues(site->cluster, NOW, NULL);
    for (unsigned i = 0; i < site->plan->rescues->len; i++) {
        GPtrArray *placements = ((Rescue *)site->plan->rescues->pdata[i])->placements;
        for (unsigned j = 0; j < placements->len; j++) {
            if (((Placement *)placements->pdata[j])->guest == guest)
                return placements->pdata[j];
        }
    }
    g_assert_not_reached();
}

static inline void assert_goes_to(Site *site, const Wire__Guest *guest, const Host *target)
{
    const Placement *placement = plan_for(site, guest);
    assert_int_equal(placement->decision, DECISION_MOVE);
    assert_string_equal(placement->target->name, target->name);
}

static inline void assert_stays(Site *site, const Wire__Guest *guest, Decision decision,
                                const char *why)
{
    const Placement *placement = plan_for(site, guest);
    assert_int_equal(placement->decision, decision);
    if (!strstr(placement->reason, why))
        fail_msg("'%s' is not in '%s'", why, placement->reason);
}

static inline Move *add_move(Site *site, const Wire__Guest *guest, Host *source, Host *target,
                             Outcome outcome, double ago)
{
    g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_vals(cpus, guest->pinned_cpus, guest->n_pinned_cpus);
    g_autofree char *id = g_uuid_string_random();
    Move *move = cluster_add_move(site->cluster, id, guest, cpus, source, target);
    move->outcome = outcome;
    move->started = move->decided = move->last_news = NOW - ago;
    if (move_is_decided(move)) {
        move->source.phase = outcome == OUTCOME_MOVED ? WIRE__PHASE__MOVED : WIRE__PHASE__ABORTED;
        move->target.phase = outcome == OUTCOME_MOVED ? WIRE__PHASE__ARRIVED : WIRE__PHASE__REFUSED;
    }
    return move;
}

static inline Move *add_stage(Site *site, const Wire__Guest *guest, Host *source, Host *target,
                              bool held, double ago)
{
    Move *stage = add_move(site, guest, source, target, OUTCOME_UNDER_WAY, ago);
    stage->staged = true;
    stage->intent = stage->told_intent = WIRE__INTENT__STAGE;
    stage->progress.held = stage->was_held = held;
    stage->source.phase = WIRE__PHASE__COPYING;
    stage->target.phase = WIRE__PHASE__RECEIVING;
    stage->stored_revision = stage->revision;
    return stage;
}

static inline void report_progress(Move *move, Wire__Phase phase, Wire__Progress *progress,
                                   double now)
{
    Wire__MoveReport report = WIRE__MOVE_REPORT__INIT;
    report.phase = phase;
    report.progress = progress;
    move_observe(move, move->source.host, &report, now);
}

#include "predictor/findings.h"
#include "predictor/wording.h"

#include <math.h>

/* A fault may speed up or level off, and jobs come and go. From the benchmark's faults. */
static const double SOONEST_SHARE = 1.0 / 3;
static const double LATEST_SHARE = 4;

/* In standard deviations. */
static const double OWN_FAULT_ABOVE = 3;

static bool blames_room(const HostModel *model, const Finding *finding, double now)
{
    const Sensor *sensor = finding->sensor;
    if (!model->in_warm_room || !sensor || sensor->criteria.quantity != QUANTITY_TEMPERATURE)
        return false;
    bool own_fault =
        host_model_inlet(model, now) && sensor->state.departure.surprise > OWN_FAULT_ABOVE;
    return !own_fault && host_model_worst_fan(model, now).condition != FAN_FAILED;
}

static Danger danger_of(const Finding *finding)
{
    if (finding->what == FOUND_ODD_WORK)
        return DANGER_NONE;
    bool dated = finding->what == FOUND_DEPARTURE && finding->sensor->state.outlook_may_be_fatal;
    return dated ? DANGER_DATED : DANGER_VAGUE;
}

Verdict host_model_verdict(const HostModel *model, double now)
{
    Finding worst = worst_finding(model, now);
    return (Verdict){
        .health = worst.health,
        .danger = danger_of(&worst),
        .reason = describe_finding(model, &worst, now),
        .time_to_failure = worst.time_to_failure,
        .soonest = SOONEST_SHARE * worst.time_to_failure,
        .latest = LATEST_SHARE * worst.time_to_failure,
        .in_warm_room = model->in_warm_room,
        .blames_room = blames_room(model, &worst, now),
        .fault = describe_faults(model, now),
    };
}

Health host_model_health(const HostModel *model, double now)
{
    return worst_finding(model, now).health;
}

Health host_model_preview(const HostModel *model, const Policy *policy, double now)
{
    /* A policy changes nothing that the sensors point to, so the trial can share all that. */
    g_autofree Sensor *sensors = g_memdup2(model->sensors, model->n_sensors * sizeof *sensors);
    HostModel trial = *model;
    trial.sensors = sensors;
    host_model_set_policy(&trial, policy);
    return host_model_health(&trial, now);
}

void verdict_clear(Verdict *verdict)
{
    g_clear_pointer(&verdict->reason, g_free);
    g_clear_pointer(&verdict->fault, g_free);
}

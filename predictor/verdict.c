/* A host is as ill as the gravest thing that any of its sensors or events says. */
#include "predictor/forecast.h"
#include "predictor/host.h"
#include "predictor/wording.h"

#include <math.h>

/* In rising order of what they tell an admin, which decides between findings of one level. */
typedef enum {
    CAUSE_NONE,
    CAUSE_EVENT,
    CAUSE_WARNING,
    CAUSE_FORECAST,
    CAUSE_CRITICAL,
    CAUSE_STOPPED_FAN,
} Cause;

typedef struct {
    Health health;
    Cause cause;
    double time_to_failure;
    const Sensor *sensor;
    LimitId limit;
    const LoggedEvent *event;
} Finding;

static bool is_graver(const Finding *one, const Finding *other)
{
    if (one->health != other->health)
        return one->health > other->health;
    if (one->cause != other->cause)
        return one->cause > other->cause;
    return one->time_to_failure < other->time_to_failure;
}

static void consider(Finding *worst, Finding finding)
{
    if (finding.health != HEALTH_HEALTHY && is_graver(&finding, worst))
        *worst = finding;
}

static void consider_sensor(Finding *worst, const Sensor *sensor)
{
    const SensorState *state = &sensor->state;
    const Limit *limits = sensor->criteria.limits;
    for (LimitId id = 0; id < N_LIMITS; id++) {
        if (!state->crossed[id].on)
            continue;
        Cause cause = limit_is_critical(id) ? CAUSE_CRITICAL : CAUSE_WARNING;
        double time_left = limits[id].health == HEALTH_FAILING ? 0 : NAN;
        consider(worst, (Finding){limits[id].health, cause, time_left, sensor, .limit = id});
    }
    /* Past its critical limit as well, it is reported as that, which names the limit. */
    if (state->fan.stopped.on && !state->crossed[CRITICAL_BELOW].on)
        consider(worst, (Finding){limits[CRITICAL_BELOW].health, CAUSE_STOPPED_FAN, NAN,
                                  .sensor = sensor});
    if (state->forecast.health != HEALTH_HEALTHY)
        consider(worst, (Finding){state->forecast.health, CAUSE_FORECAST,
                                  forecast_time_left(sensor), .sensor = sensor});
}

static Finding worst_finding(const HostModel *model, double now)
{
    Finding worst = {.time_to_failure = NAN};
    for (size_t i = 0; i < model->n_sensors; i++) {
        if (sensor_is_current(&model->sensors[i], now))
            consider_sensor(&worst, &model->sensors[i]);
    }
    const LoggedEvent *event = recent_events_worst(&model->events, now);
    if (event)
        consider(&worst, (Finding){event->health, CAUSE_EVENT, NAN, .event = event});
    return worst;
}

static char *explain(const HostModel *model, const Finding *finding, double now)
{
    switch (finding->cause) {
    case CAUSE_EVENT:
        return describe_event(finding->event);
    case CAUSE_WARNING:
    case CAUSE_CRITICAL:
        return describe_crossing(model, finding->sensor, finding->limit);
    case CAUSE_FORECAST:
        return describe_forecast(model, finding->sensor, now);
    case CAUSE_STOPPED_FAN:
        return describe_stopped_fan(model, finding->sensor);
    default:
        return NULL;
    }
}

Verdict host_model_verdict(const HostModel *model, double now)
{
    Finding worst = worst_finding(model, now);
    return (Verdict){
        .health = worst.health,
        .reason = explain(model, &worst, now),
        .time_to_failure = worst.time_to_failure,
        .fault = describe_faults(model, now),
    };
}

Health host_model_preview(const HostModel *model, const Policy *policy, double now)
{
    /* A policy changes nothing that the sensors point to, so the trial can share all that. */
    g_autofree Sensor *sensors = g_memdup2(model->sensors, model->n_sensors * sizeof *sensors);
    HostModel trial = *model;
    trial.sensors = sensors;
    host_model_set_policy(&trial, policy);
    return worst_finding(&trial, now).health;
}

void verdict_clear(Verdict *verdict)
{
    g_clear_pointer(&verdict->reason, g_free);
    g_clear_pointer(&verdict->fault, g_free);
}

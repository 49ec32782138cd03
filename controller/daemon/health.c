/* Feeds the predictor, and turns its verdicts into a host's health. */
#include "controller/daemon/controller.h"

#include "common/text.h"

/* A BMC takes this long to list its sensors. */
static const double FIRST_READING_SECONDS = 20;

void health_describe_sensors(Member *member, const char *source, const Wire__Catalog *catalog)
{
    g_autofree SensorInfo *sensors = g_new(SensorInfo, catalog->n_sensors);
    for (size_t i = 0; i < catalog->n_sensors; i++) {
        const Wire__Sensor *sensor = catalog->sensors[i];
        sensors[i] = (SensorInfo){
            .key = sensor->key,
            .name = sensor->name,
            .kind = sensor->kind,
            .unit = sensor->unit,
            .limits = {sensor->warn_below, sensor->critical_below, sensor->warn_above,
                       sensor->critical_above},
            .discrete = sensor->discrete,
            .warn_states = sensor->warn_states,
            .critical_states = sensor->critical_states,
            .state_names = (const char *const *)sensor->state_names,
            .n_state_names = sensor->n_state_names,
        };
    }
    host_model_set_sensors(member->model, source, sensors, catalog->n_sensors);
}

void health_note_event(Member *member, double time, const Wire__HardwareEvent *event)
{
    bool critical = event->severity == WIRE__SEVERITY__CRITICAL;
    host_model_note_event(member->model, time,
                          &(HostEvent){event->sensor_name, event->kind, event->text, critical});
    controller_event(member->controller, event->severity, "hardware", member->host, NULL,
                     "the BMC of %s logged: %s", member->host->name, event->text);
}

void health_set_fault(Member *member, const char *source, const char *text)
{
    Host *host = member->host;
    bool was_faulty = g_tree_lookup(host->faults, source) != NULL;
    if (text)
        g_tree_insert(host->faults, g_strdup(source), g_strdup(text));
    else if (was_faulty)
        g_tree_remove(host->faults, source);

    if (text && !was_faulty)
        controller_event(member->controller, WIRE__SEVERITY__WARNING, "monitoring", host, NULL,
                         "%s has a monitoring fault, which moves nothing: %s: %s", host->name,
                         source, text);
    else if (!text && was_faulty)
        controller_event(member->controller, WIRE__SEVERITY__INFO, "monitoring", host, NULL,
                         "%s no longer has a monitoring fault in %s", host->name, source);
}

static void announce(Member *member)
{
    static const Wire__Severity severities[] = {
        [HEALTH_HEALTHY] = WIRE__SEVERITY__INFO,
        [HEALTH_SUSPECT] = WIRE__SEVERITY__WARNING,
        [HEALTH_FAILING] = WIRE__SEVERITY__CRITICAL,
    };
    const Host *host = member->host;
    controller_event(member->controller, severities[host->health], "health", host, NULL,
                     "%s is %s%s%s", host->name, health_names[host->health],
                     host->reason ? ": " : "", host->reason ? host->reason : "");
    g_hash_table_remove_all(member->decisions);
    controller_save_host(member->controller, host, NULL, NULL);
    controller_review_soon(member->controller);
}

/* A host whose sources do not answer must still become a target, in the end. */
static bool has_been_watched(const Member *member, double now)
{
    double patience =
        FIRST_READING_SECONDS + member->host->profile->policy.persistence * member->interval;
    return !member->reads_sensors || host_model_is_informed(member->model) ||
           now > member->joined + patience;
}

void health_review(Member *member)
{
    Host *host = member->host;
    double now = controller_now(member->controller);
    if (now < member->catching_up_until)
        return;
    g_auto(Verdict) verdict = host_model_verdict(member->model, now);
    health_set_fault(member, "sensors", verdict.fault);
    host->judged = host->judged || has_been_watched(member, now);

    if (verdict.health < host->health && (host->condemned || !host->judged)) {
        host->failure_time = NAN;
        return;
    }
    host->failure_time = now + verdict.time_to_failure;
    text_replace(&host->reason, verdict.reason);
    if (verdict.health != host->health) {
        host->health = verdict.health;
        announce(member);
    }
}

void health_pardon(Member *member)
{
    Host *host = member->host;
    host_model_reset(member->model);
    g_hash_table_remove_all(member->decisions);
    member->joined = controller_now(member->controller);
    host->condemned = host->judged = false;
    host->health = HEALTH_HEALTHY;
    host->failure_time = NAN;
    text_replace(&host->reason, NULL);
}

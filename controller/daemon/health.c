/* Feeds the predictor, and turns its verdicts into a host's health. */
#include "controller/daemon/controller.h"

#include "common/text.h"
#include "controller/model/sensor_info.h"
#include "controller/store/records.h"

/* A BMC takes this long to list its sensors. */
static const double FIRST_READING_SECONDS = 20;

/* The most learning that a crash can lose. */
static const double LESSONS_SECONDS = 3600;

void health_follow_profile(Member *member)
{
    const HostProfile *profile = member->host->profile;
    host_model_set_policy(member->model, &profile->policy);
    host_model_set_company(member->model, profile->rack, profile->pool);
}

void health_save_lessons(Member *member)
{
    g_autofree char *key = record_lessons_key(member->host);
    g_autoptr(GHashTable) lessons = host_model_lessons(member->model);
    controller_save(member->controller, key, record_of_lessons(lessons), NULL, NULL);
    /* Spread out, so that hosts which joined together are not written together. */
    member->next_lessons =
        controller_now(member->controller) + g_random_double_range(0.5, 1) * LESSONS_SECONDS;
}

void health_recall_lessons(Member *member, const json_t *records)
{
    g_autofree char *key = record_lessons_key(member->host);
    g_autoptr(GHashTable) lessons = lessons_of_record(json_object_get(records, key));
    host_model_recall(member->model, lessons);
    member->host->on_probation = host_model_is_on_probation(member->model);
}

void health_describe_sensors(Member *member, const char *source, const Wire__Catalog *catalog)
{
    g_autofree SensorInfo *sensors = g_new(SensorInfo, catalog->n_sensors);
    for (size_t i = 0; i < catalog->n_sensors; i++)
        sensors[i] = sensor_info_of(catalog->sensors[i]);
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
    health_save_lessons(member);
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

static void review_probation(Member *member)
{
    Host *host = member->host;
    if (!host->on_probation || host_model_is_on_probation(member->model))
        return;
    host->on_probation = false;
    health_save_lessons(member);
    controller_event(member->controller, WIRE__SEVERITY__INFO, "health", host, NULL,
                     "%s has done well under load since its repair, and is off probation",
                     host->name);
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
    host->in_warm_room = verdict.in_warm_room;
    review_probation(member);
    if (host->judged && now >= member->next_lessons)
        health_save_lessons(member);

    host->failure =
        (Prognosis){now + verdict.time_to_failure, now + verdict.soonest, now + verdict.latest};
    if (verdict.health < host->health && (host->condemned || !host->judged)) {
        if (host->judged && isnan(host->failure.likely))
            host->failure = (Prognosis){INFINITY, INFINITY, INFINITY};
        return;
    }
    host->danger = verdict.danger;
    host->blames_room = verdict.blames_room;
    text_replace(&host->reason, verdict.reason);
    if (verdict.health != host->health) {
        host->health = verdict.health;
        host->health_since = now;
        announce(member);
    }
}

void health_review_all(Controller *controller)
{
    for (unsigned i = 0; i < controller->cluster->hosts->len; i++) {
        Member *member = member_of(controller, controller->cluster->hosts->pdata[i]);
        if (member->link)
            health_review(member);
    }
}

void health_compare_hosts(Controller *controller)
{
    predictor_compare(controller->predictor, controller_now(controller));
    for (RoomEvent event; predictor_take_room_event(controller->predictor, &event);) {
        g_autofree char *reason = event.reason;
        text_replace(&controller->cluster->room_event, event.over ? NULL : reason);
        controller_event(controller, event.over ? WIRE__SEVERITY__INFO : WIRE__SEVERITY__CRITICAL,
                         "room", NULL, NULL, "%s", reason);
        health_review_all(controller);
    }
}

void health_note_repair(Member *member, bool new_hardware)
{
    Host *host = member->host;
    host_model_note_repair(member->model, new_hardware);
    health_save_lessons(member);
    g_hash_table_remove_all(member->decisions);
    member->joined = controller_now(member->controller);
    host->on_probation = host_model_is_on_probation(member->model);
    host->condemned = host->judged = host->blames_room = false;
    host->health = HEALTH_HEALTHY;
    host->failure = NO_PROGNOSIS;
    text_replace(&host->reason, NULL);
}

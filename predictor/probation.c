#include "predictor/probation.h"

#include "predictor/company.h"
#include "predictor/findings.h"

static const double SECONDS_TO_PASS = 1800;

/* In standard deviations. */
static const double PASSES_BELOW = 2;

/* By the power that it draws where that tells, and otherwise by whether it has guests. */
static bool is_under_load(const HostModel *model, const Source *source)
{
    for (size_t i = source->first; i < source->first + source->n_sensors; i++) {
        const Sensor *sensor = &model->sensors[i];
        if (role_is_heat(sensor->role) && heat_knows_load(&sensor->learner->heat))
            return heat_is_under_load(&sensor->learner->heat);
    }
    return model->activity == ACTIVITY_BUSY;
}

static bool is_as_it_was(const HostModel *model, double now)
{
    for (size_t i = 0; i < model->n_sensors; i++) {
        const Sensor *sensor = &model->sensors[i];
        if (sensor->role == ROLE_CPU_HEAT && sensor_counts(sensor, now) &&
            sensor->state.departure.surprise >= PASSES_BELOW)
            return false;
    }
    return worst_finding(model, now).health == HEALTH_HEALTHY;
}

/* The first source with a temperature, or else the first, so that no time is counted twice. */
static const Source *timekeeper(const HostModel *model)
{
    for (const Source *source = model->sources; source < model->sources + model->n_sources;
         source++) {
        for (size_t i = source->first; i < source->first + source->n_sensors; i++) {
            if (role_is_heat(model->sensors[i].role))
                return source;
        }
    }
    return model->sources;
}

void probation_review(HostModel *model, const Source *source, double elapsed)
{
    Probation *probation = &model->probation;
    if (source != timekeeper(model) || !is_under_load(model, source))
        return;
    probation->well_for = is_as_it_was(model, source->time) ? probation->well_for + elapsed : 0;
    if (probation->well_for < MAX(SECONDS_TO_PASS, 2 * elapsed))
        return;

    *probation = (Probation){0};
    for (Sensor *sensor = model->sensors; sensor < model->sensors + model->n_sensors; sensor++) {
        if (sensor->learner)
            learner_reopen(sensor->learner, sensor->role);
    }
}

void host_model_note_repair(HostModel *model, bool forget_normal)
{
    for (Sensor *sensor = model->sensors; sensor < model->sensors + model->n_sensors; sensor++)
        sensor_note_repair(sensor, forget_normal);
    for (Source *source = model->sources; source < model->sources + model->n_sources; source++) {
        source_restart(source);
        company_leave(model, source);
        company_join(model, source);
    }
    if (forget_normal)
        g_hash_table_remove_all(model->unclaimed);
    recent_events_clear(&model->events);
    model->errors = (ErrorRate){0};
    model->probation = (Probation){.on = !forget_normal};
}

bool host_model_is_on_probation(const HostModel *model)
{
    return model->probation.on;
}

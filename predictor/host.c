#include "predictor/host.h"

#include "predictor/company.h"
#include "predictor/forecast.h"
#include "predictor/learning.h"
#include "predictor/lessons.h"

#include <math.h>
#include <string.h>

/* A reading counts for ten minutes or five of its source's intervals, whichever is longer. */
enum {
    MIN_READING_SECONDS = 600,
    READING_INTERVALS = 5
};

/* More rows from the past than this mean that the clock was set back. */
enum {
    MAX_LATE_ROWS = 2
};

/* In standard deviations. */
static const double CLEARLY_WARM = 3;

HostModel *host_model_new(Predictor *predictor, const Policy *policy)
{
    HostModel *model = g_new0(HostModel, 1);
    model->predictor = predictor;
    model->likeness = g_strdup("");
    model->unclaimed = lessons_new();
    host_model_set_policy(model, policy);
    return model;
}

void host_model_free(HostModel *model)
{
    for (size_t i = 0; i < model->n_sensors; i++)
        sensor_clear(&model->sensors[i]);
    for (Source *source = model->sources; source < model->sources + model->n_sources; source++) {
        company_leave(model, source);
        g_free(source->fans);
        g_free(source->name);
    }
    recent_events_clear(&model->events);
    g_hash_table_unref(model->unclaimed);
    g_free(model->rack);
    g_free(model->likeness);
    g_free(model->sensors);
    g_free(model->sources);
    g_free(model);
}

static Source *find_source(const HostModel *model, const char *name)
{
    for (size_t i = 0; i < model->n_sources; i++) {
        if (g_str_equal(model->sources[i].name, name))
            return &model->sources[i];
    }
    return NULL;
}

void source_restart(Source *source)
{
    source->rows_read = 0;
    source->step_began = NAN;
    source->surroundings = (Surroundings){.inlet = NAN};
}

static Source *add_source(HostModel *model, const char *name)
{
    model->sources = g_renew(Source, model->sources, model->n_sources + 1);
    Source *source = &model->sources[model->n_sources++];
    *source = (Source){
        .name = g_strdup(name),
        .first = model->n_sensors,
        .time = NAN,
        .interval = NAN,
    };
    source_restart(source);
    return source;
}

static void renew_sensors(HostModel *model, const Source *source, const SensorInfo *infos,
                          size_t count, GArray *sensors)
{
    g_autoptr(GHashTable) older = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = source->first; i < source->first + source->n_sensors; i++)
        g_hash_table_insert(older, (char *)model->sensors[i].info.key, &model->sensors[i]);

    for (size_t i = 0; i < count; i++) {
        Sensor sensor;
        void *same;
        sensor_init(&sensor, &infos[i], model->policy);
        if (!g_hash_table_steal_extended(older, sensor.info.key, NULL, &same) ||
            !sensor_inherit(&sensor, same))
            lessons_claim(model, source, &sensor);
        g_array_append_val(sensors, sensor);
    }
    for (size_t i = source->first; i < source->first + source->n_sensors; i++) {
        lessons_shelve(model, source, &model->sensors[i]);
        sensor_clear(&model->sensors[i]);
    }
}

static void list_fans(const HostModel *model, Source *source)
{
    source->fans = g_renew(Fan *, source->fans, source->n_sensors);
    source->n_fans = 0;
    for (size_t i = source->first; i < source->first + source->n_sensors; i++) {
        if (model->sensors[i].role == ROLE_FAN)
            source->fans[source->n_fans++] = &model->sensors[i].learner->fan;
    }
}

void host_model_set_sensors(HostModel *model, const char *source, const SensorInfo *sensors,
                            size_t count)
{
    Source *changed = find_source(model, source);
    if (!changed)
        changed = add_source(model, source);

    GArray *all = g_array_sized_new(false, false, sizeof(Sensor),
                                    model->n_sensors - changed->n_sensors + count);
    for (Source *each = model->sources; each < model->sources + model->n_sources; each++) {
        size_t first = all->len;
        if (each == changed)
            renew_sensors(model, each, sensors, count, all);
        else if (each->n_sensors)
            g_array_append_vals(all, &model->sensors[each->first], each->n_sensors);
        each->first = first;
        each->n_sensors = all->len - first;
    }
    g_free(model->sensors);
    model->n_sensors = all->len;
    model->sensors = (Sensor *)g_array_free(all, false);
    list_fans(model, changed);
    company_join(model, changed);
}

WorstFan host_model_worst_fan(const HostModel *model, double now)
{
    WorstFan worst = {FAN_WELL, NULL};
    for (size_t i = 0; i < model->n_sensors; i++) {
        FanCondition condition = sensor_fan_condition(&model->sensors[i], now);
        if (condition > worst.condition)
            worst = (WorstFan){condition, &model->sensors[i]};
    }
    return worst;
}

const Sensor *host_model_inlet(const HostModel *model, double now)
{
    for (size_t i = 0; i < model->n_sensors; i++) {
        if (model->sensors[i].role == ROLE_INLET && sensor_counts(&model->sensors[i], now))
            return &model->sensors[i];
    }
    return NULL;
}

/* With no inlet sensor, warm air shows as heat that all of its CPUs share and cannot explain. */
double host_model_warming(const HostModel *model, double now)
{
    const Sensor *inlet = host_model_inlet(model, now);
    if (inlet && inlet->learner->normal.usual_inlet != 0)
        return inlet->state.reading.value - inlet->learner->normal.usual_inlet;

    double least = NAN;
    for (const Sensor *cpu = model->sensors; cpu < model->sensors + model->n_sensors; cpu++) {
        const Departure *departure = &cpu->state.departure;
        if (cpu->role != ROLE_CPU_HEAT || !sensor_counts(cpu, now))
            continue;
        bool believed = departure->surprise > CLEARLY_WARM || model->in_warm_room;
        double excess = believed ? departure->value - departure->normal : 0;
        least = fmin(least, fmax(excess, departure->creep > CLEARLY_WARM ? departure->crept : 0));
    }
    return least;
}

/* Only for sensors read in the newest row: an old climb is no news, whatever the fans do now. */
static void update_forecasts(HostModel *model, const Source *source)
{
    for (size_t i = source->first; i < source->first + source->n_sensors; i++) {
        Sensor *sensor = &model->sensors[i];
        if (sensor->state.reading.time == source->time && forecast_has_work(sensor))
            forecast_update(sensor, host_model_worst_fan(model, source->time).condition,
                            learning_blame(model, source, sensor));
    }
}

/* Writes to nothing but `*model` and its array of sensors, which host_model_preview() relies on. */
void host_model_set_policy(HostModel *model, const Policy *policy)
{
    model->policy = policy;
    model->health_of_errors = health_after_event(policy, "memory", "");
    for (size_t i = 0; i < model->n_sensors; i++)
        sensor_set_policy(&model->sensors[i], policy);
    for (size_t i = 0; i < model->n_sources; i++) {
        learning_judge(model, &model->sources[i]);
        update_forecasts(model, &model->sources[i]);
    }
    recent_events_set_policy(&model->events, policy);
}

/* False for a row that newer ones have overtaken. */
static bool advance_clock(Source *source, double time)
{
    if (!isfinite(time) || (time < source->time && ++source->late_rows <= MAX_LATE_ROWS))
        return false;
    if (time > source->time) {
        double gap = fmin(time - source->time, LONGEST_INTERVAL_SECONDS);
        source->interval = fmax(gap, 0.75 * source->interval);
    }
    source->late_rows = 0;
    source->time = time;
    return true;
}

static double reading_lifetime(const Source *source)
{
    double interval = isnan(source->interval) ? LONGEST_INTERVAL_SECONDS : source->interval;
    return fmax(MIN_READING_SECONDS, READING_INTERVALS * interval);
}

/* A BMC that has lost its sensors reads 0 on all of them, which says nothing of the fans. */
static bool is_all_zeros(const Sensor *sensors, const double *values, size_t count)
{
    bool any_temperature = false;
    for (size_t i = 0; i < count; i++) {
        bool is_temperature = sensors[i].criteria.quantity == QUANTITY_TEMPERATURE;
        if ((is_temperature || sensors[i].role == ROLE_FAN) && values[i] > 0)
            return false;
        any_temperature |= is_temperature && values[i] == 0;
    }
    return any_temperature;
}

void host_model_observe(HostModel *model, const char *source, double time, const double *values)
{
    Source *from = find_source(model, source);
    if (!from || !advance_clock(from, time))
        return;

    double expires = time + reading_lifetime(from);
    Sensor *sensors = &model->sensors[from->first];
    bool fans_unread = is_all_zeros(sensors, values, from->n_sensors);
    bool any = false;
    for (size_t i = 0; i < from->n_sensors; i++) {
        if (!fans_unread || sensors[i].role != ROLE_FAN)
            sensor_observe(&sensors[i], (Reading){values[i], time, expires});
        any |= !isnan(values[i]);
    }
    if (!any)
        return;
    from->rows_read += from->rows_read < G_MAXINT;
    company_show(model, from, CIRCLE_METRICS);
    learning_advance(model, from);
    update_forecasts(model, from);
}

static bool is_corrected_memory_error(const HostEvent *event)
{
    return !event->critical && event->sensor_name && event->text &&
           g_strcmp0(event->kind, "memory") == 0 && strcasestr(event->text, "correct");
}

void host_model_note_event(HostModel *model, double time, const HostEvent *event)
{
    recent_events_add(&model->events, model->policy, time, event);
    if (is_corrected_memory_error(event) &&
        health_after_event(model->policy, event->kind, event->sensor_name) != HEALTH_HEALTHY)
        error_rate_add(&model->errors, time, 1);
}

/* A source that has given nothing is not waited for: it may be dead. */
bool host_model_is_informed(const HostModel *model)
{
    bool informed = false;
    for (size_t i = 0; i < model->n_sources; i++) {
        const Source *source = &model->sources[i];
        for (size_t j = 0; source->rows_read > 0 && j < source->n_sensors; j++) {
            if (source->rows_read < model->sensors[source->first + j].criteria.persistence)
                return false;
            informed = true;
        }
    }
    return informed;
}

#include "predictor/host.h"

#include "predictor/forecast.h"

#include <math.h>

/* A reading counts for ten minutes or five of its source's intervals, whichever is longer. */
enum {
    MIN_READING_SECONDS = 600,
    READING_INTERVALS = 5,
    LONGEST_INTERVAL_SECONDS = 3600
};

/* More rows from the past than this mean that the clock was set back. */
enum {
    MAX_LATE_ROWS = 2
};

HostModel *host_model_new(const Policy *policy)
{
    HostModel *model = g_new0(HostModel, 1);
    model->policy = policy;
    return model;
}

void host_model_free(HostModel *model)
{
    for (size_t i = 0; i < model->n_sensors; i++)
        sensor_clear(&model->sensors[i]);
    for (size_t i = 0; i < model->n_sources; i++)
        g_free(model->sources[i].name);
    recent_events_clear(&model->events);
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
    return source;
}

static void renew_sensors(const HostModel *model, const Source *source, const SensorInfo *infos,
                          size_t count, GArray *sensors)
{
    g_autoptr(GHashTable) older = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = source->first; i < source->first + source->n_sensors; i++)
        g_hash_table_insert(older, (char *)model->sensors[i].info.key, &model->sensors[i]);

    for (size_t i = 0; i < count; i++) {
        Sensor sensor;
        void *same;
        sensor_init(&sensor, &infos[i], model->policy);
        if (g_hash_table_steal_extended(older, sensor.info.key, NULL, &same))
            sensor_inherit(&sensor, same);
        g_array_append_val(sensors, sensor);
    }
    for (size_t i = source->first; i < source->first + source->n_sensors; i++)
        sensor_clear(&model->sensors[i]);
}

void host_model_set_sensors(HostModel *model, const char *source, const SensorInfo *sensors,
                            size_t count)
{
    const Source *changed = find_source(model, source);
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

/* Only for sensors read in the newest row: an old climb is no news, whatever the fans do now. */
static void update_forecasts(HostModel *model, const Source *source)
{
    FanCondition fans = host_model_worst_fan(model, source->time).condition;
    for (size_t i = source->first; i < source->first + source->n_sensors; i++) {
        if (model->sensors[i].state.reading.time == source->time)
            forecast_update(&model->sensors[i], fans);
    }
}

void host_model_set_policy(HostModel *model, const Policy *policy)
{
    model->policy = policy;
    for (size_t i = 0; i < model->n_sensors; i++)
        sensor_set_policy(&model->sensors[i], policy);
    for (size_t i = 0; i < model->n_sources; i++)
        update_forecasts(model, &model->sources[i]);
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

void host_model_observe(HostModel *model, const char *source, double time, const double *values)
{
    Source *from = find_source(model, source);
    if (!from || !advance_clock(from, time))
        return;

    double expires = time + reading_lifetime(from);
    bool any = false;
    for (size_t i = 0; i < from->n_sensors; i++) {
        sensor_observe(&model->sensors[from->first + i], (Reading){values[i], time, expires});
        any |= !isnan(values[i]);
    }
    if (any && from->rows_read < G_MAXINT)
        from->rows_read++;
    update_forecasts(model, from);
}

void host_model_note_event(HostModel *model, double time, const HostEvent *event)
{
    recent_events_add(&model->events, model->policy, time, event);
}

void host_model_reset(HostModel *model)
{
    for (size_t i = 0; i < model->n_sensors; i++)
        sensor_reset(&model->sensors[i]);
    for (size_t i = 0; i < model->n_sources; i++)
        model->sources[i].rows_read = 0;
    recent_events_clear(&model->events);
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

/*
 * Metrics are compared as they are, among hosts that are equally busy. Hardware readings depend on
 * the job, so what is compared of them is a logarithm that does not: a CPU's thermal resistance,
 * a fan's share of the airflow, a rail's voltage.
 */
#include "predictor/company.h"

#include <math.h>
#include <string.h>

/* One or two metrics say more about a host's job than about the host. */
enum {
    FEWEST_METRICS = 3
};

/* Like hosts differ by this much, through their place in a chassis and the spread of their parts.
 */
static const double least_differences[N_ROLES] = {
    [ROLE_CPU_HEAT] = 0.45,
    [ROLE_FAN] = 0.25,
    [ROLE_RAIL] = 0.05,
};

static bool belongs(const Sensor *sensor, CircleId id)
{
    if (id == CIRCLE_METRICS)
        return g_str_equal(sensor->info.kind, "metric") && sensor->role != ROLE_ERROR_COUNT;
    return least_differences[sensor->role] > 0;
}

static int compare_keys(const void *one, const void *other, void *sensors)
{
    const Sensor *all = sensors;
    return strcmp(all[*(const guint *)one].info.key, all[*(const guint *)other].info.key);
}

/* Their places in the source, in an order that every peer shares. */
static GArray *choose_sensors(const HostModel *model, const Source *source, CircleId id)
{
    Sensor *sensors = &model->sensors[source->first];
    GArray *places = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < source->n_sensors; i++) {
        if (belongs(&sensors[i], id))
            g_array_append_val(places, i);
    }
    g_array_sort_with_data(places, compare_keys, sensors);
    return places;
}

static const Sensor *sensor_at(const HostModel *model, const Source *source, const GArray *places,
                               size_t i)
{
    return &model->sensors[source->first + g_array_index(places, guint, i)];
}

static char *name_group(const HostModel *model, const Source *source, CircleId id,
                        const GArray *places)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "%s\n%s\n%d", model->likeness, source->name,
                    id == CIRCLE_METRICS ? (int)model->activity : -1);
    for (size_t i = 0; i < places->len; i++) {
        const SensorInfo *info = &sensor_at(model, source, places, i)->info;
        g_string_append_printf(name, "\n%s\n%s\n%s", info->key, info->name, info->unit);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, name->str, (gssize)name->len);
}

static PeerGroup *new_group(const HostModel *model, const Source *source, CircleId id,
                            const GArray *places)
{
    g_autofree Feature *features = g_new(Feature, places->len);
    for (size_t i = 0; i < places->len; i++) {
        const Sensor *sensor = sensor_at(model, source, places, i);
        features[i] = (Feature){sensor->info.name, sensor->info.unit,
                                id == CIRCLE_METRICS ? NAN : least_differences[sensor->role]};
    }
    return peer_group_new(features, places->len);
}

static void leave(HostModel *model, Circle *circle)
{
    if (!circle->peer)
        return;
    peer_leave(circle->peer);
    GHashTable *groups = model->predictor->peer_groups;
    if (peer_group_size(g_hash_table_lookup(groups, circle->group)) == 0)
        g_hash_table_remove(groups, circle->group);
    g_free(circle->group);
    g_free(circle->values);
    g_array_unref(circle->places);
    *circle = (Circle){0};
}

static void join(HostModel *model, Source *source, CircleId id)
{
    Circle *circle = &source->circles[id];
    g_autoptr(GArray) places = choose_sensors(model, source, id);

    /* A move floods the network and the CPUs of both its hosts. */
    if (id == CIRCLE_METRICS ? places->len < FEWEST_METRICS || model->activity == ACTIVITY_MOVING
                             : places->len == 0) {
        leave(model, circle);
        return;
    }
    g_autofree char *name = name_group(model, source, id, places);
    if (g_strcmp0(name, circle->group) == 0) {
        g_array_unref(circle->places);
        circle->places = g_steal_pointer(&places);
        return;
    }

    leave(model, circle);
    PeerGroup *group = g_hash_table_lookup(model->predictor->peer_groups, name);
    if (!group) {
        group = new_group(model, source, id, places);
        g_hash_table_insert(model->predictor->peer_groups, g_strdup(name), group);
    }
    *circle = (Circle){.peer = peer_group_join(group), .values = g_new(double, places->len)};
    circle->group = g_steal_pointer(&name);
    circle->places = g_steal_pointer(&places);
}

void company_join(HostModel *model, Source *source)
{
    for (CircleId id = 0; id < N_CIRCLES; id++)
        join(model, source, id);
}

void company_leave(HostModel *model, Source *source)
{
    for (CircleId id = 0; id < N_CIRCLES; id++)
        leave(model, &source->circles[id]);
}

static double hardware_figure(const Sensor *sensor, const Airflow *airflow)
{
    double mean = sensor->state.tally.mean;
    if (isnan(mean) || mean == 0)
        return NAN;
    if (sensor->role == ROLE_RAIL)
        return log(fabs(mean));
    if (sensor->role == ROLE_FAN)
        return sensor->learner->normal.fan.reference + sensor->learner->fan.level - airflow->speed;
    return heat_resistance(&sensor->learner->heat, airflow->speed);
}

void company_show(const HostModel *model, const Source *source, CircleId id)
{
    const Circle *circle = &source->circles[id];
    if (!circle->peer)
        return;
    for (size_t i = 0; i < circle->places->len; i++) {
        const Sensor *sensor = sensor_at(model, source, circle->places, i);
        if (sensor->criteria.action == ACTION_IGNORE)
            circle->values[i] = NAN;
        else if (id == CIRCLE_METRICS)
            circle->values[i] =
                sensor->state.reading.time == source->time ? sensor->state.reading.value : NAN;
        else
            circle->values[i] = hardware_figure(sensor, &source->surroundings.airflow);
    }
    peer_observe(circle->peer, source->time, circle->values);
}

const Sensor *company_odd_sensor(const HostModel *model, const Source *source, CircleId id,
                                 double now, const Oddity **oddity)
{
    const Circle *circle = &source->circles[id];
    if (!circle->peer || !(*oddity = peer_oddity(circle->peer, now)))
        return NULL;
    const Sensor *sensor = sensor_at(model, source, circle->places, (*oddity)->feature);
    bool above = (*oddity)->value > (*oddity)->peers_value;
    bool harmless = sensor->role == ROLE_CPU_HEAT ? !above : sensor->role == ROLE_FAN && above;
    return harmless ? NULL : sensor;
}

void host_model_set_company(HostModel *model, const char *rack, const char *likeness)
{
    g_free(model->rack);
    g_free(model->likeness);
    model->rack = g_strdup(rack);
    model->likeness = g_strdup(likeness ? likeness : "");
    for (size_t i = 0; i < model->n_sources; i++)
        company_join(model, &model->sources[i]);
}

void host_model_set_activity(HostModel *model, Activity activity)
{
    if (activity == model->activity)
        return;
    model->activity = activity;
    for (size_t i = 0; i < model->n_sources; i++)
        company_join(model, &model->sources[i]);
}

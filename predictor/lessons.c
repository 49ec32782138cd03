#include "predictor/lessons.h"

#include <string.h>

/* So that a host which keeps renaming its sensors cannot fill the memory. */
enum {
    MAX_UNCLAIMED = 1024
};

static const char ERRORS[] = "errors-1";
static const char PROBATION[] = "probation-1";

Lessons *lessons_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
}

/* Takes the name. */
static void put(Lessons *lessons, char *name, const void *figures, size_t count)
{
    g_hash_table_insert(
        lessons, name,
        g_array_append_vals(g_array_new(false, false, sizeof(double)), figures, count));
}

/* One of another size was not written by this code, and is better learnt again. */
static bool take(Lessons *lessons, const char *name, void *figures, size_t count)
{
    const GArray *stored = g_hash_table_lookup(lessons, name);
    bool fits = stored && stored->len == count;
    if (fits)
        memcpy(figures, stored->data, count * sizeof(double));
    g_hash_table_remove(lessons, name);
    return fits;
}

static char *name_of(const Source *source, const Sensor *sensor)
{
    return g_strjoin("/", normal_name(sensor->role), source->name, sensor->info.key,
                     sensor->info.unit, NULL);
}

static void put_sensor(Lessons *lessons, const Source *source, const Sensor *sensor)
{
    if (sensor->learner)
        put(lessons, name_of(source, sensor), &sensor->learner->normal, normal_size(sensor->role));
}

void lessons_claim(HostModel *model, const Source *source, Sensor *sensor)
{
    if (!sensor->learner || g_hash_table_size(model->unclaimed) == 0)
        return;
    g_autofree char *name = name_of(source, sensor);
    take(model->unclaimed, name, &sensor->learner->normal, normal_size(sensor->role));
}

void lessons_shelve(HostModel *model, const Source *source, const Sensor *sensor)
{
    if (g_hash_table_size(model->unclaimed) < MAX_UNCLAIMED)
        put_sensor(model->unclaimed, source, sensor);
}

static void copy_lesson(void *name, void *figures, void *lessons)
{
    g_hash_table_insert(lessons, g_strdup(name), g_array_ref(figures));
}

Lessons *host_model_lessons(const HostModel *model)
{
    Lessons *lessons = lessons_new();
    g_hash_table_foreach(model->unclaimed, copy_lesson, lessons);
    for (const Source *source = model->sources; source < model->sources + model->n_sources;
         source++) {
        for (size_t i = source->first; i < source->first + source->n_sensors; i++)
            put_sensor(lessons, source, &model->sensors[i]);
    }
    put(lessons, g_strdup(ERRORS), &model->errors, normal_size(ROLE_ERROR_COUNT));
    if (model->probation.on)
        put(lessons, g_strdup(PROBATION), &model->probation.well_for, 1);
    return lessons;
}

void host_model_recall(HostModel *model, Lessons *lessons)
{
    g_hash_table_foreach(lessons, copy_lesson, model->unclaimed);
    take(model->unclaimed, ERRORS, &model->errors, normal_size(ROLE_ERROR_COUNT));
    model->probation.on = take(model->unclaimed, PROBATION, &model->probation.well_for, 1);
}

#include "controller/backtest/memory_track.h"

/* The predictor knows of no longer interval. */
static const double LONGEST_INTERVAL = 3600;

/* Enough to find the usual one. */
enum {
    SAMPLED_GAPS = 101
};

typedef struct {
    Track track;
    double *numbers; /* each row is its time, then its values */
    size_t n_rows;
    size_t room;
    size_t played;
    bool disordered;
} MemoryTrack;

static size_t row_size(const MemoryTrack *memory)
{
    return (1 + memory->track.n_sensors) * sizeof(double);
}

static double *row_at(const MemoryTrack *memory, size_t row)
{
    return memory->numbers + row * (1 + memory->track.n_sensors);
}

static bool advance(Track *track, G_GNUC_UNUSED GError **error)
{
    MemoryTrack *memory = (MemoryTrack *)track;
    if (memory->played == memory->n_rows) {
        track->time = INFINITY;
        return true;
    }
    const double *row = row_at(memory, memory->played++);
    __builtin_prefetch(row_at(memory, memory->played));
    __builtin_prefetch(row_at(memory, memory->played + 1) - 1);
    track->time = row[0];
    track->values = row + 1;
    return true;
}

static void destroy(Track *track)
{
    g_free(track->host);
    g_free(((MemoryTrack *)track)->numbers);
    g_free(track);
}

Track *memory_track_new(const char *host, const char *source, size_t n_sensors)
{
    MemoryTrack *memory = g_new0(MemoryTrack, 1);
    memory->track = (Track){
        .host = g_strdup(host),
        .source = g_intern_string(source),
        .n_sensors = n_sensors,
        .advance = advance,
        .destroy = destroy,
    };
    return &memory->track;
}

double *memory_track_add_row(Track *track, double time)
{
    MemoryTrack *memory = (MemoryTrack *)track;
    if (memory->n_rows == memory->room) {
        memory->room = 2 * memory->room + 1;
        memory->numbers = g_realloc_n(memory->numbers, memory->room, row_size(memory));
    }
    memory->disordered |= memory->n_rows > 0 && time <= track->time;

    double *row = row_at(memory, memory->n_rows++);
    row[0] = track->time = time;
    for (size_t i = 1; i <= track->n_sensors; i++)
        row[i] = NAN;
    return row + 1;
}

void memory_track_describe(Track *track, const size_t *places, const SensorInfo *sensors,
                           size_t n_sensors)
{
    MemoryTrack *memory = (MemoryTrack *)track;
    double *kept = memory->numbers;
    for (size_t row = 0; n_sensors < track->n_sensors && row < memory->n_rows; row++) {
        const double *wide = row_at(memory, row);
        *kept++ = wide[0];
        for (size_t i = 0; i < n_sensors; i++)
            *kept++ = wide[1 + places[i]];
    }
    track->sensors = sensors;
    track->n_sensors = n_sensors;
}

static int compare_numbers(const void *first, const void *second)
{
    double one = *(const double *)first, other = *(const double *)second;
    return (one > other) - (one < other);
}

static bool join_row(double *row, const double *twin, size_t n_sensors, Clash *clash)
{
    for (size_t i = 1; i <= n_sensors; i++) {
        if (islessgreater(row[i], twin[i])) {
            *clash = (Clash){row[0], i - 1};
            return false;
        }
        if (isnan(row[i]))
            row[i] = twin[i];
    }
    return true;
}

static bool put_in_order(MemoryTrack *memory, Clash *clash)
{
    qsort(memory->numbers, memory->n_rows, row_size(memory), compare_numbers);
    size_t kept = 1;
    for (size_t i = 1; i < memory->n_rows; i++) {
        double *last = row_at(memory, kept - 1);
        const double *row = row_at(memory, i);
        if (row[0] > last[0])
            memmove(row_at(memory, kept++), row, row_size(memory));
        else if (!join_row(last, row, memory->track.n_sensors, clash))
            return false;
    }
    memory->n_rows = kept;
    return true;
}

/* The median gap between rows, or 0 for a lone row. */
static double usual_interval(const MemoryTrack *memory)
{
    if (memory->n_rows < 2)
        return 0;
    double gaps[SAMPLED_GAPS];
    size_t count = MIN(memory->n_rows - 1, SAMPLED_GAPS);
    for (size_t i = 0; i < count; i++) {
        size_t row = i * (memory->n_rows - 1) / count;
        gaps[i] = *row_at(memory, row + 1) - *row_at(memory, row);
    }
    qsort(gaps, count, sizeof *gaps, compare_numbers);
    return fmin(gaps[(count - 1) / 2], LONGEST_INTERVAL);
}

bool memory_track_close(Track *track, Clash *clash)
{
    MemoryTrack *memory = (MemoryTrack *)track;
    if (memory->disordered && !put_in_order(memory, clash))
        return false;
    track->interval = usual_interval(memory);
    return true;
}

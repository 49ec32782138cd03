#include "controller/store/records.h"

#include "common/text.h"

static const char HOST_PREFIX[] = "host/";
static const char MOVE_PREFIX[] = "move/";
static const char HABITS_PREFIX[] = "habits/";

char *record_host_key(const Host *host)
{
    return g_strconcat(HOST_PREFIX, host->name, NULL);
}

char *record_lessons_key(const Host *host)
{
    return g_strconcat("lessons/", host->name, NULL);
}

char *record_move_key(const Move *move)
{
    return g_strconcat(MOVE_PREFIX, move->id, NULL);
}

char *record_habits_key(const char *uuid)
{
    return g_strconcat(HABITS_PREFIX, uuid, NULL);
}

static int enum_of(const json_t *record, const char *key, const ProtobufCEnumDescriptor *type)
{
    int number = json_figure(record, key);
    return protobuf_c_enum_descriptor_get_value(type, number) ? number : 0;
}

static double time_of(const json_t *record, const char *key, double now)
{
    return fmin(json_figure(record, key), now);
}

json_t *record_of_hold(const Hold *hold)
{
    if (!hold->by)
        return json_null();
    return json_pack("{s:s s:s? s:f}", "by", hold->by, "note", hold->note, "since", hold->since);
}

static void restore_hold(Hold *hold, const json_t *record, double now)
{
    hold_set(hold, json_text(record, "by"), json_text(record, "note"),
             time_of(record, "since", now));
}

static void add_speed(void *peer, void *speed, void *record)
{
    json_object_set_new(record, peer, json_real(*(double *)speed));
}

json_t *record_of_host(const Host *host)
{
    json_t *link_speeds = json_object();
    g_hash_table_foreach(host->link_speeds, add_speed, link_speeds);
    const JsonMember members[] = {
        {"down", json_boolean(host->liveness == LIVENESS_DOWN)},
        {"address", json_string_or_null(host->own_address)},
        {"migration_port", json_integer(host->migration_port)},
        {"health", json_string(health_names[host->health])},
        {"reason", json_string_or_null(host->reason)},
        {"health_since", json_real(host->health_since)},
        {"condemned", json_boolean(host->condemned)},
        {"blames_room", json_boolean(host->blames_room)},
        {"hold", record_of_hold(&host->hold)},
        {"repair", record_of_hold(&host->repair)},
        {"link_speeds", link_speeds},
    };
    return JSON_OBJECT_OF(members);
}

static void restore_host(Host *host, const json_t *record, double now)
{
    host->liveness = json_flag(record, "down") ? LIVENESS_DOWN : LIVENESS_SILENT;
    host->last_heard = now;
    host->own_address = g_strdup(json_text(record, "address"));
    host->migration_port = json_figure(record, "migration_port");
    host->health = text_index(health_names, json_text(record, "health"), HEALTH_HEALTHY);
    host->reason = g_strdup(json_text(record, "reason"));
    host->health_since = time_of(record, "health_since", now);
    host->condemned = json_flag(record, "condemned");
    host->blames_room = json_flag(record, "blames_room");
    restore_hold(&host->hold, json_object_get(record, "hold"), now);
    restore_hold(&host->repair, json_object_get(record, "repair"), now);

    const char *peer;
    json_t *figure;
    json_object_foreach (json_object_get(record, "link_speeds"), peer, figure) {
        double speed = json_number_value(figure);
        if (speed > 0)
            g_hash_table_insert(host->link_speeds, g_strdup(peer), g_memdup2(&speed, sizeof speed));
    }
}

json_t *record_of_habits(const Habits *habits)
{
    const JsonMember members[] = {
        {"overhead", json_real(habits->overhead)},
        {"handover", json_real(habits->handover)},
        {"own_pace", json_real(habits->own_pace)},
        {"sent_share", json_real(habits->sent_share)},
        {"busy_share", json_real(habits->busy_share)},
        {"capped_pause", json_real(habits->capped_pause)},
        {"outruns_copier", json_boolean(habits->outruns_copier)},
        {"learnt", json_real(habits->learnt)},
    };
    return JSON_OBJECT_OF(members);
}

static void restore_habits(Cluster *cluster, const char *uuid, const json_t *record, double now)
{
    Habits habits = {
        .overhead = json_figure(record, "overhead"),
        .handover = json_figure(record, "handover"),
        .own_pace = json_figure(record, "own_pace"),
        .sent_share = json_figure(record, "sent_share"),
        .busy_share = json_figure(record, "busy_share"),
        .capped_pause = json_figure(record, "capped_pause"),
        .outruns_copier = json_flag(record, "outruns_copier"),
        .learnt = time_of(record, "learnt", now),
    };
    g_hash_table_insert(cluster->habits, g_strdup(uuid), g_memdup2(&habits, sizeof habits));
}

json_t *record_of_lessons(Lessons *lessons)
{
    json_t *record = json_object();
    GHashTableIter each;
    g_hash_table_iter_init(&each, lessons);
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);) {
        const GArray *figures = value;
        json_t *list = json_array();
        for (unsigned i = 0; i < figures->len; i++)
            json_array_append_new(list, json_real(g_array_index(figures, double, i)));
        json_object_set_new(record, name, list);
    }
    return record;
}

Lessons *lessons_of_record(json_t *record)
{
    Lessons *lessons = lessons_new();
    const char *name;
    json_t *list;
    json_object_foreach (record, name, list) {
        GArray *figures = g_array_new(false, false, sizeof(double));
        for (size_t i = 0; i < json_array_size(list); i++)
            g_array_append_vals(figures, &(double){json_number_value(json_array_get(list, i))}, 1);
        g_hash_table_insert(lessons, g_strdup(name), figures);
    }
    return lessons;
}

static json_t *record_of_end(const MoveEnd *end)
{
    const JsonMember members[] = {
        {"host", json_string(end->host->name)},
        {"phase", json_string(phase_name(end->phase))},
        {"reason", json_string_or_null(end->reason)},
        {"admins_word", json_string(phase_name(end->admins_word))},
    };
    return JSON_OBJECT_OF(members);
}

static void restore_end(MoveEnd *end, const json_t *record)
{
    end->phase = phase_from_name(json_text(record, "phase"));
    end->reason = g_strdup(json_text(record, "reason"));
    end->admins_word = phase_from_name(json_text(record, "admins_word"));
}

static json_t *record_of_estimate(const Estimate *estimate)
{
    return json_pack("{s:i s:f s:f s:f s:b}", "method", estimate->method, "seconds",
                     estimate->seconds, "pause", estimate->pause, "handover", estimate->handover,
                     "measured", estimate->measured);
}

static json_t *record_of_terms(const Move *move)
{
    const JsonMember members[] = {
        {"intent", json_integer(move->intent)},
        {"staged", json_boolean(move->staged)},
        {"finish_ordered", json_real(move->finish_ordered)},
        {"must_stop", json_boolean(move->guest->must_stop)},
        {"bandwidth", json_real(move->bandwidth)},
        {"may_pause_long", json_boolean(move->may_pause_long)},
        {"veto", record_of_hold(&move->veto)},
        {"dropped", json_string_or_null(move->dropped)},
        {"estimate", record_of_estimate(&move->estimate)},
    };
    return JSON_OBJECT_OF(members);
}

static void restore_terms(Move *move, const json_t *record, double now)
{
    const json_t *estimate = json_object_get(record, "estimate");
    move->intent = move->told_intent = enum_of(record, "intent", &wire__intent__descriptor);
    move->staged = json_flag(record, "staged");
    move->finish_ordered = time_of(record, "finish_ordered", now);
    move->guest->must_stop = json_flag(record, "must_stop");
    move->bandwidth = json_figure(record, "bandwidth");
    move->may_pause_long = json_flag(record, "may_pause_long");
    restore_hold(&move->veto, json_object_get(record, "veto"), now);
    move->dropped = g_strdup(json_text(record, "dropped"));
    move->estimate = (Estimate){
        .method = enum_of(estimate, "method", &wire__method__descriptor),
        .seconds = json_figure(estimate, "seconds"),
        .pause = json_figure(estimate, "pause"),
        .handover = json_figure(estimate, "handover"),
        .measured = json_flag(estimate, "measured"),
    };
}

/* What is shown of a move that has ended, and what the source cannot say again. */
static json_t *record_of_progress(const Move *move)
{
    const Wire__Progress *progress = &move->progress;
    const JsonMember members[] = {
        {"left_bytes", json_integer(progress->left_bytes)},
        {"sent_bytes", json_integer(progress->sent_bytes)},
        {"method", json_integer(progress->method)},
        {"copy_seconds", json_real(progress->copy_seconds)},
        {"pause_seconds", json_real(progress->pause_seconds)},
        {"was_held", json_boolean(move->was_held)},
        {"lag", json_real_or_null(move->lag)},
    };
    return JSON_OBJECT_OF(members);
}

static void restore_progress(Move *move, const json_t *record)
{
    Wire__Progress *progress = &move->progress;
    progress->left_bytes = json_figure(record, "left_bytes");
    progress->sent_bytes = json_figure(record, "sent_bytes");
    progress->method = enum_of(record, "method", &wire__method__descriptor);
    progress->copy_seconds = json_figure(record, "copy_seconds");
    progress->pause_seconds = json_figure(record, "pause_seconds");
    progress->held = move->was_held = json_flag(record, "was_held");
    move->lag = json_is_number(json_object_get(record, "lag")) ? json_figure(record, "lag") : NAN;
}

json_t *record_of_move(const Move *move)
{
    const Wire__Guest *guest = move->guest;
    json_t *pins = json_array();
    for (unsigned i = 0; i < move->cpus->len; i++)
        json_array_append_new(pins, json_pack("[i i]", guest->pinned_cpus[i],
                                              g_array_index(move->cpus, uint32_t, i)));
    const JsonMember members[] = {
        {"uuid", json_string(guest->uuid)},
        {"name", json_string(guest->name)},
        {"toolstack", json_integer(guest->toolstack)},
        {"memory_mib", json_integer(guest->memory_mib)},
        {"vcpus", json_integer(guest->vcpus)},
        {"pins", pins},
        {"cause", json_string(cause_names[move->cause])},
        {"source", record_of_end(&move->source)},
        {"target", record_of_end(&move->target)},
        {"outcome", json_string(outcome_names[move->outcome])},
        {"copied_bytes", json_integer(move->progress.copied_bytes)},
        {"terms", record_of_terms(move)},
        {"progress", record_of_progress(move)},
        {"started", json_real(move->started)},
        {"decided", json_real(move->decided)},
    };
    return JSON_OBJECT_OF(members);
}

static Host *host_of_end(Cluster *cluster, const json_t *record, const char *end)
{
    const char *name = json_text(json_object_get(record, end), "host");
    if (!name)
        return NULL;
    Host *host = cluster_find_host(cluster, name);
    return host ? host : cluster_add_host(cluster, name);
}

static bool restore_move(Cluster *cluster, const char *id, const json_t *record, double now)
{
    g_autoptr(Wire__Guest) guest = wire_new(&wire__guest__descriptor);
    wire_set_string(&guest->uuid, json_text(record, "uuid"));
    wire_set_string(&guest->name, json_text(record, "name"));
    guest->toolstack = json_figure(record, "toolstack");
    guest->memory_mib = json_figure(record, "memory_mib");
    guest->vcpus = json_figure(record, "vcpus");

    g_autoptr(GArray) cpus = g_array_new(false, false, sizeof(uint32_t));
    size_t i;
    json_t *pin;
    json_array_foreach (json_object_get(record, "pins"), i, pin) {
        WIRE_APPEND(guest, pinned_cpus, json_integer_value(json_array_get(pin, 0)));
        g_array_append_vals(cpus, &(uint32_t){json_integer_value(json_array_get(pin, 1))}, 1);
    }

    Host *source = host_of_end(cluster, record, "source");
    Host *target = host_of_end(cluster, record, "target");
    if (!source || !target)
        return false;
    Move *move = cluster_add_move(cluster, id, guest, cpus, source, target);
    restore_end(&move->source, json_object_get(record, "source"));
    restore_end(&move->target, json_object_get(record, "target"));
    move->cause = text_index(cause_names, json_text(record, "cause"), CAUSE_ADMIN);
    move->outcome = text_index(outcome_names, json_text(record, "outcome"), OUTCOME_UNDER_WAY);
    move->progress.copied_bytes = json_figure(record, "copied_bytes");
    restore_terms(move, json_object_get(record, "terms"), now);
    restore_progress(move, json_object_get(record, "progress"));
    move->started = time_of(record, "started", now);
    move->decided = time_of(record, "decided", now);
    move->last_news = now;
    move->stored_revision = move->revision;
    return true;
}

bool records_restore(Cluster *cluster, json_t *records, double now, GError **error)
{
    restore_hold(&cluster->pause, json_object_get(records, PAUSE_KEY), now);
    const char *key;
    json_t *record;
    json_object_foreach (records, key, record) {
        if (g_str_has_prefix(key, HOST_PREFIX))
            restore_host(cluster_add_host(cluster, key + strlen(HOST_PREFIX)), record, now);
        else if (g_str_has_prefix(key, HABITS_PREFIX))
            restore_habits(cluster, key + strlen(HABITS_PREFIX), record, now);
    }
    json_object_foreach (records, key, record) {
        if (g_str_has_prefix(key, MOVE_PREFIX) &&
            !restore_move(cluster, key + strlen(MOVE_PREFIX), record, now))
            return fail(error, "the record %s is damaged", key);
    }
    return true;
}

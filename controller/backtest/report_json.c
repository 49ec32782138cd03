#include "controller/backtest/report.h"

static json_t *json_time(double time)
{
    return isfinite(time) && time == floor(time) ? json_integer((json_int_t)time)
                                                 : json_real_or_null(time);
}

static json_t *alarm_to_json(const void *data)
{
    const Alarm *alarm = data;
    const Verdict *verdict = &alarm->verdict;
    const JsonMember members[] = {
        {"host", json_string(alarm->host->name)},
        {"time", json_time(alarm->time)},
        {"level", json_string(health_names[verdict->health])},
        {"reason", json_string_or_null(verdict->reason)},
        {"until", json_time(alarm->until)},
        {"time_to_failure", json_real_or_null(round(verdict->time_to_failure))},
        {"soonest", json_real_or_null(round(verdict->soonest))},
        {"latest", json_real_or_null(round(verdict->latest))},
        {"in_warm_room", json_boolean(verdict->in_warm_room)},
    };
    return JSON_OBJECT_OF(members);
}

static json_t *room_alarm_to_json(const void *data)
{
    const RoomAlarm *alarm = data;
    return json_pack("{s:o s:s}", "time", json_time(alarm->time), "reason", alarm->reason);
}

static json_t *column_to_json(const void *data)
{
    const Column *column = data;
    const Meaning *meaning = &column->meaning;
    SensorInfo sensor = meaning_sensor(*meaning, column->key, column->name);
    if (column->holds_text || !sensor.kind)
        return json_pack("{s:s s:s}", "name", sensor.name, "read_as",
                         column->holds_text ? "text" : meaning->nature->word);
    const JsonMember members[] = {
        {"name", json_string(sensor.name)},
        {"read_as", json_string(meaning->nature->word)},
        {"kind", json_string(sensor.kind)},
        {"unit", json_string(meaning->unit ? meaning->unit->symbol : sensor.unit)},
        {"critical_above", json_real_or_null(sensor.limits.critical_above)},
    };
    return JSON_OBJECT_OF(members);
}

static json_t *warning_to_json(const void *text)
{
    return json_string(text);
}

static json_t *list_of(const GPtrArray *items, json_t *(*convert)(const void *item))
{
    json_t *list = json_array();
    for (size_t i = 0; i < items->len; i++)
        json_array_append_new(list, convert(items->pdata[i]));
    return list;
}

static json_t *summary_to_json(const Report *report)
{
    const Replay *replay = report->replay;
    json_t *episodes = json_object(), *shares = json_object();
    for (Health level = 0; level < N_LEVELS; level++) {
        const char *name = health_names[level];
        if (level != HEALTH_HEALTHY)
            json_object_set_new(episodes, name, json_integer(replay->episodes[level]));
        json_object_set_new(shares, name, json_real(report_time_share(report, level)));
    }
    const JsonMember members[] = {
        {"hosts", json_integer(replay->hosts->len)},
        {"samples", json_integer(replay->samples)},
        {"from", json_time(replay->first_reading)},
        {"to", json_time(replay->last_reading)},
        {"host_days", json_real(report_host_seconds(report) / 86400)},
        {"episodes", episodes},
        {"time_share", shares},
    };
    return JSON_OBJECT_OF(members);
}

static json_t *score_to_json(const Score *score, const GArray *failures)
{
    json_t *list = json_array();
    for (size_t i = 0; i < failures->len; i++) {
        const Failure *failure = &g_array_index(failures, Failure, i);
        json_array_append_new(list, json_pack("{s:s s:o s:s s:o}", "host", failure->host, "time",
                                              json_time(failure->time), "outcome",
                                              failure_outcome_names[failure->outcome], "warning",
                                              json_time(failure->warning)));
    }
    const JsonMember members[] = {
        {"window", json_time(score->window)},
        {"precision", json_real_or_null(score->precision)},
        {"recall", json_real_or_null(score->recall)},
        {"median_warning", json_time(score->median_warning)},
        {"true_alarms", json_integer(score->true_alarms)},
        {"false_alarms", json_integer(score->false_alarms)},
    };
    json_t *json = JSON_OBJECT_OF(members);
    for (FailureOutcome outcome = 0; outcome < N_FAILURE_OUTCOMES; outcome++)
        json_object_set_new(json, failure_outcome_names[outcome],
                            json_integer(score->outcomes[outcome]));
    json_object_set_new(json, "failures", list);
    return json;
}

json_t *report_to_json(const Report *report)
{
    const JsonMember members[] = {
        {"alarms", list_of(report->replay->alarms, alarm_to_json)},
        {"room_events", list_of(report->replay->room_alarms, room_alarm_to_json)},
        {"summary", summary_to_json(report)},
        {"columns", list_of(report->history->columns, column_to_json)},
        {"warnings", list_of(report->history->warnings, warning_to_json)},
    };
    json_t *json = JSON_OBJECT_OF(members);
    if (report->failures)
        json_object_set_new(json, "score", score_to_json(&report->score, report->failures));
    return json;
}

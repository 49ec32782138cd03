/* The part of the cluster that must outlive the controller, as records for the state store. */
#pragma once

#include "common/json.h"
#include "controller/model/cluster.h"

#define PAUSE_KEY "pause"

char *record_host_key(const Host *host);
char *record_lessons_key(const Host *host);
char *record_move_key(const Move *move);
char *record_habits_key(const char *uuid);

json_t *record_of_host(const Host *host);
json_t *record_of_move(const Move *move);
json_t *record_of_habits(const Habits *habits);

/* What the predictor has learnt of a host. */
json_t *record_of_lessons(Lessons *lessons);
Lessons *lessons_of_record(json_t *record);

/* JSON's null while there is no hold. */
json_t *record_of_hold(const Hold *hold);

/* Fills an empty cluster. Times later than `now`, from before a clock was set back, become `now`.
 */
bool records_restore(Cluster *cluster, json_t *records, double now, GError **error);

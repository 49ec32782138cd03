/* One sensor: what it has read, and which of its limits it is past. */
#pragma once

#include "predictor/criteria.h"
#include "predictor/latch.h"
#include "predictor/learner.h"
#include "predictor/trend.h"

/* A warning that the sensor is heading for a critical limit. forecast.c keeps it. */
typedef struct {
    Health health; /* healthy if there is none */
    LimitId limit;
    double slope;     /* units a second */
    double confirmed; /* when the readings last bore it out */
    double value;     /* the reading then */
    double expires;
} Forecast;

typedef struct {
    Latch stopped;
    Latch slowed; /* far below its usual speed */
} FanState;

typedef struct {
    double value; /* NAN where there has been none */
    double time;
    double expires; /* when it is too old to count */
} Reading;

/* The readings of the step that is under way, and the mean of the last. */
typedef struct {
    double sum;
    int count;
    double mean; /* NAN where there were none */
} Tally;

/* All that is concluded from recent readings, but for the trend. */
typedef struct {
    Reading reading; /* the newest that can be true */
    Reading junk;    /* the newest that cannot */
    Latch faulty;
    Latch crossed[N_LIMITS]; /* a discrete sensor's states use the upper two */
    unsigned states[N_LIMITS];
    FanState fan;
    Latch deserted; /* a part that was there, or redundant, no longer says so */
    unsigned lost_states;
    Forecast forecast;
    Tally tally;
    Departure departure;
    Health outlook; /* what the departure means; outlook.c keeps it */
    bool outlook_may_be_fatal;
} SensorState;

typedef struct {
    SensorInfo info; /* owns its strings */
    Role role;
    Criteria criteria;
    SensorState state;
    Trend *trend;     /* NULL for quantities that get no forecast */
    Learner *learner; /* NULL for roles that have no normal */
} Sensor;

/* In rising order of how surely a fan leaves its host short of air. */
typedef enum {
    FAN_WELL,
    FAN_DOUBTFUL, /* it may have been slowed on purpose */
    FAN_FAILED,
} FanCondition;

/* What a climb is put down to. */
typedef enum {
    BLAME_UNKNOWN,
    BLAME_CONDITIONS, /* more work or warmer air accounts for it */
    BLAME_HOST,       /* they are known, and do not */
} Blame;

void sensor_init(Sensor *sensor, const SensorInfo *info, const Policy *policy);
void sensor_clear(Sensor *sensor);

/* Takes over the past of the same sensor in an older catalog, unless it now measures otherwise. */
bool sensor_inherit(Sensor *sensor, Sensor *older);

/* Judges the newest reading by each limit that has changed. Writes to nothing but `*sensor`. */
void sensor_set_policy(Sensor *sensor, const Policy *policy);

void sensor_observe(Sensor *sensor, Reading reading);
void sensor_note_repair(Sensor *sensor, bool forget_normal);

/* Whether it has been read lately, and no rule says to ignore it. */
static inline bool sensor_counts(const Sensor *sensor, double now)
{
    return now <= sensor->state.reading.expires && sensor->criteria.action != ACTION_IGNORE;
}

/* The warning states that are the host's normal. A rule with an action holds it to all of them. */
unsigned sensor_states_as_built(const Sensor *sensor);

bool sensor_is_faulty(const Sensor *sensor, double now);
FanCondition sensor_fan_condition(const Sensor *sensor, double now);

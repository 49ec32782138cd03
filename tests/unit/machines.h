/*
 * Made-up servers for the predictor's tests, in simulated time. Their physics differ from the
 * predictor's on purpose: heat lags, a part of the power heats no CPU, and fans answer the heat.
 */
#pragma once

#include "predictor/predictor.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

enum {
    CPU1,
    CPU2,
    INLET,
    FAN1,
    FAN2,
    FAN3,
    FAN4,
    POWER,
    RAIL,
    VCORE,
    DISK,
    N_PARTS
};

enum {
    MINUTE = 60,
    HOUR = 3600,
    DAY = 86400,
    MAX_MACHINES = 24,
};

#define CRITICAL_AT(degrees) \
    { \
        NAN, NAN, NAN, degrees \
    }

static const SensorInfo parts[N_PARTS] = {
    [CPU1] = {"1", "CPU1 Temp", "temperature", "C", .limits = CRITICAL_AT(95)},
    [CPU2] = {"2", "CPU2 Temp", "temperature", "C", .limits = CRITICAL_AT(95)},
    [INLET] = {"3", "Inlet Temp", "temperature", "C", .limits = CRITICAL_AT(42)},
    [FAN1] = {"4", "Fan1", "fan", "RPM", .limits = CRITICAL_AT(NAN)},
    [FAN2] = {"5", "Fan2", "fan", "RPM", .limits = CRITICAL_AT(NAN)},
    [FAN3] = {"6", "Fan3", "fan", "RPM", .limits = CRITICAL_AT(NAN)},
    [FAN4] = {"7", "Fan4", "fan", "RPM", .limits = CRITICAL_AT(NAN)},
    [POWER] = {"8", "Pwr Consumption", "power", "W", .limits = CRITICAL_AT(NAN)},
    [RAIL] = {"9", "12V", "voltage", "V", .limits = CRITICAL_AT(NAN)},
    [VCORE] = {"10", "CPU1 Vcore", "voltage", "V", .limits = CRITICAL_AT(NAN)},
    [DISK] = {"11", "HDD Temp", "temperature", "C", .limits = CRITICAL_AT(65)},
};

typedef struct {
    HostModel *model;
    double load;     /* from 0 to 1 */
    bool keeps_load; /* or else jobs come and go */
    double job_ends;
    double air;             /* at its inlet */
    double gain[N_PARTS];   /* a fault multiplies a CPU's rise, a fan's speed or a voltage */
    double offset[N_PARTS]; /* added to a reading; NAN takes the sensor away */
    double forced[N_PARTS]; /* read instead, unless it is NAN */
    double truth[N_PARTS];
    double readings[N_PARTS];
    Health health;
    Health worst;
} Machine;

typedef struct {
    Predictor *predictor;
    Policy policy;
    GRand *random;
    double now;
    double interval;
    size_t count;
    Machine machines[MAX_MACHINES];
    GPtrArray *room_events; /* the reasons, of beginnings and ends */
    Verdict verdict;
} Farm;

static inline double farm_random(const Farm *farm, double low, double high)
{
    return g_rand_double_range(farm->random, low, high);
}

static inline Farm *farm_new(size_t count, double interval, unsigned seed)
{
    Farm *farm = g_new(Farm, 1);
    *farm = (Farm){
        .predictor = predictor_new(),
        .policy = default_policy,
        .random = g_rand_new_with_seed(seed),
        .now = 1.7e9,
        .interval = interval,
        .count = count,
        .room_events = g_ptr_array_new_with_free_func(g_free),
    };
    for (Machine *machine = farm->machines; machine < farm->machines + count; machine++) {
        *machine = (Machine){
            .model = predictor_add_host(farm->predictor, &farm->policy),
            .air = farm_random(farm, 17, 23),
            .truth = {[CPU1] = 40, [CPU2] = 38, [DISK] = 28},
        };
        for (int part = 0; part < N_PARTS; part++) {
            machine->gain[part] = 1;
            machine->forced[part] = NAN;
        }
        host_model_set_sensors(machine->model, "ipmi", parts, N_PARTS);
    }
    return farm;
}

static inline void farm_free(Farm *farm)
{
    verdict_clear(&farm->verdict);
    predictor_free(farm->predictor);
    g_ptr_array_unref(farm->room_events);
    g_rand_free(farm->random);
    g_free(farm);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Farm, farm_free)

static inline void approach(double *value, double goal, double seconds, double lag)
{
    *value = goal + (*value - goal) * exp(-seconds / lag);
}

static inline void machine_live(Machine *machine, double seconds)
{
    double *truth = machine->truth;
    double demand =
        6000 + 2000 * machine->load + 150 * fmax(fmax(truth[CPU1], truth[CPU2]) - 80, 0);
    double airflow = 0;
    for (int fan = FAN1; fan <= FAN4; fan++)
        airflow += (truth[fan] = fmin(demand, 11000) * machine->gain[fan]) / (4 * 7000);

    truth[INLET] = machine->air;
    truth[POWER] = 130 + 190 * machine->load;
    truth[RAIL] = (12.1 - 0.12 * machine->load) * machine->gain[RAIL];
    truth[VCORE] = 0.8 + 0.9 * machine->load;
    double rise = 0.2 * (truth[POWER] - 45) / pow(airflow, 0.6);
    approach(&truth[CPU1], machine->air + rise * machine->gain[CPU1], seconds, 45);
    approach(&truth[CPU2], machine->air + 0.85 * rise * machine->gain[CPU2], seconds, 45);
    approach(&truth[DISK], machine->air + 7 + 9 * machine->load, seconds, 20 * MINUTE);
}

static inline void machine_read(const Farm *farm, Machine *machine)
{
    static const double steps[N_PARTS] = {1, 1, 1, 70, 70, 70, 70, 7, 0.06, 0.01, 1};
    for (int part = 0; part < N_PARTS; part++) {
        double reading = machine->truth[part] / steps[part] + farm_random(farm, -0.7, 0.7);
        machine->readings[part] = isnan(machine->forced[part])
                                      ? round(reading) * steps[part] + machine->offset[part]
                                      : machine->forced[part];
    }
}

static inline void farm_tick(Farm *farm)
{
    farm->now += farm->interval;
    for (Machine *machine = farm->machines; machine < farm->machines + farm->count; machine++) {
        if (!machine->keeps_load && farm->now >= machine->job_ends) {
            machine->load = g_rand_int_range(farm->random, 0, 4) ? farm_random(farm, 0.5, 1) : 0;
            machine->job_ends = farm->now + farm_random(farm, 10 * MINUTE, 5 * HOUR);
        }
        /* The fans need a few turns to find their speed. */
        for (int turn = 0, turns = farm->interval > 10 ? 8 : 1; turn < turns; turn++)
            machine_live(machine, fmin(farm->interval, 30 * MINUTE) / turns);
        machine_read(farm, machine);
        host_model_observe(machine->model, "ipmi", farm->now, machine->readings);
    }
    predictor_compare(farm->predictor, farm->now);
    for (RoomEvent event; predictor_take_room_event(farm->predictor, &event);)
        g_ptr_array_add(farm->room_events, event.reason);
    for (Machine *machine = farm->machines; machine < farm->machines + farm->count; machine++) {
        machine->health = host_model_health(machine->model, farm->now);
        machine->worst = MAX(machine->worst, machine->health);
    }
}

static inline void farm_run(Farm *farm, double seconds)
{
    for (double end = farm->now + seconds; farm->now < end;)
        farm_tick(farm);
}

/* Valid until the next call. */
static inline const Verdict *farm_verdict(Farm *farm, const Machine *machine)
{
    verdict_clear(&farm->verdict);
    farm->verdict = host_model_verdict(machine->model, farm->now);
    return &farm->verdict;
}

static inline void machine_hold_load(Machine *machine, double load)
{
    machine->keeps_load = true;
    machine->load = load;
}

static inline void check_matches(const char *text, const char *pattern)
{
    if (!text || !g_regex_match_simple(pattern, text, 0, 0))
        fail_msg("'%s' does not match '%s'", text ? text : "", pattern);
}

/* Runs the farm, and fails with the reason as soon as any machine is worse than `allowed`. */
static inline void farm_run_within(Farm *farm, double seconds, Health allowed)
{
    for (double end = farm->now + seconds; farm->now < end;) {
        farm_tick(farm);
        for (Machine *machine = farm->machines; machine < farm->machines + farm->count; machine++) {
            if (machine->health > allowed)
                fail_msg("%s, every %g s: %s", health_names[machine->health], farm->interval,
                         farm_verdict(farm, machine)->reason);
        }
    }
}

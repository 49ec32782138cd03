/*
 * A read-only, blocking connection to a BMC, with one question in flight at a time.
 *
 * OpenIPMI logs in, carries the commands and decodes the sensor records (SDRs). Left to itself it
 * also writes, whatever its options: it enables the events of presence sensors, and its reader of
 * the event log may clear the log. So it is let through only to list the sensors, and readings and
 * events are asked for with bmc_ask().
 *
 * OpenIPMI's state is global, so a process can have one Bmc at a time.
 */
#pragma once

#include "common/host_settings.h"

#include <OpenIPMI/ipmiif.h>

typedef struct Bmc Bmc;

/* The BMC itself, or a satellite controller behind it. */
typedef struct {
    uint8_t channel;
    uint8_t address;
    uint8_t lun;
} Owner;

#define BMC_ITSELF ((Owner){.address = 0x20})

typedef enum {
    QUERY_DEVICE_ID,
    QUERY_REPOSITORY, /* of sensor records */
    QUERY_READING,    /* of a sensor number */
    QUERY_THRESHOLDS, /* of a sensor number */
    QUERY_LOG_RECORD, /* of a record id */
} Query;

typedef struct {
    uint8_t code; /* IPMI's completion code: 0 for success */
    size_t size;
    uint8_t data[IPMI_MAX_MSG_LENGTH]; /* what follows the code, padded with zeros */
} Reply;

/* Starts to log in and to list the sensors. */
Bmc *bmc_open(const IpmiSettings *settings, GError **error);
void bmc_close(Bmc *bmc);

/* Everything from now on must end by this time on the monotonic clock. */
void bmc_set_deadline(Bmc *bmc, int64_t deadline_us);

/* After a failure: whether the BMC was answering when time ran out, so that it is worth keeping. */
bool bmc_is_only_slow(const Bmc *bmc);

bool bmc_wait_for_sensors(Bmc *bmc, GError **error);

/* OpenIPMI keeps it to itself when it fails to fetch the records, and has none. */
bool bmc_has_sensor_records(Bmc *bmc);

/* The sensor is valid only during the call. */
void bmc_visit_sensors(Bmc *bmc, ipmi_entity_iterate_sensor_cb visit, void *data);

/* A refusal is a reply like any other. Failure means that the BMC itself is in trouble. */
bool bmc_ask(Bmc *bmc, Owner owner, Query query, unsigned subject, Reply *reply, GError **error);

static inline bool reply_holds(const Reply *reply, size_t size)
{
    return reply->code == 0 && reply->size >= size;
}

static inline bool owner_is_bmc(Owner owner)
{
    return owner.channel == BMC_ITSELF.channel && owner.address == BMC_ITSELF.address;
}

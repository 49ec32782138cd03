/*
 * Follows the BMC's event log (SEL) by keeping the last record seen as a bookmark. It costs one
 * question while nothing happens, however long the log, and outlasts connections. It does no I/O:
 * fetch the record that it wants and hand it the reply, until it has caught up.
 */
#pragma once

#include "dom0d/sensors/ipmi/bmc.h"

/* Numbers of several bytes are little-endian. */
typedef struct __attribute__((packed)) {
    uint16_t id;
    uint8_t type;
    uint32_t time;
    uint8_t generator;
    uint8_t channel_and_lun;
    uint8_t revision;
    uint8_t sensor_type;
    uint8_t sensor_number;
    uint8_t direction_and_reading_type;
    uint8_t data[3];
} LogRecord;

enum {
    LOG_FIRST_RECORD = 0,
    LOG_LAST_RECORD = 0xffff, /* as the next record's id, it means that there is none */
};

/* All zeros to start. */
typedef struct {
    enum {
        LOG_FIND_END,
        LOG_CHECK_BOOKMARK,
        LOG_READ_NEXT,
        LOG_PASS_HISTORY, /* the bookmark has gone */
    } step;
    uint16_t next_id;
    LogRecord bookmark;
} EventLog;

typedef enum {
    LOG_CONTINUE,
    LOG_NEW_RECORD,
    LOG_CAUGHT_UP, /* or refused for now */
} LogProgress;

uint16_t event_log_wanted(const EventLog *log);

/* Takes the reply to QUERY_LOG_RECORD. After LOG_NEW_RECORD, the bookmark is that record. */
LogProgress event_log_take(EventLog *log, const Reply *reply);

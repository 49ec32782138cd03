#include "dom0d/sensors/ipmi/event_log.h"

#include <OpenIPMI/ipmi_err.h>

typedef struct __attribute__((packed)) {
    uint16_t next_id;
    LogRecord record;
} Entry;

uint16_t event_log_wanted(const EventLog *log)
{
    if (log->step == LOG_FIND_END)
        return LOG_LAST_RECORD;
    return log->step == LOG_CHECK_BOOKMARK ? GUINT16_FROM_LE(log->bookmark.id) : log->next_id;
}

/* The log was cleared or has wrapped, and all of it is new; or someone deleted just that record. */
static LogProgress start_over(EventLog *log)
{
    log->step = LOG_PASS_HISTORY;
    log->next_id = LOG_FIRST_RECORD;
    return LOG_CONTINUE;
}

static bool is_history(const LogRecord *record, const LogRecord *bookmark)
{
    return GUINT16_FROM_LE(record->id) < GUINT16_FROM_LE(bookmark->id) &&
           GUINT32_FROM_LE(record->time) <= GUINT32_FROM_LE(bookmark->time);
}

static bool is_bookmark(const EventLog *log, const LogRecord *record)
{
    return memcmp(record, &log->bookmark, sizeof *record) == 0;
}

static LogProgress take_absence(EventLog *log)
{
    if (log->step == LOG_CHECK_BOOKMARK)
        return start_over(log);
    bool empty = log->step == LOG_FIND_END || log->next_id == LOG_FIRST_RECORD;
    if (empty)
        *log = (EventLog){.step = LOG_READ_NEXT, .next_id = LOG_FIRST_RECORD};
    else
        log->step = LOG_CHECK_BOOKMARK;
    return LOG_CAUGHT_UP;
}

static LogProgress take_entry(EventLog *log, const Entry *entry)
{
    if (log->step == LOG_CHECK_BOOKMARK && !is_bookmark(log, &entry->record))
        return start_over(log);

    log->next_id = GUINT16_FROM_LE(entry->next_id);
    bool last = log->next_id == LOG_LAST_RECORD || log->step == LOG_FIND_END;
    bool seen = log->step == LOG_FIND_END || is_bookmark(log, &entry->record);
    bool history = log->step == LOG_PASS_HISTORY && is_history(&entry->record, &log->bookmark);
    if (history && !last)
        return LOG_CONTINUE;

    log->bookmark = entry->record;
    log->step = last ? LOG_CHECK_BOOKMARK : LOG_READ_NEXT;
    if (!seen && !history)
        return LOG_NEW_RECORD;
    return last ? LOG_CAUGHT_UP : LOG_CONTINUE;
}

LogProgress event_log_take(EventLog *log, const Reply *reply)
{
    if (reply->code == IPMI_NOT_PRESENT_CC)
        return take_absence(log);
    if (!reply_holds(reply, sizeof(Entry)))
        return LOG_CAUGHT_UP;
    Entry entry;
    memcpy(&entry, reply->data, sizeof entry);
    return take_entry(log, &entry);
}

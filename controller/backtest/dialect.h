/* An admin's word on what a file cannot say for itself. All zeros leave it to the file. */
#pragma once

#include <glib.h>

typedef enum {
    DATES_UNKNOWN,
    DATES_DAY_FIRST,
    DATES_MONTH_FIRST,
} DateOrder;

typedef struct {
    const char *encoding; /* NULL for UTF-8, or what a byte order mark says */
    char decimal_mark;    /* '.' or ',' */
    DateOrder date_order;
    GTimeZone *zone; /* of times that name none; NULL for UTC */
} Dialect;

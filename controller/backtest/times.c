#include "controller/backtest/times.h"

#include "controller/backtest/cell.h"

#include <math.h>
#include <time.h>

/* Between these lie 1990 and 2200, so that no count of one unit can be taken for another's. */
static const double EARLIEST_FINE_TIME = 631152000;
static const double LATEST_TIME = 7258118400;

/* Days from 1900, which is how spreadsheets count: 1990 to 2100. */
static const double EARLIEST_SERIAL_DAY = 32874;
static const double LATEST_SERIAL_DAY = 73051;

enum {
    EXACT_EXPONENT_FORM = sizeof "1.587747601e9" - 1,
};

static const char *const plain_dates[] = {
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y",  "%d.%m.%y",     "%d %b %Y",    "%d-%b-%Y",
    "%d-%b-%y", "%d/%b/%Y", "%b %d %Y", "%b %d, %Y", "%a, %d %b %Y", "%a %d %b %Y", NULL,
};
static const char *const ordered_dates[][5] = {
    [DATES_DAY_FIRST] = {"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"},
    [DATES_MONTH_FIRST] = {"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"},
};

static bool read_epoch(const char *cell, char decimal_mark, double *time)
{
    double count;
    if (!cell_number(cell, decimal_mark == ',' ? ',' : '.', &count) &&
        !cell_number(cell, decimal_mark == ',' ? '.' : ',', &count))
        return false;
    for (gint64 per_second = 1; per_second <= 1000000000; per_second *= 1000) {
        *time = count / (double)per_second;
        if (*time >= (per_second == 1 ? 0 : EARLIEST_FINE_TIME) && *time < LATEST_TIME)
            return true;
    }
    return false;
}

/* Each take_ function returns what follows its part of the text, or NULL. */
static const char *take_date(const char *text, const char *const *formats, struct tm *date)
{
    for (; *formats; formats++) {
        const char *rest = strptime(text, *formats, date);
        if (rest && date->tm_year >= 70 && !g_ascii_isdigit(*rest))
            return rest + strspn(rest, " ,T_");
    }
    return NULL;
}

static const char *take_clock(const char *text, struct tm *clock, double *fraction)
{
    const char *rest = *text ? strptime(text, "%H:%M", clock) : text;
    if (rest && *rest == ':')
        rest = strptime(rest, ":%S", clock);
    if (!rest)
        return NULL;
    if (*rest == '.' || *rest == ',') {
        int places = 0;
        for (rest++; g_ascii_isdigit(*rest); rest++, places++)
            *fraction = 10 * *fraction + g_ascii_digit_value(*rest);
        *fraction /= pow(10, places);
    }
    if (!*rest)
        return rest;
    rest += g_str_has_prefix(rest, "\u202F") ? strlen("\u202F") : strspn(rest, " ");

    bool afternoon = g_ascii_strncasecmp(rest, "PM", 2) == 0;
    if (!afternoon && g_ascii_strncasecmp(rest, "AM", 2) != 0)
        return rest;
    if (clock->tm_hour > 12)
        return NULL;
    clock->tm_hour = clock->tm_hour % 12 + (afternoon ? 12 : 0);
    return rest + 2 + strspn(rest + 2, " ");
}

/* Takes the zone's offset from the time. Names such as CST mean several zones, and are refused. */
static bool apply_zone(const char *text, GTimeZone *zone, double *time)
{
    if (!*text && zone) {
        gint64 local = (gint64)*time;
        int interval = g_time_zone_adjust_time(zone, G_TIME_TYPE_STANDARD, &local);
        *time -= g_time_zone_get_offset(zone, interval);
    }
    if (!*text || (text[0] == 'Z' && !text[1]))
        return true;
    if (g_str_has_prefix(text, "UTC") || g_str_has_prefix(text, "GMT"))
        text += strlen("UTC");
    struct tm offset = {0};
    const char *rest = *text ? strptime(text, "%z", &offset) : text;
    *time -= (double)offset.tm_gmtoff;
    return rest && (!*rest || g_str_equal(rest, " UTC"));
}

/* By POSIX's formula, from the day of the year that strptime() has worked out. */
static int days_since_epoch(const struct tm *date)
{
    int year = date->tm_year;
    return date->tm_yday + (year - 70) * 365 + (year - 69) / 4 - (year - 1) / 100 +
           (year + 299) / 400;
}

static bool read_date(const char *text, const char *const *formats, GTimeZone *zone, double *time)
{
    struct tm date = {0}, clock = {0};
    double fraction = 0;
    const char *rest = take_date(text, formats, &date);
    rest = rest ? take_clock(rest, &clock, &fraction) : NULL;
    if (!rest || !g_date_valid_dmy(date.tm_mday, date.tm_mon + 1, date.tm_year + 1900))
        return false;

    double hours = 24.0 * days_since_epoch(&date) + clock.tm_hour;
    *time = (hours * 60 + clock.tm_min) * 60 + clock.tm_sec + fraction;
    return apply_zone(rest, zone, time) && *time < LATEST_TIME;
}

/* ISO 8601 has more forms, such as 20200424T170000Z. */
static bool read_iso(const char *text, GTimeZone *zone, double *time)
{
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) date = g_date_time_new_from_iso8601(text, zone ? zone : utc);
    if (!date)
        return false;
    *time = (double)g_date_time_to_unix(date) + g_date_time_get_microsecond(date) / 1e6;
    return *time >= 0 && *time < LATEST_TIME;
}

/* NAN if the text is no time, with day and month in that order. */
static double read_calendar(const char *text, DateOrder order, GTimeZone *zone)
{
    double time;
    bool read = read_date(text, ordered_dates[order], zone, &time) ||
                read_date(text, plain_dates, zone, &time) || read_iso(text, zone, &time);
    return read ? time : NAN;
}

bool time_parse(const char *cell, const Dialect *dialect, double *time, GError **error)
{
    if (!strchr(cell, ':') && read_epoch(cell, dialect->decimal_mark, time))
        return !strchr(cell, 'E') || strlen(cell) >= EXACT_EXPONENT_FORM ||
               fail(error, "a spreadsheet has rounded the time %.60s: export it as a whole number",
                    cell);
    *time = read_calendar(cell, dialect->date_order, dialect->zone);
    if (!isnan(*time))
        return true;

    bool has_doubt = !isnan(read_calendar(cell, DATES_DAY_FIRST, NULL)) ||
                     !isnan(read_calendar(cell, DATES_MONTH_FIRST, NULL));
    if (has_doubt && dialect->date_order == DATES_UNKNOWN)
        return fail(error, "'%.60s' may have the day or the month first: give --dates dmy or mdy",
                    cell);
    if (has_doubt)
        return fail(error, "'%.60s' does not have the %s first, as the other dates do", cell,
                    dialect->date_order == DATES_DAY_FIRST ? "day" : "month");
    return fail(error, "'%.60s' is not a time: write epoch seconds, or as 2020-04-24T17:00:00Z",
                cell);
}

char *time_format(double time, GTimeZone *zone)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc((gint64)time);
    g_autoptr(GDateTime) local = zone ? g_date_time_to_timezone(utc, zone) : g_date_time_ref(utc);
    return g_date_time_format(local, "%F %T");
}

static DateOrder find_date_order(const Sheet *sheet)
{
    g_auto(SheetRow) row = sheet_rows(sheet);
    while (sheet_next(&row, NULL)) {
        const char *cell = row.cells[sheet->time_column];
        bool day_first = !isnan(read_calendar(cell, DATES_DAY_FIRST, NULL));
        bool month_first = !isnan(read_calendar(cell, DATES_MONTH_FIRST, NULL));
        if (day_first != month_first)
            return day_first ? DATES_DAY_FIRST : DATES_MONTH_FIRST;
    }
    return DATES_UNKNOWN;
}

bool time_reader_read(TimeReader *reader, const SheetRow *row, double *time, GError **error)
{
    const char *cell = row->cells[row->sheet->time_column];
    if (!*cell)
        return sheet_fail(row, error, "the row has no time");
    bool is_new = !g_str_equal(cell, reader->last_cell);
    if (is_new && !time_parse(cell, &reader->dialect, &reader->last_time, NULL)) {
        if (reader->dialect.date_order == DATES_UNKNOWN)
            reader->dialect.date_order = find_date_order(row->sheet);
        g_autoptr(GError) cause = NULL;
        if (!time_parse(cell, &reader->dialect, &reader->last_time, &cause))
            return sheet_fail(row, error, "%s", cause->message);
    }
    if (is_new)
        g_strlcpy(reader->last_cell, cell, sizeof reader->last_cell);
    *time = reader->last_time;

    reader->counts_seconds |= *time < EARLIEST_SERIAL_DAY || *time > LATEST_SERIAL_DAY;
    return reader->counts_seconds || *time == floor(*time) ||
           sheet_fail(row, error,
                      "%.60s looks like a spreadsheet's count of days: format it as a date", cell);
}

#include "controller/backtest/report.h"

#include "common/table.h"
#include "common/text.h"
#include "controller/backtest/times.h"

#include <stdio.h>

static char *when(const Report *report, double time)
{
    return time_format(time, report->history->options.dialect.zone);
}

static char *duration_if_known(double seconds)
{
    return isnan(seconds) ? NULL : text_duration(seconds);
}

static void print_paragraph(const Table *table)
{
    table_print(table);
    putchar('\n');
}

static void add_column(Table *table, const Column *column)
{
    const Meaning *meaning = &column->meaning;
    const Nature *nature = meaning->nature;
    if (column->holds_text || !nature->kind) {
        table_add(table, column->name, column->holds_text ? "text" : nature->word, NULL,
                  "left out");
        return;
    }
    g_autofree char *note = NULL;
    if (!isnan(nature->critical))
        note = g_strdup_printf("critical at %g %s, unless a rule says otherwise", nature->critical,
                               nature->unit);
    table_add(table, column->name, nature->word,
              meaning->unit ? meaning->unit->symbol : nature->unit, note);
}

static void print_columns(const GPtrArray *columns)
{
    g_autoptr(Table) table = table_new("COLUMN", "READ AS", "UNIT", "NOTE", NULL);
    for (size_t i = 0; i < columns->len; i++)
        add_column(table, columns->pdata[i]);
    table_print(table);
    puts("Correct any of these with --kind 'COLUMN=KIND'.\n");
}

static void print_alarms(const Report *report)
{
    g_autoptr(Table) table = table_new("TIME", "HOST", "LEVEL", "LASTED", "REASON", NULL);
    for (size_t i = 0; i < report->replay->alarms->len; i++) {
        const Alarm *alarm = report->replay->alarms->pdata[i];
        g_autofree char *time = when(report, alarm->time);
        g_autofree char *lasted = duration_if_known(alarm->until - alarm->time);
        table_add(table, time, alarm->host->name, health_names[alarm->verdict.health],
                  lasted ? lasted : "to the end", alarm->verdict.reason);
    }
    print_paragraph(table);
}

static void print_room_alarms(const Report *report)
{
    g_autoptr(Table) table = table_new("TIME", "ROOM EVENT", NULL);
    for (size_t i = 0; i < report->replay->room_alarms->len; i++) {
        const RoomAlarm *alarm = report->replay->room_alarms->pdata[i];
        g_autofree char *time = when(report, alarm->time);
        table_add(table, time, alarm->reason);
    }
    print_paragraph(table);
}

static void print_failures(const Report *report)
{
    g_autoptr(Table) table = table_new("FAILURE", "HOST", "OUTCOME", "WARNING", NULL);
    for (size_t i = 0; i < report->failures->len; i++) {
        const Failure *failure = &g_array_index(report->failures, Failure, i);
        g_autofree char *time = when(report, failure->time);
        g_autofree char *outcome =
            g_strdelimit(g_strdup(failure_outcome_names[failure->outcome]), "_", ' ');
        g_autofree char *warning = duration_if_known(failure->warning);
        table_add(table, time, failure->host, outcome, warning);
    }
    print_paragraph(table);
}

static void print_summary(const Report *report)
{
    const Replay *replay = report->replay;
    GTimeZone *zone = report->history->options.dialect.zone;
    double host_days = report_host_seconds(report) / 86400;
    g_autofree char *from = when(report, replay->first_reading);
    g_autofree char *to = when(report, replay->last_reading);
    printf("History:    %s to %s, %s\n", from, to, zone ? g_time_zone_get_identifier(zone) : "UTC");
    printf("Hosts:      %u, with %" G_GUINT64_FORMAT " samples in %.1f host-days\n",
           replay->hosts->len, replay->samples, host_days);
    for (Health level = HEALTH_SUSPECT; level < N_LEVELS; level++) {
        size_t count = replay->episodes[level];
        printf("%-11s %zu episode%s", level == HEALTH_SUSPECT ? "Suspect:" : "Failing:", count,
               count == 1 ? "" : "s");
        if (count > 0 && host_days > 0)
            printf(" (%.1f per 1,000 host-days)", 1000 * (double)count / host_days);
        printf(", %.3f%% of host time\n", 100 * report_time_share(report, level));
    }
    printf("Room:       %u event%s\n", replay->room_alarms->len,
           replay->room_alarms->len == 1 ? "" : "s");
}

static void print_ratio(const char *label, double ratio, size_t part, size_t rest)
{
    if (isnan(ratio))
        printf("%-11s unknown: 0 of 0", label);
    else
        printf("%-11s %.2f: %zu of %zu", label, ratio, part, part + rest);
}

static void print_score(const Score *score)
{
    const size_t *outcomes = score->outcomes;
    g_autofree char *window = text_duration(score->window);
    g_autofree char *median = duration_if_known(score->median_warning);
    print_ratio("Precision:", score->precision, score->true_alarms, score->false_alarms);
    printf(" failing alarms came within %s before a failure\n", window);
    print_ratio("Recall:", score->recall, outcomes[FAILURE_PREDICTED], outcomes[FAILURE_MISSED]);
    puts(" failures had such an alarm");
    if (median)
        printf("Warning:    %s, the median of those\n", median);
    if (outcomes[FAILURE_UNKNOWN_HOST] || outcomes[FAILURE_OUTSIDE_HISTORY])
        printf("Not scored: %zu on unknown hosts, %zu outside the history\n",
               outcomes[FAILURE_UNKNOWN_HOST], outcomes[FAILURE_OUTSIDE_HISTORY]);
}

void report_print(const Report *report)
{
    if (report->history->columns->len)
        print_columns(report->history->columns);
    if (report->replay->alarms->len)
        print_alarms(report);
    if (report->replay->room_alarms->len)
        print_room_alarms(report);
    if (report->failures && report->failures->len)
        print_failures(report);
    print_summary(report);
    if (report->failures)
        print_score(&report->score);
}

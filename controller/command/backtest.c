/* `lifeboat backtest`, which needs no controller and changes no file. */
#include "controller/command/command.h"

#include "common/text.h"
#include "controller/backtest/report.h"
#include "controller/backtest/times.h"

#include <stdio.h>

typedef struct {
    HistoryOptions history;
    double window;
} Request;

static void request_clear(Request *request)
{
    g_clear_pointer(&request->history.dialect.zone, g_time_zone_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static bool read_dialect(const Invocation *invocation, Dialect *dialect, GError **error)
{
    static const char *const orders[] = {"dmy", "mdy", NULL};
    static const char *const marks[] = {"point", "comma", ".", ",", NULL};
    int order = text_index(orders, invocation->dates, -1);
    int mark = text_index(marks, invocation->decimal, -1);
    if (invocation->dates && order < 0)
        return fail(error, "--dates takes dmy or mdy");
    if (invocation->decimal && mark < 0)
        return fail(error, "--decimal takes point or comma");
    if (invocation->zone && !(dialect->zone = g_time_zone_new_identifier(invocation->zone)))
        return fail(error, "'%s' is not a zone, as Europe/Paris and +02:00 are", invocation->zone);

    dialect->encoding = invocation->encoding;
    dialect->date_order = order < 0 ? DATES_UNKNOWN : DATES_DAY_FIRST + order;
    dialect->decimal_mark = mark < 0 ? 0 : ".,"[mark % 2];
    return true;
}

static bool read_bound(const char *option, const char *text, const Dialect *dialect, double *time,
                       GError **error)
{
    if (!text || time_parse(text, dialect, time, error))
        return true;
    g_prefix_error(error, "%s: ", option);
    return false;
}

static bool read_window(const char *text, double *window, GError **error)
{
    static const char *const units[] = {"", "s", "m", "min", "h", "d", NULL};
    static const double seconds[] = {1, 1, 60, 60, 3600, 86400};
    char *rest;
    double count = g_ascii_strtod(text, &rest);
    int unit = text_index(units, rest + strspn(rest, " "), -1);
    *window = unit < 0 ? NAN : count * seconds[unit];
    return (*window > 0 && *window < G_MAXINT) ||
           fail(error, "--window takes a duration, as in 90s, 30min, 24h or 7d");
}

static bool read_request(const Invocation *invocation, Request *request, GError **error)
{
    HistoryOptions *options = &request->history;
    options->kinds = invocation->kinds;
    return read_dialect(invocation, &options->dialect, error) &&
           read_bound("--from", invocation->from, &options->dialect, &options->from, error) &&
           read_bound("--to", invocation->to, &options->dialect, &options->to, error) &&
           (options->from <= options->to || fail(error, "--from is after --to")) &&
           (!invocation->window || invocation->failures ||
            fail(error, "--window goes with --failures")) &&
           read_window(invocation->window ? invocation->window : "24h", &request->window, error);
}

static void print_warnings(const GPtrArray *warnings)
{
    for (size_t i = 0; i < warnings->len; i++) {
        g_autofree char *line = text_printable(warnings->pdata[i]);
        fprintf(stderr, "warning: %s\n", line);
    }
}

static bool run_backtest(const Invocation *invocation, const Request *request, GError **error)
{
    g_autoptr(Settings) settings =
        invocation->config ? settings_load(invocation->config, error) : replay_shipped_settings();
    if (!settings)
        return false;
    g_autoptr(GArray) failures = NULL;
    if (invocation->failures &&
        !(failures = failures_load(invocation->failures, &request->history.dialect, error)))
        return false;
    g_autoptr(History) history = history_load(invocation->operands, &request->history, error);
    if (!history)
        return false;
    print_warnings(history->warnings);
    g_autoptr(Replay) replay = replay_run(history->tracks, settings, NULL, NULL, error);
    if (!replay)
        return false;
    /* "No alarms" would be taken for good news. */
    if (replay->samples == 0)
        return fail(error, "%s holds no readings%s", invocation->operands[0],
                    invocation->from || invocation->to ? " in that period" : "");

    Report report = {.history = history, .replay = replay, .failures = failures};
    if (failures)
        report.score = score_replay(replay, failures, request->window);
    g_autoptr(json_t) json = invocation->json ? report_to_json(&report) : NULL;
    if (json)
        print_json(json);
    else
        report_print(&report);
    return true;
}

int backtest(const Invocation *invocation)
{
    g_auto(Request) request = {.history = WHOLE_HISTORY};
    g_autoptr(GError) error = NULL;
    if (!read_request(invocation, &request, &error)) {
        command_failure(invocation, error);
        return EXIT_USAGE;
    }
    return run_backtest(invocation, &request, &error) ? EXIT_SUCCESS
                                                      : command_failure(invocation, error);
}

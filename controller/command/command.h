/* The `lifeboat` command. Each subcommand is a function that returns the exit status. */
#pragma once

#include "common/json.h"
#include "common/process.h"

enum {
    EXIT_UNREACHABLE = 3, /* the controller did not answer */
    EXIT_ATTENTION = 4,   /* from `status` and `readiness`: something needs an admin */
};

/* What the command line said. A subcommand sees only the options that it declares. */
typedef struct {
    char **operands;
    gboolean json;
    char *controller;
    char *credential;
    char *directory;
    char *note;
    char *host;
    char *from;
    char *to;
    char *config;
    char *failures;
    char *window;
    char **kinds;
    char *zone;
    char *dates;
    char *decimal;
    char *encoding;
    int limit;
    double bandwidth; /* NAN unless given */
    gboolean force;
    gboolean follow;
    gboolean no_wait;
    gboolean confirm;
    gboolean new_hardware;
} Invocation;

typedef int Subcommand(const Invocation *invocation);

/* output.c */
void print_json(const json_t *value);

/* Whatever the hosts called their guests and sensors, it stays one line of plain text. */
void print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* For a table's cell: a whole number with its unit, or NULL if the member is no number. */
char *figure_text(const json_t *object, const char *key, const char *unit);
char *local_time(double epoch);

static inline bool is(const json_t *object, const char *key, const char *value)
{
    return g_strcmp0(json_text(object, key), value) == 0;
}

/* Says why, with --json on standard output too, and returns EXIT_FAILURE. */
int command_failure(const Invocation *invocation, const GError *error);

/* show.c */
Subcommand show_status, show_hosts, show_guests, show_moves, show_why, show_readiness, show_events;

/* plans.c */
void print_move_table(json_t *moves, size_t first);
void print_plan(json_t *plan);
void print_readiness(json_t *reply);
void print_readiness_by_guest(json_t *reply);
bool move_has_outcome(const json_t *move);

/* Since it was ordered, which for a stage is when it was finished. */
double move_seconds(const json_t *move);

/* Where a move that has no outcome yet stands. */
char *describe_progress(const json_t *move);

/* act.c */
Subcommand act_drain, act_resume, act_repaired, act_pause, act_reload;
Subcommand act_migrate, act_cancel, act_settle;

/* setup.c */
Subcommand setup_init, setup_enrol, setup_check_config;

/* backtest.c */
Subcommand backtest;

/* client.c: both take the arguments. On failure they say why, and leave the exit status in *status.
 */
json_t *client_get(const Invocation *invocation, const char *call, json_t *arguments, int *status);
json_t *client_post(const Invocation *invocation, const char *call, json_t *arguments, int *status);

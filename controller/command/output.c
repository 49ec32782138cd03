#include "controller/command/command.h"

#include "common/text.h"

#include <stdio.h>

void print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_COMPACT | JSON_REAL_PRECISION(13));
    putchar('\n');
}

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = text_printable(text);
    puts(line);
    fflush(stdout);
}

char *figure_text(const json_t *object, const char *key, const char *unit)
{
    json_t *value = json_object_get(object, key);
    return json_is_number(value) ? g_strdup_printf("%.0f%s", json_number_value(value), unit) : NULL;
}

char *local_time(double epoch)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local((gint64)epoch);
    return time ? g_date_time_format(time, "%F %T") : g_strdup("?");
}

int command_failure(const Invocation *invocation, const GError *error)
{
    if (invocation->json) {
        g_autofree char *cause = g_utf8_make_valid(error->message, -1);
        g_autoptr(json_t) failure = json_pack("{s:s}", "error", cause);
        print_json(failure);
    }
    return process_failure(error);
}

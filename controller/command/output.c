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

int command_failure(const Invocation *invocation, const GError *error)
{
    if (invocation->json) {
        g_autofree char *cause = g_utf8_make_valid(error->message, -1);
        g_autoptr(json_t) failure = json_pack("{s:s}", "error", cause);
        print_json(failure);
    }
    return process_failure(error);
}

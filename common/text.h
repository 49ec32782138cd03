/* Text for people. Results are the caller's to free. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* One line that cannot steer a terminal or forge a log entry. */
char *text_printable(const char *text);

/* "45 s", "12 min", "3.5 h", "2 days". */
char *text_duration(double seconds);

/* Small jobs on strings. Strings that are returned are the caller's to free. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* One line that cannot steer a terminal or forge a log entry. */
char *text_printable(const char *text);

/* "45 s", "12 min", "3.5 h", "2 days". */
char *text_duration(double seconds);

/* Strings by name, in order. It owns both. */
GTree *text_table_new(void);

/* Replaces an owned string with a copy, and says whether that changed it. Either may be NULL. */
bool text_replace(char **owned, const char *text);

/* The place of a name in a list that ends in NULL, or `fallback`. */
int text_index(const char *const *names, const char *name, int fallback);

/* Aligned columns for people. */
#pragma once

#include <glib.h>

typedef struct Table Table;

Table *table_new(const char *heading, ...) G_GNUC_NULL_TERMINATED;
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* One string for each column, copied. NULL or "" shows as "-", except in the last column. */
void table_add(Table *table, ...);
void table_print(const Table *table);

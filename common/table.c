#include "common/table.h"

#include "common/text.h"

#include <stdio.h>

struct Table {
    unsigned columns;
    GPtrArray *cells; /* row by row, headings first */
};

Table *table_new(const char *heading, ...)
{
    Table *table = g_new0(Table, 1);
    table->cells = g_ptr_array_new_with_free_func(g_free);
    va_list headings;
    va_start(headings, heading);
    for (; heading; heading = va_arg(headings, const char *))
        g_ptr_array_add(table->cells, g_strdup(heading));
    va_end(headings);
    table->columns = table->cells->len;
    return table;
}

void table_free(Table *table)
{
    g_ptr_array_unref(table->cells);
    g_free(table);
}

void table_add(Table *table, ...)
{
    va_list cells;
    va_start(cells, table);
    for (unsigned column = 1; column <= table->columns; column++) {
        const char *text = va_arg(cells, const char *);
        if (!text || !*text)
            text = column < table->columns ? "-" : "";
        g_ptr_array_add(table->cells, text_printable(text));
    }
    va_end(cells);
}

void table_print(const Table *table)
{
    g_autofree long *widths = g_new0(long, table->columns);
    for (unsigned i = 0; i < table->cells->len; i++) {
        long width = g_utf8_strlen(table->cells->pdata[i], -1);
        widths[i % table->columns] = MAX(widths[i % table->columns], width);
    }

    g_autoptr(GString) line = g_string_new(NULL);
    for (unsigned i = 0; i < table->cells->len; i++) {
        const char *text = table->cells->pdata[i];
        int gap = widths[i % table->columns] - g_utf8_strlen(text, -1) + 2;
        g_string_append_printf(line, "%s%*s", text, gap, "");
        if ((i + 1) % table->columns == 0) {
            puts(g_strchomp(line->str));
            g_string_truncate(line, 0);
        }
    }
}

#include "controller/backtest/readings.h"

#include "controller/backtest/cell.h"

/* In a column that may be of names, "2.5in" tells nothing. */
static bool is_reading(const char *cell, const Column *column, char decimal_mark, double *number)
{
    const char *suffix = cell_leading_number(cell, decimal_mark, number);
    return suffix && (column_is_sensor(column) || !*suffix || strchr(suffix, '%'));
}

/* What "1,234" means is a matter of the whole file: one number that leaves no doubt settles it. */
static char mark_shown_by(const char *cell, const Column *column)
{
    double with_point, with_comma;
    bool point = is_reading(cell, column, '.', &with_point);
    bool comma = is_reading(cell, column, ',', &with_comma);
    if (point != comma)
        return point ? '.' : ',';

    /* No temperature or voltage runs to thousands. */
    const Meaning *meaning = &column->meaning;
    bool is_small =
        strpbrk(meaning->nature->unit, "CV") && (!meaning->unit || meaning->unit->scale > 0.001);
    if (!point || with_point == with_comma || !is_small)
        return 0;
    return fabs(with_point) < fabs(with_comma) ? '.' : ',';
}

static char find_decimal_mark(const RowReader *reader, const Sheet *sheet)
{
    g_auto(SheetRow) row = sheet_rows(sheet);
    while (sheet_next(&row, NULL)) {
        for (size_t i = 0; i < reader->fields->len; i++) {
            const Field *field = &g_array_index(reader->fields, Field, i);
            char mark = mark_shown_by(row.cells[field->cell], field->column);
            if (mark)
                return mark;
        }
    }
    return 0;
}

static bool settle_decimal_mark(RowReader *reader, const SheetRow *row, const char *number,
                                GError **error)
{
    reader->decimal_mark = find_decimal_mark(reader, row->sheet);
    if (!reader->decimal_mark && row->sheet->delimiter == ',' && !strchr(number, ','))
        reader->decimal_mark = '.';
    return reader->decimal_mark ||
           sheet_fail(
               row, error,
               "%.60s may have decimals or thousands: give --decimal point or --decimal comma",
               number);
}

static const Unit *unit_of_suffix(const RowReader *reader, Field *field, const char *suffix)
{
    if (!g_str_equal(suffix, field->last_suffix)) {
        field->last_unit = naming_unit(reader->naming, field->column->meaning.nature, suffix);
        g_strlcpy(field->last_suffix, suffix, sizeof field->last_suffix);
    }
    return field->last_unit;
}

static bool note_text(Field *field, const SheetRow *row)
{
    if (!field->text_line) {
        field->text_line = row->line;
        g_strlcpy(field->text, row->cells[field->cell], sizeof field->text);
    }
    return true;
}

/* For a cell that is not simply a number. */
static bool read_odd_cell(RowReader *reader, Field *field, const SheetRow *row, double *value,
                          GError **error)
{
    const char *cell = row->cells[field->cell];
    if (cell_is_absent(cell))
        return true;

    double number;
    const char *suffix = cell_leading_number(cell, '.', &number);
    if (!suffix)
        suffix = cell_leading_number(cell, ',', &number);
    Meaning meaning = field->column->meaning;
    if (!suffix || (*suffix && !(meaning.unit = unit_of_suffix(reader, field, suffix))))
        return note_text(field, row);

    if (!reader->decimal_mark && strpbrk(cell, ".,") &&
        !settle_decimal_mark(reader, row, cell, error))
        return false;
    if (!cell_leading_number(cell, reader->decimal_mark, &number)) {
        if (!column_is_sensor(field->column))
            return note_text(field, row);
        return sheet_fail(row, error, "%.60s does not go with the decimal %s of the other numbers",
                          cell, reader->decimal_mark == '.' ? "point" : "comma");
    }
    *value = meaning_convert(meaning, number);
    field->has_numbers = true;
    return true;
}

bool row_reader_read(RowReader *reader, const SheetRow *row, double *values, GError **error)
{
    for (size_t i = 0; i < reader->fields->len; i++) {
        Field *field = &g_array_index(reader->fields, Field, i);
        const char *cell = row->cells[field->cell];
        double number;
        if (!*cell)
            continue;
        if (cell_number(cell, reader->decimal_mark, &number)) {
            values[field->sensor] = meaning_convert(field->column->meaning, number);
            field->has_numbers = true;
        } else if (!read_odd_cell(reader, field, row, &values[field->sensor], error)) {
            return false;
        }
    }
    return true;
}

#include "controller/backtest/readings.h"

/* What "1,234" means is a matter of the whole file: one number that leaves no doubt settles it. */
static char mark_shown_by(Cell cell, const Column *column)
{
    cell_take_unit(&cell);
    double with_point, with_comma;
    bool point = cell_number(cell, '.', &with_point);
    bool comma = cell_number(cell, ',', &with_comma);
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

static char find_decimal_mark(const RowReader *reader, const CsvFile *file)
{
    g_auto(CsvRow) row = csv_rows(file);
    while (csv_next(&row, NULL)) {
        for (size_t i = 0; i < reader->fields->len; i++) {
            const Field *field = &g_array_index(reader->fields, Field, i);
            char mark = mark_shown_by(row.cells[field->cell], field->column);
            if (mark)
                return mark;
        }
    }
    return 0;
}

static bool settle_decimal_mark(RowReader *reader, const CsvRow *row, Cell number, GError **error)
{
    reader->decimal_mark = find_decimal_mark(reader, row->file);
    if (!reader->decimal_mark && row->file->delimiter == ',' &&
        !memchr(number.text, ',', number.length))
        reader->decimal_mark = '.';
    return reader->decimal_mark ||
           csv_fail(row, error,
                    "%.*s may have decimals or thousands: give --decimal point or --decimal comma",
                    CELL_EXCERPT(number));
}

static const Unit *unit_of_suffix(const RowReader *reader, Field *field, Cell suffix)
{
    if (!field->last_suffix.text || !cell_equal(suffix, field->last_suffix)) {
        g_autofree char *text = cell_string(suffix);
        field->last_unit = naming_unit(reader->naming, field->column->meaning.nature, text);
        field->last_suffix = suffix;
    }
    return field->last_unit;
}

static bool note_text(Field *field, const CsvRow *row)
{
    if (!field->text_line) {
        field->text_line = row->line;
        field->text = row->cells[field->cell];
    }
    return true;
}

/* For a cell that is not simply a number. */
static bool read_odd_cell(RowReader *reader, Field *field, const CsvRow *row, double *value,
                          GError **error)
{
    Cell cell = row->cells[field->cell];
    if (cell_is_absent(cell))
        return true;

    Cell suffix = cell_take_unit(&cell);
    Meaning meaning = field->column->meaning;
    double number;
    if (!cell_number(cell, '.', &number) && !cell_number(cell, ',', &number))
        return note_text(field, row);
    if (suffix.length && !(meaning.unit = unit_of_suffix(reader, field, suffix)))
        return note_text(field, row);
    if (!reader->decimal_mark && !cell_number(cell, 0, &number) &&
        !settle_decimal_mark(reader, row, cell, error))
        return false;
    if (!cell_number(cell, reader->decimal_mark, &number))
        return csv_fail(row, error, "%.*s does not go with the decimal %s of the other numbers",
                        CELL_EXCERPT(cell), reader->decimal_mark == '.' ? "point" : "comma");
    *value = meaning_convert(meaning, number);
    field->has_numbers = true;
    return true;
}

bool row_reader_read(RowReader *reader, const CsvRow *row, double *values, GError **error)
{
    for (size_t i = 0; i < reader->fields->len; i++) {
        Field *field = &g_array_index(reader->fields, Field, i);
        Cell cell = row->cells[field->cell];
        double number;
        if (cell.length == 0)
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

#include "api/calls.h"

#include "base/sizes.h"
#include "kernels/io/tables.h"
#include "model/interface.h"
#include "table/cells.h"

#include <stdio.h>

#define NAME_OF(net, column) (fpi_model_column_name(&(net)->model, column).string)

static fp_status refuse_rounded(const fp_network *net, size_t column) {
    return FPI_FAIL(
        FWDPROP_ERROR_ARGUMENT,
        fpi_model_is_text(&net->model, column)
            ? "%s takes text, but is given numbers; pass a table with that column as text"
            : "%s has ids that float32 can't tell apart; pass it as int64 or float64",
        NAME_OF(net, column));
}

static fp_status check_types(const fp_network *net, const fp_table *table) {
    if (table == NULL) {
        return refuse_rounded(net, net->inputs.beyond_float32);
    }
    const bool is_sparse = fpi_table_sparse_block(table) != NULL;
    for (size_t i = 0, column = 0; i < table->blocks.count; i++) {
        const bool is_rounded = fpi_block_is_rounded(table, &table->blocks.items[i]);
        for (size_t left = table->blocks.items[i].width; left > 0; left--, column++) {
            if ((is_rounded && net->inputs.columns[column].has_large_ids) ||
                (is_sparse && fpi_model_is_text(&net->model, column))) {
                return refuse_rounded(net, column);
            }
        }
    }
    return FWDPROP_OK;
}

typedef struct {
    char string[128];
} shown_cell;

static shown_cell show(const fpi_cell *cell) {
    enum { LONGEST = 80 };
    shown_cell shown = {"a missing value"};
    if (cell->kind == FPI_CELL_TEXT) {
        size_t length = fpi_min(cell->length, LONGEST);
        while (length > 0 && length < cell->length && (cell->text[length] & 0xc0) == 0x80) {
            length--;
        }
        (void)snprintf(shown.string, sizeof shown.string, "\"%.*s%s\"", (int)length, cell->text,
                       length < cell->length ? "..." : "");
    } else if (!isnan(cell->number)) {
        (void)snprintf(shown.string, sizeof shown.string, "%.16g", cell->number);
    }
    return shown;
}

static void read_cell(const fp_table *table, size_t row, size_t column, fpi_cell *cell) {
    const fpi_block *block = fpi_table_find(table, &column);
    fpi_cell_read(table, block, row, column, cell);
}

static fp_status explain_cell(const fp_network *net, const fp_table *table, size_t row,
                              size_t column) {
    const size_t number = table->first_row_number + row;
    if (fpi_table_sparse_block(table) != NULL) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "sparse row %zu has an offset or a column that is out of range", number);
    }
    fpi_cell cell;
    read_cell(table, row, column, &cell);
    return cell.kind == FPI_CELL_BROKEN
               ? FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                          "%s has an offset or an index that is out of range in row %zu",
                          NAME_OF(net, column), number)
               : FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "%s takes %s, but has %s in row %zu",
                          NAME_OF(net, column), cell.kind == FPI_CELL_TEXT ? "numbers" : "text",
                          show(&cell).string, number);
}

static shown_cell fault_of(const fpi_step *step, double number) {
    if (step->mapping != NULL) {
        return (shown_cell){"is not among its categories"};
    }
    if (floor(number) != number) {
        return (shown_cell){"is not a whole number"};
    }
    if (step->kind == FPI_STEP_LOOKUP && fabs(number) >= (double)step->weights->inputs) {
        shown_cell fault;
        (void)snprintf(fault.string, sizeof fault.string, "is outside a table of %zu",
                       step->weights->inputs);
        return fault;
    }
    return step->in_float64 && (step->kind == FPI_STEP_LOOKUP || fabs(number) < step->limit)
               ? (shown_cell){"float32 may have rounded; pass the input as int64 or float64"}
               : (shown_cell){"is too large for the model's integer arithmetic to be exact"};
}

static fp_status explain(const fp_network *net, const fpi_table_tile *from, fpi_failure failure) {
    const fp_table *table = from != NULL ? from->table : NULL;
    const size_t row = failure.row + (from != NULL ? from->first_row : 0);
    if (failure.instruction == NULL && table != NULL) {
        return explain_cell(net, table, row, failure.column);
    }
    const size_t step = (size_t)(failure.instruction - net->plan.instructions);
    const fpi_sources *sources = &net->inputs.sources;
    const size_t column =
        fpi_origin_of(
            &net->model, sources,
            fpi_operand_source(sources, net->model.steps[step].operands[0], failure.column))
            .column;
    fpi_cell cell = {.number = failure.number};
    if (table != NULL && column != FPI_NO_COLUMN && fpi_model_is_text(&net->model, column)) {
        read_cell(table, row, column, &cell);
    }
    return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "%s has %s in row %zu, which %s",
                    column != FPI_NO_COLUMN ? NAME_OF(net, column) : "a computed column",
                    show(&cell).string, row + (table != NULL ? table->first_row_number : 0),
                    fault_of(&net->model.steps[step], failure.number).string);
}

fp_status fpi_network_run(const fp_network *net, const fpi_call *call) {
    if (net->inputs.beyond_float32 != FPI_NO_COLUMN &&
        call->policy != &net->policies[FPI_TASK_DECIDE]) {
        FPI_TRY(check_types(net, call->table != NULL ? call->table->table : NULL));
    }
    fpi_failure failure;
    const fp_status status = fpi_run(call, &failure);
    if (status != FWDPROP_ERROR_ARGUMENT) {
        return status;
    }
    const fpi_host_modes modes = fpi_standard_modes_enter();
    const fp_status explained = explain(net, call->table, failure);
    fpi_standard_modes_leave(&modes);
    return explained;
}

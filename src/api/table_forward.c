/* Running a network on a table. */
#include "api/calls.h"
#include "base/sizes.h"
#include "kernels/io/tables.h"

static fp_status check_rows(const fp_network *net, const fp_table *table, size_t first_row,
                            size_t rows) {
    FPI_REQUIRE_POINTER(net);
    FPI_REQUIRE_POINTER(table);
    if (first_row > table->rows || rows > table->rows - first_row) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "the table has %zu rows, not %zu from row %zu on",
                        table->rows, rows, first_row);
    }
    /* Without rows, the length of a column's lists is unknown. */
    if (table->width != net->model.input_width && table->rows > 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "the network takes %zu columns, but the table has %zu",
                        net->model.input_width, table->width);
    }
    return FWDPROP_OK;
}

static fpi_table_tile source_of(const fp_network *net, const fp_table *table, size_t first_row) {
    return (fpi_table_tile){
        .table = table, .model = &net->model, .inputs = &net->inputs, .first_row = first_row};
}

/* The rows as fp_forward_strided would take them, if they can be read so; else without data. */
static fpi_matrix matrix_of(const fpi_table_tile *from) {
    const fpi_block *block = from->table->blocks.items;
    const ptrdiff_t size = sizeof(float);
    const uintptr_t places =
        (uintptr_t)block->data | (uintptr_t)block->row_stride | (uintptr_t)block->column_stride;
    if (from->table->blocks.count > 1 || !fpi_block_is_bare(block) ||
        block->type != FWDPROP_FLOAT32 || places % sizeof(float) != 0 ||
        from->model->is_text != NULL || from->y != NULL) {
        return (fpi_matrix){0};
    }
    const char *first = block->data + (ptrdiff_t)from->first_row * block->row_stride;
    return (fpi_matrix){(float *)first,
                        from->table->rows > 1 ? block->row_stride / size : (ptrdiff_t)block->width,
                        block->width > 1 ? block->column_stride / size : 1};
}

/* Sets `*end` to the address after the array, which may be NULL. */
static fp_status measure(const char *name, const void *array, size_t rows, size_t width,
                         size_t size, uintptr_t *end) {
    size_t bytes = 0;
    if ((uintptr_t)array % size != 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "%s is not aligned to %zu bytes", name, size);
    }
    if (array != NULL &&
        (!fpi_checked_mul(rows, width * size, &bytes) || bytes > PTRDIFF_MAX / 2)) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "the size of %s overflows: %zu rows of %zu columns",
                        name, rows, width);
    }
    *end = (uintptr_t)array + bytes;
    return FWDPROP_OK;
}

static fp_status check_outputs(const fp_network *net, size_t rows, fp_type y_type, const void *y,
                               const int64_t *classes) {
    if (y_type != FWDPROP_FLOAT32 && y_type != FWDPROP_FLOAT64) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "the output must be float32 or float64");
    }
    uintptr_t y_end = 0;
    uintptr_t classes_end = 0;
    FPI_TRY(measure("the output", y, rows, fpi_model_output_width(&net->model),
                    fpi_type_size(y_type), &y_end));
    FPI_TRY(measure("classes", classes, rows, fp_network_prediction_width(net), sizeof *classes,
                    &classes_end));
    return (uintptr_t)y < classes_end && (uintptr_t)classes < y_end
               ? FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "classes overlaps the output")
               : FWDPROP_OK;
}

fp_status fp_table_forward(const fp_network *net, fp_workspace *workspace, const fp_table *table,
                           size_t first_row, size_t rows, fp_type y_type, void *y,
                           int64_t *classes) {
    FPI_TRY(check_rows(net, table, first_row, rows));
    FPI_TRY(fpi_workspace_check(workspace, net));
    FPI_TRY(classes != NULL ? fpi_check_class_task(net, FPI_TASK_CLASSIFY) : FWDPROP_OK);
    FPI_TRY(check_outputs(net, rows, y_type, y, classes));
    if (rows == 0) {
        return FWDPROP_OK;
    }
    const fpi_policy *policy =
        &net->policies[classes != NULL ? FPI_TASK_CLASSIFY : FPI_TASK_FORWARD];
    fpi_table_tile from = source_of(net, table, first_row);
    from.y = y_type == FWDPROP_FLOAT64 ? y : NULL;
    from.multiplies_sparse =
        fpi_table_sparse_block(table) != NULL && policy->program->sparse_product != NULL;
    const fpi_call call = {
        .policy = policy,
        .rows = rows,
        .table = &from,
        .x = matrix_of(&from),
        .y = fpi_row_major(from.y == NULL ? y : NULL, policy->program->output.width),
        .classes = {classes, sizeof *classes},
        .workspace = workspace != NULL ? workspace->scratch : NULL};
    return fpi_network_run(net, &call);
}

fp_status fp_table_trace(const fp_network *net, const fp_table *table, size_t first_row,
                         size_t rows, float *const *z, float *const *a) {
    FPI_TRY(check_rows(net, table, first_row, rows));
    for (size_t i = 0; i < 2 * net->model.output; i++) {
        float *const *stages = i % 2 == 0 ? z : a;
        FPI_TRY(measure("a stage of the trace", stages != NULL ? stages[i / 2] : NULL, rows,
                        net->model.steps[i / 2].width, sizeof(float), &(uintptr_t){0}));
    }
    const fpi_table_tile from = source_of(net, table, first_row);
    const fpi_call call = {
        .policy = &net->policies[FPI_TASK_FORWARD], .rows = rows, .table = &from, .z = z, .a = a};
    return rows > 0 ? fpi_network_run(net, &call) : FWDPROP_OK;
}

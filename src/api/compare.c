/* What a precision gains and loses on a table. */
#include "api/objects.h"

#include "base/memory.h"
#include "platform/float_modes.h"
#include "platform/threads.h"
#include "table/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The first call wakes the threads and fills the caches, so one is not enough. */
enum { FEWEST_TIMED_CALLS = 3, TIMED_NANOSECONDS = 50 * 1000 * 1000 };

typedef struct {
    float *y;
    int64_t *classes; /* NULL if none are compared */
    int64_t nanoseconds;
} trial;

static size_t class_width(const fp_network *net) {
    return fp_network_decision_is_known(net) ? fp_network_prediction_width(net) : 0;
}

static fp_status time_calls(const fp_network *net, const fp_table *table, bool repeats,
                            trial *out) {
    out->nanoseconds = INT64_MAX;
    int64_t total = 0;
    size_t calls = 0;
    do {
        const int64_t start = fpi_nanoseconds();
        FPI_TRY(fp_table_forward(net, NULL, table, 0, table->rows, FWDPROP_FLOAT32, out->y,
                                 out->classes));
        const int64_t taken = fpi_nanoseconds() - start;
        out->nanoseconds = taken < out->nanoseconds ? taken : out->nanoseconds;
        total += taken;
    } while (repeats && (++calls < FEWEST_TIMED_CALLS || total < TIMED_NANOSECONDS));
    return FWDPROP_OK;
}

/* `out` starts zeroed, and its arrays are the caller's even after a failure. */
static fp_status run_at(const fp_network *net, const fp_table *table, fpi_precision precision,
                        bool is_timed, trial *out) {
    out->y = fpi_allocate_zeroed(table->rows, fp_network_output_width(net) * sizeof *out->y);
    if (class_width(net) > 0) {
        out->classes = fpi_allocate_zeroed(table->rows, class_width(net) * sizeof *out->classes);
    }
    if (out->y == NULL || (class_width(net) > 0 && out->classes == NULL)) {
        return FWDPROP_ERROR_MEMORY;
    }
    if (precision == net->plan.precision) {
        return time_calls(net, table, is_timed, out);
    }
    const fpi_policy *policy = &net->policies[FPI_TASK_FORWARD];
    const fp_options options = {.engine = precision == FPI_FLOAT32_PRECISION ? policy->choice
                                                                             : FPI_ONLY_FUSED,
                                .precision = precision,
                                .threads = policy->threads,
                                .unit = net->plan.unit};
    /* It borrows all but its plan. */
    fp_network other = {.model = net->model, .inputs = net->inputs};
    fp_status status = fpi_network_plan(&other, &options);
    if (status == FWDPROP_OK) {
        status = time_calls(&other, table, is_timed, out);
    }
    fpi_plan_clear(&other.plan);
    return status;
}

typedef struct {
    double worst;
    double rms;
} errors;

static errors measure_errors(const float *exact, const float *tried, size_t count) {
    double worst = 0;
    double squared_errors = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(exact[i]) && isfinite(tried[i])) {
            const double error = (double)tried[i] - (double)exact[i];
            worst = fmax(worst, fabs(error));
            squared_errors += error * error;
            squares += (double)exact[i] * (double)exact[i];
        } else if (exact[i] != tried[i] && !(isnan(exact[i]) && isnan(tried[i]))) {
            return (errors){INFINITY, INFINITY};
        }
    }
    return (errors){worst, worst > 0 ? sqrt(squared_errors / squares) : 0};
}

static double share_changed(const int64_t *exact, const int64_t *tried, size_t rows, size_t width) {
    if (exact == NULL || tried == NULL) {
        return NAN;
    }
    size_t changed = 0;
    for (size_t r = 0; r < rows; r++) {
        changed += memcmp(exact + r * width, tried + r * width, width * sizeof *exact) != 0;
    }
    return (double)changed / (double)rows;
}

static void give(double *out, double value) {
    if (out != NULL) {
        *out = value;
    }
}

fp_status fp_table_compare(const fp_network *net, const fp_table *table, const char *precision,
                           double *seconds, double *worst_error, double *rms_error,
                           double *changed_classes) {
    FPI_REQUIRE_POINTER(net);
    FPI_REQUIRE_POINTER(table);
    fp_options asked = {0};
    FPI_TRY(fp_options_set_precision(&asked, precision));
    if (table->rows == 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "there are no rows to compare");
    }
    const fpi_host_modes modes = fpi_standard_modes_enter();
    trial exact = {0};
    trial tried = {0};
    fp_status status = run_at(net, table, FPI_FLOAT32_PRECISION, false, &exact);
    if (status == FWDPROP_OK) {
        status = run_at(net, table, asked.precision, seconds != NULL, &tried);
    }
    if (status == FWDPROP_OK) {
        const errors found =
            measure_errors(exact.y, tried.y, table->rows * fp_network_output_width(net));
        give(seconds, (double)tried.nanoseconds * 1e-9);
        give(worst_error, found.worst);
        give(rms_error, found.rms);
        give(changed_classes,
             share_changed(exact.classes, tried.classes, table->rows, class_width(net)));
    }
    fpi_standard_modes_leave(&modes);
    free(exact.y);
    free(exact.classes);
    free(tried.y);
    free(tried.classes);
    return status;
}

/* What the fuzz targets of the command-line tool's readers do with their bytes. */
#ifndef TESTS_FUZZ_READ_AND_RUN_H
#define TESTS_FUZZ_READ_AND_RUN_H

#include "read/input.h"
#include "report.h"
#include "write/csv_writer.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { FUZZ_WIDEST = 3, FUZZ_BATCH_ROWS = 3 };

static inline void require(bool condition) {
    if (!condition) {
        abort();
    }
}

/* The widest has feature names. */
static inline const fp_network *network_of_width(size_t width) {
    static const float weights[FUZZ_WIDEST] = {0.5F, -2, 3};
    static const char *const names[FUZZ_WIDEST] = {"x1", "x2", "3"};
    static fp_network *networks[FUZZ_WIDEST + 1];
    if (networks[width] == NULL) {
        fp_builder *builder = NULL;
        fp_options *named = NULL;
        require(fp_options_create(&named) == FWDPROP_OK &&
                fp_options_set_feature_names(named, names, FUZZ_WIDEST) == FWDPROP_OK &&
                fp_builder_create(width, &builder) == FWDPROP_OK &&
                fp_builder_add_dense(builder, width, 1, weights, NULL, "tanh", 0) == FWDPROP_OK &&
                fp_builder_build(builder, width == FUZZ_WIDEST ? named : NULL, &networks[width]) ==
                    FWDPROP_OK);
        fp_builder_free(builder);
        fp_options_free(named);
    }
    return networks[width];
}

/* A refusal must have a message, and whatever is read must run and be written, unless it is an
 * unknown category. Frees `request`. */
static inline void read_and_run(const uint8_t *data, size_t size, input_request request) {
    float y[FUZZ_BATCH_ROWS];
    input in;
    csv_writer writer = {.descriptor = open("/dev/null", O_WRONLY), .delimiter = ','};
    results answers = {.net = request.net, .rows = &in.rows, .y = y, .score_width = 1};
    report_set("%s", "");
    bool ok = input_open_memory(&in, data, size, &request, FUZZ_BATCH_ROWS);
    if (ok) {
        answers.kept_width = input_columns(&in)->kept_count;
        require(csv_writer_header(&writer, &answers, &in));
    }
    while (ok && (ok = input_read(&in)) && in.rows.rows > 0) {
        require(in.rows.kept.count == in.rows.rows * answers.kept_width);
        ok = input_check(&in, request.net,
                         fp_table_forward(request.net, NULL, in.rows.table, 0, in.rows.rows,
                                          FWDPROP_FLOAT32, y, NULL));
        require(ok ? csv_writer_rows(&writer, &answers) : request.features.texts > 0);
    }
    require(ok || report_message()[0] != '\0');
    input_close(&in);
    (void)close(writer.descriptor);
    free(writer.pending.text);
    request_free(&request);
}

/* Any of the three lists' items may be NULL. */
static inline input_request request_of(size_t width, const char *first, const char *second,
                                       const char *kept) {
    input_request request = {0};
    request_set_network(&request, network_of_width(width));
    const char *const items[] = {first, second, kept};
    for (size_t i = 0; i < 3; i++) {
        if (items[i] != NULL) {
            span_list_append(i < 2 ? &request.columns : &request.keep, span_of(items[i]));
        }
    }
    return request;
}

#endif

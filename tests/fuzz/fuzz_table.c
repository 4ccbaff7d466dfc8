/* libFuzzer target for the table reader. It links fwdprop_cli_core. */
#include "read_and_run.h"

#include <math.h>

/* Text with a category for missing values and none for the unknown, and an imputed number. */
static const fp_network *pipeline(void) {
    static fp_network *net;
    if (net == NULL) {
        fp_builder *builder = NULL;
        require(fp_builder_create(2, &builder) == FWDPROP_OK &&
                fp_builder_add_text_encoding(builder, 0, (const char *[]){"a", " b", NULL},
                                             (double[]){1, 2, 3}, 3, NULL) == FWDPROP_OK);
        const size_t text = fp_builder_value(builder);
        require(fp_builder_continue_from(builder, 0) == FWDPROP_OK &&
                fp_builder_add_columns(builder, (size_t[]){1}, 1) == FWDPROP_OK &&
                fp_builder_add_encoding(builder, (double[]){1, NAN}, (double[]){4, 5}, 2,
                                        &(double){0}) == FWDPROP_OK &&
                fp_builder_add_operation(
                    builder, "add", (size_t[]){text, fp_builder_value(builder)}, 2) == FWDPROP_OK &&
                fp_builder_build(builder, NULL, &net) == FWDPROP_OK);
        fp_builder_free(builder);
    }
    return net;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t width = 1; width <= FUZZ_WIDEST; width++) {
        read_and_run(data, size, request_of(width, NULL, NULL, NULL));
    }
    read_and_run(data, size, request_of(2, "x2", "x1", "id"));

    input_request request = request_of(2, size % 5 == 0 ? "2-" : NULL, NULL, "1");
    request.header = (header_choice)(size % 3);
    request.decimal = size % 2 == 0 ? ',' : 0;
    request.skip = size % 7 == 0;
    read_and_run(data, size, request);

    request = (input_request){.empty_rows = (empty_rows_choice)(size % 3),
                              .header = (header_choice)(size / 3 % 3)};
    request_set_network(&request, pipeline());
    read_and_run(data, size, request);
    return 0;
}

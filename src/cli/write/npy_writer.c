#include "write/npy_writer.h"

#include "files.h"
#include "platform/descriptors.h"
#include "report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The header is written last, when the rows are counted. Any three sizes fit in it. */
enum { HEADER_SIZE = 128, PREFIX_SIZE = 10 };

static int descriptor_of(const npy_writer *writer) {
    return writer->scratch >= 0 ? writer->scratch : writer->to->descriptor;
}

static bool seek_to(const npy_writer *writer, uint64_t offset) {
    return file_succeeded(fpi_descriptor_seek(descriptor_of(writer), offset));
}

bool npy_writer_open(npy_writer *writer, const destination *to, const results *answers) {
    *writer = (npy_writer){.to = to, .scratch = -1};
    if (answers->class_width > 0 && !labels_name_columns(answers->net) &&
        fp_network_label_kind(answers->net) == FWDPROP_LABELS_TEXT) {
        return FAIL("the model's labels are text, so they need CSV output");
    }
    TRY(to->is_temporary || file_open_scratch(&writer->scratch));
    return seek_to(writer, HEADER_SIZE);
}

bool npy_writer_rows(npy_writer *writer, const results *answers) {
    const size_t rows = answers->rows->rows;
    span data = {(const char *)answers->y, rows * results_y_width(answers) * sizeof(float)};
    if (answers->class_width > 0) {
        writer->labels.length = 0;
        for (size_t i = 0; i < rows * answers->class_width; i++) {
            const int64_t class_index = answers->classes[i];
            TRY(class_index >= 0 || FAIL("row %" PRIu64 " has no class, because its output is NaN",
                                         writer->rows + i / answers->class_width + 1));
            const char *label = class_label(answers->net, class_index);
            const int64_t value = label != NULL ? strtoll(label, NULL, 10) : class_index;
            buffer_append(&writer->labels, (span){(const char *)&value, sizeof value});
        }
        data = (span){writer->labels.text, writer->labels.length};
    }
    writer->rows += rows;
    return file_write(descriptor_of(writer), data.text, data.length);
}

bool npy_writer_finish(npy_writer *writer, const results *answers) {
    char width[48] = "";
    if (answers->jacobian_width > 0) {
        (void)snprintf(width, sizeof width, " %zu, %zu", fp_network_output_width(answers->net),
                       fp_network_input_width(answers->net));
    } else if (answers->class_width != 1) {
        (void)snprintf(width, sizeof width, " %zu", answers->class_width + answers->score_width);
    }
    char header[HEADER_SIZE] = "\x93NUMPY\x01";
    header[8] = HEADER_SIZE - PREFIX_SIZE;
    const int end =
        PREFIX_SIZE + snprintf(header + PREFIX_SIZE, HEADER_SIZE - PREFIX_SIZE,
                               "{'descr': '<%s', 'fortran_order': False, 'shape': (%" PRIu64
                               ",%s), }",
                               answers->class_width > 0 ? "i8" : "f4", writer->rows, width);
    memset(header + end, ' ', (size_t)(HEADER_SIZE - end));
    header[HEADER_SIZE - 1] = '\n';
    TRY(seek_to(writer, 0) && file_write(descriptor_of(writer), header, sizeof header));
    return writer->scratch < 0 ||
           (seek_to(writer, 0) && file_copy(writer->scratch, writer->to->descriptor));
}

void npy_writer_close(npy_writer *writer) {
    fpi_descriptor_close(writer->scratch);
    free(writer->labels.text);
}

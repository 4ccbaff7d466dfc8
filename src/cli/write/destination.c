#include "write/destination.h"

#include "files.h"
#include "platform/program.h"
#include "platform/replace.h"
#include "report.h"

#include <string.h>

/* Static, so that a signal's handler can reach it. */
static fpi_replacement output = {.descriptor = -1};

static void close_output(void) { fpi_replacement_close(&output); }

static bool is_open_as(const fpi_file_info *file, int descriptor) {
    fpi_file_info other;
    return fpi_descriptor_describe(descriptor, &other) == 0 && fpi_is_same_file(file, &other);
}

static bool check_not_read(const fpi_file_info *old, const char *model_path, int input_descriptor) {
    fpi_file_info model;
    TRY(!is_open_as(old, input_descriptor) || FAIL("this is the input; choose another file"));
    return fpi_path_describe(model_path, &model) != 0 || !fpi_is_same_file(old, &model) ||
           FAIL("this is the model; choose another file");
}

/* What the shell has opened, and perhaps written to, is added to. `old` may be NULL. */
static bool open_output(const char *path, const fpi_file_info *old) {
    if (old != NULL && is_open_as(old, FPI_STANDARD_OUTPUT)) {
        return file_succeeded(fpi_descriptor_duplicate(FPI_STANDARD_OUTPUT, &output.descriptor));
    }
    if (old != NULL && is_open_as(old, FPI_STANDARD_ERROR)) {
        return file_succeeded(fpi_descriptor_open(path, FPI_OPEN_TO_APPEND, &output.descriptor));
    }
    fpi_program_at_end(close_output);
    const int error = fpi_replacement_open(&output, path, FPI_OPEN_TO_APPEND);
    return error == 0 || FAIL("%s%s", output.obstacle, strerror(error));
}

bool destination_open(destination *to, const char *path, const char *model_path,
                      int input_descriptor) {
    const bool is_standard = strcmp(path, "-") == 0;
    *to = (destination){.name = is_standard ? "standard output" : path, .descriptor = -1};
    fpi_file_info old;
    const int error = is_standard ? fpi_descriptor_describe(FPI_STANDARD_OUTPUT, &old)
                                  : fpi_path_describe(path, &old);
    TRY(!is_standard || file_succeeded(error));
    TRY(error != 0 || old.kind != FPI_REGULAR_FILE ||
        check_not_read(&old, model_path, input_descriptor));
    TRY(open_output(path, error == 0 ? &old : NULL));
    to->descriptor = output.descriptor;
    to->is_temporary = output.has_temporary;
    return true;
}

bool destination_commit(destination *to) {
    to->descriptor = -1;
    return file_succeeded(fpi_replacement_commit(&output));
}

void destination_close(destination *to) {
    to->descriptor = -1;
    close_output();
}

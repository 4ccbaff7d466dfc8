#include "files.h"

#include "platform/descriptors.h"
#include "platform/program.h"
#include "report.h"

#include <string.h>

bool file_succeeded(int error) { return error == 0 || FAIL("%s", strerror(error)); }

bool file_read_some(int descriptor, void *out, size_t size, size_t *count) {
    return file_succeeded(fpi_descriptor_read(descriptor, out, size, count));
}

bool file_write(int descriptor, const void *data, size_t size) {
    return file_succeeded(fpi_descriptor_write(descriptor, data, size));
}

bool file_copy(int from, int to) {
    char block[64 << 10];
    size_t count = 0;
    do {
        TRY(file_read_some(from, block, sizeof block, &count) && file_write(to, block, count));
    } while (count > 0);
    return true;
}

bool file_open_scratch(int *descriptor) {
    const char *folder = NULL;
    const int error = fpi_program_open_scratch(descriptor, &folder);
    return error == 0 || FAIL("can't make a temporary file in %s: %s", folder, strerror(error));
}

#include "platform/descriptors.h"

#include <errno.h>
#include <unistd.h>

void fpi_descriptor_close(int descriptor) {
    if (descriptor >= 0) {
        (void)close(descriptor);
    }
}

int fpi_descriptor_stream(int descriptor, FILE **out) {
    *out = NULL;
    int copy = -1;
    int error = fpi_descriptor_duplicate(descriptor, &copy);
    if (error == 0 && (*out = fdopen(copy, "wb")) == NULL) {
        error = errno;
        fpi_descriptor_close(copy);
    }
    return error;
}

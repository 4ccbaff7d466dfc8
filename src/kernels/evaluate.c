#include "kernels/evaluate.h"

#include "base/sizes.h"
#include "kernels/units.h"

#include <string.h>

void fpi_evaluate(fpi_activation activation, float *numbers, size_t count) {
    enum { CHUNK = 64 };
    for (size_t done = 0; done < count; done += CHUNK) {
        const size_t width = fpi_min(CHUNK, count - done);
        float row[CHUNK] = {0};
        memcpy(row, numbers + done, width * sizeof *row);
        const fpi_instruction instruction = {
            .activation = activation,
            .target = {.width = width,
                       .row_stride = fpi_round_up(width, fpi_kernels_portable.lanes)}};
        fpi_kernels_portable.activate(
            &instruction, &(fpi_tile){.layout = FPI_BY_ROW, .rows = 1, .span = 1, .scratch = row},
            NULL);
        memcpy(numbers + done, row, width * sizeof *row);
    }
}

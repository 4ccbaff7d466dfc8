#include "loop.h"

#include <fwdprop.h>

#include <stdlib.h>

void *loop_open(const char *path) {
    fp_network *net = NULL;
    if (fp_network_load(path, NULL, &net) != FWDPROP_OK) {
        abort();
    }
    return net;
}

void loop_run(const void *net, const float *x, size_t rows, float *y, size_t calls) {
    for (size_t i = 0; i < calls; i++) {
        if (fp_forward(net, x, rows, y) != FWDPROP_OK) {
            abort();
        }
    }
}

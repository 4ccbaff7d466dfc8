#include "loop.h"

#include <fwdprop.hpp>

void *loop_open(const char *path) { return new fwdprop::Network(fwdprop::Network::load(path)); }

void loop_run(const void *net, const float *x, size_t rows, float *y, size_t calls) {
    for (size_t i = 0; i < calls; i++) {
        static_cast<const fwdprop::Network *>(net)->forward(x, rows, y);
    }
}

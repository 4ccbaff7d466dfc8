#include "write/progress.h"

#include "platform/descriptors.h"
#include "platform/program.h"
#include "platform/threads.h"

#include <inttypes.h>
#include <stdio.h>

static const double first_delay = 0.5;
static const double interval = 0.1;

static double seconds(void) { return (double)fpi_nanoseconds() * 1e-9; }

progress progress_start(bool wanted) {
    const double now = seconds();
    return (progress){.enabled = wanted && fpi_is_terminal(FPI_STANDARD_ERROR),
                      .start = now,
                      .next_time = now + first_delay};
}

void progress_update(progress *bar, uint64_t rows, double fraction) {
    const double now = bar->enabled ? seconds() : 0;
    if (!bar->enabled || now < bar->next_time) {
        return;
    }
    const double elapsed = now - bar->start;
    char line[128];
    if (fraction > 0) {
        static const char full[] = "##############################";
        const int width = sizeof full - 1;
        (void)snprintf(line, sizeof line, "[%-*.*s] %3d%%  %" PRIu64 " rows  %.0f s left", width,
                       (int)(fraction * width), full, (int)(fraction * 100), rows,
                       elapsed * (1 - fraction) / fraction);
    } else {
        (void)snprintf(line, sizeof line, "%" PRIu64 " rows  %.0f s", rows, elapsed);
    }
    /* A line that wrapped could not be overwritten. */
    const size_t columns = fpi_terminal_width(FPI_STANDARD_ERROR);
    (void)fprintf(stderr, "\r%.*s\033[K", columns > 0 ? (int)columns - 1 : 79, line);
    bar->shown = true;
    bar->next_time = now + interval;
}

void progress_clear(progress *bar) {
    if (bar->shown) {
        (void)fputs("\r\033[K", stderr);
        bar->shown = false;
    }
}

/* Writes results as CSV: kept cells, then classes, outputs and derivatives. */
#ifndef FWDPROP_CLI_CSV_WRITER_H
#define FWDPROP_CLI_CSV_WRITER_H

#include "read/input.h"
#include "write/results.h"

typedef struct {
    int descriptor;
    char delimiter;
    buffer pending; /* for free() */
} csv_writer;

bool csv_writer_header(csv_writer *writer, const results *answers, const input *in);
bool csv_writer_rows(csv_writer *writer, const results *answers);

#endif

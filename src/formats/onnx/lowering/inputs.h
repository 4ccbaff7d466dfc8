/* The graph's inputs: which axis is the batch, and how they lie side by side in a row. */
#ifndef FPI_FORMATS_ONNX_LOWERING_INPUTS_H
#define FPI_FORMATS_ONNX_LOWERING_INPUTS_H

#include "formats/onnx/tensors/reader.h"

/* Zeroed, this takes the declared shapes at their word. */
typedef struct {
    size_t size;    /* the batch size, in place of the declared one */
    bool is_last;   /* a fixed batch axis is the last, not the first */
    bool is_absent; /* all of each input is one row */
} fpi_batch_reading;

/* Starts the model, sets the reader's batch, and gives each needed input its port and tensor. */
void fpi_inputs_lower(fpi_reader *reader, fpi_batch_reading reading);

#endif

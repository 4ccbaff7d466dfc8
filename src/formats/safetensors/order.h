/* The order of the layers, which the file does not record. */
#ifndef FPI_FORMATS_SAFETENSORS_ORDER_H
#define FPI_FORMATS_SAFETENSORS_ORDER_H

#include "formats/safetensors/tensors.h"

typedef struct {
    const char *name;
    size_t inputs;
    size_t outputs;
    const fpi_stored_tensor *weight;
    const fpi_stored_tensor *bias; /* may be NULL */
    bool is_transposed;            /* the weight is tied to the transpose of a stored one */
} fpi_linear;

typedef enum { FPI_ORDER_NONE, FPI_ORDER_ONE, FPI_ORDER_SEVERAL } fpi_order_count;

/* Looks for the one order in which the widths chain and names that differ only in their numbers
 * count up; failing any, for the one in which the widths chain. Letters say nothing: "decoder"
 * sorts before "encoder". Unless there is just one, `layers` is left sorted by name. */
fp_status fpi_linears_order(fpi_linear *layers, size_t count, fpi_order_count *found);

#endif

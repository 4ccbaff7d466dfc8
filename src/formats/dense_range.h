/* Whether float32 can stand for a dense layer that a file holds in higher precision. */
#ifndef FPI_FORMATS_DENSE_RANGE_H
#define FPI_FORMATS_DENSE_RANGE_H

#include "base/float_range.h"
#include "model/model.h"

typedef struct {
    char name[160]; /* for a message */
    fpi_float_losses losses;
} fpi_dense_part;

/* Checks the model's last step, which was made of these parts. */
fp_status fpi_dense_check_range(const fpi_model *model, const fpi_dense_part *weights,
                                const fpi_dense_part *bias);

#endif

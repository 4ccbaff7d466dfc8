/* A model made ready for one vector unit: instructions with their places in scratch memory, and
 * packed weights. A plan points into its model, which must outlive it. */
#ifndef FPI_ENGINES_PLAN_H
#define FPI_ENGINES_PLAN_H

#include "kernels/units.h"
#include "model/model.h"

/* What a call can ask for. Each is a range of the same instructions. */
typedef enum {
    FPI_TASK_FORWARD,  /* the outputs */
    FPI_TASK_CLASSIFY, /* the classes too */
    FPI_TASK_DECIDE,   /* the classes, from the outputs */
    FPI_TASKS
} fpi_task;

typedef struct {
    const fpi_unit *unit;
    fpi_precision precision;
    fpi_program programs[FPI_TASKS]; /* one that the model does not allow has no instructions */

    fpi_instruction *instructions;
    fpi_place *operands;
    float *numbers; /* packed weights, biases and constants, in the order of their use */
} fpi_plan;

/* `plan` starts zeroed and `model` is finished. Weights are packed only if it `runs_fused`. */
fp_status fpi_plan_init(fpi_plan *plan, const fpi_model *model, const fpi_unit *unit,
                        fpi_precision precision, bool runs_fused);
void fpi_plan_clear(fpi_plan *plan);

#endif

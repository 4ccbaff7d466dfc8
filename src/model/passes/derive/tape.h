/* How a small change in the input spreads through a model: a graph of a few kinds of linear map.
 *
 * Each operation's rule (rules.c) says only which maps it is made of. Taking directions forwards
 * through the graph, or backwards through its transposes (sweeps.c), is the same for all. */
#ifndef FPI_MODEL_PASSES_DERIVE_TAPE_H
#define FPI_MODEL_PASSES_DERIVE_TAPE_H

#include "model/passes/derive/terms.h"

/* The number of a node, which comes after those that it reads. */
typedef size_t fpi_change;
enum { FPI_NO_CHANGE, FPI_SEED };

typedef enum {
    FPI_LINEAR_ADD,    /* of two parts */
    FPI_LINEAR_CONCAT, /* of any number of parts, some of which may be no change */
    FPI_LINEAR_SCALE,  /* times `factor` */
    FPI_LINEAR_MASK,   /* 0 where `factor` is, even for infinity */
    FPI_LINEAR_COLUMNS,
    FPI_LINEAR_SUM, /* of each of `width` groups */
    FPI_LINEAR_DENSE,
    FPI_LINEAR_AS_LEFT, /* the product with `factor` */
    FPI_LINEAR_AS_RIGHT
} fpi_linear_kind;

typedef struct {
    fpi_change change;
    size_t width;
} fpi_part;

/* A matrix of the derived model, and its transpose once that is needed. */
typedef struct {
    fpi_weights *weights;
    fpi_weights *transposed;
} fpi_weight_pair;

typedef struct {
    fpi_linear_kind kind;
    size_t width;
    const fpi_part *parts;
    size_t part_count;
    fpi_term factor;
    const uint32_t *columns;
    fpi_weight_pair *weights;
    fpi_product_shape product;
} fpi_linear;

typedef struct {
    fpi_terms terms;
    fpi_linear *nodes;
    size_t count;
    size_t capacity;
} fpi_tape;

/* The tape starts zeroed, but for terms.model. The seed is a change in `width` columns. */
void fpi_tape_start(fpi_tape *tape, size_t width);
void fpi_tape_clear(fpi_tape *tape);

/* Appends `node`, whose parts it copies. If none of them changes, or after a failure, it gives no
 * change. */
fpi_change fpi_tape_add(fpi_tape *tape, fpi_linear node);
fpi_change fpi_tape_columns(fpi_tape *tape, fpi_change source, const uint32_t *columns,
                            size_t width);

/* A step of the derived model, with the changes in its operands. It has an activation only if it is
 * an activation step. */
typedef struct {
    const fpi_step *step;
    fpi_term result;
    const fpi_part *changes;
    fpi_weight_pair *weights;
} fpi_linearised_step;

/* rules.c: the change in the step's result. */
fpi_change fpi_tape_record(fpi_tape *tape, const fpi_linearised_step *at);

/* sweeps.c. Each takes `count` directions side by side: of the seed to `result`, and the reverse.
 */
fpi_term fpi_tape_forwards(fpi_tape *tape, fpi_part result, fpi_term directions, size_t count);
fpi_term fpi_tape_backwards(fpi_tape *tape, fpi_part result, fpi_term directions, size_t count);

#endif

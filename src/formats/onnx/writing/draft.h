/* An ONNX graph while it is being put together.
 *
 * The draft owns every message in it, and borrows the numbers of its tensors. A failure is kept in
 * `status` and makes later calls do nothing, so that it needs checking only at the end. */
#ifndef FPI_FORMATS_ONNX_WRITING_DRAFT_H
#define FPI_FORMATS_ONNX_WRITING_DRAFT_H

#include <fwdprop.h>

#include <jansson.h>
#include <onnx.pb-c.h>

#include <stdbool.h>

typedef enum { FPI_STANDARD_DOMAIN, FPI_ML_DOMAIN, FPI_OWN_DOMAIN, FPI_DOMAINS } fpi_domain;

enum { FPI_MOST_FUNCTIONS = 3 };

typedef struct {
    FpiOnnx__Graph graph;
    FpiOnnx__Function *functions[FPI_MOST_FUNCTIONS];
    size_t function_count;
    bool uses_domain[FPI_DOMAINS];
    size_t node_capacity;
    size_t initializer_capacity;
    size_t port_capacity[2]; /* by fp_side */
    void **blocks;
    size_t block_count;
    size_t block_capacity;
    json_t *port_names; /* as a set */
    size_t name_count;
    int64_t opset; /* the lowest that the nodes so far allow */
    fp_status status;
} fpi_draft;

void fpi_draft_init(fpi_draft *draft);
void fpi_draft_clear(fpi_draft *draft);

/* Zeroed memory that lives as long as the draft, or NULL. */
void *fpi_draft_allocate(fpi_draft *draft, size_t count, size_t size);

ProtobufCBinaryData fpi_draft_text(const char *text);

/* Declares a (batch, width) input or output, before any node is added. Returns its name, which
 * gains a number if it is empty or taken. */
const char *fpi_draft_port(fpi_draft *draft, fp_side side, const char *name, size_t width,
                           int32_t type);

const char *fpi_domain_name(fpi_domain domain);

/* One that is no initializer, for an attribute. NULL after a failure. */
FpiOnnx__Tensor *fpi_draft_bare_tensor(fpi_draft *draft, int32_t type, const void *numbers,
                                       size_t rank, const int64_t *dims);

/* A local function. The last node that `write` adds gives its result. */
typedef struct {
    const char *name;
    const char *inputs[3];
    size_t input_count;
    void (*write)(fpi_draft *draft);
} fpi_draft_function;

/* Each of these returns the name of a new value. */
const char *fpi_draft_tensor(fpi_draft *draft, int32_t type, const void *numbers, size_t rank,
                             const int64_t *dims);
const char *fpi_draft_scalar(fpi_draft *draft, float number);
const char *fpi_draft_integers(fpi_draft *draft, const int64_t *numbers, size_t count);
const char *fpi_draft_integer(fpi_draft *draft, int64_t number); /* as a list of one */
const char *fpi_draft_node(fpi_draft *draft, const char *operator_name, const char *const *inputs,
                           size_t count);
const char *fpi_draft_call(fpi_draft *draft, const fpi_draft_function *function,
                           const char *const *inputs);
const char *fpi_draft_cast(fpi_draft *draft, const char *x, int32_t type);
#define FPI_DRAFT_NODE(draft, operator_name, ...)                                                  \
    fpi_draft_node(draft, operator_name, (const char *const[]){__VA_ARGS__},                       \
                   sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))

/* These change the latest node. */
void fpi_draft_rename_result(fpi_draft *draft, const char *name);
void fpi_draft_set_domain(fpi_draft *draft, fpi_domain domain);
void fpi_draft_set_attribute(fpi_draft *draft, const char *name, FpiOnnx__Attribute value);
void fpi_draft_set_float(fpi_draft *draft, const char *name, float value);
void fpi_draft_set_integer(fpi_draft *draft, const char *name, int64_t value);
void fpi_draft_set_text(fpi_draft *draft, const char *name, const char *value);

#endif

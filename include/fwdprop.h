/* fwdprop: inference for networks of dense layers on a CPU, by default in float32.
 *
 * This header is the C reference. Rules that hold throughout:
 *
 * - One row is one example. Matrices are row-major unless a call takes strides.
 * - A call that can fail returns an fp_status, and fp_last_error() names the cause. On failure
 *   `*out` is set to NULL. The library never prints or aborts.
 * - Arrays and strings that are passed in are read or copied during the call, never kept.
 * - On Windows, paths are UTF-8.
 * - Pointers returned by fp_network_* getters live as long as the network. Given a NULL network
 *   or an index out of range, a getter returns 0 or NULL. The *_free functions accept NULL.
 * - An fp_network is immutable: any number of threads may use it at once. Options, builders and
 *   workspaces belong to one thread at a time.
 */
#ifndef FWDPROP_H
#define FWDPROP_H

#include <stddef.h>
#include <stdint.h>

#define FWDPROP_VERSION_MAJOR 0
#define FWDPROP_VERSION_MINOR 2
#define FWDPROP_VERSION_PATCH 0

#if defined(__GNUC__) && !defined(_WIN32)
#define FWDPROP_API __attribute__((visibility("default")))
#else
#define FWDPROP_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct fp_network fp_network;
typedef struct fp_options fp_options;
typedef struct fp_builder fp_builder;
typedef struct fp_workspace fp_workspace;
typedef struct fp_table fp_table;

/* ---- Status and version ---- */

/* The numbers are fixed. Later versions may add more. */
typedef enum fp_status {
    FWDPROP_OK = 0,
    FWDPROP_ERROR_ARGUMENT = 1,    /* a null pointer, mismatched widths, a missing option, ... */
    FWDPROP_ERROR_MEMORY = 2,      /* an allocation failed */
    FWDPROP_ERROR_IO = 3,          /* a file can't be read or written */
    FWDPROP_ERROR_FORMAT = 4,      /* a file is damaged, or is not a model */
    FWDPROP_ERROR_UNSUPPORTED = 5, /* a valid model that fwdprop can't run */
    FWDPROP_ERROR_LIMIT = 6        /* a size is past a documented limit */
} fp_status;

/* The cause of this thread's latest failure, valid until its next one. Never NULL. */
FWDPROP_API const char *fp_last_error(void);

/* The version of the library in use, such as "0.2.0". */
FWDPROP_API const char *fp_version(void);

/* ---- Classes ---- */

/* How a row gets its class. */
typedef enum fp_decision {
    FWDPROP_DECISION_NONE = 0,      /* a regressor */
    FWDPROP_DECISION_ARGMAX = 1,    /* the first of the largest columns */
    FWDPROP_DECISION_THRESHOLD = 2, /* for each column, 1 above 0.5 and else 0 */
    FWDPROP_DECISION_SIGN = 3,      /* for each column, 1 above 0 and else 0: raw scores */
    FWDPROP_DECISION_COMPUTED = 4   /* by nodes of the model's file; it can't be set */
} fp_decision;

typedef enum fp_label_kind {
    FWDPROP_LABELS_NONE = 0,
    FWDPROP_LABELS_INTEGER = 1, /* 64-bit integers, written in decimal */
    FWDPROP_LABELS_TEXT = 2
} fp_label_kind;

/* ---- Options ----
 *
 * Wherever options are taken, NULL means the defaults. The engine, threads and vector unit that
 * no setter has chosen come from FWDPROP_ENGINE, FWDPROP_THREADS and FWDPROP_ISA in the
 * environment, read when a network is made. OMP_NUM_THREADS caps the default number of threads.
 */

FWDPROP_API fp_status fp_options_create(fp_options **out);
FWDPROP_API void fp_options_free(fp_options *options);

/* Entries such as "FWDPROP_THREADS=2", to stand for the process's environment, which is then not
 * read. This is for hosts whose other threads may change that environment. */
FWDPROP_API fp_status fp_options_set_environment(fp_options *options, const char *const *entries,
                                                 size_t count);

/* "auto" (the default), "blas" or "fused". A build with FWDPROP_BLAS=OFF refuses "blas". */
FWDPROP_API fp_status fp_options_set_engine(fp_options *options, const char *engine);

/* "float32" (the default), "int16" or "int8": how large dense layers multiply. Integers are faster
 * and less accurate, and need no calibration. Some activations then take a cheaper formula. Inputs,
 * outputs and saved weights stay float32. The blas engine refuses them. */
FWDPROP_API fp_status fp_options_set_precision(fp_options *options, const char *precision);

/* The most threads that one call may use. 0 restores the default: the CPUs that the process may
 * use. Small calls stay on the caller's thread whatever is set. */
FWDPROP_API fp_status fp_options_set_threads(fp_options *options, size_t threads);

/* The vector unit: "auto" (the default, the best present), "avx512", "avx2", "neon" or
 * "portable". With "-nodot", as in "avx2-nodot", it does without the CPU's integer dot products.
 * One that this machine lacks is FWDPROP_ERROR_UNSUPPORTED. */
FWDPROP_API fp_status fp_options_set_isa(fp_options *options, const char *isa);

/* ONNX: the outputs to compute, which lie side by side in this order. */
FWDPROP_API fp_status fp_options_set_outputs(fp_options *options, const char *const *names,
                                             size_t count);

/* For ONNX: unless 0, each random sample is replaced by its most likely value. Otherwise outputs
 * that need one are refused. */
FWDPROP_API fp_status fp_options_set_deterministic(fp_options *options, int deterministic);

/* safetensors: one activation for each layer, spelled as for fp_builder_add_activation. */
FWDPROP_API fp_status fp_options_set_activations(fp_options *options, const char *const *names,
                                                 size_t count);

/* safetensors: the layers from input to output, such as "fc1" for the tensor "fc1.weight". */
FWDPROP_API fp_status fp_options_set_layers(fp_options *options, const char *const *names,
                                            size_t count);

/* These replace what the file or the builder says. They are as for fp_builder_set_decision and
 * fp_builder_set_labels; FWDPROP_DECISION_NONE also drops the file's labels. */
FWDPROP_API fp_status fp_options_set_decision(fp_options *options, fp_decision decision);
FWDPROP_API fp_status fp_options_set_labels(fp_options *options, fp_label_kind kind,
                                            const char *const *labels, size_t count);

/* A name for each input column, in UTF-8. They are saved, and fp_network_match_columns uses them.
 */
FWDPROP_API fp_status fp_options_set_feature_names(fp_options *options, const char *const *names,
                                                   size_t count);

/* ---- Loading and saving ---- */

/* Loads an ONNX, safetensors or JSON model; the content tells which. */
FWDPROP_API fp_status fp_network_load(const char *path, const fp_options *options,
                                      fp_network **out);

/* The same from `size` bytes at `data`. ONNX with external data needs a path. */
FWDPROP_API fp_status fp_network_load_memory(const void *data, size_t size,
                                             const fp_options *options, fp_network **out);

/* Writes standard ONNX. On failure, a file that was at `path` is left as it was. */
FWDPROP_API fp_status fp_network_save(const fp_network *net, const char *path);

/* The same to a new buffer, which the caller releases with fp_buffer_free. */
FWDPROP_API fp_status fp_network_save_memory(const fp_network *net, void **out, size_t *size);
FWDPROP_API void fp_buffer_free(void *buffer);

/* No call that uses the network may still be running. */
FWDPROP_API void fp_network_free(fp_network *net);

/* ---- Building from arrays ----
 *
 * Each fp_builder_add_* call appends to a chain, and takes the width of what it is given so that
 * a mismatch is an error. A call that fails leaves the builder as it was.
 */

/* Flags of fp_builder_add_dense, to combine with |. */
enum {
    /* Weights are (outputs, inputs), as PyTorch has them, instead of (inputs, outputs). */
    FWDPROP_DENSE_TRANSPOSED = 1,
    /* `bias` has a value for each sending unit, so `inputs` values; every neuron gets their sum. */
    FWDPROP_DENSE_SENDER_BIAS = 2
};

FWDPROP_API fp_status fp_builder_create(size_t input_width, fp_builder **out);
FWDPROP_API void fp_builder_free(fp_builder *builder);

/* Appends activation(A·W + bias). `bias` and `activation` may be NULL. */
FWDPROP_API fp_status fp_builder_add_dense(fp_builder *builder, size_t inputs, size_t outputs,
                                           const float *weights, const float *bias,
                                           const char *activation, unsigned flags);

/* Appends an activation. Parameters follow the name after colons; these are the defaults:
 *
 *     identity  sigmoid  tanh  relu  leaky_relu:0.01  elu:1  selu:1.6732632:1.050701
 *     gelu  gelu_tanh  silu  mish  softplus  softsign  hard_sigmoid:0.16666667:0.5  hard_swish
 *     clip:-inf:inf  exp  log  sqrt  erf  neg  abs  sin  cos
 *     softmax  log_softmax  l1_normalize  l2_normalize  max_normalize
 *
 * Case, '_' and '-' in a name don't matter. "linear" and "none" mean identity, "logistic" sigmoid
 * and "swish" silu. */
FWDPROP_API fp_status fp_builder_add_activation(fp_builder *builder, const char *activation);

/* Appends x OP values, where OP is "add", "sub", "mul", "div", "pow", "min", "max" or "prelu".
 * `count` is the current width, or 1 for the same value in every column. */
FWDPROP_API fp_status fp_builder_add_elementwise(fp_builder *builder, const char *operation,
                                                 const float *values, size_t count);

/* Appends (x - min) / (max - min). Where max equals min, the divisor is 1. */
FWDPROP_API fp_status fp_builder_add_min_max(fp_builder *builder, size_t width, const float *min,
                                             const float *max);

/* Appends layer normalisation over the row. `scale` and `bias` may be NULL. */
FWDPROP_API fp_status fp_builder_add_layer_norm(fp_builder *builder, size_t width,
                                                const float *scale, const float *bias,
                                                float epsilon);

/* Turns the single column p into the two columns 1 - p and p of a binary classifier. */
FWDPROP_API fp_status fp_builder_add_complement(fp_builder *builder);

/* Without this call, several outputs mean ARGMAX; one output means THRESHOLD if it comes from a
 * sigmoid or has labels, and else NONE. */
FWDPROP_API fp_status fp_builder_set_decision(fp_builder *builder, fp_decision decision);

/* Names the classes: one label for each output column, or two for a single column. */
FWDPROP_API fp_status fp_builder_set_labels(fp_builder *builder, fp_label_kind kind,
                                            const char *const *labels, size_t count);

/* Makes a network of what has been added. The builder stays usable. */
FWDPROP_API fp_status fp_builder_build(const fp_builder *builder, const fp_options *options,
                                       fp_network **out);

/* ---- Building branches and preprocessing ----
 *
 * The builder holds *values*, each a matrix with a row for each example. Value 0 is the input.
 * Every fp_builder_add_* call but fp_builder_add_constant makes a new value the current one, and
 * the network's output is the value that is current when it is built. docs/tables.md has recipes.
 */

/* The current value, and its width. */
FWDPROP_API size_t fp_builder_value(const fp_builder *builder);
FWDPROP_API size_t fp_builder_width(const fp_builder *builder);

/* Makes an earlier value, which is not a constant, the current one. */
FWDPROP_API fp_status fp_builder_continue_from(fp_builder *builder, size_t value);

/* Sets `*value` to a constant, the same in every row, for fp_builder_add_operation. It stays
 * float64 where that step runs in float64. */
FWDPROP_API fp_status fp_builder_add_constant(fp_builder *builder, const double *numbers,
                                              size_t width, size_t *value);

/* Appends an operation on `count` values, of which at least one is not a constant:
 *
 *     add sub mul div mod pow min max prelu       of two
 *     less  less_equal  equal                     of two: 1 or 0, and 0 for NaN
 *     where                                       of three: a != 0 ? b : c
 *     concat                                      any number of them, side by side
 *     row_sum  row_mean  row_max  row_argmax      of one, giving one column
 *
 * In the first three lines the widths are equal, or 1 to stand in every column. */
FWDPROP_API fp_status fp_builder_add_operation(fp_builder *builder, const char *operation,
                                               const size_t *values, size_t count);

/* Appends a choice of the current value's columns, in any order and with any repeats. */
FWDPROP_API fp_status fp_builder_add_columns(fp_builder *builder, const size_t *columns,
                                             size_t count);

/* Appends a look-up of every column among `count` different categories: categories[i] gives
 * results[i], in float32. They are below 2^53 in size, and NaN is the category of missing values.
 * Anything else gives `*unknown` or, if that is NULL, fails the call that runs the network. */
FWDPROP_API fp_status fp_builder_add_encoding(fp_builder *builder, const double *categories,
                                              const double *results, size_t count,
                                              const double *unknown);

/* The same for one column of the input, whatever the current value is. That column is then text,
 * and nothing else may use it. The categories are UTF-8, and NULL is that of missing values. */
FWDPROP_API fp_status fp_builder_add_text_encoding(fp_builder *builder, size_t input_column,
                                                   const char *const *categories,
                                                   const double *results, size_t count,
                                                   const double *unknown);

/* Appends piecewise-linear interpolation, as numpy.interp does it. `x` and `y` are finite and
 * (curves, knots), with one curve for all columns or one for each, and at least two knots. Along a
 * curve `x` never falls. Where it repeats, the curve jumps, and has the last of those `y` at that
 * point. Beyond its ends the curve is level, and NaN stays NaN. */
FWDPROP_API fp_status fp_builder_add_interpolation(fp_builder *builder, size_t curves, size_t knots,
                                                   const double *x, const double *y);

/* ---- Running ----
 *
 * `x` is (rows, input width) and `y` is (rows, output width); they must not overlap. With zero
 * rows both may be NULL. Working memory does not grow with `rows`. The caller's floating-point
 * modes and flags are left as they were, and no floating-point trap fires.
 */

FWDPROP_API fp_status fp_forward(const fp_network *net, const float *x, size_t rows, float *y);

/* A workspace is the working memory for calls on `net`. A call that is given one stays on the
 * calling thread and, unless the engine was set to "blas", runs on the fused engine without any
 * allocation, lock or system call. */
FWDPROP_API fp_status fp_workspace_create(const fp_network *net, fp_workspace **out);
FWDPROP_API void fp_workspace_free(fp_workspace *workspace);
FWDPROP_API fp_status fp_forward_with_workspace(const fp_network *net, fp_workspace *workspace,
                                                const float *x, size_t rows, float *y);

/* Element (r, c) is x[r * x_row_stride + c * x_column_stride], and likewise in y. Strides count
 * floats and may be negative; those of x may be zero. Column-major data has the strides (1, rows).
 * x and y may be different columns of one table. `workspace` may be NULL. */
FWDPROP_API fp_status fp_forward_strided(const fp_network *net, fp_workspace *workspace,
                                         const float *x, ptrdiff_t x_row_stride,
                                         ptrdiff_t x_column_stride, size_t rows, float *y,
                                         ptrdiff_t y_row_stride, ptrdiff_t y_column_stride);

/* Runs the network and keeps every stage. `z` and `a` each hold fp_network_step_count pointers:
 * z[i] gets step i's (rows, step width) result before its activation, and a[i] after it. Either
 * array, and any entry, may be NULL. The last step's `a` is the network's output. */
FWDPROP_API fp_status fp_forward_trace(const fp_network *net, const float *x, size_t rows,
                                       float *const *z, float *const *a);

/* Runs the network and writes (rows, fp_network_prediction_width) classes, which index the labels
 * if there are any. Under THRESHOLD or SIGN, several outputs give 0 or 1 each, and the labels name
 * those columns. An output that is NaN gives the class -1. */
FWDPROP_API fp_status fp_predict(const fp_network *net, const float *x, size_t rows,
                                 int32_t *classes);

/* The same in one pass with the row-major outputs `y`, for `x` and `workspace` as
 * fp_forward_strided takes them. `y` and `workspace` may be NULL. */
FWDPROP_API fp_status fp_classify(const fp_network *net, fp_workspace *workspace, const float *x,
                                  ptrdiff_t x_row_stride, ptrdiff_t x_column_stride, size_t rows,
                                  float *y, int64_t *classes);

/* The classes for outputs `y` that were already computed. It is FWDPROP_ERROR_UNSUPPORTED if the
 * model's file computes them from other values, such as the scores before a softmax. */
FWDPROP_API fp_status fp_decide(const fp_network *net, const float *y, size_t rows,
                                int32_t *classes);

/* ---- Tables ----
 *
 * An fp_table describes rows of any type where they lie. Its columns, in the order in which they
 * were added, are the network's input. Unlike other objects it keeps the pointers to data that it
 * is given, and what they point to must last while it is run. Any number of threads may run a table
 * that none is changing. A call that fails leaves the table as it was.
 *
 * Strides here count bytes, and may be zero or negative. Data needs no alignment. A missing number
 * is NaN, and NaN is a missing value in a text column too.
 */

typedef enum fp_type {
    FWDPROP_FLOAT32 = 0,
    FWDPROP_FLOAT64 = 1,
    FWDPROP_FLOAT16 = 2,
    FWDPROP_BOOL = 3, /* a byte, which is 1 unless it is zero */
    FWDPROP_INT8 = 4,
    FWDPROP_INT16 = 5,
    FWDPROP_INT32 = 6,
    FWDPROP_INT64 = 7,
    FWDPROP_UINT8 = 8,
    FWDPROP_UINT16 = 9,
    FWDPROP_UINT32 = 10,
    FWDPROP_UINT64 = 11,
    FWDPROP_STRING = 12 /* a `const char *` to UTF-8 that ends in NUL, or NULL if it is missing */
} fp_type;

/* A table of `rows` rows and no columns yet. */
FWDPROP_API fp_status fp_table_create(size_t rows, fp_table **out);
FWDPROP_API void fp_table_free(fp_table *table);

/* Makes it as new, but keeps its memory: adding the same kinds of columns again allocates nothing.
 */
FWDPROP_API fp_status fp_table_reset(fp_table *table, size_t rows);

FWDPROP_API size_t fp_table_width(const fp_table *table);

/* The number that messages give to the table's first row. It is 0 unless it is set. */
FWDPROP_API fp_status fp_table_set_first_row_number(fp_table *table, size_t number);

/* Appends `width` columns, whose cell (r, c) is at data + r * row_stride + c * column_stride. */
FWDPROP_API fp_status fp_table_add_columns(fp_table *table, fp_type type, const void *data,
                                           size_t width, ptrdiff_t row_stride,
                                           ptrdiff_t column_stride);

/* The same for cells of `length` units of text, padded with zeros as in NumPy. A `unit` is 1 byte
 * of UTF-8, or 4 bytes of UTF-32. */
FWDPROP_API fp_status fp_table_add_padded_text(fp_table *table, size_t unit, size_t length,
                                               const void *data, size_t width, ptrdiff_t row_stride,
                                               ptrdiff_t column_stride);

/* Gives the columns that were added last a byte for each cell, which is not 0 if that is missing.
 */
FWDPROP_API fp_status fp_table_set_mask(fp_table *table, const void *mask, ptrdiff_t row_stride,
                                        ptrdiff_t column_stride);

/* Makes the integer columns that were added last stand for those rows of `entries`, a table of one
 * column, as the codes of a pandas Categorical do. A negative one is missing. `entries` may be
 * freed or reset afterwards, but its data must last. */
FWDPROP_API fp_status fp_table_set_dictionary(fp_table *table, const fp_table *entries);

/* Appends an array of Arrow's C data interface, from its row `first_row` on. That is one column of
 * numbers, Booleans, decimals, nulls or text, any of which may be behind a dictionary; or a column
 * for each element of a list whose rows are equally long; or all the fields of a struct, such as a
 * record batch. Dates and times are refused, as their unit would be a guess. Nothing is released:
 * the array stays the caller's and must last, and the schema need not. */
struct ArrowSchema;
struct ArrowArray;
FWDPROP_API fp_status fp_table_add_arrow(fp_table *table, const struct ArrowSchema *schema,
                                         const struct ArrowArray *array, size_t first_row);

/* The same for one field of a struct. Its other fields may be of any type. */
FWDPROP_API fp_status fp_table_add_arrow_field(fp_table *table, const struct ArrowSchema *schema,
                                               const struct ArrowArray *array, size_t first_row,
                                               size_t field);

/* Gives an empty table all its `width` columns, as compressed sparse rows. Row r has the entries of
 * `values` and `columns` from starts[r] up to starts[r + 1], in any order, and those of one column
 * add up. The first two arrays have `count` entries. The last two are of `index_type`. */
FWDPROP_API fp_status fp_table_set_sparse(fp_table *table, size_t width, size_t count, fp_type type,
                                          const void *values, fp_type index_type,
                                          const void *columns, const void *starts);

/* Runs `rows` rows of the table, from `first_row`. It writes row-major outputs to `y`, whose type
 * is FWDPROP_FLOAT32 or FWDPROP_FLOAT64, and classes as fp_classify does. Either may be NULL, and
 * so may `workspace`. They must not overlap the table's data.
 *
 * What the network does first to its input, such as subtracting offsets, comparing and looking up,
 * is done in float64. But a table of only float32 and float16 runs exactly as in fp_forward.
 *
 * A category that the model refuses is FWDPROP_ERROR_ARGUMENT, with the column, the value and the
 * first such row in the message. With a workspace that row instead gets NaN and the class -1. Both
 * hold for fp_forward and its kin too. Text where a number belongs, or the reverse, and offsets or
 * indices that are out of range always fail. After a failure the outputs hold anything. */
FWDPROP_API fp_status fp_table_forward(const fp_network *net, fp_workspace *workspace,
                                       const fp_table *table, size_t first_row, size_t rows,
                                       fp_type y_type, void *y, int64_t *classes);

/* fp_forward_trace for those rows. */
FWDPROP_API fp_status fp_table_trace(const fp_network *net, const fp_table *table, size_t first_row,
                                     size_t rows, float *const *z, float *const *a);

/* Runs the whole table at `precision` and in float32, whichever the network has, on its threads
 * and vector unit. Working memory grows with the rows. Any of the four results may be NULL:
 *
 *     seconds          the shortest time of several calls at `precision`
 *     worst_error      the largest difference in an output
 *     rms_error        the root mean square of the differences, over that of the float32 outputs
 *     changed_classes  the share of rows whose class differs; NaN unless it is a known classifier
 *
 * An output that is NaN or infinite counts only if the two differ there, as an infinite error. */
FWDPROP_API fp_status fp_table_compare(const fp_network *net, const fp_table *table,
                                       const char *precision, double *seconds, double *worst_error,
                                       double *rms_error, double *changed_classes);

/* What a network takes in an input column. One that takes text runs only on tables. So does one
 * that tells integers apart which float32 can't, and that column may not be float32 or float16. */
typedef enum fp_column_kind {
    FWDPROP_COLUMN_NUMBER = 0,
    FWDPROP_COLUMN_CATEGORY = 1, /* numbers, which it looks up */
    FWDPROP_COLUMN_TEXT = 2,
    FWDPROP_COLUMN_UNUSED = 3 /* numbers or text, which it ignores */
} fp_column_kind;

FWDPROP_API fp_column_kind fp_network_column_kind(const fp_network *net, size_t column);

/* Nonzero if the input is rounded to float32 before any step reads it, so that a caller who does so
 * first gets the same results. */
FWDPROP_API int fp_network_rounds_input(const fp_network *net);

/* Whether the model provides for missing values there: it tests for them, or has them as a
 * category. */
FWDPROP_API int fp_network_column_is_imputed(const fp_network *net, size_t column);

/* A column's categories, missing values aside: numbers in rising order, or text in no set order. */
FWDPROP_API size_t fp_network_category_count(const fp_network *net, size_t column);
FWDPROP_API double fp_network_category_number(const fp_network *net, size_t column, size_t index);
FWDPROP_API const char *fp_network_category_text(const fp_network *net, size_t column,
                                                 size_t index);

/* ---- Derivatives ----
 *
 * With f the network's function, m outputs, and n chosen inputs: */
typedef enum fp_derivative {
    FWDPROP_JACOBIAN = 0, /* J, of (m, n) */
    FWDPROP_VJP = 1,      /* v·J, for v of m numbers */
    FWDPROP_JVP = 2,      /* J·u, for u of n numbers */
    FWDPROP_HESSIAN = 3   /* the second derivatives of v·f, (n, n) */
} fp_derivative;

enum {
    FWDPROP_DERIVE_COLUMN_MAJOR = 1, /* J as Eigen, Fortran and CasADi store it; else row-major */
    FWDPROP_DERIVE_WITHOUT_VALUE = 2
};

/* Makes a network that gives a derivative with respect to the input columns listed in `inputs`, or
 * with NULL and 0 to all. A row of its input is x and then v or u, and a row of its output is f(x)
 * and then the derivative. It is independent of `net`, has its engine and threads, and runs in
 * float32. */
FWDPROP_API fp_status fp_network_derive(const fp_network *net, fp_derivative kind,
                                        const size_t *inputs, size_t count, unsigned flags,
                                        fp_network **out);

/* ---- Looking inside ---- */

FWDPROP_API size_t fp_network_input_width(const fp_network *net);
FWDPROP_API size_t fp_network_output_width(const fp_network *net);
FWDPROP_API size_t fp_network_parameter_count(const fp_network *net);
/* The work for one row: the dense steps' multiplications, and a unit for each column of each step.
 */
FWDPROP_API size_t fp_network_operation_count(const fp_network *net);

/* What a call of `rows` rows without a workspace uses: "blas" or "fused", and how many threads. */
FWDPROP_API const char *fp_network_engine(const fp_network *net, size_t rows);
FWDPROP_API size_t fp_network_threads(const fp_network *net, size_t rows);
FWDPROP_API const char *fp_network_isa(const fp_network *net);
FWDPROP_API const char *fp_network_precision(const fp_network *net);

FWDPROP_API fp_decision fp_network_decision(const fp_network *net);
/* 0 if nothing says that the model is a classifier, and ARGMAX is only the default for several
 * outputs; or if its file has classes that can't be computed, which fp_predict then explains. */
FWDPROP_API int fp_network_decision_is_known(const fp_network *net);
/* Classes for each row: usually 1, the output width for a multilabel model, or 0 for a regressor.
 */
FWDPROP_API size_t fp_network_prediction_width(const fp_network *net);
FWDPROP_API fp_label_kind fp_network_label_kind(const fp_network *net);
FWDPROP_API size_t fp_network_label_count(const fp_network *net);
FWDPROP_API const char *fp_network_label(const fp_network *net, size_t index);

/* Ports are the named ranges of columns that lie side by side in the input and in the output. */
typedef enum fp_side { FWDPROP_INPUT = 0, FWDPROP_OUTPUT = 1 } fp_side;
FWDPROP_API size_t fp_network_port_count(const fp_network *net, fp_side side);
FWDPROP_API const char *fp_network_port_name(const fp_network *net, fp_side side, size_t index);
FWDPROP_API size_t fp_network_port_width(const fp_network *net, fp_side side, size_t index);

/* The name of an input column, or NULL if the network has no feature names. */
FWDPROP_API const char *fp_network_feature_name(const fp_network *net, size_t column);

/* Finds the inputs among a table's `count` columns. Their names are the feature names or, without
 * those, the names of the ports that are one column wide; inputs that have no name take the columns
 * that are left, in order. A column matches if it has exactly the name or else, as the only one,
 * differs in ASCII case, in spaces around it, or in characters that the name has as '_'.
 *
 * Sets `*by_name` to 1, and positions[i] to the table's column for input column i. If there are no
 * feature names and no column matches, it sets `*by_name` to 0: the table goes by position. A
 * missing or ambiguous column is FWDPROP_ERROR_ARGUMENT. */
FWDPROP_API fp_status fp_network_match_columns(const fp_network *net, const char *const *columns,
                                               size_t count, size_t *positions, int *by_name);

/* The entries that the model's ONNX file has in metadata_props; NULL past the last. They are saved.
 */
FWDPROP_API const char *fp_network_metadata_key(const fp_network *net, size_t index);
FWDPROP_API const char *fp_network_metadata_value(const fp_network *net, size_t index);

/* A network is a list of steps; each computes Z from earlier values, then A = activation(Z). */
FWDPROP_API size_t fp_network_step_count(const fp_network *net);
/* "dense", "grouped_dense", "activation", "layer_norm", "columns", "concat", "sub", "mul", ... */
FWDPROP_API const char *fp_network_step_kind(const fp_network *net, size_t step);
/* Spelled as fp_builder_add_activation takes it. */
FWDPROP_API const char *fp_network_step_activation(const fp_network *net, size_t step);
/* Small layers stay "float32", and those of a quantised file are integers unasked. */
FWDPROP_API const char *fp_network_step_precision(const fp_network *net, size_t step);
FWDPROP_API size_t fp_network_step_width(const fp_network *net, size_t step);
/* The values that a step reads, constants aside: 0 is the input, and i + 1 is step i's A. */
FWDPROP_API size_t fp_network_step_source_count(const fp_network *net, size_t step);
FWDPROP_API size_t fp_network_step_source(const fp_network *net, size_t step, size_t index);
/* A "dense" step's (source width, step width) weights and its bias for each neuron; else NULL. */
FWDPROP_API const float *fp_network_step_weights(const fp_network *net, size_t step);
FWDPROP_API const float *fp_network_step_bias(const fp_network *net, size_t step);

#ifdef __cplusplus
}
#endif

#endif

/* Every stage of a pass over the first and last rows of the input, and the views of it. */
#ifndef FWDPROP_CLI_STAGES_H
#define FWDPROP_CLI_STAGES_H

#include "numbers.h"

#include <fwdprop.h>

typedef struct {
    char text[NUMBER_TEXT_SIZE];
} short_text;

/* Values are numbered as in the library: 0 is the input, and i + 1 is step i's result. */
typedef struct {
    const fp_network *net;
    size_t steps;
    uint64_t total_rows;
    size_t rows; /* those that are shown */
    float **z;   /* by value; for the input, the same as `a` */
    float **a;
    short_text *given;  /* the input as it is shown, since it may be text */
    size_t class_width; /* 0 unless the model is known to be a classifier */
    int64_t *classes;
    int digits;
    size_t limit;
} stages;

/* Neurons side by side: a step that makes new columns, with the steps that only transform them. */
typedef struct {
    size_t first; /* the value whose Z is the units' input I */
    size_t last;  /* the value whose A is their output O */
    size_t width;
    size_t first_unit; /* counted from 1 through the network */
} layer;

size_t stages_width(const stages *pass, size_t value);
/* "X", or such as "A2". */
short_text stages_value_name(size_t value);
short_text stages_number(const stages *pass, double value);
/* Cut short, and without control characters. */
short_text stages_text(const char *text);

/* Of `count` items, the first and last few are shown. These give how many, whether the gap lies
 * before the one shown at `place`, and which item that is. */
size_t stages_shown(const stages *pass, uint64_t count);
bool stages_gap_before(const stages *pass, uint64_t count, size_t place);
uint64_t stages_item(const stages *pass, uint64_t count, size_t place);

/* Layers go from the input layer, which takes in any normalisation, until the next is false. */
layer stages_first_layer(const stages *pass);
bool stages_next_layer(const stages *pass, layer *units);
/* For one of the rows shown. An input unit's I is its O. */
float stages_unit_input(const stages *pass, layer units, size_t row, size_t unit);
float stages_unit_output(const stages *pass, layer units, size_t row, size_t unit);

void print_matrices(const stages *pass);
void print_units(const stages *pass);
void print_dot(const stages *pass);

#endif

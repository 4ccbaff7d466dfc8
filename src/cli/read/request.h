/* What the user and the model ask of the input. */
#ifndef FWDPROP_CLI_REQUEST_H
#define FWDPROP_CLI_REQUEST_H

#include "read/features.h"

typedef enum { HEADER_UNKNOWN, HEADER_PRESENT, HEADER_ABSENT } header_choice;

typedef enum { EMPTY_ROWS_UNKNOWN, EMPTY_ROWS_SKIPPED, EMPTY_ROWS_SCORED } empty_rows_choice;

typedef struct {
    const fp_network *net;
    size_t width; /* of its input */
    feature_list features;
    span_list columns; /* --columns */
    span_list keep;    /* --keep */
    header_choice header;
    char delimiter; /* or 0 to find out */
    char decimal;   /* likewise */
    size_t skip;
    empty_rows_choice empty_rows;
    bool fills_batches; /* even if that means waiting for a pipe */
} input_request;

void request_set_network(input_request *request, const fp_network *net);
void request_free(input_request *request);

#endif

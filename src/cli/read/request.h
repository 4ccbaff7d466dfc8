/* What the user and the model ask of the input. */
#ifndef FWDPROP_CLI_REQUEST_H
#define FWDPROP_CLI_REQUEST_H

#include "text.h"

#include <fwdprop.h>

typedef enum { HEADER_UNKNOWN, HEADER_PRESENT, HEADER_ABSENT } header_choice;

typedef struct {
    const fp_network *net;
    size_t width;      /* of its input */
    span_list columns; /* --columns */
    span_list keep;    /* --keep */
    header_choice header;
    char delimiter; /* or 0 to find out */
    char decimal;   /* likewise */
    size_t skip;
    bool skip_empty;
} input_request;

#endif

/* All the text that a model knows, numbered from 0. A zeroed vocabulary is empty. */
#ifndef FPI_MODEL_VOCABULARY_H
#define FPI_MODEL_VOCABULARY_H

#include "base/names.h"

enum { FPI_UNKNOWN_TEXT = -1, FPI_MAX_TEXT_BYTES = 4096 };

typedef struct {
    uint64_t ends[2]; /* with the length, they tell short texts apart */
    uint32_t length;
    uint32_t code_after; /* its code plus 1, or 0 if the slot is free */
} fpi_vocabulary_slot;

typedef struct {
    fpi_names texts; /* by code */
    fpi_vocabulary_slot *slots;
    size_t slot_count; /* a power of two */
} fpi_vocabulary;

/* The code of `length` bytes, which need not end in NUL, or FPI_UNKNOWN_TEXT. */
double fpi_vocabulary_find(const fpi_vocabulary *vocabulary, const char *text, size_t length);

typedef struct {
    const char *start; /* NULL if it is missing */
    size_t length;
} fpi_text_span;

/* The code of each, which is NaN for the missing. */
void fpi_vocabulary_find_all(const fpi_vocabulary *vocabulary, const fpi_text_span *texts,
                             size_t count, double *codes);

/* The text's code, after adding it if it is new. */
fp_status fpi_vocabulary_add(fpi_vocabulary *vocabulary, const char *text, size_t length,
                             double *code);

fp_status fpi_vocabulary_copy(const fpi_vocabulary *vocabulary, fpi_vocabulary *empty);
void fpi_vocabulary_clear(fpi_vocabulary *vocabulary);

#endif

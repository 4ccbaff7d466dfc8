/* A hash table with linear probing, mostly empty so that probes seldom mispredict. */
#include "model/vocabulary.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "platform/compiler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Codes must be exact in float32. */
#define MAX_TEXTS ((size_t)1 << 24)

/* Its top bits depend on all of both. */
static uint64_t mixed(uint64_t hash, uint64_t word) {
    return (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15U; /* 2^64 over the golden ratio */
}

enum { HALF = sizeof(uint32_t), WORD = sizeof(uint64_t), LONGEST_IN_ENDS = 2 * WORD };

static uint64_t half_at(const char *text) {
    uint32_t half = 0;
    memcpy(&half, text, sizeof half);
    return half;
}

/* A slot without a code. The halves may overlap, so that the usual lengths take the same path. */
FPI_ALWAYS_INLINE fpi_vocabulary_slot key_of(const char *text, size_t length) {
    fpi_vocabulary_slot key = {.length = (uint32_t)length};
    if (!FPI_UNLIKELY(length < HALF)) {
        const size_t inward = (size_t)(length >= WORD) * HALF;
        key.ends[0] = half_at(text) | half_at(text + inward) << 32;
        key.ends[1] = half_at(text + length - HALF) | half_at(text + length - HALF - inward) << 32;
    } else {
        for (size_t i = 0; i < 3 && length > 0; i++) {
            key.ends[0] = key.ends[0] << 8 | (unsigned char)text[i * (length - 1) / 2];
        }
    }
    return key;
}

/* The text's slot, or the free one where it belongs. */
FPI_ALWAYS_INLINE fpi_vocabulary_slot *slot_of(const fpi_vocabulary *vocabulary, const char *text,
                                               size_t length) {
    const fpi_vocabulary_slot key = key_of(text, length);
    uint64_t hash = mixed(mixed(length, key.ends[0]), key.ends[1]);
    for (size_t i = WORD; FPI_UNLIKELY(i + WORD < length); i += WORD) {
        uint64_t word = 0;
        memcpy(&word, text + i, WORD);
        hash = mixed(hash, word);
    }
    for (size_t at = (size_t)(hash >> (64 - fpi_lowest_bit(vocabulary->slot_count)));;
         at = (at + 1) & (vocabulary->slot_count - 1)) {
        fpi_vocabulary_slot *slot = &vocabulary->slots[at];
        const uint64_t differs =
            (slot->ends[0] ^ key.ends[0]) | (slot->ends[1] ^ key.ends[1]) | (slot->length ^ length);
        if (!FPI_UNLIKELY(differs != 0 || length > LONGEST_IN_ENDS) || slot->code_after == 0 ||
            (differs == 0 &&
             memcmp(vocabulary->texts.items[slot->code_after - 1], text, length) == 0)) {
            return slot;
        }
    }
}

void fpi_vocabulary_find_all(const fpi_vocabulary *vocabulary, const fpi_text_span *texts,
                             size_t count, double *codes) {
    const fpi_vocabulary own = *vocabulary;
    for (size_t i = 0; i < count; i++) {
        const fpi_text_span text = texts[i];
        if (FPI_UNLIKELY(text.start == NULL || own.slots == NULL ||
                         text.length > FPI_MAX_TEXT_BYTES)) {
            codes[i] = text.start == NULL ? NAN : FPI_UNKNOWN_TEXT;
        } else {
            codes[i] = (int32_t)slot_of(&own, text.start, text.length)->code_after - 1;
        }
    }
}

double fpi_vocabulary_find(const fpi_vocabulary *vocabulary, const char *text, size_t length) {
    double code = 0;
    fpi_vocabulary_find_all(vocabulary, &(fpi_text_span){text, length}, 1, &code);
    return code;
}

static fp_status grow(fpi_vocabulary *vocabulary) {
    fpi_vocabulary grown = *vocabulary;
    grown.slot_count = fpi_max(2 * vocabulary->slot_count, 64);
    grown.slots = fpi_allocate_zeroed(grown.slot_count, sizeof *grown.slots);
    if (grown.slots == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    for (size_t i = 0; i < vocabulary->slot_count; i++) {
        const fpi_vocabulary_slot slot = vocabulary->slots[i];
        if (slot.code_after != 0) {
            *slot_of(&grown, grown.texts.items[slot.code_after - 1], slot.length) = slot;
        }
    }
    free(vocabulary->slots);
    vocabulary->slots = grown.slots;
    vocabulary->slot_count = grown.slot_count;
    return FWDPROP_OK;
}

fp_status fpi_vocabulary_add(fpi_vocabulary *vocabulary, const char *text, size_t length,
                             double *code) {
    if (length > FPI_MAX_TEXT_BYTES || vocabulary->texts.count == MAX_TEXTS) {
        return FPI_FAIL(FWDPROP_ERROR_LIMIT,
                        "the text is past the limit of %zu categories of %d bytes each", MAX_TEXTS,
                        FPI_MAX_TEXT_BYTES);
    }
    enum { FEW_SLOTS = 8192 };
    const size_t slots_per_text = vocabulary->slot_count < FEW_SLOTS ? 32 : 4;
    if (slots_per_text * vocabulary->texts.count >= vocabulary->slot_count) {
        FPI_TRY(grow(vocabulary));
    }
    fpi_vocabulary_slot *slot = slot_of(vocabulary, text, length);
    if (slot->code_after == 0) {
        FPI_TRY(fpi_names_append(&vocabulary->texts, text, length));
        *slot = key_of(text, length);
        slot->code_after = (uint32_t)vocabulary->texts.count;
    }
    *code = slot->code_after - 1;
    return FWDPROP_OK;
}

fp_status fpi_vocabulary_copy(const fpi_vocabulary *vocabulary, fpi_vocabulary *empty) {
    for (size_t i = 0; i < vocabulary->texts.count; i++) {
        const char *text = vocabulary->texts.items[i];
        FPI_TRY(fpi_vocabulary_add(empty, text, strlen(text), &(double){0}));
    }
    return FWDPROP_OK;
}

void fpi_vocabulary_clear(fpi_vocabulary *vocabulary) {
    fpi_names_clear(&vocabulary->texts);
    free(vocabulary->slots);
    *vocabulary = (fpi_vocabulary){0};
}

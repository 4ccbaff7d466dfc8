/* Memory that is released all at once and has a budget, so that a small file can't demand much. */
#ifndef FPI_FORMATS_ONNX_PARSE_ARENA_H
#define FPI_FORMATS_ONNX_PARSE_ARENA_H

#include <fwdprop.h>

#include <protobuf-c/protobuf-c.h>

typedef struct {
    size_t budget; /* bytes left */
    void **blocks;
    size_t block_count;
    size_t block_capacity;
    unsigned char *next;
    size_t room;
} fpi_arena;

/* Counts memory or work that is spent elsewhere against the budget. */
fp_status fpi_arena_charge(fpi_arena *arena, size_t count, size_t size);

/* Uninitialised memory, aligned for any number. */
fp_status fpi_arena_allocate(fpi_arena *arena, size_t count, size_t size, void **out);

/* `*out` is NULL if the bytes are no such message. It keeps no pointer to them. */
fp_status fpi_arena_unpack(fpi_arena *arena, const ProtobufCMessageDescriptor *type,
                           const unsigned char *data, size_t size, void **out);

void fpi_arena_clear(fpi_arena *arena);

#endif

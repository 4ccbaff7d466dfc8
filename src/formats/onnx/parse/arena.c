#include "formats/onnx/parse/arena.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"

#include <stdlib.h>

enum { ALIGNMENT = 8, BLOCK_SIZE = 32 << 10, LARGEST_SHARED = BLOCK_SIZE / 4 };

fp_status fpi_arena_charge(fpi_arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (!fpi_checked_mul(count, size, &bytes) || bytes > arena->budget) {
        return FPI_FAIL(FWDPROP_ERROR_LIMIT,
                        "the model expands past the limit for a file of its size");
    }
    arena->budget -= bytes;
    return FWDPROP_OK;
}

static void *add_block(fpi_arena *arena, size_t bytes) {
    void **blocks =
        fpi_grow(arena->blocks, &arena->block_capacity, arena->block_count + 1, sizeof *blocks);
    if (blocks == NULL) {
        return NULL;
    }
    arena->blocks = blocks;
    void *block = fpi_allocate_weights(bytes / sizeof(float));
    if (block != NULL) {
        blocks[arena->block_count++] = block;
    }
    return block;
}

fp_status fpi_arena_allocate(fpi_arena *arena, size_t count, size_t size, void **out) {
    FPI_TRY(fpi_arena_charge(arena, count, size));
    const size_t bytes = fpi_round_up(fpi_max(count * size, 1), ALIGNMENT);
    if (bytes > LARGEST_SHARED) {
        *out = add_block(arena, bytes);
        return *out != NULL ? FWDPROP_OK : FWDPROP_ERROR_MEMORY;
    }
    if (bytes > arena->room) {
        unsigned char *block = add_block(arena, BLOCK_SIZE);
        if (block == NULL) {
            return FWDPROP_ERROR_MEMORY;
        }
        arena->next = block;
        arena->room = BLOCK_SIZE;
    }
    *out = arena->next;
    arena->next += bytes;
    arena->room -= bytes;
    return FWDPROP_OK;
}

void fpi_arena_clear(fpi_arena *arena) {
    for (size_t i = 0; i < arena->block_count; i++) {
        fpi_aligned_free(arena->blocks[i]);
    }
    free(arena->blocks);
    *arena = (fpi_arena){0};
}

typedef struct {
    fpi_arena *arena;
    fp_status status;
} parser_memory;

static void *parser_allocate(void *context, size_t size) {
    parser_memory *memory = context;
    void *block = NULL;
    if (memory->status == FWDPROP_OK) {
        memory->status = fpi_arena_allocate(memory->arena, size, 1, &block);
    }
    return block;
}

static void parser_free(void *context, void *block) {
    (void)context;
    (void)block;
}

fp_status fpi_arena_unpack(fpi_arena *arena, const ProtobufCMessageDescriptor *type,
                           const unsigned char *data, size_t size, void **out) {
    parser_memory memory = {.arena = arena};
    ProtobufCAllocator allocator = {parser_allocate, parser_free, &memory};
    *out = protobuf_c_message_unpack(type, &allocator, size, data);
    return memory.status;
}

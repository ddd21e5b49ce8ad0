/* Copies and fills. Every form is a case of the one with three dimensions, or two. */
#include "cuda/checker/reports.h"
#include "cuda/driver/memory.h"
#include "cuda/driver/streams.h"

#include <string.h>

/* Where the host has a side's bytes; NULL if they are not all there. Memory that is no allocation's
 * is the program's own, which we must take on trust. */
static char *bytes_of(const struct copy_side *side, const struct copy *copy, bool *is_pageable) {
    size_t rows = 0;
    size_t slices = 0;
    size_t size = 0;
    if (__builtin_mul_overflow(copy->height - 1, side->pitch, &rows) ||
        __builtin_mul_overflow(copy->depth - 1, side->slice_pitch, &slices) ||
        __builtin_add_overflow(rows, slices, &size) ||
        __builtin_add_overflow(size, copy->width, &size))
        return NULL;
    struct allocation found;
    if (memory_find(side->address, &found)) {
        uint64_t offset = side->address - found.range.address;
        return size <= found.range.size - offset ? found.range.bytes + offset : NULL;
    }
    *is_pageable = true;
    return side->must_be_allocated || range_is_vacant(side->address) ? NULL
                                                                     : pointer_to(side->address);
}

status copy_perform(const struct copy *copy) {
    bool is_pageable = false;
    const char *from = bytes_of(&copy->from, copy, &is_pageable);
    char *to = bytes_of(&copy->to, copy, &is_pageable);
    if (!from || !to)
        return ILLEGAL_ADDRESS;
    for (size_t z = 0; z < copy->depth; z++)
        for (size_t y = 0; y < copy->height; y++)
            memmove(to + z * copy->to.slice_pitch + y * copy->to.pitch,
                    from + z * copy->from.slice_pitch + y * copy->from.pitch, copy->width);
    return SUCCESS;
}

static status read_side(struct copy_side *side, const struct side_3d *given,
                        const struct copy_3d *copy) {
    if (given->type == MEMORY_ARRAY)
        return refuse("a copy of a CUDA array");
    if (given->type < MEMORY_HOST || given->type > MEMORY_UNIFIED ||
        ((copy->height > 1 || copy->depth > 1) && given->pitch < copy->width) ||
        (copy->depth > 1 && given->height < copy->height))
        return BAD_VALUE;
    uint64_t base = given->type == MEMORY_HOST ? (uintptr_t)given->host : given->device;
    size_t slice_pitch = given->pitch * given->height;
    *side = (struct copy_side){base + given->z * slice_pitch + given->y * given->pitch + given->x,
                               given->pitch, slice_pitch, given->type == MEMORY_DEVICE};
    return SUCCESS;
}

static status prepare(struct work *work, const struct copy_3d *given, bool *is_pageable) {
    *work = (struct work){.type = NODE_EMPTY};
    if (!given)
        return BAD_VALUE;
    if (!given->width || !given->height || !given->depth)
        return SUCCESS;
    struct copy copy = {.width = given->width, .height = given->height, .depth = given->depth};
    TRY(read_side(&copy.from, &given->from, given));
    TRY(read_side(&copy.to, &given->to, given));
    if (!bytes_of(&copy.from, &copy, is_pageable) || !bytes_of(&copy.to, &copy, is_pageable))
        return BAD_VALUE;
    *work = (struct work){.type = NODE_COPY, .copy = copy};
    return SUCCESS;
}

status copy_prepare(struct work *work, const struct copy_3d *given) {
    bool is_pageable = false;
    return prepare(work, given, &is_pageable);
}

/* The program may reuse pageable memory as soon as the call returns. */
status cuMemcpy3DAsync_v2(const struct copy_3d *copy, struct stream *stream) {
    ENTER(NEEDS_CONTEXT);
    struct work work;
    bool is_pageable = false;
    TRY(prepare(&work, copy, &is_pageable));
    TRY(stream_resolve(&stream));
    bool is_captured = stream->capture;
    TRY(stream_submit(stream, work));
    if (is_pageable && !is_captured)
        queue_await(queue_last());
    return SUCCESS;
}

status cuMemcpy3D_v2(const struct copy_3d *copy) {
    TRY(cuMemcpy3DAsync_v2(copy, NULL));
    return cuStreamSynchronize(NULL);
}

static struct side_3d deepen(struct side_2d side) {
    return (struct side_3d){.x = side.x,
                            .y = side.y,
                            .type = side.type,
                            .host = side.host,
                            .device = side.device,
                            .pitch = side.pitch};
}

status cuMemcpy2DAsync_v2(const struct copy_2d *copy, struct stream *stream) {
    if (!copy)
        return BAD_VALUE;
    return cuMemcpy3DAsync_v2(
        &(struct copy_3d){deepen(copy->from), deepen(copy->to), copy->width, copy->height, 1},
        stream);
}

status cuMemcpy2D_v2(const struct copy_2d *copy) {
    TRY(cuMemcpy2DAsync_v2(copy, NULL));
    return cuStreamSynchronize(NULL);
}

status cuMemcpy2DUnaligned_v2(const struct copy_2d *copy) {
    return cuMemcpy2D_v2(copy);
}

#define LINEAR_COPY(blocking, in_stream, from_type, to_type)                                       \
    status in_stream(uint64_t to, uint64_t from, size_t size, struct stream *stream) {             \
        return cuMemcpy3DAsync_v2(&(struct copy_3d){{.type = (from_type), .device = from},         \
                                                    {.type = (to_type), .device = to},             \
                                                    size,                                          \
                                                    1,                                             \
                                                    1},                                            \
                                  stream);                                                         \
    }                                                                                              \
    status blocking(uint64_t to, uint64_t from, size_t size) {                                     \
        TRY(in_stream(to, from, size, NULL));                                                      \
        return cuStreamSynchronize(NULL);                                                          \
    }

LINEAR_COPY(cuMemcpy, cuMemcpyAsync, MEMORY_UNIFIED, MEMORY_UNIFIED)
LINEAR_COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, MEMORY_UNIFIED, MEMORY_DEVICE)
LINEAR_COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, MEMORY_DEVICE, MEMORY_UNIFIED)
LINEAR_COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, MEMORY_DEVICE, MEMORY_DEVICE)

static char *bytes_to_fill(const struct fill *fill) {
    bool is_pageable = false;
    struct copy shape = {
        .to = {fill->address, fill->pitch, 0, true}, .height = fill->height, .depth = 1};
    if (__builtin_mul_overflow(fill->width, fill->element_size, &shape.width) ||
        (fill->height > 1 && fill->pitch < shape.width))
        return NULL;
    return bytes_of(&shape.to, &shape, &is_pageable);
}

status fill_perform(const struct fill *fill) {
    char *bytes = bytes_to_fill(fill);
    size_t size = fill->width * fill->element_size;
    for (size_t y = 0; bytes && y < fill->height; y++) {
        char *row = bytes + y * fill->pitch;
        memcpy(row, &fill->value, fill->element_size);
        for (size_t done = fill->element_size; done < size; done *= 2)
            memcpy(row + done, row, done < size - done ? done : size - done);
    }
    return bytes ? SUCCESS : ILLEGAL_ADDRESS;
}

status fill_prepare(struct work *work, const struct fill *given) {
    *work = (struct work){.type = NODE_EMPTY};
    unsigned size = given ? given->element_size : 0;
    if (size != 1 && size != 2 && size != 4)
        return BAD_VALUE;
    if (!given->width || !given->height)
        return SUCCESS;
    if (given->address % size || !bytes_to_fill(given))
        return BAD_VALUE;
    *work = (struct work){.type = NODE_FILL, .fill = *given};
    return SUCCESS;
}

/* A blocking fill waits only if the host can see the memory. */
static status submit_fill(struct fill fill, struct stream *stream, bool is_blocking) {
    ENTER(NEEDS_CONTEXT);
    struct work work;
    struct allocation found;
    TRY(fill_prepare(&work, &fill));
    TRY(stream_resolve(&stream));
    TRY(stream_submit(stream, work));
    if (is_blocking && memory_find(fill.address, &found) && found.kind != DEVICE_MEMORY)
        queue_await(queue_last());
    return SUCCESS;
}

#define FILLS(bits, type)                                                                          \
    status cuMemsetD2D##bits##Async(uint64_t address, size_t pitch, type value, size_t width,      \
                                    size_t height, struct stream *stream) {                        \
        return submit_fill((struct fill){address, pitch, value, sizeof value, width, height},      \
                           stream, false);                                                         \
    }                                                                                              \
    status cuMemsetD2D##bits##_v2(uint64_t address, size_t pitch, type value, size_t width,        \
                                  size_t height) {                                                 \
        return submit_fill((struct fill){address, pitch, value, sizeof value, width, height},      \
                           NULL, true);                                                            \
    }                                                                                              \
    status cuMemsetD##bits##Async(uint64_t address, type value, size_t count,                      \
                                  struct stream *stream) {                                         \
        return cuMemsetD2D##bits##Async(address, 0, value, count, 1, stream);                      \
    }                                                                                              \
    status cuMemsetD##bits##_v2(uint64_t address, type value, size_t count) {                      \
        return cuMemsetD2D##bits##_v2(address, 0, value, count, 1);                                \
    }

FILLS(8, unsigned char)
FILLS(16, unsigned short)
FILLS(32, unsigned)

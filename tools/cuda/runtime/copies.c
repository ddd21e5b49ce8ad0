/* Copies and fills. */
#include "cuda/runtime/runtime.h"

/* A GPU lets device memory be called the host's, but not the reverse. */
static struct side_3d convert_side(const struct runtime_side *side, bool is_on_device) {
    enum memory_type type = is_on_device ? MEMORY_DEVICE : MEMORY_UNIFIED;
    return (struct side_3d){.x = side->x,
                            .y = side->y,
                            .z = side->z,
                            .type = side->array ? MEMORY_ARRAY : type,
                            .device = (uintptr_t)side->memory.pointer,
                            .pitch = side->memory.pitch,
                            .height = side->memory.height};
}

status convert_copy(struct copy_3d *converted, const struct runtime_copy *copy) {
    if (!copy)
        return BAD_VALUE;
    enum direction direction = copy->direction;
    struct extent size = copy->extent;
    if (direction > BY_ADDRESS)
        return BAD_DIRECTION;
    if (size.height > 1 &&
        (size.width > copy->from.memory.pitch || size.width > copy->to.memory.pitch))
        return BAD_PITCH;
    *converted = (struct copy_3d){
        convert_side(&copy->from, direction == DEVICE_TO_HOST || direction == DEVICE_TO_DEVICE),
        convert_side(&copy->to, direction == HOST_TO_DEVICE || direction == DEVICE_TO_DEVICE),
        size.width, size.height, size.depth};
    return SUCCESS;
}

/* `stream` is NULL for a blocking call. */
static status submit(const struct runtime_copy *copy, struct stream *const *stream) {
    struct copy_3d converted;
    TRY(convert_copy(&converted, copy));
    return stream ? cuMemcpy3DAsync_v2(&converted, *stream) : cuMemcpy3D_v2(&converted);
}

struct runtime_copy linear_copy(void *to, const void *from, size_t size, enum direction direction) {
    return (struct runtime_copy){.from.memory.pointer = (void *)from,
                                 .to.memory.pointer = to,
                                 .extent = {size, 1, 1},
                                 .direction = direction};
}

static status copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t width, size_t height, enum direction direction,
                        struct stream *const *stream) {
    struct runtime_copy copy = linear_copy(to, from, width, direction);
    copy.to.memory.pitch = to_pitch;
    copy.from.memory.pitch = from_pitch;
    copy.extent.height = height;
    return submit(&copy, stream);
}

static status copy_bytes(void *to, const void *from, size_t size, enum direction direction,
                         struct stream *const *stream) {
    return copy_rows(to, 0, from, 0, size, 1, direction, stream);
}

/* `usual` is the direction between the host and the symbol. */
static status copy_symbol(const void *key, size_t offset, void *other, size_t size,
                          enum direction direction, enum direction usual,
                          struct stream *const *stream) {
    void *start = NULL;
    size_t room = 0;
    TRY(registry_variable(&start, &room, key));
    if (direction != usual && direction != DEVICE_TO_DEVICE && direction != BY_ADDRESS)
        return BAD_DIRECTION;
    if (offset > room || size > room - offset)
        return BAD_VALUE;
    char *place = (char *)start + offset;
    return usual == HOST_TO_DEVICE ? copy_bytes(place, other, size, direction, stream)
                                   : copy_bytes(other, place, size, direction, stream);
}

static status fill_box(struct pitched box, int value, struct extent extent,
                       struct stream *const *stream) {
    unsigned char byte = (unsigned char)value;
    for (size_t z = 0; z < extent.depth; z++) {
        uint64_t slice = (uintptr_t)box.pointer + z * box.pitch * box.height;
        TRY(stream ? cuMemsetD2D8Async(slice, box.pitch, byte, extent.width, extent.height, *stream)
                   : cuMemsetD2D8_v2(slice, box.pitch, byte, extent.width, extent.height));
    }
    return SUCCESS;
}

static status fill_rows(void *pointer, size_t pitch, int value, size_t width, size_t height,
                        struct stream *const *stream) {
    return fill_box((struct pitched){.pointer = pointer, .pitch = pitch}, value,
                    (struct extent){width, height, 1}, stream);
}

/* Defines a blocking call and its asynchronous twin. `function` takes the stream last. */
#define WITH_STREAM(...) (__VA_ARGS__, struct stream * stream)
#define TWINS(name, parameters, function, ...)                                                     \
    CALL(name, parameters, function(__VA_ARGS__, NULL))                                            \
    CALL(name##Async, WITH_STREAM parameters, function(__VA_ARGS__, &stream))

TWINS(cudaMemcpy, (void *to, const void *from, size_t size, enum direction direction), copy_bytes,
      to, from, size, direction)
TWINS(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t size),
      to_device || from_device ? BAD_DEVICE : copy_bytes, to, from, size, DEVICE_TO_DEVICE)
TWINS(cudaMemcpy2D,
      (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
       enum direction direction),
      copy_rows, to, to_pitch, from, from_pitch, width, height, direction)
TWINS(cudaMemcpy3D, (const struct runtime_copy *copy), submit, copy)
TWINS(cudaMemcpyToSymbol,
      (const void *key, void *from, size_t size, size_t offset, enum direction direction),
      copy_symbol, key, offset, from, size, direction, HOST_TO_DEVICE)
TWINS(cudaMemcpyFromSymbol,
      (void *to, const void *key, size_t size, size_t offset, enum direction direction),
      copy_symbol, key, offset, to, size, direction, DEVICE_TO_HOST)
TWINS(cudaMemset, (void *pointer, int value, size_t size), fill_rows, pointer, 0, value, size, 1)
TWINS(cudaMemset2D, (void *pointer, size_t pitch, int value, size_t width, size_t height),
      fill_rows, pointer, pitch, value, width, height)
TWINS(cudaMemset3D, (struct pitched box, int value, struct extent extent), fill_box, box, value,
      extent)

#include "formats/recording_file.h"

#if SMF_HAS_JSON

#include "formats/fields.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_ADDRESS ((uint64_t)1 << 57)
#define LARGEST_ALLOCATION ((uint64_t)1 << 32)

enum { LARGEST_PARAMETER = 1 << 15, MOST_MULTIPROCESSORS = 1 << 12, MOST_FREE = 1 << 20 };

static uint64_t number_of(const struct field *object, const char *key, uint64_t least,
                          uint64_t most) {
    struct field field = field_member(object, key);
    return field.value || least ? field_within(&field, least, most) : 0;
}

/* Each number takes `width` bytes. */
static void read_list(const struct field *object, const char *key, void *numbers, size_t bytes,
                      size_t width) {
    struct field list = field_member(object, key);
    if (field_count(&list) > bytes / width)
        field_fail(&list, "expected at most %zu numbers", bytes / width);
    for (size_t i = 0; i < field_count(&list) && i < bytes / width; i++) {
        struct field item = field_item(&list, i);
        uint64_t bits = field_bits(&item);
        memcpy((char *)numbers + (i * width), &bits, width);
    }
}

#define READ_LIST(object, key, array) read_list(object, key, array, sizeof(array), sizeof *(array))

static struct smf_recorded_map read_map(const struct field *object, uint64_t room) {
    struct smf_recorded_map map = {0};
    struct smf_tensor_arguments *tensor = &map.arguments;
    if (!field_has_only(object,
                        "offset, address, kind, type, sizes, strides, box, element_strides, "
                        "interleave, swizzle, fill, lower_corner, upper_corner, channels, "
                        "pixels, wide_mode"))
        return map;
    map.offset = number_of(object, "offset", 0, room);
    struct field sizes = field_member(object, "sizes");
    *tensor = (struct smf_tensor_arguments){
        .address = number_of(object, "address", 0, LARGEST_ADDRESS),
        .kind = (uint32_t)number_of(object, "kind", 0, SMF_TENSOR_IM2COL_WIDE),
        .type = (uint32_t)number_of(object, "type", 0, UINT32_MAX),
        .rank = (uint32_t)field_count(&sizes),
        .interleave = (uint32_t)number_of(object, "interleave", 0, UINT32_MAX),
        .swizzle = (uint32_t)number_of(object, "swizzle", 0, UINT32_MAX),
        .fill = (uint32_t)number_of(object, "fill", 0, UINT32_MAX),
        .channels = (uint32_t)number_of(object, "channels", 0, UINT32_MAX),
        .pixels = (uint32_t)number_of(object, "pixels", 0, UINT32_MAX),
        .wide_mode = (uint32_t)number_of(object, "wide_mode", 0, UINT32_MAX)};
    READ_LIST(object, "sizes", tensor->sizes);
    READ_LIST(object, "strides", tensor->strides);
    READ_LIST(object, "box", tensor->box);
    READ_LIST(object, "element_strides", tensor->element_strides);
    READ_LIST(object, "lower_corner", tensor->lower_corner);
    READ_LIST(object, "upper_corner", tensor->upper_corner);
    uint8_t bytes[SMF_TENSOR_MAP_BYTES];
    const char *flaw = smf_tensor_map_of(bytes, tensor);
    if (flaw || map.offset + sizeof bytes > room)
        field_fail(object, "%s", flaw ? flaw : "the map does not lie inside its memory");
    return map;
}

static struct smf_recorded_bytes read_bytes(const struct field *object, uint64_t room) {
    struct smf_recorded_bytes contents = {0};
    if (!field_has_only(object, "offset, size, hex"))
        return contents;
    struct field hex = field_member(object, "hex");
    const char *text = field_text(&hex);
    size_t length = strlen(text);
    if (!length || length % 2 || text[strspn(text, "0123456789abcdefABCDEF")])
        field_fail(&hex, "expected two hexadecimal digits for each byte");
    uint8_t *bytes = smf_alloc(object->reader->arena, length / 2, 1);
    for (size_t i = 0; i < length / 2; i++)
        bytes[i] = (uint8_t)strtoul((const char[]){text[2 * i], text[(2 * i) + 1], 0}, NULL, 16);
    contents = (struct smf_recorded_bytes){number_of(object, "offset", 0, room),
                                           number_of(object, "size", 0, room), bytes, length / 2};
    contents.size = contents.size ? contents.size : contents.period;
    if (contents.offset + contents.size > room)
        field_fail(object, "these bytes do not lie inside their memory");
    return contents;
}

static void read_contents(const struct field *object, struct smf_recorded_memory *memory) {
    struct smf_arena *arena = object->reader->arena;
    struct field contents = field_member(object, "contents"),
                 maps = field_member(object, "tensor_maps");
    for (size_t i = 0; i < field_count(&contents); i++) {
        struct field item = field_item(&contents, i);
        SMF_PUSH(arena, memory->contents, read_bytes(&item, memory->size));
    }
    for (size_t i = 0; i < field_count(&maps); i++) {
        struct field item = field_item(&maps, i);
        SMF_PUSH(arena, memory->maps, read_map(&item, memory->size));
    }
}

static struct smf_recorded_memory read_parameter(const struct field *object) {
    struct smf_arena *arena = object->reader->arena;
    struct smf_recorded_memory memory = {0};
    if (!field_has_only(object, "size, value, contents, tensor_maps"))
        return memory;
    struct field value = field_member(object, "value");
    memory.size = number_of(object, "size", 0, value.value ? sizeof(uint64_t) : LARGEST_PARAMETER);
    if (value.value) {
        uint64_t *bits = SMF_NEW(arena, uint64_t);
        *bits = field_bits(&value);
        SMF_PUSH(arena, memory.contents,
                 (struct smf_recorded_bytes){0, memory.size, (const uint8_t *)bits, sizeof *bits});
    }
    read_contents(object, &memory);
    return memory;
}

static struct smf_recorded_memory read_memory(const struct field *object) {
    struct smf_recorded_memory memory = {0};
    if (!field_has_only(
            object,
            "variable, initial, address, size, free_before, free_after, contents, tensor_maps"))
        return memory;
    struct field variable = field_member(object, "variable");
    memory =
        (struct smf_recorded_memory){.address = number_of(object, "address", 1, LARGEST_ADDRESS),
                                     .size = number_of(object, "size", 1, LARGEST_ALLOCATION),
                                     .variable = variable.value ? field_text(&variable) : NULL,
                                     .is_initial = number_of(object, "initial", 0, 1),
                                     .free_before = number_of(object, "free_before", 0, MOST_FREE),
                                     .free_after = number_of(object, "free_after", 0, MOST_FREE)};
    read_contents(object, &memory);
    return memory;
}

static void read_arch(const struct field *object, const char *key, char arch[16]) {
    struct field field = field_member(object, key);
    const char *text = field_text(&field);
    if (snprintf(arch, 16, "%s", text) >= 16 || !smemfix_block_budget(text, 1))
        field_fail(&field, "expected a GPU architecture such as sm_90");
}

static void read_sample(const struct field *object, struct smf_recording *recording) {
    struct field list = field_member(object, "sample");
    for (size_t i = 0; i < field_count(&list); i++) {
        struct field item = field_item(&list, i);
        uint64_t number =
            field_within(&item, i ? recording->sample.items[i - 1] + 1 : 0, INT64_MAX);
        SMF_PUSH(object->reader->arena, recording->sample, number);
    }
}

const struct smf_recording *recording_read(const struct field *object,
                                           const struct smf_launch *launch) {
    struct smf_arena *arena = object->reader->arena;
    if (!field_has_only(
            object,
            "ptx, code, gpu, multiprocessors, opt_in, cooperative, sample, parameters, memory"))
        return NULL;
    if (!launch->grid[0] || !launch->block[0])
        field_fail(object->parent, "a recorded launch needs its \"grid\" and its \"block\"");
    struct smf_recording *recording = SMF_NEW(arena, struct smf_recording);
    *recording = (struct smf_recording){
        .kernel = launch->kernels,
        .code = number_of(object, "code", 0, UINT64_MAX),
        .multiprocessors = (uint32_t)number_of(object, "multiprocessors", 1, MOST_MULTIPROCESSORS),
        .dynamic_bytes = launch->dynamic_bytes,
        .dynamic_opt_in = (uint32_t)number_of(object, "opt_in", 0, SMF_MOST_DYNAMIC_BYTES),
        .is_cooperative = number_of(object, "cooperative", 0, 1)};
    memcpy(recording->grid, launch->grid, sizeof launch->grid);
    memcpy(recording->block, launch->block, sizeof launch->block);
    memcpy(recording->cluster, launch->cluster, sizeof launch->cluster);
    read_arch(object, "ptx", recording->arch);
    read_arch(object, "gpu", recording->gpu);
    read_sample(object, recording);
    struct field parameters = field_member(object, "parameters"),
                 memories = field_member(object, "memory");
    for (size_t i = 0; i < field_count(&parameters); i++) {
        struct field item = field_item(&parameters, i);
        SMF_PUSH(arena, recording->parameters, read_parameter(&item));
    }
    for (size_t i = 0; i < field_count(&memories); i++) {
        struct field item = field_item(&memories, i);
        SMF_PUSH(arena, recording->memory, read_memory(&item));
    }
    return recording;
}

#endif

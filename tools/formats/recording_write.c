#include "formats/recording_file.h"
#include "io/json.h"
#include "io/output.h"
#include "io/terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A launch file may have 64 MiB. Past the first mark, contents are left out, and past the second,
 * launches. */
enum { ROOM_FOR_CONTENTS = 32 << 20, ROOM_FOR_LAUNCHES = 60 << 20, BYTES_IN_A_LINE = 1024 };

struct writer {
    struct smf_arena *arena;
    struct json json;
    bool omits_contents;
};

static void write_hexadecimal(struct writer *writer, const char *key, uint64_t number) {
    json_text(&writer->json, key, smf_format(writer->arena, "0x%" PRIx64, number));
}

static void write_unless_zero(struct writer *writer, const char *key, uint64_t number) {
    if (number)
        json_number(&writer->json, key, number);
}

#define WRITE_LIST(json, key, numbers, count)                                                      \
    do {                                                                                           \
        json_open(json, key, '[');                                                                 \
        for (size_t number = 0; number < (count); number++)                                        \
            json_signed(json, NULL, (int64_t)(numbers)[number]);                                   \
        json_close(json, ']');                                                                     \
    } while (0)

static void write_shape(struct json *json, const char *key, const uint32_t *sizes, size_t count) {
    WRITE_LIST(json, key, sizes, count);
}

static void write_im2col(struct writer *writer, const struct smf_tensor_arguments *tensor) {
    json_number(&writer->json, "kind", tensor->kind);
    WRITE_LIST(&writer->json, "lower_corner", tensor->lower_corner,
               SMF_COUNT(tensor->lower_corner));
    WRITE_LIST(&writer->json, "upper_corner", tensor->upper_corner,
               SMF_COUNT(tensor->upper_corner));
    json_number(&writer->json, "channels", tensor->channels);
    json_number(&writer->json, "pixels", tensor->pixels);
    write_unless_zero(writer, "wide_mode", tensor->wide_mode);
}

static void write_map(struct writer *writer, const struct smf_recorded_map *map) {
    const struct smf_tensor_arguments *tensor = &map->arguments;
    struct json *json = &writer->json;
    json_open(json, NULL, '{');
    json_number(json, "offset", map->offset);
    write_hexadecimal(writer, "address", tensor->address);
    json_number(json, "type", tensor->type);
    WRITE_LIST(json, "sizes", tensor->sizes, tensor->rank);
    WRITE_LIST(json, "strides", tensor->strides, tensor->rank - 1);
    if (tensor->kind == SMF_TENSOR_TILED)
        write_shape(json, "box", tensor->box, tensor->rank);
    else
        write_im2col(writer, tensor);
    write_shape(json, "element_strides", tensor->element_strides, tensor->rank);
    write_unless_zero(writer, "interleave", tensor->interleave);
    write_unless_zero(writer, "swizzle", tensor->swizzle);
    write_unless_zero(writer, "fill", tensor->fill);
    json_close(json, '}');
}

static void write_bytes(struct json *json, const struct smf_recorded_bytes *contents) {
    for (uint64_t at = 0; at < contents->period; at += BYTES_IN_A_LINE) {
        char text[(2 * BYTES_IN_A_LINE) + 1];
        for (size_t i = 0; i < BYTES_IN_A_LINE && at + i < contents->period; i++)
            snprintf(text + (2 * i), 3, "%02x", contents->bytes[at + i]);
        json_open(json, NULL, '{');
        json_number(json, "offset", contents->offset + at);
        if (contents->period < contents->size)
            json_number(json, "size", contents->size);
        json_text(json, "hex", text);
        json_close(json, '}');
    }
}

static void write_contents(struct writer *writer, const struct smf_recorded_memory *memory,
                           bool has_bytes) {
    struct json *json = &writer->json;
    if (memory->contents.count && has_bytes) {
        json_open(json, "contents", '[');
        SMF_EACH (contents, memory->contents)
            write_bytes(json, contents);
        json_close(json, ']');
    }
    if (memory->maps.count) {
        json_open(json, "tensor_maps", '[');
        SMF_EACH (map, memory->maps)
            write_map(writer, map);
        json_close(json, ']');
    }
}

/* A parameter's contents are in one piece. */
static uint64_t word_of(const struct smf_recorded_memory *parameter, uint64_t at) {
    const struct smf_recorded_bytes *contents = parameter->contents.items;
    uint64_t bits = 0;
    for (size_t i = 0; i < sizeof bits && at + i < parameter->size; i++)
        bits |= (uint64_t)contents->bytes[(at + i) % contents->period] << 8 * i;
    return bits;
}

/* A large number is more likely a pointer or a float. */
static void write_parameter(struct writer *writer, const struct smf_recorded_memory *parameter) {
    enum { LARGE = 1 << 28 };
    bool is_number = parameter->size && parameter->size <= sizeof(uint64_t);
    json_open(&writer->json, NULL, '{');
    json_number(&writer->json, "size", parameter->size);
    uint64_t bits = word_of(parameter, 0);
    if (is_number && bits < LARGE)
        json_number(&writer->json, "value", bits);
    else if (is_number)
        write_hexadecimal(writer, "value", bits);
    else
        write_contents(writer, parameter, true);
    json_close(&writer->json, '}');
}

static void write_memory(struct writer *writer, const struct smf_recorded_memory *memory) {
    json_open(&writer->json, NULL, '{');
    if (memory->variable)
        json_text(&writer->json, "variable", memory->variable);
    if (memory->is_initial)
        json_bool(&writer->json, "initial", true);
    write_hexadecimal(writer, "address", memory->address);
    json_number(&writer->json, "size", memory->size);
    write_unless_zero(writer, "free_before", memory->free_before);
    write_unless_zero(writer, "free_after", memory->free_after);
    write_contents(writer, memory, !writer->omits_contents);
    json_close(&writer->json, '}');
}

static void write_recording(struct writer *writer, const struct smf_recording *recording) {
    struct json *json = &writer->json;
    json_open(json, NULL, '{');
    json_text(json, "kernel", recording->kernel);
    write_shape(json, "grid", recording->grid, 3);
    write_shape(json, "block", recording->block, 3);
    if (recording->cluster[0])
        write_shape(json, "cluster", recording->cluster, 3);
    json_number(json, "dynamic_bytes", recording->dynamic_bytes);
    json_open(json, "recorded", '{');
    json_text(json, "ptx", recording->arch);
    write_hexadecimal(writer, "code", recording->code);
    json_text(json, "gpu", recording->gpu);
    json_number(json, "multiprocessors", recording->multiprocessors);
    write_unless_zero(writer, "opt_in", recording->dynamic_opt_in);
    if (recording->is_cooperative)
        json_bool(json, "cooperative", true);
    WRITE_LIST(json, "sample", recording->sample.items, recording->sample.count);
    json_open(json, "parameters", '[');
    SMF_EACH (parameter, recording->parameters)
        write_parameter(writer, parameter);
    json_close(json, ']');
    json_open(json, "memory", '[');
    SMF_EACH (memory, recording->memory)
        write_memory(writer, memory);
    json_close(json, ']');
    json_close(json, '}');
    json_close(json, '}');
}

struct recording_entry {
    const char *key; /* its kernel, its shape and its numbers */
    size_t index;
};

static int by_key(const void *a, const void *b) {
    const struct recording_entry *left = a, *right = b;
    int order = strcmp(left->key, right->key);
    return order ? order : (left->index > right->index) - (left->index < right->index);
}

static const char *key_of(struct smf_arena *arena, const struct smf_recording *recording) {
    const char *key =
        smf_format(arena, "%s\n%s %" PRIx64, recording->kernel, recording->arch, recording->code);
    for (size_t i = 0; i < 3; i++)
        key = smf_format(arena, "%s %010u %04u %02u", key, recording->grid[i], recording->block[i],
                         recording->cluster[i]);
    uint64_t scalars = 0;
    SMF_EACH (parameter, recording->parameters)
        for (uint64_t at = 0; at < parameter->size; at += sizeof(uint64_t))
            scalars = smf_hash_scalar(scalars, word_of(parameter, at));
    return smf_format(arena, "%s %u %" PRIx64, key, recording->dynamic_bytes, scalars);
}

/* Returns how many it had no room for. */
static size_t write_launches(struct writer *writer, smf_launches launches) {
    struct recording_entry *entries = smf_alloc(writer->arena, launches.count, sizeof *entries);
    for (size_t i = 0; i < launches.count; i++)
        entries[i] =
            (struct recording_entry){key_of(writer->arena, launches.items[i].recording), i};
    qsort(entries, launches.count, sizeof *entries, by_key);
    size_t left_out = 0;
    for (size_t i = 0; i < launches.count; i++) {
        long size = ftell(writer->json.file);
        if (i && strcmp(entries[i].key, entries[i - 1].key) == 0)
            continue;
        writer->omits_contents = size > ROOM_FOR_CONTENTS;
        if (size > ROOM_FOR_LAUNCHES)
            left_out++;
        else
            write_recording(writer, launches.items[entries[i].index].recording);
    }
    return left_out;
}

bool recording_file_write(struct smf_arena *arena, const char *path, smf_launches launches) {
    char *bytes = NULL;
    size_t size = 0;
    struct writer writer = {.arena = arena, .json.file = open_memstream(&bytes, &size)};
    if (!writer.json.file)
        smf_arena_abandon(arena);
    json_open(&writer.json, NULL, '{');
    json_number(&writer.json, "version", RECORDING_FILE_VERSION);
    json_text(&writer.json, "comment",
              "Written by 'smemfix run --write-launches'. It holds data that the kernels read.");
    json_open(&writer.json, "launches", '[');
    size_t left_out = write_launches(&writer, launches);
    json_close(&writer.json, ']');
    json_close(&writer.json, '}');
    bool is_whole = fclose(writer.json.file) == 0;
    smf_arena_defer(arena, free, bytes);
    if (!is_whole)
        smf_arena_abandon(arena);
    if (writer.omits_contents)
        say(arena, path, "warning",
            "it has grown past 32 MiB, so the last launches lack their data%s; record fewer with "
            "--kernel",
            left_out ? smf_format(arena, " and %zu are left out", left_out) : "");
    return output_write(arena, path, bytes, size);
}

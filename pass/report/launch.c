#include "launch.h"

#include "tensor_map.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_BOX = 256 };

struct launch_reader {
    struct smf_arena *arena;
    const char *at;
    const char *expected; /* at the first fault, where `at` then stays */
};

static bool fail(struct launch_reader *reader, const char *expected) {
    reader->expected = reader->expected ? reader->expected : expected;
    return false;
}

static bool accept(struct launch_reader *reader, const char *word) {
    reader->at += strspn(reader->at, " \t");
    if (reader->expected || strncmp(reader->at, word, strlen(word)) != 0)
        return false;
    reader->at += strlen(word);
    return true;
}

static bool expect(struct launch_reader *reader, const char *word, const char *expected) {
    return accept(reader, word) || fail(reader, expected);
}

static bool read_integer(struct launch_reader *reader, int64_t *number) {
    accept(reader, "");
    const char *digits = reader->at + (*reader->at == '-');
    if (reader->expected || *digits < '0' || *digits > '9')
        return fail(reader, "a number");
    char *end = NULL;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, (digits[1] | 0x20) == 'x' ? 16 : 10);
    if (errno)
        return fail(reader, "a number of at most 64 bits");
    *number = (int64_t)(digits == reader->at ? magnitude : 0 - magnitude);
    reader->at = end;
    return true;
}

static uint32_t read_within(struct launch_reader *reader, int64_t least, int64_t most) {
    const char *start = reader->at;
    int64_t number = 0;
    if (read_integer(reader, &number) && (number < least || number > most)) {
        reader->at = start;
        fail(reader, smf_format(reader->arena, "a number from %lld to %lld", (long long)least,
                                (long long)most));
    }
    return (uint32_t)number;
}

/* Returns the bytes of a type like u32, or 0 if none is next. */
static uint8_t accept_type(struct launch_reader *reader) {
    static const char *const types[] = {"u8",  "s8",  "u16", "s16", "u32",
                                        "s32", "u64", "s64", "f32", "f64"};
    static const uint8_t bytes[] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
    for (size_t i = 0; i < SMF_COUNT(types); i++)
        if (accept(reader, types[i]))
            return bytes[i];
    return 0;
}

unsigned smf_bytes_of_type(const char *name) {
    struct launch_reader reader = {.at = name};
    unsigned bytes = accept_type(&reader);
    return *reader.at || *name == ' ' || *name == '\t' ? 0 : bytes;
}

static void read_tensor_map(struct launch_reader *reader, struct smf_tensor_map *map) {
    *map = (struct smf_tensor_map){.box = {0, 1, 1, 1, 1}};
    do {
        if (accept(reader, "box=")) {
            for (size_t i = 0; i < SMF_COUNT(map->box) && (!i || accept(reader, "x")); i++)
                map->box[i] = read_within(reader, 1, LARGEST_BOX);
        } else if (accept(reader, "element=")) {
            map->element_bytes = read_within(reader, 1, 8);
        } else if (expect(reader, "swizzle=", "box=, element= or swizzle=")) {
            map->swizzle = read_within(reader, 0, 128);
        }
    } while (accept(reader, ","));
    if (map->swizzle % 32 || map->swizzle == 96)
        fail(reader, "a swizzle of 0, 32, 64 or 128");
    if (!map->box[0] || !map->element_bytes)
        fail(reader, "both box= and element=");
    expect(reader, ")", "')'");
}

uint64_t smf_real_bits(double real, unsigned bytes) {
    float single = (float)real;
    uint64_t bits = 0;
    memcpy(&bits, bytes == sizeof single ? (const void *)&single : &real,
           bytes == sizeof single ? sizeof single : sizeof real);
    return bits;
}

static bool read_element(struct launch_reader *reader, const struct smf_argument *buffer,
                         int64_t *bits) {
    if (!buffer->has_real_elements || reader->expected)
        return read_integer(reader, bits);
    char *end = NULL;
    *bits = (int64_t)smf_real_bits(strtod(reader->at, &end), buffer->bytes);
    if (end == reader->at)
        return fail(reader, "a number");
    reader->at = end;
    return true;
}

static void read_tensor_maps(struct launch_reader *reader, struct smf_argument *buffer) {
    do {
        struct smf_argument map = {.kind = SMF_ARGUMENT_TENSOR_MAP,
                                   .offset = buffer->fields.count * SMF_TENSOR_MAP_BYTES};
        read_tensor_map(reader, &map.map);
        SMF_PUSH(reader->arena, buffer->fields, map);
    } while (accept(reader, ",") && expect(reader, "tensormap(", "tensormap(...)"));
}

static void read_elements(struct launch_reader *reader, struct smf_argument *buffer) {
    buffer->has_real_elements = *reader->at == 'f';
    buffer->bytes = accept_type(reader);
    if (!buffer->bytes)
        fail(reader, "a type, such as u32 or f32, or tensormap(...)");
    expect(reader, ":", "':'");
    if (accept(reader, "iota")) {
        buffer->contents = SMF_CONTENTS_IOTA;
    } else if (accept(reader, "fill=")) {
        buffer->contents = SMF_CONTENTS_FILL;
        read_element(reader, buffer, &buffer->integer);
    } else {
        buffer->contents = SMF_CONTENTS_LISTED;
        for (int64_t element = 0; read_element(reader, buffer, &element);) {
            SMF_PUSH(reader->arena, buffer->elements, element);
            if (!accept(reader, ","))
                break;
        }
    }
}

static void read_contents(struct launch_reader *reader, struct smf_argument *buffer) {
    if (accept(reader, "tensormap("))
        read_tensor_maps(reader, buffer);
    else
        read_elements(reader, buffer);
    expect(reader, ")", "')'");
}

static void read_number(struct launch_reader *reader, struct smf_argument *argument) {
    bool is_typed_real = *reader->at == 'f';
    argument->bytes = accept_type(reader);
    if (argument->bytes)
        expect(reader, "=", "'='");
    const char *start = reader->at;
    argument->kind = SMF_ARGUMENT_INTEGER;
    if (!read_integer(reader, &argument->integer) && !argument->bytes && *start != '-')
        reader->expected = "ptr, a number, _, {...} or tensormap(...)";
    argument->real = (double)argument->integer;
    if (!reader->expected && (is_typed_real || *reader->at == '.' || *reader->at == 'e')) {
        char *end = NULL;
        argument->kind = SMF_ARGUMENT_REAL;
        argument->real = strtod(start, &end);
        reader->at = end;
    }
}

static struct smf_argument read_field(struct launch_reader *reader) {
    struct smf_argument argument = {0};
    if (accept(reader, "ptr")) {
        argument.kind = SMF_ARGUMENT_BUFFER;
        if (accept(reader, "("))
            read_contents(reader, &argument);
    } else if (accept(reader, "tensormap(")) {
        argument.kind = SMF_ARGUMENT_TENSOR_MAP;
        read_tensor_map(reader, &argument.map);
    } else if (!accept(reader, "_")) {
        read_number(reader, &argument);
    }
    return argument;
}

static struct smf_argument read_argument(struct launch_reader *reader) {
    if (!accept(reader, "{"))
        return read_field(reader);
    struct smf_argument argument = {.kind = SMF_ARGUMENT_STRUCT};
    if (accept(reader, "}"))
        return argument;
    do {
        uint64_t offset = read_within(reader, 0, INT32_MAX);
        expect(reader, ":", "':' after the field's offset");
        struct smf_argument field = read_field(reader);
        field.offset = offset;
        SMF_PUSH(reader->arena, argument.fields, field);
    } while (accept(reader, ","));
    expect(reader, "}", "',' or '}'");
    return argument;
}

static void read_arguments(struct launch_reader *reader, struct smf_launch *launch) {
    launch->arguments_text = smf_format(reader->arena, "%s", reader->at);
    launch->arguments = (smf_arguments){0};
    if (!*reader->at)
        return;
    do {
        struct smf_argument argument = read_argument(reader);
        SMF_PUSH(reader->arena, launch->arguments, argument);
    } while (accept(reader, ","));
}

static void read_shape(struct launch_reader *reader, uint32_t shape[3], int64_t most,
                       bool bounds_all) {
    const char *start = reader->at;
    shape[1] = shape[2] = 1;
    for (size_t i = 0; i < 3 && (!i || accept(reader, ",") || accept(reader, "x")); i++)
        shape[i] = read_within(reader, 1, most);
    if (!reader->expected && bounds_all && smf_volume(shape) > (uint64_t)most) {
        reader->at = start;
        fail(reader, smf_format(reader->arena, "at most %lld in all", (long long)most));
    }
}

bool smf_is_launch_option(const char *name, size_t length) {
    static const char *const names[] = {"block", "grid", "cluster", "dynamic-bytes", "args"};
    for (size_t i = 0; i < SMF_COUNT(names); i++)
        if (strlen(names[i]) == length && memcmp(names[i], name, length) == 0)
            return true;
    return false;
}

const char *smf_launch_set(struct smf_arena *arena, struct smf_launch *launch, const char *name,
                           const char *value) {
    struct launch_reader reader = {arena, value, NULL};
    struct smf_launch changed = *launch;
    if (strcmp(name, "block") == 0) {
        read_shape(&reader, changed.block, SMF_MOST_THREADS, true);
    } else if (strcmp(name, "grid") == 0) {
        read_shape(&reader, changed.grid, INT32_MAX, false);
    } else if (strcmp(name, "cluster") == 0) {
        read_shape(&reader, changed.cluster, SMF_LARGEST_CLUSTER, true);
    } else if (strcmp(name, "args") == 0) {
        read_arguments(&reader, &changed);
    } else {
        changed.has_dynamic_bytes = true;
        changed.dynamic_bytes = read_within(&reader, 0, SMF_MOST_DYNAMIC_BYTES);
    }
    if (accept(&reader, "") && *reader.at)
        fail(&reader, strcmp(name, "args") == 0 ? "',' or the end" : "the end");
    if (!reader.expected) {
        *launch = changed;
        return NULL;
    }
    return smf_format(arena, "in '%s=%.200s', expected %s at %s", name, value, reader.expected,
                      *reader.at ? smf_format(arena, "'%.40s'", reader.at) : "the end");
}

enum { MOST_SAID = 200 };

static const char *say_argument(struct smf_arena *arena, const struct smf_argument *argument);

static const char *say_list(struct smf_arena *arena, const smf_arguments *list, bool has_offsets) {
    const char *text = "";
    for (size_t i = 0; i < list->count && strlen(text) < MOST_SAID; i++)
        text =
            smf_format(arena, "%s%s%s%s", text, i ? "," : "",
                       has_offsets ? smf_format(arena, "%" PRIu64 ":", list->items[i].offset) : "",
                       say_argument(arena, &list->items[i]));
    return text;
}

static const char *say_element(struct smf_arena *arena, const struct smf_argument *buffer,
                               int64_t bits) {
    float single = 0;
    double real = 0;
    memcpy(&single, &bits, sizeof single);
    memcpy(&real, &bits, sizeof real);
    return buffer->has_real_elements
               ? smf_format(arena, "%g", buffer->bytes == sizeof single ? single : real)
               : smf_format(arena, "%" PRId64, bits);
}

static const char *say_buffer(struct smf_arena *arena, const struct smf_argument *buffer) {
    if (buffer->fields.count)
        return smf_format(arena, "ptr(%s)", say_list(arena, &buffer->fields, false));
    if (!buffer->contents)
        return "ptr";
    const char *text = buffer->contents == SMF_CONTENTS_IOTA ? "iota" : "";
    if (buffer->contents == SMF_CONTENTS_FILL)
        text = smf_format(arena, "fill=%s", say_element(arena, buffer, buffer->integer));
    for (size_t i = 0; i < buffer->elements.count && strlen(text) < MOST_SAID; i++)
        text = smf_format(arena, "%s%s%s", text, i ? "," : "",
                          say_element(arena, buffer, buffer->elements.items[i]));
    return smf_format(arena, "ptr(%c%u:%s)", buffer->has_real_elements ? 'f' : 'u',
                      8U * buffer->bytes, text);
}

static const char *say_map(struct smf_arena *arena, const struct smf_tensor_map *map) {
    const char *box = "";
    for (size_t i = SMF_COUNT(map->box); i-- > 1;)
        box = *box || map->box[i] > 1 ? smf_format(arena, "x%u%s", map->box[i], box) : "";
    return smf_format(arena, "tensormap(box=%u%s,element=%u%s)", map->box[0], box,
                      map->element_bytes,
                      map->swizzle ? smf_format(arena, ",swizzle=%u", map->swizzle) : "");
}

static const char *say_argument(struct smf_arena *arena, const struct smf_argument *argument) {
    bool is_real = argument->kind == SMF_ARGUMENT_REAL;
    const char *type = argument->bytes
                           ? smf_format(arena, "%c%u=", is_real ? 'f' : 'u', 8U * argument->bytes)
                           : "";
    switch (argument->kind) {
    case SMF_ARGUMENT_INTEGER:
        return smf_format(arena, "%s%" PRId64, type, argument->integer);
    case SMF_ARGUMENT_REAL:
        return smf_format(arena, "%s%g", type, argument->real);
    case SMF_ARGUMENT_BUFFER:
        return say_buffer(arena, argument);
    case SMF_ARGUMENT_STRUCT:
        return smf_format(arena, "{%s}", say_list(arena, &argument->fields, true));
    case SMF_ARGUMENT_TENSOR_MAP:
        return say_map(arena, &argument->map);
    default:
        return "_";
    }
}

const char *smf_say_given_arguments(struct smf_arena *arena, const smf_arguments *arguments) {
    return say_list(arena, arguments, false);
}

void smf_launch_complete(struct smf_launch *launch, const struct smf_launch *other) {
    if (!launch->block[0])
        memcpy(launch->block, other->block, sizeof launch->block);
    if (!launch->grid[0])
        memcpy(launch->grid, other->grid, sizeof launch->grid);
    if (!launch->cluster[0])
        memcpy(launch->cluster, other->cluster, sizeof launch->cluster);
    if (!launch->has_dynamic_bytes) {
        launch->has_dynamic_bytes = other->has_dynamic_bytes;
        launch->dynamic_bytes = other->dynamic_bytes;
    }
    if (!launch->arguments_text) {
        launch->arguments_text = other->arguments_text;
        launch->arguments = other->arguments;
    }
}

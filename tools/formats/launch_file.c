#include "formats/launch_file.h"

#include "io/terminal.h"

#if SMF_HAS_JSON

#include "formats/fields.h"
#include "formats/recording_file.h"
#include "io/json_file.h"
#include "io/read.h"
#include "support/prefix.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_BOX = 256, LARGEST_SWIZZLE = 128 };

static const char types[] = "u8, s8, u16, s16, u32, s32, u64, s64, f32, f64";

static struct smf_argument read_tensor_map(const struct field *object) {
    struct smf_argument argument = {.kind = SMF_ARGUMENT_TENSOR_MAP};
    struct smf_tensor_map *map = &argument.map;
    if (!field_has_only(object, "box, element, swizzle"))
        return argument;
    struct field box = field_unlisted(field_member(object, "box")),
                 element = field_unlisted(field_member(object, "element"));
    struct field swizzle = field_unlisted(field_member(object, "swizzle"));
    if (!box.value || !element.value)
        field_fail(object, "expected both 'box' and 'element'");
    field_shape(&box, map->box, SMF_COUNT(map->box), LARGEST_BOX);
    map->element_bytes = (uint32_t)field_within(&element, 1, sizeof(uint64_t));
    map->swizzle = swizzle.value ? (uint32_t)field_within(&swizzle, 0, LARGEST_SWIZZLE) : 0;
    if (map->swizzle % 32 || map->swizzle == 96)
        field_fail(&swizzle, "expected 0, 32, 64 or 128");
    return argument;
}

static void read_tensor_maps(const struct field *list, struct smf_argument *buffer) {
    if (!field_is(list, json_type_array) || !field_count(list))
        field_fail(list, "expected a list of tensor maps");
    for (size_t i = 0; i < field_count(list); i++) {
        struct field item = field_item(list, i);
        struct smf_argument map = read_tensor_map(&item);
        map.offset = i * SMF_TENSOR_MAP_BYTES;
        SMF_PUSH(list->reader->arena, buffer->fields, map);
    }
}

/* The file's bytes, in the widest words that divide them. */
static struct smf_argument read_data_file(const struct field *field) {
    struct smf_arena *arena = field->reader->arena;
    struct smf_argument buffer = {.kind = SMF_ARGUMENT_BUFFER, .contents = SMF_CONTENTS_LISTED};
    char *bytes = NULL;
    size_t size = 0;
    int error = read_whole(field_text(field), SMEMFIX_LARGEST_INPUT, &bytes, &size);
    smf_arena_defer(arena, free, bytes);
    if (error || !size) {
        field_fail(field, "%s: %s", field_text(field),
                   error ? read_failure(arena, error, SMEMFIX_LARGEST_INPUT) : "it is empty");
        return buffer;
    }
    buffer.bytes = (uint8_t)(size % 8 ? size & -size : 8);
    buffer.elements.count = size / buffer.bytes;
    buffer.elements.items = smf_alloc(arena, buffer.elements.count, sizeof(int64_t));
    for (size_t i = 0; i < buffer.elements.count; i++)
        memcpy(&buffer.elements.items[i], bytes + (i * buffer.bytes), buffer.bytes);
    return buffer;
}

static int64_t read_element(const struct field *field, const struct smf_argument *buffer) {
    return (int64_t)(buffer->has_real_elements ? smf_real_bits(field_real(field), buffer->bytes)
                                               : field_bits(field));
}

static void read_elements(const struct field *values, struct smf_argument *buffer) {
    struct smf_arena *arena = values->reader->arena;
    bool is_list = field_is(values, json_type_array);
    struct field only = field_unlisted(*values);
    const char *text = field_is(&only, json_type_string) ? field_text(&only) : "";
    if (strcmp(text, "iota") == 0) {
        buffer->contents = SMF_CONTENTS_IOTA;
        return;
    }
    if (smf_starts_with(text, "fill=")) {
        only.value = json_object_new_string(text + strlen("fill="));
        buffer->contents = SMF_CONTENTS_FILL;
        buffer->integer = read_element(&only, buffer);
        json_object_put(only.value);
        return;
    }
    buffer->contents = SMF_CONTENTS_LISTED;
    if (!is_list || !field_count(values))
        SMF_PUSH(arena, buffer->elements, read_element(values, buffer));
    for (size_t i = 0; is_list && i < field_count(values); i++) {
        struct field item = field_item(values, i);
        SMF_PUSH(arena, buffer->elements, read_element(&item, buffer));
    }
}

static struct smf_argument read_buffer(const struct field *object) {
    struct smf_argument buffer = {.kind = SMF_ARGUMENT_BUFFER};
    struct field type = field_member(object, "ptr"), values = field_member(object, "values");
    struct field fill = field_unlisted(field_member(object, "fill"));
    if (field_has_only(object, "ptr, values, fill") && !values.value == !fill.value)
        field_fail(object, "give either 'values' or 'fill'; \"ptr\" alone is unknown contents");
    if (strcmp(field_text(&type), "tensormap") == 0) {
        read_tensor_maps(&values, &buffer);
        return buffer;
    }
    buffer.bytes = (uint8_t)smf_bytes_of_type(field_text(&type));
    buffer.has_real_elements = *field_text(&type) == 'f';
    if (!buffer.bytes) {
        field_fail(&type, "expected one of tensormap, %s", types);
    } else if (fill.value) {
        buffer.contents = SMF_CONTENTS_FILL;
        buffer.integer = read_element(&fill, &buffer);
    } else {
        read_elements(&values, &buffer);
    }
    return buffer;
}

/* A string is in the notation of the command line. */
static struct smf_launch read_notation(const struct field *field) {
    struct smf_launch launch = {0};
    const char *fault = smf_launch_set(field->reader->arena, &launch, "args", field_text(field));
    if (fault)
        field_fail(field, "%s", fault);
    return launch;
}

/* `type` is NULL if it has none. */
static struct smf_argument read_number(const struct field *field, const char *type) {
    struct smf_argument number = {.kind = SMF_ARGUMENT_REAL,
                                  .bytes = type ? (uint8_t)smf_bytes_of_type(type) : 0,
                                  .real = field_real(field)};
    bool is_whole =
        field_is(field, json_type_int) || (number.real > -0x1p63 && number.real < 0x1p64 &&
                                           number.real == __builtin_floor(number.real));
    const char *text = field_is(field, json_type_string) ? field_text(field) : "";
    bool is_spelled_as_real = strpbrk(text, ".e") && !strpbrk(text, "xX");
    if (is_whole && !is_spelled_as_real && !(type && *type == 'f')) {
        number.kind = SMF_ARGUMENT_INTEGER;
        number.integer = (int64_t)field_bits(field);
    }
    return number;
}

static struct smf_argument read_argument(const struct field *field);

static struct smf_argument read_struct(const struct field *object) {
    struct smf_argument argument = {.kind = SMF_ARGUMENT_STRUCT};
    if (!field_is(object, json_type_object)) {
        field_fail(object, "expected an object whose keys are byte offsets");
        return argument;
    }
    json_object_object_foreach(object->value, key, value) {
        if (json_file_is_remark(key))
            continue;
        char *end = NULL;
        uint64_t offset = strtoull(key, &end, strpbrk(key, "xX") ? 16 : 10);
        if (*key < '0' || *key > '9' || *end || offset > INT32_MAX)
            field_fail(object, "'%s' is not a byte offset", key);
        struct field member = {object->reader, value, object, key, 0};
        struct smf_argument field = read_argument(&member);
        if (field.kind == SMF_ARGUMENT_STRUCT)
            field_fail(&member, "give its fields in the outer struct, by their offsets there");
        field.offset = offset;
        SMF_PUSH(object->reader->arena, argument.fields, field);
    }
    return argument;
}

static struct smf_argument read_object(const struct field *object) {
    if (json_object_object_get(object->value, "ptr"))
        return read_buffer(object);
    struct smf_argument argument = {0};
    size_t count = 0;
    json_object_object_foreach(object->value, key, value) {
        if (json_file_is_remark(key))
            continue;
        struct field member = {object->reader, value, object, key, 0};
        count++;
        if (strcmp(key, "struct") == 0)
            argument = read_struct(&member);
        else if (strcmp(key, "tensormap") == 0)
            argument = read_tensor_map(&member);
        else if (strcmp(key, "file") == 0)
            argument = read_data_file(&member);
        else if (smf_bytes_of_type(key))
            argument = read_number(&member, key);
        else
            field_fail(object, "unknown field '%s'; expected ptr, file, struct, tensormap, %s", key,
                       types);
    }
    if (count != 1)
        field_fail(object, "expected just one of ptr, file, struct, tensormap, %s", types);
    return argument;
}

static struct smf_argument read_argument(const struct field *field) {
    if (!field->value)
        return (struct smf_argument){.kind = SMF_ARGUMENT_UNKNOWN};
    if (field_is(field, json_type_object))
        return read_object(field);
    if (!field_is(field, json_type_string))
        return read_number(field, NULL);
    /* "1,024" would be two. */
    smf_arguments list = read_notation(field).arguments;
    if (list.count != 1)
        field_fail(field, "expected one argument, not '%.40s'", field_text(field));
    return list.count ? *list.items : (struct smf_argument){0};
}

static void read_arguments(const struct field *list, struct smf_launch *launch) {
    struct smf_arena *arena = list->reader->arena;
    if (field_is(list, json_type_string))
        launch->arguments = read_notation(list).arguments;
    else if (!field_is(list, json_type_array))
        SMF_PUSH(arena, launch->arguments, read_number(list, NULL));
    for (size_t i = 0; field_is(list, json_type_array) && i < field_count(list); i++) {
        struct field item = field_item(list, i);
        SMF_PUSH(arena, launch->arguments, read_argument(&item));
    }
    launch->arguments_text = smf_say_given_arguments(arena, &launch->arguments);
}

static void read_shape(const struct field *launch, const char *key, uint32_t shape[3],
                       uint32_t most) {
    struct field given = field_member(launch, key), field = field_unlisted(given);
    if (given.value)
        field_shape(&field, shape, 3, most);
    if (most < INT32_MAX && smf_volume(shape) > most)
        field_fail(&field, "expected at most %u in all", most);
}

static struct smf_launch read_launch(const struct field *object) {
    struct smf_launch launch = {0};
    struct field kernel = field_member(object, "kernel"),
                 recorded = field_member(object, "recorded");
    if (!field_has_only(object, recorded.value
                                    ? "kernel, block, grid, cluster, dynamic_bytes, recorded"
                                    : "kernel, block, grid, cluster, dynamic_bytes, args"))
        return launch;
    if (!json_object_get_string_len(kernel.value))
        field_fail(object, "it needs \"kernel\": a name, or a glob such as \"*\"");
    launch.kernels = field_text(&kernel);
    read_shape(object, "block", launch.block, SMF_MOST_THREADS);
    read_shape(object, "grid", launch.grid, INT32_MAX);
    read_shape(object, "cluster", launch.cluster, SMF_LARGEST_CLUSTER);
    struct field bytes = field_unlisted(field_member(object, "dynamic_bytes")),
                 arguments = field_member(object, "args");
    launch.has_dynamic_bytes = field_member(object, "dynamic_bytes").value;
    if (launch.has_dynamic_bytes)
        launch.dynamic_bytes = (uint32_t)field_within(&bytes, 0, SMF_MOST_DYNAMIC_BYTES);
    if (arguments.value)
        read_arguments(&arguments, &launch);
    if (recorded.value)
        launch.recording = recording_read(&recorded, &launch);
    return launch;
}

bool launch_file_read(struct smf_arena *arena, const char *path, smemfix_options *options,
                      given_launches *given) {
    struct file_reader reader = {.arena = arena};
    const struct field list = {
        .reader = &reader,
        .value = json_file_read(arena, path, "a launch file", "launches", RECORDING_FILE_VERSION),
        .key = "launches"};
    if (!list.value)
        return false;
    if (!field_count(&list))
        smemfix_options_set(options, "simulate");
    for (size_t i = 0; i < field_count(&list) && !reader.fault; i++) {
        struct field item = field_item(&list, i);
        struct smf_launch launch = read_launch(&item);
        if (!reader.fault && smf_options_add_launch(options, &launch) != SMEMFIX_OK)
            smf_arena_abandon(arena);
        SMF_PUSH(arena, *given, (struct given_launch){launch, path});
    }
    if (reader.fault)
        say(arena, path, "error", "%s", reader.fault);
    return !reader.fault;
}

#else

bool launch_file_read(struct smf_arena *arena, const char *path, smemfix_options *options,
                      given_launches *given) {
    (void)options, (void)given;
    say(arena, path, "error",
        "this smemfix was built without json-c, which launch files need; --block, --args and "
        "the like work without it");
    return false;
}

#endif

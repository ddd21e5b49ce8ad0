/* Only translates into the library's notation, which checks the values. */
#include "formats/launch_file.h"

#include "io/terminal.h"

#if SMF_HAS_JSON

#include "engine/cleanups.h"
#include "io/json_file.h"
#include "io/read.h"

#include <inttypes.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

struct translator {
    struct smf_arena *arena;
    smemfix_options *trial; /* takes each field alone, so that a fault can be placed */
    SMF_VECTOR(char) text;
    const char *fault;
};

SMF_PRINTF(3, 4)
static void fail(struct translator *translator, const char *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!translator->fault)
        translator->fault = smf_format(translator->arena, "%s: %s", path,
                                       smf_vformat(translator->arena, format, arguments));
    va_end(arguments);
}

static void put(struct translator *translator, const char *text) {
    for (; *text; text++)
        SMF_PUSH(translator->arena, translator->text, *text);
}

static const char *text_since(struct translator *translator, size_t start) {
    size_t length = translator->text.count - start;
    return length ? smf_copy_text(translator->arena, translator->text.items + start, length) : "";
}

static void try_since(struct translator *translator, const char *path, const char *prefix,
                      size_t start) {
    const char *option =
        smf_format(translator->arena, "%s%s", prefix, text_since(translator, start));
    if (!translator->fault && smemfix_options_set(translator->trial, option) != SMEMFIX_OK)
        fail(translator, path, "%s", smemfix_options_error(translator->trial));
}

static const char *field_path(struct translator *translator, const char *path, const char *key) {
    return smf_format(translator->arena, "%s.%s", path, key);
}

static const char *item_path(struct translator *translator, const char *path, size_t index) {
    return smf_format(translator->arena, "%s[%zu]", path, index);
}

static bool is_among(const char *key, const char *list) {
    size_t length = strlen(key);
    for (const char *at = list; *at; at += strspn(at, ", ")) {
        size_t word = strcspn(at, ",");
        if (word == length && memcmp(at, key, length) == 0)
            return true;
        at += word;
    }
    return false;
}

static bool has_only(struct translator *translator, const char *path, json_object *object,
                     const char *keys) {
    if (!json_object_is_type(object, json_type_object)) {
        fail(translator, path, "expected an object with the fields %s", keys);
        return false;
    }
    json_object_object_foreach(object, key, value) {
        (void)value;
        if (!is_among(key, keys) && !json_file_is_remark(key))
            fail(translator, path, "unknown field '%s'; the fields are %s", key, keys);
    }
    return !translator->fault;
}

/* A string is in the notation of the command line. Spreadsheets write 256 as 256.0. */
static void put_scalar(struct translator *translator, const char *path, json_object *value) {
    const char *text = json_object_get_string(value);
    double real = json_object_get_double(value);
    switch (json_object_get_type(value)) {
    case json_type_boolean:
        put(translator, json_object_get_boolean(value) ? "1" : "0");
        break;
    case json_type_double:
        put(translator, smf_format(translator->arena, "%.17g", real));
        break;
    case json_type_string:
        if (strcspn(text, ";") != (size_t)json_object_get_string_len(value))
            fail(translator, path, "a value cannot hold ';' or a NUL");
        put(translator, text);
        break;
    case json_type_int:
        put(translator, text);
        break;
    default:
        fail(translator, path, "expected a number, not %.40s", text ? text : "null");
    }
}

static void put_list(struct translator *translator, const char *path, json_object *list,
                     const char *separator) {
    if (!json_object_is_type(list, json_type_array)) {
        if (json_object_get_string_len(list) && strchr(json_object_get_string(list), ','))
            fail(translator, path, "'%.40s' could be one number or several; write 1024 or [32, 8]",
                 json_object_get_string(list));
        put_scalar(translator, path, list);
        return;
    }
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        json_object *item = json_object_array_get_idx(list, i);
        bool is_plain = json_object_is_type(item, json_type_int);
        const char *inner = is_plain ? path : item_path(translator, path, i);
        if (json_object_get_string_len(item) && strchr(json_object_get_string(item), ','))
            fail(translator, inner, "expected one number, not '%.40s'",
                 json_object_get_string(item));
        put(translator, i ? separator : "");
        put_scalar(translator, inner, item);
    }
}

static void put_tensor_map(struct translator *translator, const char *path, json_object *map) {
    if (!has_only(translator, path, map, "box, element, swizzle"))
        return;
    const char *before = "";
    put(translator, "tensormap(");
    json_object_object_foreach(map, key, value) {
        if (json_file_is_remark(key))
            continue;
        put(translator, smf_format(translator->arena, "%s%s=", before, key));
        put_list(translator, field_path(translator, path, key), value, "x");
        before = ",";
    }
    put(translator, ")");
}

static void put_tensor_maps(struct translator *translator, const char *path, json_object *list) {
    if (!json_object_is_type(list, json_type_array) || !json_object_array_length(list)) {
        fail(translator, path, "expected a list of tensor maps");
        return;
    }
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        put(translator, i ? "," : "");
        put_tensor_map(translator, item_path(translator, path, i),
                       json_object_array_get_idx(list, i));
    }
    put(translator, ")");
}

/* The file's bytes, in the widest words that divide them. */
static void put_file(struct translator *translator, const char *path, const char *file) {
    char *bytes = NULL;
    size_t size = 0;
    int error = read_whole(file, SMEMFIX_LARGEST_INPUT, &bytes, &size);
    smf_arena_defer(translator->arena, free, bytes);
    if (error || !size) {
        fail(translator, path, "%s: %s", file,
             error ? read_failure(translator->arena, error, SMEMFIX_LARGEST_INPUT) : "it is empty");
        return;
    }
    size_t width = size % 8 ? size & -size : 8;
    put(translator, smf_format(translator->arena, "ptr(u%zu", 8 * width));
    for (size_t at = 0; at < size; at += width) {
        uint64_t word = 0;
        char text[32];
        memcpy(&word, bytes + at, width);
        snprintf(text, sizeof text, "%c%" PRIu64, at ? ',' : ':', word);
        put(translator, text);
    }
    put(translator, ")");
}

static void put_buffer(struct translator *translator, const char *path, json_object *buffer) {
    json_object *values = json_object_object_get(buffer, "values");
    json_object *fill = json_object_object_get(buffer, "fill");
    if (!has_only(translator, path, buffer, "ptr, values, fill"))
        return;
    if (!values == !fill)
        fail(translator, path, "give either 'values' or 'fill'; \"ptr\" alone is unknown contents");
    put(translator, "ptr(");
    const char *type = json_object_get_string(json_object_object_get(buffer, "ptr"));
    if (strcmp(type, "tensormap") == 0) {
        put_tensor_maps(translator, field_path(translator, path, "values"), values);
        return;
    }
    put_scalar(translator, field_path(translator, path, "ptr"),
               json_object_object_get(buffer, "ptr"));
    put(translator, fill ? ":fill=" : ":");
    put_list(translator, field_path(translator, path, fill ? "fill" : "values"),
             fill ? fill : values, ",");
    put(translator, ")");
}

static void put_argument(struct translator *translator, const char *path, json_object *argument);

static void put_struct(struct translator *translator, const char *path, json_object *fields) {
    if (!json_object_is_type(fields, json_type_object)) {
        fail(translator, path, "expected an object whose keys are byte offsets");
        return;
    }
    const char *before = "";
    put(translator, "{");
    json_object_object_foreach(fields, offset, value) {
        if (json_file_is_remark(offset))
            continue;
        if (!*offset || offset[strspn(offset, "0123456789xabcdefXABCDEF")])
            fail(translator, path, "'%s' is not a byte offset", offset);
        put(translator, smf_format(translator->arena, "%s%s:", before, offset));
        put_argument(translator, field_path(translator, path, offset), value);
        before = ",";
    }
    put(translator, "}");
}

static void put_object(struct translator *translator, const char *path, json_object *object) {
    static const char types[] = "u8, s8, u16, s16, u32, s32, u64, s64, f32, f64";
    if (json_object_object_get(object, "ptr")) {
        put_buffer(translator, path, object);
        return;
    }
    size_t count = 0;
    json_object_object_foreach(object, key, value) {
        if (json_file_is_remark(key))
            continue;
        const char *inner = field_path(translator, path, key);
        count++;
        if (strcmp(key, "struct") == 0) {
            put_struct(translator, inner, value);
        } else if (strcmp(key, "tensormap") == 0) {
            put_tensor_map(translator, inner, value);
        } else if (strcmp(key, "file") == 0 && json_object_is_type(value, json_type_string)) {
            put_file(translator, inner, json_object_get_string(value));
        } else if (is_among(key, types)) {
            put(translator, smf_format(translator->arena, "%s=", key));
            put_scalar(translator, inner, value);
        } else {
            fail(translator, path, "unknown field '%s'; expected ptr, file, struct, tensormap, %s",
                 key, types);
        }
    }
    if (count != 1)
        fail(translator, path, "expected just one of ptr, file, struct, tensormap, %s", types);
}

/* "1,024" would be two arguments. */
static bool has_bare_comma(const char *text) {
    return text[strcspn(text, ",({")] == ',';
}

static void put_argument(struct translator *translator, const char *path, json_object *argument) {
    size_t start = translator->text.count;
    if (!argument)
        put(translator, "_");
    else if (json_object_is_type(argument, json_type_object))
        put_object(translator, path, argument);
    else
        put_scalar(translator, path, argument);
    const char *text = text_since(translator, start);
    if (!*text || has_bare_comma(text))
        fail(translator, path, "expected one argument, not '%.40s'", text);
    try_since(translator, path, "args=", start);
}

static void put_arguments(struct translator *translator, const char *path, json_object *list) {
    if (!json_object_is_type(list, json_type_array)) {
        put_scalar(translator, path, list);
        return;
    }
    for (size_t i = 0; i < json_object_array_length(list); i++) {
        put(translator, i ? "," : "");
        put_argument(translator, item_path(translator, path, i),
                     json_object_array_get_idx(list, i));
    }
}

static struct given_launch translate(struct translator *translator, const char *path,
                                     json_object *launch) {
    translator->text.count = 0;
    if (!has_only(translator, path, launch, "kernel, block, grid, cluster, dynamic_bytes, args"))
        return (struct given_launch){0};
    json_object *kernel = json_object_object_get(launch, "kernel");
    if (!json_object_get_string_len(kernel))
        fail(translator, path, "it needs \"kernel\": a name, or a glob such as \"*\"");
    json_object_object_foreach(launch, key, value) {
        if (!value || strcmp(key, "kernel") == 0 || json_file_is_remark(key))
            continue;
        const char *inner = field_path(translator, path, key);
        size_t start = translator->text.count;
        put(translator, strcmp(key, "dynamic_bytes") == 0 ? "dynamic-bytes" : key);
        put(translator, "=");
        if (strcmp(key, "args") == 0)
            put_arguments(translator, inner, value);
        else
            put_list(translator, inner, value, ",");
        try_since(translator, inner, "", start);
        put(translator, ";");
    }
    return (struct given_launch){.kernels = json_object_get_string(kernel),
                                 .list = text_since(translator, 0)};
}

bool launch_file_read(struct smf_arena *arena, const char *path, smemfix_options *options,
                      given_launches *given) {
    json_object *launches = json_file_read(arena, path, "a launch file", "launches");
    if (!launches)
        return false;
    struct translator translator = {.arena = arena, .trial = smemfix_options_new()};
    smf_arena_defer(arena, free_options, translator.trial);
    smemfix_options_set(options, "simulate");
    for (size_t i = 0; i < json_object_array_length(launches) && !translator.fault; i++) {
        const char *place = item_path(&translator, "launches", i);
        struct given_launch launch =
            translate(&translator, place, json_object_array_get_idx(launches, i));
        if (!translator.fault &&
            smemfix_options_add_launch(options, launch.kernels, launch.list) != SMEMFIX_OK)
            fail(&translator, place, "%s", smemfix_options_error(options));
        launch.file = path;
        SMF_PUSH(arena, *given, launch);
    }
    if (translator.fault)
        say(arena, path, "error", "%s", translator.fault);
    return !translator.fault;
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

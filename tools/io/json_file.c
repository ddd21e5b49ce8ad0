#include "io/json_file.h"

#if SMF_HAS_JSON

#include "io/read.h"
#include "io/terminal.h"

#include <iconv.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_FILE_MIB = 64 };

/* Windows PowerShell's `>` writes UTF-16. Returns NULL if that is damaged. */
static const char *decode(struct smf_arena *arena, char *bytes, size_t size) {
    if (strncmp(bytes, "\xff\xfe", 2) != 0 && strncmp(bytes, "\xfe\xff", 2) != 0)
        return bytes + (strncmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    char *in = bytes;
    size_t in_size = size;
    size_t out_size = 2 * in_size;
    char *text = smf_alloc(arena, out_size + 1, 1);
    char *out = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return NULL;
    iconv(converter, &in, &in_size, &out, &out_size);
    iconv_close(converter);
    return in_size ? NULL : text;
}

static const char *place_of(struct smf_arena *arena, const char *name, const char *text,
                            size_t offset) {
    size_t line = 1;
    size_t line_start = 0;
    for (size_t i = 0; i < offset && text[i]; i++)
        if (text[i] == '\n') {
            line++;
            line_start = i + 1;
        }
    return smf_format(arena, "%s:%zu:%zu", name, line, offset - line_start + 1);
}

static void release(void *object) {
    json_object_put(object);
}

/* json-c allows comments and trailing commas. It ends a comment only at a newline. */
static bool parse(struct smf_arena *arena, const char *name, const char *text, json_object **root) {
    size_t length = strlen(text);
    const char *terminated = smf_format(arena, "%s\n", text);
    json_tokener *tokener = json_tokener_new();
    if (!tokener)
        smf_arena_abandon(arena);
    *root = json_tokener_parse_ex(tokener, terminated, (int)length + 2);
    enum json_tokener_error error = json_tokener_get_error(tokener);
    size_t end = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    smf_arena_defer(arena, release, *root);
    if (error == json_tokener_success && end >= length)
        return true;
    say(arena, place_of(arena, name, text, end < length ? end : length), "error",
        "this is not JSON: %s",
        error ? json_tokener_error_desc(error) : "text follows the closing brace");
    return false;
}

bool json_file_is_remark(const char *key) {
    return strcmp(key, "comment") == 0 || strcmp(key, "$schema") == 0;
}

static const char *check_frame(struct smf_arena *arena, json_object *root, const char *kind,
                               const char *key, int newest) {
    json_object *version = json_object_object_get(root, "version");
    if (json_object_get_double(version) > (double)newest)
        return smf_format(arena, "it is of version %s, which needs a newer smemfix",
                          json_object_get_string(version));
    if (json_object_get_int(version) < 1 ||
        json_object_get_double(version) != json_object_get_int(version) ||
        !json_object_is_type(json_object_object_get(root, key), json_type_array))
        return smf_format(arena, "%s has the form {\"version\": 1, \"%s\": [...]}", kind, key);
    json_object_object_foreach(root, name, value) {
        (void)value;
        if (strcmp(name, "version") != 0 && strcmp(name, key) != 0 && !json_file_is_remark(name))
            return smf_format(arena, "%s has no field '%s'", kind, name);
    }
    return NULL;
}

json_object *json_file_read(struct smf_arena *arena, const char *path, const char *kind,
                            const char *key, int newest) {
    const char *name = strcmp(path, "-") == 0 ? "<stdin>" : path;
    size_t largest = (size_t)LARGEST_FILE_MIB << 20;
    char *bytes = NULL;
    size_t size = 0;
    int error = read_whole(path, largest, &bytes, &size);
    smf_arena_defer(arena, free, bytes);
    if (error) {
        say(arena, name, "error", "%s", read_failure(arena, error, largest));
        return NULL;
    }
    const char *text = decode(arena, bytes, size);
    json_object *root = NULL;
    if (text && !parse(arena, name, text, &root))
        return NULL;
    const char *fault = text ? check_frame(arena, root, kind, key, newest) : "save it as UTF-8";
    if (fault)
        say(arena, name, "error", "%s", fault);
    return fault ? NULL : json_object_object_get(root, key);
}

#endif

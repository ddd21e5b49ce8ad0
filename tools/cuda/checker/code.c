#include "cuda/checker/code.h"

#include "binaries/fatbin.h"
#include "cuda/checker/kept.h"
#include "cuda/checker/reports.h"
#include "io/read.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

const char advice_for_ptx[] =
    "build it with nvcc -arch=sm_NN or -gencode arch=compute_NN,code=compute_NN, or with clang "
    "--cuda-include-ptx=all";

static const char advice_for_cubin[] =
    "load PTX or a fatbin that has it; or, if NVRTC or nvJitLink made this cubin, clear the "
    "program's cache of kernels so that it is made under 'smemfix run'";

/* The result of a link: this, each text with its NUL, and one more NUL. */
static const char link_magic[] = "smemfix link";

static void add_unit(struct code *code, char *text, size_t most) {
    code->units = resize(code->units, code->count + 1, sizeof *code->units);
    code->units[code->count++] = (struct smf_ptx){text, strnlen(text, most)};
}

void code_free(struct code *code) {
    for (size_t i = 0; i < code->count; i++)
        free((void *)code->units[i].text);
    free(code->units);
    *code = (struct code){0};
}

/* `arch` is as in "sm_90a". Returns 0 if this GPU cannot run it, and more for a closer fit. */
static unsigned fit_of(const char *arch) {
    char *suffix = NULL;
    unsigned long sm = strtoul(arch + strlen("sm_"), &suffix, 10);
    if (sm > checker.sm || (*suffix == 'a' && sm != checker.sm) ||
        (*suffix == 'f' && sm / 10 != checker.sm / 10))
        return 0;
    return 3 * (unsigned)sm + (*suffix == 'a' ? 2 : *suffix == 'f');
}

SMF_PRINTF(3, 4) static status fail(struct code *code, status error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(code->problem, sizeof code->problem, format, arguments);
    va_end(arguments);
    return error;
}

static status refuse_arch(struct code *code, const char *arch, status error) {
    int length = (int)(strlen("sm_") + strspn(arch + strlen("sm_"), "0123456789"));
    return fail(code, error, "its PTX is for %.*s, which an sm_%u GPU cannot run; give --arch=%.*s",
                (int)strcspn(arch, ", \t\r\n"), arch, checker.sm, length, arch);
}

static status add_text(struct code *code, const char *text, size_t size) {
    size = size == SIZE_MAX ? strlen(text) : strnlen(text, size);
    if (!memmem(text, size, ".version", strlen(".version")))
        return fail(code, BAD_IMAGE, "it loads code that is neither PTX nor a fatbin");
    char *copy = memcpy(smemfix_allocate(size + 1, 1), text, size);
    add_unit(code, copy, size);
    const char *target = strstr(copy, "\n.target");
    const char *arch = target ? strstr(target, "sm_") : NULL;
    return !arch || fit_of(arch) ? SUCCESS : refuse_arch(code, arch, BAD_PTX);
}

/* The entry that a driver would compile. Its kind is 0 if there is no PTX at all. */
static const char *choose_entry(struct code *code, struct span fatbin, struct fatbin_entry *best) {
    unsigned special_fit = 0;
    struct span entries;
    const char *damage = fatbin_next(&fatbin, &entries);
    *best = (struct fatbin_entry){0};
    for (struct fatbin_entry entry; !damage && entries.size;) {
        damage = fatbin_next_entry(&entries, &entry);
        if (!damage && entry.kind == FATBIN_PTX && !entry.is_obfuscated &&
            (!best->kind || fit_of(entry.arch) > fit_of(best->arch)))
            *best = entry;
        code->has_machine_code |= !damage && entry.kind == FATBIN_CUBIN;
        if (!damage && entry.kind == FATBIN_CUBIN && strpbrk(entry.arch, "af") &&
            fit_of(entry.arch))
            special_fit = fit_of(entry.arch);
    }
    code->has_other_machine_code |= best->kind && special_fit > fit_of(best->arch);
    return damage;
}

static const char *unpack(struct code *code, const struct payload *payload) {
    if (payload->unpacked_size > SMEMFIX_LARGEST_INPUT)
        return "its PTX is larger than 1 GiB";
    char *text = smemfix_allocate(payload->unpacked_size + 1, 1);
    const char *damage = payload_unpack(payload, text);
    add_unit(code, text, payload->unpacked_size);
    return damage;
}

static status add_fatbin(struct code *code, struct span fatbin) {
    struct fatbin_entry best;
    const char *damage = choose_entry(code, fatbin, &best);
    if (!damage && best.kind && !fit_of(best.arch))
        return refuse_arch(code, best.arch, NO_CODE_FOR_DEVICE);
    if (!damage && best.kind)
        damage = unpack(code, &best.payload);
    code->lacks_units |= !best.kind;
    return damage ? fail(code, BAD_IMAGE, "a fatbin cannot be read: %s", damage) : SUCCESS;
}

/* A device link leaves only machine code, so we link its units again. */
static status add_wrapped(struct code *code, const void *image) {
    struct fatbin_wrapper wrapper;
    memcpy(&wrapper, image, sizeof wrapper);
    if (wrapper.version != WRAPPER_LINKED || !wrapper.units)
        return add_fatbin(code, (struct span){wrapper.fatbin, PTRDIFF_MAX});
    for (const void *const *unit = wrapper.units; *unit; unit++)
        TRY(add_fatbin(code, (struct span){*unit, PTRDIFF_MAX}));
    return SUCCESS;
}

static status add_linked(struct code *code, const char *image, size_t size) {
    for (size_t at = sizeof link_magic; at < size && image[at]; at += strlen(image + at) + 1)
        TRY(add_text(code, image + at, SIZE_MAX));
    return SUCCESS;
}

/* No magic holds a NUL, so this never reads past the end of a short text. */
static bool starts_with(const void *image, size_t size, const void *magic, size_t length) {
    return size >= length && strncmp(image, magic, length) == 0;
}

static status add_image(struct code *code, const void *image, size_t size);

static status add_kept(struct code *code, const void *cubin, size_t size) {
    struct text sources;
    if (!kept_find(cubin, size, &sources)) {
        code->lacks_units = true;
        return SUCCESS;
    }
    status error = SUCCESS;
    for (struct text rest = sources, each; !error && (each = kept_next_source(&rest)).bytes;)
        error = add_image(code, each.bytes, each.size);
    free((void *)sources.bytes);
    return error;
}

static status add_image(struct code *code, const void *image, size_t size) {
    const uint32_t wrapper_magic = WRAPPER_MAGIC;
    if (size == SIZE_MAX && starts_with(image, size, &wrapper_magic, sizeof wrapper_magic))
        return add_wrapped(code, image);
    if (starts_with(image, size, fatbin_magic, sizeof fatbin_magic))
        return add_fatbin(code, (struct span){image, size == SIZE_MAX ? PTRDIFF_MAX : size});
    if (starts_with(image, size, link_magic, strlen(link_magic)))
        return add_linked(code, image, size);
    if (starts_with(image, size, ELFMAG, SELFMAG))
        return add_kept(code, image, size);
    return add_text(code, image, size);
}

status code_read(struct code *code, const void *image, size_t size) {
    size_t count = code->count;
    TRY(add_image(code, image, size));
    if (code->count > count)
        return SUCCESS;
    return fail(code, NO_CODE_FOR_DEVICE,
                "its GPU code has no PTX, and smemfix cannot run machine code; %s",
                starts_with(image, size, ELFMAG, SELFMAG) ? advice_for_cubin : advice_for_ptx);
}

status code_add(struct code *code, const void *image, size_t size, const char *name) {
    status error = image ? code_read(code, image, size) : BAD_VALUE;
    if (error && image)
        report_failure(name, "%s", code->problem);
    return error;
}

status code_add_file(struct code *code, const char *path) {
    char *bytes = NULL;
    size_t size = 0;
    if (!path)
        return BAD_VALUE;
    status error = read_whole(path, SMEMFIX_LARGEST_INPUT, &bytes, &size)
                       ? NO_FILE
                       : code_add(code, bytes, size, path);
    free(bytes);
    return error;
}

void *code_pack(const struct code *code, size_t *size) {
    *size = sizeof link_magic + 1;
    for (size_t i = 0; i < code->count; i++)
        *size += code->units[i].size + 1;
    char *image = smemfix_allocate(*size, 1);
    char *end = stpcpy(image, link_magic) + 1;
    for (size_t i = 0; i < code->count; i++)
        end = stpcpy(end, code->units[i].text) + 1;
    return image;
}

static void clear_log(unsigned count, const enum jit_option *options, void **values,
                      enum jit_option log, enum jit_option size) {
    char *text = NULL;
    void **room = NULL;
    for (unsigned i = 0; i < count; i++) {
        text = options[i] == log ? values[i] : text;
        room = options[i] == size ? &values[i] : room;
    }
    if (text && room && *room)
        *text = '\0';
    if (room)
        *room = NULL;
}

/* The other options only tune the machine code. */
status code_answer_options(unsigned count, const enum jit_option *options, void **values) {
    if (count && (!options || !values))
        return BAD_VALUE;
    for (unsigned i = 0; i < count; i++) {
        if (options[i] == JIT_SYMBOL_NAMES)
            return refuse("CU_JIT_GLOBAL_SYMBOL_NAMES");
        if (options[i] == JIT_WALL_TIME)
            values[i] = NULL;
    }
    clear_log(count, options, values, JIT_INFO_LOG, JIT_INFO_LOG_SIZE);
    clear_log(count, options, values, JIT_ERROR_LOG, JIT_ERROR_LOG_SIZE);
    return SUCCESS;
}

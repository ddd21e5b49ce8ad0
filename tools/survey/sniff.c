#include "survey/sniff.h"

#include "binaries/walk.h"
#include "engine/bitcode.h"
#include "support/arena.h"
#include "support/prefix.h"

#include <string.h>

static const struct {
    const char *magic;
    const char *rejection;
} binaries[] = {
    {"\x1f\x8b", "this is a gzip file; unpack it first"},
    {"\x28\xb5\x2f\xfd", "this is a zstd file; unpack it first"},
    {"\xff\xfe", "this is UTF-16 text, which no CUDA or LLVM tool reads; save it as UTF-8"},
    {"\xfe\xff", "this is UTF-16 text, which no CUDA or LLVM tool reads; save it as UTF-8"},
};

static const char *reject_binary(const char *bytes, size_t size) {
    enum container container = container_of((struct span){bytes, size});
    if (container == CONTAINER_CUBIN)
        return "this is a cubin, which holds machine code and no PTX; compile its source with "
               "'nvcc -ptx' instead";
    if (container != CONTAINER_NONE)
        return "this is already built: 'smemfix check' reads it, and 'smemfix exec -- COMMAND' "
               "repairs it as it is built";
    for (size_t i = 0; i < SMF_COUNT(binaries); i++)
        if (smf_starts_with(bytes, binaries[i].magic))
            return binaries[i].rejection;
    return NULL;
}

/* Past white space, and the comments and preprocessor lines of PTX and C. */
static const char *first_word(const char *at) {
    for (;;) {
        at += strspn(at, " \t\r\n\f\v");
        const char *comment_end = smf_starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
        if (comment_end)
            at = comment_end + 2;
        else if (smf_starts_with(at, "//") || *at == '#')
            at += strcspn(at, "\n");
        else
            return at;
    }
}

static bool contains_any(const char *text, const char *const *words) {
    while (*words && !strstr(text, *words))
        words++;
    return *words;
}

static bool starts_as_ir(const char *word) {
    static const char *const keywords[] = {"source_filename", "target ",      "define",
                                           "declare",         "attributes #", "module asm"};
    for (size_t i = 0; i < SMF_COUNT(keywords); i++)
        if (smf_starts_with(word, keywords[i]))
            return true;
    return *word && strchr(";@%!$^", *word);
}

static const char *reject_source(const char *text, const char *word) {
    static const char *const cuda[] = {"__global__", "__device__", "__shared__", "#include", NULL};
    static const char *const mlir[] = {"gpu.func", "llvm.func", "func.func", NULL};
    if (contains_any(text, cuda))
        return "this is CUDA or C++ source; 'nvcc -ptx' or 'clang -S --cuda-device-only' makes PTX "
               "of it";
    if (contains_any(text, mlir))
        return "this is MLIR; lower it, and 'mlir-translate --mlir-to-llvmir' makes LLVM IR of it";
    return *word ? "this is not LLVM IR, bitcode or PTX"
                 : "the input is empty, or has only comments";
}

struct sniffed sniff(const char *bytes, size_t size) {
    if (smf_is_bitcode(bytes, size))
        return (struct sniffed){0};
    const char *rejection = reject_binary(bytes, size);
    if (rejection)
        return (struct sniffed){.rejection = rejection};

    const char *text = bytes + (smf_starts_with(bytes, "\xef\xbb\xbf") ? 3 : 0);
    const char *word = first_word(text);
    bool is_dump = smf_starts_with(word, "Fatbin ") || smf_starts_with(word, "member ");
    if (is_dump && !strstr(word, ".version"))
        return (struct sniffed){.rejection =
                                    "cuobjdump found no PTX in that file; build it with a virtual "
                                    "architecture, such as 'nvcc -arch=compute_90'"};
    if (!*word && !strchr(text, '\n') && strchr(text, '\r') && strstr(text, ".version"))
        return (struct sniffed){.rejection =
                                    "its lines end with CR alone, so ptxas takes it for one "
                                    "comment; save it with LF or CRLF"};
    /* What starts with PTX's comments and then stops is PTX that was cut short. */
    if (*word == '.' || is_dump || smf_starts_with(word, "/*") ||
        (!*word && smf_starts_with(text, "//")))
        return (struct sniffed){.is_ptx = true};
    if (!*word && word != bytes + size)
        return (struct sniffed){.rejection = "this is not LLVM IR, bitcode or PTX"};
    return (struct sniffed){.rejection = starts_as_ir(word) ? NULL : reject_source(text, word)};
}

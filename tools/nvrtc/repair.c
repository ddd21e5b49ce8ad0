#include "exec/examine.h"
#include "nvrtc/nvrtc.h"
#include "results/record.h"

#include <string.h>

/* Whether it is one of the names, which are separated by spaces, with or without dashes or value.
 */
static bool is_named(const char *option, const char *names) {
    option += strspn(option, " ");
    size_t dashes = strspn(option, "-");
    size_t length = strcspn(option + dashes, "= ");
    for (const char *name = names; dashes && *name; name += strspn(name, " ")) {
        if (strcspn(name, " ") == length && strncmp(name, option + dashes, length) == 0)
            return true;
        name += strcspn(name, " ");
    }
    return false;
}

/* By the last mention, which may switch it off. */
static bool is_on(const struct compilation *compilation, const char *names) {
    bool is = false;
    for (int i = 0; i < compilation->option_count; i++) {
        const char *option = compilation->options[i];
        const char *next = i + 1 < compilation->option_count ? compilation->options[i + 1] : "";
        if (is_named(option, names))
            is = !strstr(option, "false") && strcmp(next, "false") != 0;
    }
    return is;
}

typedef SMF_VECTOR(const char *) options;

/* Those that concern its ptxas. The PTX has its own debug info, which the front end must not add
 * to. */
static options assembler_options(const struct compilation *compilation, struct smf_arena *arena) {
    static const char passed_on[] = "Xptxas ptxas-options";
    static const char kept[] =
        "arch gpu-architecture rdc relocatable-device-code dc device-c ewp "
        "extensible-whole-program maxrregcount fmad use_fast_math Ofc Ofast-compile split-compile "
        "Xptxas ptxas-options";
    options chosen = {0};
    for (int i = 0; i < compilation->option_count; i++) {
        const char *option = compilation->options[i];
        if (!is_named(option, kept))
            continue;
        SMF_PUSH(arena, chosen, option);
        if (!strpbrk(option, "= ") && i + 1 < compilation->option_count &&
            (compilation->options[i + 1][0] != '-' || is_named(option, passed_on)))
            SMF_PUSH(arena, chosen, compilation->options[++i]);
    }
    bool is_debug = is_on(compilation, "G device-debug");
    if (is_debug && !is_on(compilation, "dopt")) {
        SMF_PUSH(arena, chosen, "-Xptxas=-g");
        SMF_PUSH(arena, chosen, "-Xptxas=--dont-merge-basicblocks");
        SMF_PUSH(arena, chosen, "-Xptxas=--return-at-end");
    } else if (is_debug || is_on(compilation, "lineinfo generate-line-info")) {
        SMF_PUSH(arena, chosen, "-Xptxas=--generate-line-info");
    }
    return chosen;
}

static void destroy_program(void *handle) {
    real_nvrtc.destroy(&handle);
}

/* NVRTC takes no PTX, and no ptxas of its release need be installed. So the module rides through it
 * as inline assembly that first closes the function around it; ptxas drops the two empty functions.
 */
static struct text assemble(const struct compilation *compilation, struct smf_arena *arena,
                            struct text ptx) {
    const char *header_end = strstr(ptx.bytes, "\n.address_size ");
    const char *body = header_end ? strchr(header_end + 1, '\n') : NULL;
    if (!body)
        return (struct text){0};
    const char *source = smf_format(arena,
                                    "static __device__ __attribute__((used)) void smemfix_start() {"
                                    " asm volatile(R\"smemfix(ret; }%s\n"
                                    ".func smemfix_end() {)smemfix\"); }\n",
                                    body);
    nvrtc_program carrier = NULL;
    if (real_nvrtc.create(&carrier, source, compilation->name, 0, NULL, NULL) != NVRTC_SUCCESS)
        return (struct text){0};
    smf_arena_defer(arena, destroy_program, carrier);
    options chosen = assembler_options(compilation, arena);
    return real_nvrtc.compile(carrier, (int)chosen.count, chosen.items) == NVRTC_SUCCESS
               ? real_output(compilation->arena, carrier, CUBIN)
               : (struct text){0};
}

static void repair_ptx(struct compilation *compilation, struct smf_arena *scratch,
                       struct text ptx) {
    bool is_relocatable = is_on(compilation, "rdc relocatable-device-code dc device-c") ||
                          is_on(compilation, "ewp extensible-whole-program");
    struct subject subject = {.folder = own_folder(scratch),
                              .name = compilation->name,
                              .options = is_relocatable ? "relocatable" : "whole-program"};
    struct verdict verdict = examine(scratch, &subject, REPAIR_PTX, ptx);
    struct text repaired = verdict.repaired;
    bool needs_cubin = repaired.bytes && real_output(scratch, compilation->handle, CUBIN).bytes;
    struct text cubin = needs_cubin ? assemble(compilation, scratch, repaired) : (struct text){0};
    if (needs_cubin && !cubin.bytes) {
        verdict.results = examine_unrepaired(
            scratch, &subject, ptx, "NVRTC rejects the repaired PTX, so it was compiled as it is");
    } else if (repaired.bytes) {
        compilation->repaired[PTX] = (struct text){
            smf_copy_text(compilation->arena, repaired.bytes, repaired.size), repaired.size + 1};
        compilation->repaired[CUBIN] = cubin;
    }
    smf_record(scratch, "NVRTC", &verdict.results);
}

void repair_compilation(struct compilation *compilation) {
    struct smf_arena *scratch = smf_arena_child(compilation->arena);
    struct text ptx = real_output(scratch, compilation->handle, PTX);
    if (is_on(compilation, "dlto dlink-time-opt"))
        smf_record_unseen(scratch, "NVRTC", compilation->name, GAP_WARNING,
                          "with -dlto, nvJitLink makes the code from IR that smemfix cannot reach");
    else if (is_on(compilation, "optix-ir"))
        smf_record_unseen(scratch, "NVRTC", compilation->name, GAP_NOTE,
                          "it is compiled to OptiX IR");
    else if (ptx.bytes)
        repair_ptx(compilation, scratch, (struct text){ptx.bytes, strlen(ptx.bytes)});
    smf_arena_reset(scratch);
}

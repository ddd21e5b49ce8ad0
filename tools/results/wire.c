/* Results between processes. One walk serves both directions, so they cannot disagree: a struct
 * goes as its bytes, followed by what its pointers lead to. */
#include "results/results.h"

#include <string.h>

struct wire {
    FILE *file;
    struct smf_arena *arena; /* NULL when writing */
    bool has_failed;
};

static void carry_bytes(struct wire *wire, void *bytes, size_t size) {
    if (!size)
        return;
    if (!wire->arena) {
        fwrite(bytes, size, 1, wire->file);
    } else if (wire->has_failed || fread(bytes, size, 1, wire->file) != 1) {
        wire->has_failed = true;
        memset(bytes, 0, size);
    }
}

/* Returns the array: a new one when reading. */
static void *carry_array(struct wire *wire, const void *items, size_t count, size_t size) {
    void *array = wire->arena ? smf_alloc(wire->arena, count, size) : (void *)items;
    carry_bytes(wire, array, count * size);
    return count ? array : NULL;
}

static void carry_text(struct wire *wire, const char **text) {
    size_t length = wire->arena || !*text ? 0 : strlen(*text);
    carry_bytes(wire, &length, sizeof length);
    char *bytes = wire->arena ? smf_alloc(wire->arena, length + 1, 1) : (char *)*text;
    carry_bytes(wire, bytes, length);
    if (wire->arena)
        *text = bytes;
}

#define CARRY_TEXTS(wire, ...)                                                                     \
    do {                                                                                           \
        const char **texts[] = {__VA_ARGS__};                                                      \
        for (size_t text = 0; text < SMF_COUNT(texts); text++)                                     \
            carry_text(wire, texts[text]);                                                         \
    } while (0)

static void carry_finding(struct wire *wire, struct result_finding *each) {
    smemfix_finding *finding = &each->finding;
    CARRY_TEXTS(wire, &each->input, &finding->rule, &finding->symbol, &finding->demangled,
                &finding->message, &finding->function, &finding->file, &finding->kernel,
                &finding->arch, &finding->space, &finding->label, &finding->launch, &finding->help);
    finding->witness =
        carry_array(wire, finding->witness, finding->witness != NULL, sizeof *finding->witness);
    smemfix_related *related =
        carry_array(wire, finding->related, finding->related_count, sizeof *related);
    for (size_t i = 0; i < finding->related_count; i++)
        CARRY_TEXTS(wire, &related[i].file, &related[i].message);
    finding->related = related;
}

static void carry_kernel(struct wire *wire, struct result_kernel *kernel) {
    smemfix_coverage *coverage = &kernel->coverage;
    CARRY_TEXTS(wire, &kernel->file, &coverage->name, &coverage->demangled, &coverage->arch,
                &coverage->reason, &coverage->launch);
    coverage->spans =
        carry_array(wire, coverage->spans, coverage->span_count, sizeof *coverage->spans);
    kernel->layout.name = coverage->name;
    kernel->layout.demangled = coverage->demangled;
    carry_text(wire, &kernel->layout.arch);
    size_t count = kernel->layout.variable_count;
    kernel->variables = carry_array(wire, kernel->variables, count, sizeof *kernel->variables);
    for (size_t i = 0; i < count; i++)
        CARRY_TEXTS(wire, &kernel->variables[i].variable.name,
                    &kernel->variables[i].variable.demangled);
}

#define CARRY_VECTOR(wire, vector)                                                                 \
    do {                                                                                           \
        carry_bytes(wire, &(vector).count, sizeof(vector).count);                                  \
        (vector).items =                                                                           \
            carry_array(wire, (vector).items, (vector).count, sizeof *(vector).items);             \
        (vector).capacity = (vector).count;                                                        \
    } while (0)

static void carry_results(struct wire *wire, struct results *results) {
    carry_bytes(wire, &results->module_count, sizeof results->module_count);
    CARRY_VECTOR(wire, results->findings);
    SMF_EACH (finding, results->findings)
        carry_finding(wire, finding);
    CARRY_VECTOR(wire, results->kernels);
    SMF_EACH (kernel, results->kernels)
        carry_kernel(wire, kernel);
    CARRY_VECTOR(wire, results->unchecked);
    SMF_EACH (unchecked, results->unchecked)
        CARRY_TEXTS(wire, &unchecked->file, &unchecked->reason, &unchecked->subject);
    CARRY_VECTOR(wire, results->matched);
    SMF_EACH (name, results->matched)
        carry_text(wire, name);
}

void results_encode(const struct results *results, FILE *file) {
    struct results view = *results;
    carry_results(&(struct wire){.file = file}, &view);
}

bool results_decode(struct smf_arena *arena, FILE *file, struct results *results) {
    struct wire wire = {.file = file, .arena = arena};
    struct results read = {.arena = arena};
    carry_results(&wire, &read);
    *results = wire.has_failed ? (struct results){.arena = arena} : read;
    return !wire.has_failed;
}

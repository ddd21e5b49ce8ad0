/* Draws each window as rows of bars on one scale, so that an overlap is two bars in one column. */
#include "formats/writers.h"
#include "io/terminal.h"
#include "support/shorten.h"

#include <inttypes.h>
#include <string.h>

enum { RESERVED_COLUMNS = 3, STATIC_COLUMNS = 24, DYNAMIC_COLUMNS = 5 };
enum { COLUMNS = RESERVED_COLUMNS + STATIC_COLUMNS + DYNAMIC_COLUMNS, BEFORE_LABEL = COLUMNS + 29 };

struct canvas {
    struct smf_arena *arena;
    struct palette colour;
    size_t width;
    const smemfix_kernel *kernel;
    const smemfix_coverage *coverage;
    uint64_t scale; /* the bytes that the static columns stand for */
};

struct map_row {
    uint64_t offset;
    const char *size, *align;
    unsigned from, to;
    char fill;
    bool runs_on; /* over everything after it */
    const char *colour, *label, *warning;
};

static const char *number(const struct canvas *canvas, uint64_t value) {
    return smf_format(canvas->arena, "%" PRIu64, value);
}

static const char *fitted(const struct canvas *canvas, const char *name, size_t taken) {
    return smf_shorten(canvas->arena, name, canvas->width > taken ? canvas->width - taken : 0);
}

/* Up to its template arguments or parameters. */
static const char *head_of(const struct canvas *canvas, const char *name) {
    const char *shortest = smf_shorten(canvas->arena, name, 0);
    return smf_copy_text(canvas->arena, shortest, strcspn(shortest, "<("));
}

/* A function's variable goes by its own name in that kernel, and where the whole will not fit. */
static const char *label_of(const struct canvas *canvas, const char *name) {
    const char *colon = strrchr(name, ':');
    const char *own = colon ? colon + 1 : name;
    if (colon && strcmp(head_of(canvas, name), head_of(canvas, canvas->kernel->demangled)) == 0)
        return own;
    const char *label = fitted(canvas, name, BEFORE_LABEL);
    return colon && BEFORE_LABEL + strlen(label) > canvas->width
               ? smf_format(canvas->arena, "...::%s", own)
               : label;
}

static unsigned column_of(const struct canvas *canvas, uint64_t offset) {
    double share = (double)(offset - canvas->kernel->reserved_bytes) / (double)canvas->scale;
    return RESERVED_COLUMNS + (unsigned)((share < 1 ? share : 1) * (double)STATIC_COLUMNS);
}

static void print_row(const struct canvas *canvas, struct map_row row) {
    char bar[COLUMNS + 1] = "";
    for (unsigned i = 0; i < COLUMNS; i++)
        bar[i] = row.runs_on && i > row.from ? '!' : ' ';
    memset(bar + row.from, row.fill, row.to > row.from ? row.to - row.from : 1);
    printf("  0x%05" PRIx64 " %7s %5s  |%s%s%s|  %s", row.offset, row.size, row.align,
           row.warning ? canvas->colour.red : row.colour, bar, canvas->colour.plain,
           terminal_text(canvas->arena, row.label));
    if (row.warning)
        printf("  %s<- %s%s", canvas->colour.red, row.warning, canvas->colour.plain);
    puts("");
}

static void print_padding(const struct canvas *canvas, uint64_t start, uint64_t end) {
    if (end > start)
        print_row(canvas, (struct map_row){start, number(canvas, end - start), "",
                                           column_of(canvas, start), column_of(canvas, end), '.',
                                           false, canvas->colour.dim, "(padding)", NULL});
}

static void print_variable(const struct canvas *canvas, const struct result_variable *each,
                           bool is_overrun) {
    const smemfix_variable *variable = &each->variable;
    struct map_row row = {variable->offset,
                          number(canvas, variable->size),
                          number(canvas, variable->align),
                          column_of(canvas, variable->offset),
                          column_of(canvas, variable->offset + variable->size),
                          '#',
                          each->is_misplaced,
                          canvas->colour.green,
                          label_of(canvas, variable->demangled),
                          NULL};
    if (variable->storage == SMEMFIX_DYNAMIC) {
        row.size = canvas->coverage->simulated
                       ? number(canvas, canvas->coverage->dynamic_bytes_used)
                       : "dynamic";
        row.to = COLUMNS;
        row.fill = '>';
        row.colour = canvas->colour.cyan;
    }
    if (row.runs_on)
        row.warning = "OVERLAP: meant for the dynamic region, but placed here";
    else if (is_overrun)
        row.warning = "overwritten";
    print_row(canvas, row);
}

static void print_simulation(const struct canvas *canvas) {
    const smemfix_coverage *coverage = canvas->coverage;
    if (coverage->simulated && canvas->kernel->has_dynamic)
        printf("  dynamic: %s%" PRIu64 " bytes used, with %s\n",
               coverage->simulated == SMEMFIX_SIMULATED_PARTIAL ? "at least " : "",
               coverage->dynamic_bytes_used, terminal_text(canvas->arena, coverage->launch));
    if (coverage->simulated != SMEMFIX_SIMULATED_COMPLETE && *coverage->reason)
        printf("  %s: %s\n", coverage->simulated ? "simulated in part" : "not simulated",
               terminal_text(canvas->arena, coverage->reason));
}

static void print_totals(const struct canvas *canvas) {
    const smemfix_kernel *kernel = canvas->kernel;
    printf("  static: %" PRIu64 " bytes", kernel->static_bytes);
    if (kernel->has_limits && kernel->dynamic_limit_opt_in)
        printf("; a launch may add %" PRIu64 ", or %" PRIu64 " after opting in",
               kernel->dynamic_limit, kernel->dynamic_limit_opt_in);
    else if (kernel->has_limits)
        fputs("; a launch may add none", stdout);
    puts("");
    if (kernel->may_shrink)
        puts("  an upper bound: it calls through a pointer, and ptxas drops what it finds to be "
             "out of reach");
    if (kernel->may_grow)
        puts("  a lower bound: nvlink adds the variables of other units, or ptxas spills registers "
             "here");
}

static void print_kernel(struct canvas *canvas, const struct result_kernel *each) {
    const smemfix_kernel *kernel = canvas->kernel = &each->layout;
    canvas->coverage = &each->coverage;
    const char *rest =
        smf_format(canvas->arena, " on %s%s", terminal_text(canvas->arena, kernel->arch),
                   kernel->variable_count ? "" : ": no shared memory");
    printf("%s%s%s%s\n", canvas->colour.bold,
           terminal_text(canvas->arena, fitted(canvas, kernel->demangled, strlen(rest))),
           canvas->colour.plain, rest);
    if (!kernel->variable_count)
        return;
    puts("   offset   bytes align");
    if (kernel->reserved_bytes)
        print_row(canvas, (struct map_row){0, number(canvas, kernel->reserved_bytes), "", 0,
                                           RESERVED_COLUMNS, '-', false, canvas->colour.dim,
                                           "(reserved)", NULL});

    canvas->scale = kernel->static_bytes ? kernel->static_bytes : 1;
    uint64_t end = kernel->reserved_bytes;
    bool is_overrun = false;
    for (size_t i = 0; i < kernel->variable_count; i++) {
        const smemfix_variable *variable = &each->variables[i].variable;
        print_padding(canvas, end, variable->offset);
        print_variable(canvas, &each->variables[i], is_overrun);
        is_overrun |= each->variables[i].is_misplaced;
        end = variable->offset + variable->size;
    }
    if (!kernel->has_dynamic)
        print_padding(canvas, end, kernel->reserved_bytes + kernel->static_bytes);
    print_totals(canvas);
    print_simulation(canvas);
}

void write_layout_map(const struct results *results) {
    struct canvas canvas = {.arena = smf_arena_child(results->arena),
                            .colour = terminal_palette(stdout),
                            .width = terminal_width(stdout)};
    bool is_from_ir = false;
    SMF_EACH (kernel, results->kernels) {
        fputs(kernel == results->kernels.items ? "" : "\n", stdout);
        if (results->module_count > 1 &&
            (kernel == results->kernels.items || strcmp(kernel->file, kernel[-1].file) != 0))
            printf("%s:\n", terminal_text(canvas.arena, kernel->file));
        print_kernel(&canvas, kernel);
        is_from_ir |= kernel->is_from_ir;
        smf_arena_reset(canvas.arena);
    }
    if (!results->kernels.count)
        puts("no kernels");
    else if (is_from_ir)
        puts("\nThese are upper bounds for the IR as it stands: an optimiser can still remove "
             "variables.");
}

/* Draws each window as rows of bars on one scale, so that an overlap is two bars in one column. */
#include "cli/layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RESERVED_COLUMNS = 3, STATIC_COLUMNS = 24, DYNAMIC_COLUMNS = 5 };
enum { COLUMNS = RESERVED_COLUMNS + STATIC_COLUMNS + DYNAMIC_COLUMNS };

static const char plain[] = "\033[0m";
static const char bold[] = "\033[1m";
static const char dim[] = "\033[2m";
static const char red[] = "\033[1;31m";
static const char green[] = "\033[32m";
static const char blue[] = "\033[36m";

struct canvas {
    struct cli *cli;
    const struct layout *layout;
    const smemfix_kernel *kernel;
    bool has_colour;
    uint64_t scale; /* the bytes that the static columns stand for */
};

struct row {
    uint64_t offset;
    const char *size, *align;
    unsigned from, to;
    char fill;
    bool runs_on; /* over everything after it */
    const char *colour, *label, *warning;
};

static const char *paint(const struct canvas *canvas, const char *colour) {
    return canvas->has_colour ? colour : "";
}

static const char *number(const struct canvas *canvas, uint64_t value) {
    return smf_format(canvas->cli->arena, "%" PRIu64, value);
}

static unsigned column_of(const struct canvas *canvas, uint64_t offset) {
    double share = (double)(offset - canvas->kernel->reserved_bytes) / (double)canvas->scale;
    return RESERVED_COLUMNS + (unsigned)((share < 1 ? share : 1) * (double)STATIC_COLUMNS);
}

static void print_row(const struct canvas *canvas, struct row row) {
    char bar[COLUMNS + 1] = "";
    for (unsigned i = 0; i < COLUMNS; i++)
        bar[i] = row.runs_on && i > row.from ? '!' : ' ';
    memset(bar + row.from, row.fill, row.to > row.from ? row.to - row.from : 1);
    printf("  0x%05" PRIx64 " %7s %5s  |%s%s%s|  %s", row.offset, row.size, row.align,
           paint(canvas, row.warning ? red : row.colour), bar, paint(canvas, plain),
           cli_printable(canvas->cli, row.label));
    if (row.warning)
        printf("  %s<- %s%s", paint(canvas, red), row.warning, paint(canvas, plain));
    puts("");
}

static void print_padding(const struct canvas *canvas, uint64_t start, uint64_t end) {
    if (end > start)
        print_row(canvas,
                  (struct row){start, number(canvas, end - start), "", column_of(canvas, start),
                               column_of(canvas, end), '.', false, dim, "(padding)", NULL});
}

static void print_variable(const struct canvas *canvas, const smemfix_variable *variable,
                           bool is_overrun) {
    struct row row = {variable->offset,
                      number(canvas, variable->size),
                      number(canvas, variable->align),
                      column_of(canvas, variable->offset),
                      column_of(canvas, variable->offset + variable->size),
                      '#',
                      layout_is_misplaced(canvas->layout, variable),
                      green,
                      variable->demangled,
                      NULL};
    if (variable->storage == SMEMFIX_DYNAMIC) {
        row.size = "dynamic";
        row.to = COLUMNS;
        row.fill = '>';
        row.colour = blue;
    }
    if (row.runs_on)
        row.warning = "OVERLAP: meant for the dynamic region, but placed here";
    else if (is_overrun)
        row.warning = "overwritten";
    print_row(canvas, row);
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
        puts("  a lower bound: nvlink adds the variables of other units");
}

static void print_kernel(struct canvas *canvas) {
    const smemfix_kernel *kernel = canvas->kernel;
    printf("%s%s%s on %s", paint(canvas, bold), cli_printable(canvas->cli, kernel->demangled),
           paint(canvas, plain), cli_printable(canvas->cli, kernel->arch));
    puts(kernel->variable_count ? "\n   offset   bytes align" : ": no shared memory");
    if (!kernel->variable_count)
        return;
    if (kernel->reserved_bytes)
        print_row(canvas, (struct row){0, number(canvas, kernel->reserved_bytes), "", 0,
                                       RESERVED_COLUMNS, '-', false, dim, "(reserved)", NULL});

    canvas->scale = kernel->static_bytes ? kernel->static_bytes : 1;
    uint64_t end = kernel->reserved_bytes;
    bool is_overrun = false;
    for (size_t i = 0; i < kernel->variable_count; i++) {
        const smemfix_variable *variable = kernel->variables[i];
        print_padding(canvas, end, variable->offset);
        print_variable(canvas, variable, is_overrun);
        is_overrun |= layout_is_misplaced(canvas->layout, variable);
        end = variable->offset + variable->size;
    }
    if (!kernel->has_dynamic)
        print_padding(canvas, end, kernel->reserved_bytes + kernel->static_bytes);
    print_totals(canvas);
}

static bool wants_colour(void) {
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

void layout_print_map(struct cli *cli, const struct layout *layout) {
    struct canvas canvas = {.cli = cli, .layout = layout, .has_colour = wants_colour()};
    size_t count = 0;
    for (; (canvas.kernel = smemfix_report_kernel(layout->report, count)); count++) {
        fputs(count ? "\n" : "", stdout);
        print_kernel(&canvas);
    }
    if (!count)
        puts("no kernels");
    else if (layout->is_from_ir)
        puts("\nThese are upper bounds for the IR as it stands: an optimiser can still remove "
             "variables.");
}

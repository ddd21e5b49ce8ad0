/* One page that needs nothing else: the files of page/, around the results as JSON. */
#include "formats/writers.h"
#include "results/source.h"
#include "support/shorten.h"

#include <string.h>

#define EMBED(file) ".incbin \"" SMF_PAGE_FOLDER "/" file "\"\n"
// clang-format off
__asm__(".pushsection .rodata\n"
        "page_frame:" EMBED("index.html") ".byte 0\n"
        "page_style:" EMBED("page.css") ".byte 0\n"
        "page_script:" EMBED("elements.js") EMBED("results.js") EMBED("list.js")
            EMBED("window.js") EMBED("witness.js") EMBED("details.js") EMBED("main.js") ".byte 0\n"
        ".popsection");
// clang-format on
extern const char page_frame[] __attribute__((visibility("hidden")));
extern const char page_style[] __attribute__((visibility("hidden")));
extern const char page_script[] __attribute__((visibility("hidden")));

enum { SHORT_NAME_WIDTH = 80, LINES_AROUND = 2 };

struct page {
    struct json json;
    struct results *results;
    struct smf_arena *scratch;
    struct smf_names written; /* the excerpts and architectures so far */
};

static bool is_first(struct page *page, const char *key) {
    void **slot = smf_names_slot(page->results->arena, &page->written, key, strlen(key));
    bool is_new = !*slot;
    *slot = page;
    return is_new;
}

static void write_spans(struct json *json, const char *key, const smemfix_coverage *coverage,
                        bool of_writes) {
    json_open(json, key, '[');
    for (size_t i = 0; i < coverage->span_count; i++) {
        const smemfix_span *span = &coverage->spans[i];
        if (!(of_writes ? span->was_written : span->was_read))
            continue;
        json_open(json, NULL, '[');
        json_number(json, NULL, span->offset);
        json_number(json, NULL, span->size);
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void write_kernels(struct page *page) {
    struct json *json = &page->json;
    json_open(json, "kernels", '[');
    SMF_EACH (kernel, page->results->kernels) {
        json_open(json, NULL, '{');
        write_kernel_fields(json, kernel, kernel->has_layout);
        json_text(json, "short",
                  smf_shorten(page->scratch, kernel->coverage.demangled, SHORT_NAME_WIDTH));
        json_number(json, "module", kernel->module);
        json_open(json, "shapes", '[');
        SMF_EACH (shape, kernel->shapes)
            json_text(json, NULL, *shape);
        json_close(json, ']');
        write_spans(json, "read", &kernel->coverage, false);
        write_spans(json, "written", &kernel->coverage, true);
        json_close(json, '}');
        smf_arena_reset(page->scratch);
    }
    json_close(json, ']');
}

/* For each architecture, the bytes that allow one block on an SM, two blocks, and so on. */
static void write_budgets(struct page *page) {
    struct json *json = &page->json;
    json_open(json, "budgets", '{');
    SMF_EACH (kernel, page->results->kernels) {
        const char *arch = kernel->layout.arch;
        if (!kernel->has_layout || !smemfix_block_budget(arch, 1) || !is_first(page, arch))
            continue;
        json_open(json, arch, '[');
        for (unsigned blocks = 1; smemfix_block_budget(arch, blocks); blocks++)
            json_number(json, NULL, smemfix_block_budget(arch, blocks));
        json_close(json, ']');
    }
    json_close(json, '}');
}

/* A silenced finding is null, so that the others keep their indexes. */
static void write_findings_and_sightings(struct page *page) {
    struct json *json = &page->json;
    json_open(json, "findings", '[');
    SMF_EACH (each, page->results->findings)
        if (each->silence == NOT_SILENCED)
            write_finding_json(json, &each->finding);
        else
            json_number_or_null(json, NULL, false, 0);
    json_close(json, ']');

    json_open(json, "sightings", '[');
    SMF_EACH (each, page->results->sightings) {
        json_open(json, NULL, '{');
        json_number(json, "finding", each->finding);
        json_number(json, "module", each->module);
        json_text(json, "arch", each->arch);
        json_number_or_null(json, "offset", each->witness,
                            each->witness ? each->witness->offset : 0);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_excerpt(struct page *page, const char *input, const char *file, unsigned line) {
    struct json *json = &page->json;
    const char *place = smf_format(page->scratch, "%s:%u", file, line);
    if (!source_quote(page->results, input, file, line) || !is_first(page, place))
        return;
    json_open(json, place, '{');
    for (unsigned at = line > LINES_AROUND ? line - LINES_AROUND : 1; at <= line + LINES_AROUND;
         at++) {
        const char *text = source_quote(page->results, input, file, at);
        if (text)
            json_text(json, smf_format(page->scratch, "%u", at), text);
    }
    json_close(json, '}');
}

static void write_excerpts(struct page *page) {
    json_open(&page->json, "excerpts", '{');
    SMF_EACH (each, page->results->findings) {
        const smemfix_finding *finding = &each->finding;
        if (each->silence != NOT_SILENCED)
            continue;
        write_excerpt(page, each->input, finding->file, finding->line);
        for (size_t i = 0; i < finding->related_count; i++)
            write_excerpt(page, each->input, finding->related[i].file, finding->related[i].line);
        smf_arena_reset(page->scratch);
    }
    SMF_EACH (kernel, page->results->kernels) {
        const smemfix_coverage *coverage = &kernel->coverage;
        for (size_t i = 0; i < coverage->unreached_count; i++)
            write_excerpt(page, "", coverage->unreached[i].file, coverage->unreached[i].line);
        smf_arena_reset(page->scratch);
    }
    json_close(&page->json, '}');
}

static void write_unchecked_inputs(struct page *page) {
    struct json *json = &page->json;
    json_open(json, "unchecked", '[');
    SMF_EACH (each, page->results->unchecked) {
        json_open(json, NULL, '{');
        json_text(json, "file", each->file);
        json_number(json, "line", each->line);
        json_text(json, "reason", each->reason);
        json_bool(json, "unusable", each->kind == GAP_UNUSABLE);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_data(const word_list *inputs, struct results *results, FILE *file) {
    struct page page = {.json = {.file = file, .is_in_html = true},
                        .results = results,
                        .scratch = smf_arena_child(results->arena)};
    struct json *json = &page.json;
    json_open(json, NULL, '{');
    json_open(json, "inputs", '[');
    SMF_EACH (input, *inputs)
        json_text(json, NULL, *input);
    json_close(json, ']');
    bool is_of_launches = results->kernels.count && results->kernels.items->shapes.count;
    json_text(json, "summary", is_of_launches ? describe_launches(results) : describe_run(results));
    write_kernels(&page);
    write_budgets(&page);
    write_findings_and_sightings(&page);
    write_excerpts(&page);
    write_unchecked_inputs(&page);
    json_close(json, '}');
}

/* Writes the frame up to the end of an opening tag, and returns the rest. */
static const char *write_through(const char *frame, const char *tag, FILE *file) {
    const char *rest = strstr(frame, tag) + strlen(tag);
    fwrite(frame, 1, (size_t)(rest - frame), file);
    return rest;
}

void write_html(const word_list *inputs, struct results *results, FILE *file) {
    const char *rest = write_through(page_frame, "<style>", file);
    fputs(page_style, file);
    rest = write_through(rest, "<script type=\"application/json\" id=\"results\">", file);
    write_data(inputs, results, file);
    rest = write_through(rest, "<script type=\"module\">", file);
    fputs(page_script, file);
    fputs(rest, file);
}

#include "results/results.h"

#include "results/source.h"

#include <string.h>

static bool is_misplacing(const smemfix_finding *finding) {
    return finding->severity == SMEMFIX_ERROR &&
           smemfix_rule_has(finding->rule, SMEMFIX_FINDS_DYNAMIC);
}

static void attach_layout(struct smf_arena *arena, struct result_kernel *kernel,
                          const smemfix_kernel *layout) {
    kernel->has_layout = true;
    kernel->layout = *layout;
    kernel->layout.variables = NULL;
    kernel->variables = smf_alloc(arena, layout->variable_count, sizeof *kernel->variables);
    for (size_t i = 0; i < layout->variable_count; i++)
        kernel->variables[i].variable = *layout->variables[i];
}

static bool describes(const smemfix_kernel *layout, const smemfix_coverage *coverage) {
    return layout && strcmp(layout->name, coverage->name) == 0;
}

/* A report's two lists are in the same order. */
static void add_kernels(struct results *results, const smemfix_report *report, const char *name) {
    size_t next_layout = 0;
    const smemfix_coverage *coverage = NULL;
    for (size_t i = 0; (coverage = smemfix_report_coverage(report, i)); i++) {
        struct result_kernel kernel = {.coverage = *coverage, .file = name};
        const smemfix_kernel *layout = NULL;
        while ((layout = smemfix_report_kernel(report, next_layout)) &&
               !describes(layout, coverage))
            next_layout++;
        if (layout)
            attach_layout(results->arena, &kernel, layout);
        next_layout++;
        SMF_PUSH(results->arena, results->kernels, kernel);
    }
}

void results_mark_misplaced(struct results *module) {
    struct smf_names misplaced = {0};
    SMF_EACH (each, module->findings)
        if (is_misplacing(&each->finding))
            *smf_names_slot(module->arena, &misplaced, each->finding.symbol,
                            strlen(each->finding.symbol)) = module;
    SMF_EACH (kernel, module->kernels)
        for (size_t i = 0; i < kernel->layout.variable_count; i++) {
            const char *name = kernel->variables[i].variable.name;
            kernel->variables[i].is_misplaced = smf_names_get(&misplaced, name, strlen(name));
        }
}

static bool is_misfit(const smemfix_finding *finding) {
    return finding && strcmp(finding->rule, "launch") == 0;
}

bool report_is_whole(smemfix_status status, const smemfix_report *report) {
    return status == SMEMFIX_OK ||
           (status == SMEMFIX_BAD_ARGUMENT && is_misfit(smemfix_report_finding(report, 0)));
}

struct results results_of_report(struct smf_arena *arena, const smemfix_report *report,
                                 const char *name, const char *input) {
    struct results results = {.arena = arena, .module_count = 1};
    for (size_t i = 0; i < smemfix_report_count(report); i++) {
        struct result_finding each = {.finding = *smemfix_report_finding(report, i),
                                      .input = input};
        if (is_misfit(&each.finding)) {
            results_add_unchecked(&results, name, GAP_UNUSABLE, "%s", each.finding.message);
            continue;
        }
        each.is_in_source = *each.finding.file;
        each.finding.file = each.is_in_source ? each.finding.file : name;
        each.finding.value = NULL;
        size_t count = each.finding.related_count;
        smemfix_related *related = smf_alloc(arena, count, sizeof *related);
        for (size_t j = 0; j < count; j++) {
            related[j] = each.finding.related[j];
            related[j].file = *related[j].file ? related[j].file : name;
        }
        each.finding.related = related;
        SMF_PUSH(arena, results.findings, each);
    }
    for (size_t i = 0; smemfix_report_matched(report, i); i++)
        SMF_PUSH(arena, results.matched, smemfix_report_matched(report, i));
    add_kernels(&results, report, name);
    results_mark_misplaced(&results);
    return results;
}

static bool lists(const char *list, const char *word) {
    size_t length = strlen(word);
    for (const char *at = list; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL)
        if (strncmp(at, word, length) == 0 && (at[length] == ',' || !at[length]))
            return true;
    return false;
}

struct merge {
    struct results *results;
    struct smf_arena *scratch;
    struct smf_names repeats; /* of each key, in the module that is being merged */
};

/* Lines of PTX differ between architectures, so without a source line the count of like findings
 * before it tells a finding from its neighbours. */
static const char *key_of(struct merge *merge, const struct result_finding *each,
                          const char *message) {
    const smemfix_finding *finding = &each->finding;
    const char *place = each->is_in_source ? smf_format(merge->scratch, "%s:%u:%u", finding->file,
                                                        finding->line, finding->column)
                                           : each->input;
    const char *key =
        smf_format(merge->scratch, "%s\n%d\n%s\n%s\n%s\n%s\n%s", finding->rule, finding->severity,
                   finding->symbol, finding->kernel, finding->function, place, message);
    void **slot = smf_names_slot(merge->scratch, &merge->repeats, key, strlen(key));
    size_t *repeats = *slot = *slot ? *slot : SMF_NEW(merge->scratch, size_t);
    return smf_format(merge->scratch, "%s\n%zu", key, (*repeats)++);
}

static struct result_finding *find(const struct results *results, const char *key) {
    const size_t *index = smf_names_get(&results->merged, key, strlen(key));
    return index && results->findings.items ? &results->findings.items[*index] : NULL;
}

static void remember(struct results *results, const char *key, size_t index) {
    size_t *kept = SMF_NEW(results->arena, size_t);
    *kept = index;
    *smf_names_slot(results->arena, &results->merged, key, strlen(key)) = kept;
}

/* Addresses and limits in a message depend on the architecture, so only there may it differ.
 * Returns the finding's index. */
static size_t merge_finding(struct merge *merge, const struct result_finding *each) {
    struct results *results = merge->results;
    const char *arch = each->finding.arch;
    const char *exact = key_of(merge, each, finding_sentence(merge->scratch, &each->finding));
    const char *loose = key_of(merge, each, "");
    struct result_finding *known = find(results, exact);
    struct result_finding *alike = find(results, loose);
    if (!known && alike && *arch && *alike->finding.arch && !lists(alike->finding.arch, arch))
        known = alike;
    if (!known) {
        remember(results, loose, results->findings.count);
        remember(results, exact, results->findings.count);
        struct result_finding added = *each;
        if (added.is_in_source && !added.names_host_line &&
            smemfix_rule_has(added.finding.rule, SMEMFIX_JUDGES_TOTAL))
            source_move_to_declaration(results, &added.finding);
        SMF_PUSH(results->arena, results->findings, added);
        return results->findings.count - 1;
    }
    size_t index = (size_t)(known - results->findings.items);
    remember(results, exact, index);
    if (*arch && !lists(known->finding.arch, arch))
        known->finding.arch = smf_format(results->arena, "%s%s%s", known->finding.arch,
                                         *known->finding.arch ? "," : "", arch);
    return index;
}

void results_merge(struct results *results, const struct results *module) {
    if (!results->scratch)
        results->scratch = smf_arena_child(results->arena);
    struct merge merge = {.results = results, .scratch = results->scratch};
    SMF_EACH (each, module->findings)
        SMF_PUSH(results->arena, results->sightings,
                 (struct result_sighting){merge_finding(&merge, each), results->module_count,
                                          each->finding.arch, each->finding.witness});
    smf_arena_reset(results->scratch);
    SMF_EACH (kernel, module->kernels) {
        SMF_PUSH(results->arena, results->kernels, *kernel);
        results->kernels.items[results->kernels.count - 1].module = results->module_count;
    }
    SMF_EACH (unchecked, module->unchecked)
        SMF_PUSH(results->arena, results->unchecked, *unchecked);
    SMF_EACH (name, module->matched)
        SMF_PUSH(results->arena, results->matched, *name);
    results->module_count += module->module_count;
}

void results_add_unchecked(struct results *results, const char *file, enum gap_kind kind,
                           const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *reason = smf_vformat(results->arena, format, arguments);
    va_end(arguments);
    file = smf_copy_text(results->arena, file, strlen(file));
    SMF_PUSH(results->arena, results->unchecked,
             (struct result_unchecked){.file = file, .reason = reason, .kind = kind});
}

smemfix_severity severity_of_gap(enum gap_kind kind) {
    if (kind == GAP_UNUSABLE)
        return SMEMFIX_ERROR;
    return kind == GAP_NOTE ? SMEMFIX_NOTE : SMEMFIX_WARNING;
}

bool finding_is_gap(const smemfix_finding *finding) {
    return smemfix_rule_has(finding->rule, SMEMFIX_NAMES_GAP);
}

const char *finding_sentence(struct smf_arena *arena, const smemfix_finding *finding) {
    return *finding->note ? smf_format(arena, "%s: %s", finding->message, finding->note)
                          : finding->message;
}

bool finding_is_of_access(const smemfix_finding *finding) {
    static const smemfix_trait others[] = {SMEMFIX_FINDS_DYNAMIC, SMEMFIX_MISLEADS_OPTIMIZER,
                                           SMEMFIX_JUDGES_PLACE, SMEMFIX_JUDGES_TOTAL};
    for (size_t i = 0; i < SMF_COUNT(others); i++)
        if (smemfix_rule_has(finding->rule, others[i]))
            return false;
    return true;
}

size_t results_count(const struct results *results, smemfix_severity severity) {
    size_t count = 0;
    SMF_EACH (each, results->findings)
        count += each->finding.severity == severity && each->silence == NOT_SILENCED;
    return count;
}

bool results_have_unusable(const struct results *results) {
    SMF_EACH (each, results->unchecked)
        if (each->kind == GAP_UNUSABLE)
            return true;
    return false;
}

/* The other side of exec/examine.c: worker TASK NAME OPTIONS LAUNCH INPUT ANSWER. */
#include "engine/cleanups.h"
#include "engine/loader.h"
#include "exec/wrap/wrap.h"
#include "results/record.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { TASK, NAME, OPTIONS, LAUNCH, INPUT, ANSWER, WORD_COUNT };

/* Far beyond any real module; a build must not wait for ever on a fault of ours. */
enum { MOST_SECONDS = 900 };

static struct verdict refusal(struct wrap *wrap, const char *what, const char *why) {
    struct verdict verdict = {.results.arena = wrap->arena};
    results_add_unchecked(&verdict.results, wrap->words[NAME], GAP_FAILURE, "%s: %s", what, why);
    return verdict;
}

/* A host may name an architecture that we do not know, and the module's own then serves. */
static bool set_options(struct wrap *wrap, smemfix_options *options) {
    char *rest = wrap->words[OPTIONS];
    for (char *option = NULL; (option = strsep(&rest, " "));)
        smemfix_options_set(options, option);
    if (smemfix_options_parse(options, getenv("SMEMFIX_OPTIONS")) != SMEMFIX_OK ||
        !smf_session_add_launches(wrap->arena, options))
        return false;
    return !smemfix_options_simulates(options) || !*wrap->words[LAUNCH] ||
           smemfix_options_add_launch(options, "*", wrap->words[LAUNCH]) == SMEMFIX_OK;
}

static struct verdict examine_ptx(struct wrap *wrap, const smemfix_options *options,
                                  struct text ptx, bool repairs) {
    smemfix_report *report = NULL;
    smemfix_status status =
        (repairs ? smemfix_ptx_fix : smemfix_ptx_check)(ptx.bytes, ptx.size, options, &report);
    smf_arena_defer(wrap->arena, free_report, report);
    if (!report_is_whole(status, report)) {
        const smemfix_finding *cause = smemfix_report_finding(report, 0);
        return refusal(wrap,
                       status == SMEMFIX_BAD_INPUT ? "smemfix cannot read its PTX"
                                                   : "smemfix cannot go on",
                       cause ? cause->message : "out of memory");
    }
    struct verdict verdict = {
        .results = results_of_report(wrap->arena, report, wrap->words[NAME], wrap->words[NAME])};
    verdict.repaired.bytes = smemfix_report_ptx(report, &verdict.repaired.size);
    return verdict;
}

/* Every other rule has its turn on the PTX that comes of it. */
static struct verdict merge_aliases(struct wrap *wrap, smemfix_options *options,
                                    struct text bitcode) {
    for (size_t i = 0; smemfix_rule_name(i); i++)
        if (!smemfix_rule_has(smemfix_rule_name(i), SMEMFIX_MISLEADS_OPTIMIZER))
            smemfix_options_set(options,
                                smf_format(wrap->arena, "disable=%s", smemfix_rule_name(i)));
    struct smf_ir *ir = SMF_NEW(wrap->arena, struct smf_ir);
    *ir = smf_ir_identify(bitcode.bytes, bitcode.size);
    smf_arena_defer(wrap->arena, dispose_ir, ir);
    if (!smf_ir_read(ir, &(struct smf_ir_reading){.folder = wrap->folder}))
        return refusal(wrap, "smemfix cannot read its IR", ir->error.message);
    smemfix_report *report = NULL;
    if (ir->engine->fix(ir->module, options, &report) != SMEMFIX_OK)
        smf_arena_abandon(wrap->arena);
    smf_arena_defer(wrap->arena, free_report, report);
    struct verdict verdict = {
        .results = results_of_report(wrap->arena, report, wrap->words[NAME], wrap->words[NAME])};
    char *written = smemfix_report_changed(report)
                        ? ir->engine->write(ir->module, true, &verdict.repaired.size)
                        : NULL;
    smf_arena_defer(wrap->arena, free, written);
    verdict.repaired.bytes = written;
    return verdict;
}

static const char *subject_of(struct wrap *wrap, const smemfix_finding *finding) {
    return smf_format(wrap->arena, "%s %s", finding->rule, finding->symbol);
}

/* What is only a note stays the compiler's own, even if `fix` would tidy it, unless --align asks.
 */
static struct verdict repair_faults(struct wrap *wrap, const smemfix_options *options,
                                    struct text ptx) {
    const char *own = getenv("SMEMFIX_OPTIONS");
    if (own && strstr(own, "align="))
        return examine_ptx(wrap, options, ptx, true);
    struct verdict checked = examine_ptx(wrap, options, ptx, false);
    if (checked.results.findings.count == results_count(&checked.results, SMEMFIX_NOTE))
        return checked;
    struct smf_names faults = {0};
    SMF_EACH (each, checked.results.findings) {
        const char *subject = subject_of(wrap, &each->finding);
        if (each->finding.severity != SMEMFIX_NOTE)
            *smf_names_slot(wrap->arena, &faults, subject, strlen(subject)) = each;
    }
    struct verdict fixed = examine_ptx(wrap, options, ptx, true);
    SMF_EACH (each, fixed.results.findings) {
        const char *subject = subject_of(wrap, &each->finding);
        if (each->finding.repaired && smf_names_get(&faults, subject, strlen(subject)))
            return fixed;
    }
    return checked;
}

static struct verdict do_task(struct wrap *wrap) {
    smemfix_options *options = smemfix_options_new();
    smf_arena_defer(wrap->arena, free_options, options);
    struct text module = read_file(wrap->arena, wrap->words[INPUT]);
    if (!options || !module.bytes)
        smf_arena_abandon(wrap->arena);
    if (!set_options(wrap, options))
        return refusal(wrap, "SMEMFIX_OPTIONS", smemfix_options_error(options));
    enum task task = (enum task)wrap->words[TASK][0];
    if (task == MERGE_ALIASES_IN_IR)
        return merge_aliases(wrap, options, module);
    return task == REPAIR_PTX ? repair_faults(wrap, options, module)
                              : examine_ptx(wrap, options, module, false);
}

int run_worker(struct wrap *wrap) {
    for (size_t i = 0; i < WORD_COUNT; i++)
        if (!wrap->words[i])
            return EXIT_FAILURE;
    setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_SECONDS, MOST_SECONDS + 1});
    struct verdict verdict = do_task(wrap);
    FILE *answer = fopen(wrap->words[ANSWER], "we");
    if (!answer)
        return EXIT_FAILURE;
    size_t size = verdict.repaired.bytes ? verdict.repaired.size : 0;
    fwrite(&size, sizeof size, 1, answer);
    if (size)
        fwrite(verdict.repaired.bytes, size, 1, answer);
    results_encode(&verdict.results, answer);
    return fclose(answer) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

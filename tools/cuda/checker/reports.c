#include "cuda/checker/reports.h"

#include "cuda/checker/kernels.h"
#include "results/launches.h"
#include "results/record.h"
#include "support/demangle.h"
#include "support/glob.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A kernel's first launches each have a record, and later ones share one each second. */
enum { PROMPT_RECORDS = 100, LAUNCHING_BYTES = 1024 };

static void *told; /* a tree of what this process has recorded */
static char *launching;

static int compare_texts(const void *a, const void *b) {
    return strcmp(a, b);
}

static bool is_news(const char *key) {
    if (tfind(key, &told, compare_texts))
        return false;
    if (!tsearch(copy_text(key), &told, compare_texts))
        out_of_memory();
    return true;
}

static void record(const struct results *results) {
    smf_record_in(results->arena, checker.session, results);
    if (checker.test)
        smf_record_in(results->arena, checker.test, results);
}

struct notice {
    const char *file, *reason;
    const char *kernel; /* what the reason speaks of, or NULL */
    enum gap_kind kind;
};

static void record_notice(struct smf_arena *arena, void *context) {
    const struct notice *notice = context;
    const char *reason = notice->kernel
                             ? smf_format(arena, "a launch of %s %s",
                                          smf_demangle(arena, notice->kernel), notice->reason)
                             : notice->reason;
    struct results results = {.arena = arena};
    results_add_unchecked(&results, notice->file, notice->kind, "%s", reason);
    if (is_news(smf_format(arena, "%s\n%s", notice->file, reason)))
        record(&results);
}

static char *format_text(const char *format, va_list arguments) SMF_PRINTF(1, 0);
static char *format_text(const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    return text;
}

void report_failure(const char *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *reason = format_text(format, arguments);
    va_end(arguments);
    with_arena(record_notice, &(struct notice){file, reason, NULL, GAP_UNUSABLE});
    free(reason);
}

void report_note(const char *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *reason = format_text(format, arguments);
    va_end(arguments);
    with_arena(record_notice, &(struct notice){file, reason, NULL, GAP_NOTE});
    free(reason);
}

status refuse(const char *feature_format, ...) {
    va_list arguments;
    va_start(arguments, feature_format);
    char *feature = format_text(feature_format, arguments);
    va_end(arguments);
    report_failure(program_invocation_name, "smemfix cannot carry out %s", feature);
    free(feature);
    return NOT_SUPPORTED;
}

void report_gap(const struct function *function, enum gap_kind kind, const char *reason) {
    with_arena(record_notice,
               &(struct notice){function->module->name, reason, function->name, kind});
}

void report_refusal(const struct function *function, const char *reason) {
    char text[128];
    snprintf(text, sizeof text, "was refused, as on a GPU: %s", reason);
    report_gap(function, GAP_WARNING, text);
}

static void map_launching(struct smf_arena *arena, void *unused) {
    (void)unused;
    int file =
        mkostemp(smf_format(arena, "%s/" SMF_RUN_LAUNCHING "XXXXXX", checker.session), O_CLOEXEC);
    if (file < 0)
        return;
    if (posix_fallocate(file, 0, LAUNCHING_BYTES) == 0)
        launching = mmap(NULL, LAUNCHING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    launching = launching == MAP_FAILED ? NULL : launching;
    close(file);
}

void reports_begin(const struct function *function) {
    if (!launching && smf_is_live_session(checker.session))
        with_arena(map_launching, NULL);
    if (launching)
        snprintf(launching, LAUNCHING_BYTES, "%s", function->name);
}

static bool is_selected(struct smf_arena *arena, const char *kernel) {
    static const char option[] = "--kernel=";
    bool selects = false;
    SMF_EACH (word, checker.option_words) {
        if (strncmp(*word, option, strlen(option)) != 0)
            continue;
        if (smf_glob_matches(*word + strlen(option), kernel, smf_demangle(arena, kernel)))
            return true;
        selects = true;
    }
    return !selects;
}

struct selection {
    const char *kernel;
    bool is_selected;
};

static void select_kernel(struct smf_arena *arena, void *context) {
    struct selection *selection = context;
    selection->is_selected = is_selected(arena, selection->kernel);
}

bool kernel_is_selected(const char *kernel) {
    struct selection selection = {kernel, false};
    with_arena(select_kernel, &selection);
    return selection.is_selected;
}

static struct results results_of_tally(struct smf_arena *arena, const struct function *function) {
    const struct tally *tally = &function->tally;
    const char *name = function->module->name;
    const char *in_ptx = strstr(name, ".ptx") ? name : smf_format(arena, "%s(PTX)", name);
    struct results results = results_of_report(arena, tally->latest, in_ptx, name);
    SMF_EACH (kernel, results.kernels) {
        kernel->coverage.launches = tally->launches;
        kernel->coverage.blocks = tally->blocks;
        kernel->coverage.blocks_run = tally->blocks_run;
        memcpy(kernel->coverage.excuses, tally->excuses, sizeof tally->excuses);
    }
    return results;
}

static void clear_tally(struct tally *tally) {
    smemfix_report_free(tally->latest);
    *tally = (struct tally){.records = tally->records + 1, .seconds = now_in_seconds()};
}

/* A comment on the line of one launch does not speak for the others, so each place counts. */
static void keep_new_findings(struct results *results, const struct function *function,
                              const struct call_stack *caller) {
    struct smf_arena *arena = results->arena;
    uint64_t place = smf_hash_bytes((const char *)caller, sizeof *caller);
    smemfix_related note = {0};
    size_t kept = 0;
    SMF_EACH (each, results->findings) {
        smemfix_finding *finding = &each->finding;
        smemfix_related *related = smf_alloc(arena, finding->related_count + 1, sizeof *related);
        for (size_t i = 0; i < finding->related_count; i++)
            related[i] = finding->related[i];
        finding->related = related;
        finding->related_count++;
        each->names_host_line = true;
        if (!is_news(smf_format(arena, "%" PRIx64 "\n%s", place, launch_finding_key(arena, each))))
            continue;
        note = note.message ? note : note_of_launch(arena, caller, function->name);
        related[finding->related_count - 1] = note;
        /* Too many shared bytes are the launch's fault, and are cured there. */
        if (note.line && smemfix_rule_has(finding->rule, SMEMFIX_JUDGES_TOTAL)) {
            finding->file = note.file;
            finding->line = note.line;
            finding->column = 0;
            each->is_in_source = true;
        }
        results->findings.items[kept++] = *each;
    }
    results->findings.count = kept;
}

struct ending {
    struct function *function;
    const struct call_stack *caller;
};

static void record_launch(struct smf_arena *arena, void *context) {
    const struct ending *ending = context;
    struct function *function = ending->function;
    struct tally *tally = &function->tally;
    if (!is_selected(arena, function->name)) {
        clear_tally(tally);
        return;
    }
    struct results results = results_of_tally(arena, function);
    if (!tally->records)
        static_rules_apply(function, &results);
    keep_new_findings(&results, function, ending->caller);
    bool is_urgent = results.findings.count || tally->records < PROMPT_RECORDS;
    SMF_EACH (kernel, results.kernels)
        is_urgent |= is_news(smf_format(arena, "%s\n%s", function->name, kernel->coverage.reason));
    /* The page lists each shape of launch, and what it left unreached. */
    for (size_t i = 0; checker.settings.wants_layout && i < results.kernels.count; i++) {
        const smemfix_coverage *coverage = &results.kernels.items[i].coverage;
        is_urgent |= is_news(smf_format(arena, "%s\n%s\n%" PRIu64, function->name, coverage->launch,
                                        coverage->accesses_reached));
    }
    if (is_urgent || now_in_seconds() > tally->seconds + 1) {
        record(&results);
        clear_tally(tally);
    }
}

/* A kernel that --kernel left out has no coverage, and no finding but its gap. */
static const char *reason_of(const smemfix_report *report) {
    const smemfix_coverage *coverage = smemfix_report_coverage(report, 0);
    const smemfix_finding *gap = smemfix_report_finding(report, 0);
    if (coverage && *coverage->reason)
        return coverage->reason;
    if (!report)
        return "out of memory";
    if (!gap)
        return "run it without --kernel to see why";
    return *gap->note ? gap->note : gap->message;
}

void reports_end(struct function *function, smemfix_report *report, const struct call_stack *caller,
                 bool is_our_failure) {
    const smemfix_coverage *coverage = report ? smemfix_report_coverage(report, 0) : NULL;
    struct tally *tally = &function->tally;
    if (is_our_failure || !report) {
        char reason[512];
        snprintf(reason, sizeof reason, "could not be carried out: %s", reason_of(report));
        report_gap(function, GAP_UNUSABLE, reason);
    }
    if (coverage) {
        tally->launches++;
        tally->blocks += coverage->blocks;
        tally->blocks_run += coverage->blocks_run;
        for (size_t i = 0; i < SMEMFIX_MOST_EXCUSES; i++)
            if (coverage->excuses[i] > tally->excuses[i])
                tally->excuses[i] = coverage->excuses[i];
    }
    if (report) {
        smemfix_report_free(tally->latest);
        tally->latest = report;
        with_arena(record_launch, &(struct ending){function, caller});
    }
    if (launching)
        *launching = '\0';
}

static void record_counts(struct smf_arena *arena, void *function) {
    struct results results = results_of_tally(arena, function);
    results.findings.count = 0;
    record(&results);
}

void reports_flush(struct function *function) {
    if (!function->tally.latest)
        return;
    with_arena(record_counts, function);
    clear_tally(&function->tally);
}

void reports_flush_all(void) {
    for (struct function *each = handle_newest(FUNCTION); each; each = handle_older(each))
        reports_flush(each);
}

void reports_start_over(void) {
    reports_flush_all();
    for (struct function *each = handle_newest(FUNCTION); each; each = handle_older(each))
        each->tally.records = 0;
    tdestroy(told, free);
    told = NULL;
}

void reports_forget(void) {
    for (struct function *each = handle_newest(FUNCTION); each; each = handle_older(each))
        if (each->tally.latest)
            clear_tally(&each->tally);
    if (launching)
        munmap(launching, LAUNCHING_BYTES);
    launching = NULL;
}

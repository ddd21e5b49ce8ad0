/* Repairs a compiler's PTX before anything else reads it, which mends the cubin and the embedded
 * PTX alike. */
#include "exec/wrap/wrap.h"
#include "results/record.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

static bool has_unmerged_aliases(const struct results *results) {
    SMF_EACH (each, results->findings)
        if (!each->finding.repaired &&
            smemfix_rule_has(each->finding.rule, SMEMFIX_MISLEADS_OPTIMIZER))
            return true;
    return false;
}

static struct text run_half(struct wrap *wrap, word_list half, struct text input,
                            const char *suffix) {
    word_list command = {0};
    SMF_EACH (word, half)
        add_word(wrap, &command, *word);
    const char *output = scratch_file(wrap->arena, suffix, (struct text){0});
    add_word(wrap, &command, "-o");
    add_word(wrap, &command, output);
    if (input.bytes)
        add_word(wrap, &command, scratch_file(wrap->arena, ".bc", input));
    return output && run_aside(wrap, &command, "/dev/null") ? read_file(wrap->arena, output)
                                                            : (struct text){0};
}

/* libNVVM takes an intrinsic that it does not know for an external function, without a word. */
static bool calls_unknown_intrinsic(struct text ptx) {
    return strstr(ptx.bytes, ".func llvm.") || strstr(ptx.bytes, ") llvm.");
}

/* In any order, since cicc's order of variables can differ from run to run. */
static uint64_t hash_of_lines(struct text text) {
    uint64_t sum = 0;
    for (size_t at = 0; at < text.size;) {
        size_t length = strcspn(text.bytes + at, "\n");
        sum += smf_hash_bytes(text.bytes + at, length);
        at += length + 1;
    }
    return sum;
}

/* Two names for the dynamic region can be merged only before the optimiser. Neither compiler
 * documents its halves, so they are trusted only where, left alone, they give the same lines of
 * PTX. */
static struct verdict merge_aliases(struct wrap *wrap, const struct producer *producer,
                                    struct text ptx) {
    struct halves halves = {0};
    producer->split(wrap, &halves);
    struct text bitcode = run_half(wrap, halves.front, (struct text){0}, ".bc");
    if (!bitcode.size)
        return (struct verdict){0};
    struct verdict merged = examine(wrap->arena, &producer->subject, MERGE_ALIASES_IN_IR, bitcode);
    if (!merged.repaired.bytes ||
        hash_of_lines(run_half(wrap, halves.back, bitcode, ".ptx")) != hash_of_lines(ptx))
        return (struct verdict){0};
    merged.repaired = run_half(wrap, halves.back, merged.repaired, ".ptx");
    return merged.repaired.size && !calls_unknown_intrinsic(merged.repaired) ? merged
                                                                             : (struct verdict){0};
}

static struct verdict repair(struct wrap *wrap, const struct producer *producer, struct text ptx) {
    struct verdict verdict = examine(wrap->arena, &producer->subject, REPAIR_PTX, ptx);
    if (!has_unmerged_aliases(&verdict.results))
        return verdict;
    struct verdict merged = merge_aliases(wrap, producer, ptx);
    if (!merged.repaired.bytes)
        return verdict;
    verdict = examine(wrap->arena, &producer->subject, REPAIR_PTX, merged.repaired);
    SMF_EACH (each, merged.results.findings)
        if (each->finding.repaired)
            SMF_PUSH(wrap->arena, verdict.results.findings, *each);
    verdict.repaired = verdict.repaired.bytes ? verdict.repaired : merged.repaired;
    return verdict;
}

/* Returns the PTX that the file now holds. */
static struct text repair_file(struct wrap *wrap, const struct producer *producer, const char *path,
                               struct text ptx) {
    const char *why_not = producer->why_unrepaired;
    struct verdict verdict = why_not ? (struct verdict){0} : repair(wrap, producer, ptx);
    if (verdict.repaired.bytes && !replace_file(wrap->arena, path, verdict.repaired))
        why_not = "smemfix cannot write the repaired PTX, so it was compiled as it is";
    if (why_not)
        verdict = (struct verdict){
            .results = examine_unrepaired(wrap->arena, &producer->subject, ptx, why_not)};
    smf_record(wrap->arena, producer->compiler, &verdict.results);
    bool has_changed = verdict.repaired.bytes;
    ledger_note(wrap, MADE, has_changed ? verdict.repaired : ptx,
                has_changed ? ptx : (struct text){0});
    return has_changed ? verdict.repaired : ptx;
}

static bool is_stream(const char *path) {
    struct stat status;
    return strcmp(path, "-") == 0 || strncmp(path, "/dev/", 5) == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static bool write_stream(const char *path, struct text ptx) {
    bool is_standard = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    return is_standard ? fwrite(ptx.bytes, 1, ptx.size, stdout) == ptx.size && fflush(stdout) == 0
                       : write_file(path, ptx);
}

void produce_ptx(struct wrap *wrap, const struct producer *producer) {
    char **output = value_after(wrap->words, "-o");
    if (!output)
        return;
    const char *wanted = *output;
    char *buffer = is_stream(wanted) ? scratch_file(wrap->arena, ".ptx", (struct text){0}) : NULL;
    if (!buffer && is_stream(wanted))
        smf_record_loss();
    *output = buffer ? buffer : *output;
    if (!run_real(wrap, (struct process){0}))
        return;
    struct text ptx = read_file(wrap->arena, *output);
    if (ptx.size)
        ptx = repair_file(wrap, producer, *output, ptx);
    if (buffer && ptx.size && !write_stream(wanted, ptx)) {
        perror(wanted);
        wrap->status = W_EXITCODE(1, 0);
    }
}

#include "results/gate.h"

#include "io/terminal.h"
#include "results/baseline.h"
#include "results/comments.h"
#include "results/python.h"
#include "support/demangle.h"
#include "support/glob.h"
#include "support/headline.h"
#include "support/prefix.h"

#include <fnmatch.h>
#include <string.h>

/* The rest of the word, if it is this option. The dashes are optional. */
static const char *value_of(const char *word, const char *option) {
    word += smf_starts_with(word, "--") ? 2 : 0;
    return smf_starts_with(word, option) ? word + strlen(option) : NULL;
}

static bool has_option(const struct gate *gate, const char *option) {
    SMF_EACH (word, gate->option_words)
        if (value_of(*word, option))
            return true;
    return false;
}

static void add_unmatched(struct results *results, const char *file, enum gap_kind kind,
                          const char *glob, const char *reason) {
    SMF_PUSH(
        results->arena, results->unchecked,
        (struct result_unchecked){.file = file, .reason = reason, .kind = kind, .subject = glob});
}

static bool matches_a_kernel(const struct results *results, const char *glob) {
    SMF_EACH (kernel, results->kernels)
        if (smf_glob_matches(glob, kernel->coverage.name, kernel->coverage.demangled))
            return true;
    return false;
}

static bool matches_a_symbol(const struct results *results, const char *name) {
    SMF_EACH (matched, results->matched)
        if (strcmp(*matched, name) == 0)
            return true;
    return false;
}

struct launch_use {
    bool is_used;
    const struct given_launch *rival; /* an earlier one, which took a kernel that this matches */
};

/* A wider pattern after a narrower one is a default, which no kernel need be left for. */
static bool is_default_for(const struct given_launch *launch, const struct given_launch *rival) {
    return strpbrk(launch->launch.kernels, "*?[") && !strchr(launch->launch.kernels, '(') &&
           fnmatch(rival->launch.kernels, launch->launch.kernels, 0) != 0;
}

static void report_unused(struct results *results, const struct given_launch *launch,
                          const struct given_launch *rival) {
    const char *reason =
        rival ? smf_format(results->arena,
                           "the launch for '%s' is never used, since the earlier one for '%s' "
                           "counts; give it in a run of its own",
                           launch->launch.kernels, rival->launch.kernels)
              : smf_format(results->arena, "the launch for '%s' matches no kernel",
                           launch->launch.kernels);
    add_unmatched(results, launch->file,
                  rival && is_default_for(launch, rival) ? GAP_NOTE : GAP_WARNING,
                  launch->launch.kernels, reason);
}

static void check_launches(const struct gate *gate, struct results *results) {
    struct smf_arena *scratch = smf_arena_child(results->arena);
    struct smf_globs globs = {0};
    given_launches written = {0};
    SMF_EACH (launch, gate->launches) {
        if (launch->launch.recording)
            continue;
        smf_globs_add(scratch, &globs, launch->launch.kernels);
        SMF_PUSH(scratch, written, *launch);
    }
    struct launch_use *uses = smf_alloc(scratch, globs.count, sizeof *uses);
    SMF_EACH (kernel, results->kernels) {
        smf_glob_indexes found =
            smf_globs_match(scratch, &globs, kernel->coverage.name, kernel->coverage.demangled);
        SMF_EACH (index, found) {
            uses[*index].is_used |= index == found.items;
            uses[*index].rival = &written.items[found.items[0]];
        }
    }
    /* These include the kernels that --kernel left out. */
    SMF_EACH (name, results->matched) {
        smf_glob_indexes found =
            smf_globs_match(scratch, &globs, *name, smf_demangle(scratch, *name));
        SMF_EACH (index, found)
            uses[*index].is_used = true;
    }
    for (size_t i = 0; i < globs.count; i++)
        if (!uses[i].is_used)
            report_unused(results, &written.items[i], uses[i].rival);
    smf_arena_reset(scratch);
}

/* How much of a demangled name comes before its parameters. */
static size_t length_of_name(const char *kernel) {
    size_t at = strlen(kernel);
    for (int depth = 0; at && strrchr(kernel, ')') == kernel + strlen(kernel) - 1;) {
        at--;
        depth += (kernel[at] == ')') - (kernel[at] == '(');
        if (!depth)
            break;
    }
    return at;
}

static bool is_recorded(const struct gate *gate, const char *kernel) {
    SMF_EACH (each, gate->launches)
        if (each->launch.recording && strcmp(each->launch.recording->kernel, kernel) == 0)
            return true;
    return false;
}

static bool is_left_out(const struct gate *gate, const char *kernel) {
    SMF_EACH (word, gate->option_words) {
        const char *glob = value_of(*word, "kernel=");
        if (glob && smf_glob_matches(glob, kernel, kernel))
            return false;
    }
    return has_option(gate, "kernel=");
}

static void check_recording(const struct gate *gate, struct results *results,
                            const struct given_launch *given) {
    const struct smf_recording *recording = given->launch.recording;
    const char *name = recording->kernel, *other_arch = NULL, *successor = NULL;
    size_t length = length_of_name(name);
    SMF_EACH (kernel, results->kernels) {
        const char *candidate = kernel->coverage.demangled;
        if (strncmp(candidate, name, strlen(candidate)) == 0)
            candidate = smf_lasting_name(results->arena, kernel->coverage.name);
        if (strcmp(candidate, name) == 0 && strcmp(kernel->coverage.arch, recording->arch) == 0)
            return;
        if (strcmp(candidate, name) == 0)
            other_arch = kernel->coverage.arch;
        else if (strncmp(candidate, name, length) == 0 && length_of_name(candidate) == length &&
                 !is_recorded(gate, candidate))
            successor = candidate;
    }
    if (is_left_out(gate, name))
        return;
    const char *reason =
        smf_format(results->arena, "the recorded launch of '%s' matches no kernel", name);
    if (other_arch)
        reason = smf_format(results->arena, "'%s' was recorded as PTX for %s, and is here for %s",
                            name, recording->arch, other_arch);
    else if (successor)
        reason = smf_format(
            results->arena,
            "the recorded launch of '%s' no longer fits: the kernel is now '%s'; record it again",
            name, successor);
    add_unmatched(results, given->file, successor && !other_arch ? GAP_UNUSABLE : GAP_WARNING, name,
                  reason);
}

static void check_recordings(const struct gate *gate, struct results *results) {
    struct smf_names seen = {0};
    SMF_EACH (each, gate->launches) {
        const struct smf_recording *recording = each->launch.recording;
        const char *key =
            recording ? smf_format(results->arena, "%s %s", recording->arch, recording->kernel)
                      : NULL;
        void **slot = key ? smf_names_slot(results->arena, &seen, key, strlen(key)) : NULL;
        if (slot && !*slot) {
            *slot = results;
            check_recording(gate, results, each);
        }
    }
}

bool gate_check_names(const struct gate *gate, struct results *results) {
    /* The name may be in what could not be read. */
    if (results_have_unusable(results))
        return true;
    SMF_EACH (word, gate->option_words) {
        const char *glob = value_of(*word, "kernel=");
        const char *name = value_of(*word, "keep=");
        name = name ? name : value_of(*word, "dynamic=");
        if (glob && !matches_a_kernel(results, glob))
            add_unmatched(results, "smemfix", results->kernels.count ? GAP_WARNING : GAP_UNUSABLE,
                          glob,
                          smf_format(results->arena,
                                     "%s matches no kernel; 'smemfix layout' lists them", *word));
        if (name && !matches_a_symbol(results, name))
            say(results->arena, "smemfix", "warning", "%s matches no shared variable", *word);
    }
    if (gate->launches.count)
        check_launches(gate, results);
    check_recordings(gate, results);
    return !results_have_unusable(results);
}

void gate_require_code(struct results *results, bool are_modules_named, const char *advice) {
    bool has_checked = results->module_count && are_modules_named;
    SMF_EACH (gap, results->unchecked)
        has_checked &= gap->kind == GAP_NOTE;
    SMF_EACH (each, results->findings)
        has_checked |= !finding_is_gap(&each->finding);
    if (!has_checked && !results->kernels.count && !results_have_unusable(results))
        results_add_unchecked(results, "smemfix", GAP_UNUSABLE, "nothing was checked: %s", advice);
}

/* NULL if --disable names it. */
static const char *rule_for_gaps(const struct gate *gate) {
    size_t index = 0;
    while (!smemfix_rule_has(smemfix_rule_name(index), SMEMFIX_NAMES_GAP))
        index++;
    SMF_EACH (word, gate->option_words) {
        const char *disabled = value_of(*word, "disable=");
        if (disabled && lists_rule(disabled, smemfix_rule_name(index)))
            return NULL;
    }
    return smemfix_rule_name(index);
}

static const char *subject_of(const struct result_unchecked *gap) {
    if (gap->subject && *gap->subject)
        return gap->subject;
    const char *slash = strrchr(gap->file, '/');
    return slash ? slash + 1 : gap->file;
}

static void make_findings_of_gaps(const struct gate *gate, struct results *results) {
    const char *rule = rule_for_gaps(gate);
    smemfix_severity warning = has_option(gate, "werror") ? SMEMFIX_ERROR : SMEMFIX_WARNING;
    SMF_EACH (gap, results->unchecked) {
        if (!rule || gap->kind == GAP_UNUSABLE)
            continue;
        smemfix_finding finding = {.rule = rule,
                                   .space = "shared",
                                   .label = "",
                                   .launch = "",
                                   .help = "",
                                   .note = "",
                                   .severity = gap->kind == GAP_NOTE ? SMEMFIX_NOTE : warning,
                                   .message =
                                       smf_format(results->arena, "not checked: %s", gap->reason),
                                   .file = gap->file,
                                   .line = gap->line,
                                   .column = gap->column};
        finding.symbol = finding.demangled = finding.function = finding.kernel = finding.arch = "";
        smf_fit_headline(results->arena, &finding.message, &finding.note);
        SMF_PUSH(results->arena, results->findings,
                 (struct result_finding){
                     .finding = finding, .input = gap->file, .gap_subject = subject_of(gap)});
    }
}

static bool write_new_baseline(const struct gate *gate, struct results *results) {
    if (results_have_unusable(results)) {
        say(results->arena, gate->new_baseline, "error",
            "not written, since the check was not whole");
        return false;
    }
    if (!baseline_write(results, gate->new_baseline))
        return false;
    SMF_EACH (each, results->findings)
        if (each->silence == NOT_SILENCED && !each->finding.repaired)
            each->silence = SILENCED_BY_BASELINE;
    return true;
}

static bool silence(const struct gate *gate, struct results *results) {
    SMF_EACH (each, results->findings)
        if (!each->finding.repaired && is_ignored_by_comment(results, &each->finding))
            each->silence = SILENCED_BY_COMMENT;
    if (gate->new_baseline)
        return write_new_baseline(gate, results);
    size_t unused = gate->baseline ? baseline_apply(gate->baseline, results) : 0;
    if (unused && !gate->is_quiet)
        say(results->arena, "smemfix", "note", "%s in the baseline did not come up",
            counted(results->arena, unused, "finding"));
    return true;
}

bool gate_apply(const struct gate *gate, struct results *results) {
    make_findings_of_gaps(gate, results);
    python_place(results);
    bool is_done = silence(gate, results);
    python_reword(results);
    return is_done;
}

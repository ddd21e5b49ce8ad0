#include "results/gate.h"

#include "io/terminal.h"
#include "results/baseline.h"
#include "results/source.h"
#include "support/glob.h"

#include <string.h>

#define BLANKS " \t"

static bool list_has(const char *list, const char *rule) {
    for (;;) {
        list += strspn(list, BLANKS ",");
        size_t length = strcspn(list, BLANKS ",]");
        if (!length)
            return false;
        if (length == strlen(rule) && memcmp(list, rule, length) == 0)
            return true;
        list += length;
    }
}

static const char *after(const char *text, const char *word) {
    text = text ? text + strspn(text, BLANKS) : NULL;
    return text && strncmp(text, word, strlen(word)) == 0 ? text + strlen(word) : NULL;
}

static bool says_to_ignore(const char *line, const char *rule) {
    for (const char *at = line; at && (at = strstr(at, "smemfix:")); at++) {
        const char *list = after(after(after(at, "smemfix:"), "ignore"), "[");
        if (list && strchr(list, ']') && list_has(list, rule))
            return true;
    }
    return false;
}

static bool is_only_a_comment(const char *line) {
    static const char *const openers[] = {"//", "#", ";", "!"};
    for (size_t i = 0; i < SMF_COUNT(openers); i++)
        if (after(line, openers[i]))
            return true;
    const char *end = after(line, "/*") ? strstr(line, "*/") : NULL;
    return end && !end[2 + strspn(end + 2, BLANKS)];
}

static bool is_ignored_at(struct results *results, const char *file, unsigned line,
                          const char *rule) {
    const char *above = line > 1 ? source_line(results, file, line - 1) : NULL;
    return says_to_ignore(source_line(results, file, line), rule) ||
           (is_only_a_comment(above) && says_to_ignore(above, rule));
}

static bool is_ignored(struct results *results, const smemfix_finding *finding) {
    bool is_found = is_ignored_at(results, finding->file, finding->line, finding->rule);
    for (size_t i = 0; i < finding->related_count && !is_found; i++)
        is_found = is_ignored_at(results, finding->related[i].file, finding->related[i].line,
                                 finding->rule);
    return is_found;
}

static bool write_new_baseline(const struct gate *gate, struct results *results) {
    if (results_have_unusable(results)) {
        say(results->arena, gate->new_baseline, "error", "not written, since an input is unusable");
        return false;
    }
    if (!baseline_write(results, gate->new_baseline))
        return false;
    SMF_EACH (each, results->findings)
        if (each->silence == NOT_SILENCED && !each->finding.repaired)
            each->silence = SILENCED_BY_BASELINE;
    return true;
}

bool gate_apply(const struct gate *gate, struct results *results) {
    SMF_EACH (each, results->findings)
        if (!each->finding.repaired && is_ignored(results, &each->finding))
            each->silence = SILENCED_BY_COMMENT;
    if (gate->new_baseline)
        return write_new_baseline(gate, results);
    size_t unused = gate->baseline ? baseline_apply(gate->baseline, results) : 0;
    if (unused && !gate->is_quiet)
        say(results->arena, "smemfix", "note", "%s in the baseline did not come up",
            counted(results->arena, unused, "finding"));
    return true;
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

bool gate_check_names(const struct gate *gate, const struct results *results) {
    /* The name may be in what could not be read. */
    if (results_have_unusable(results))
        return true;
    bool selects = false;
    bool selects_none = false;
    SMF_EACH (word, gate->option_words) {
        const char *glob = after(*word, "--kernel=");
        const char *name = after(*word, "--keep=");
        name = name ? name : after(*word, "--dynamic=");
        selects |= glob != NULL;
        selects_none = selects && !results->kernels.count;
        if (glob && !matches_a_kernel(results, glob))
            say(results->arena, "smemfix", selects_none ? "error" : "warning",
                "%s matches no kernel; 'smemfix layout' lists them", *word);
        if (name && !matches_a_symbol(results, name))
            say(results->arena, "smemfix", "warning", "%s matches no shared variable", *word);
    }
    SMF_EACH (launch, gate->launches)
        if (!selects && !matches_a_kernel(results, launch->kernels))
            say(results->arena, "smemfix", "warning", "the launch for '%s' matches no kernel",
                launch->kernels);
    return !selects_none;
}

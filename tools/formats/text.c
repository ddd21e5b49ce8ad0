/* Findings as a compiler prints them. */
#include "formats/instances.h"
#include "formats/writers.h"
#include "io/terminal.h"
#include "results/source.h"
#include "support/headline.h"
#include "support/printable.h"

#include <inttypes.h>
#include <string.h>

enum { TAB_STOP = 8, WIDEST_QUOTE = 120, QUOTED_BEFORE_CARET = 60, MOST_LISTED_GAPS = 10 };
enum { MOST_LISTED_ALIKE = 8 };

struct printer {
    struct smf_arena *arena;
    struct palette colour;
    bool is_brief;
    const char *input; /* of the finding at hand */
    struct instances *instances;
};

struct printed_place {
    const char *file;
    unsigned line, column;
};

static struct printer new_printer(const struct results *results) {
    return (struct printer){smf_arena_child(results->arena), terminal_palette(stderr), false, "",
                            NULL};
}

/* With its quote in one write, so that the jobs of a parallel build cannot come between them. */
static void print_line(const struct printer *printer, struct printed_place place,
                       smemfix_severity severity, const char *message, const char *quote) {
    const struct palette *colour = &printer->colour;
    const char *colours[] = {[SMEMFIX_NOTE] = colour->cyan,
                             [SMEMFIX_WARNING] = colour->magenta,
                             [SMEMFIX_ERROR] = colour->red};
    const char *position = place.line ? smf_format(printer->arena, ":%u:%u", place.line,
                                                   place.column ? place.column : 1)
                                      : "";
    fprintf(stderr, "%s%s%s:%s %s%s:%s %s\n%s", colour->bold,
            terminal_text(printer->arena, place.file), position, colour->plain, colours[severity],
            smemfix_severity_name(severity), colour->plain, terminal_text(printer->arena, message),
            quote);
}

/* Tabs become spaces, and what a terminal could act on becomes '?'. `column` counts bytes. Returns
 * the characters before it. */
static int make_quote(const char *line, size_t column, char *quote) {
    size_t first = column > WIDEST_QUOTE ? column - QUOTED_BEFORE_CARET : 0;
    int width = first ? sprintf(quote, "...") : 0;
    int caret = 0;
    quote += width;
    size_t at = first;
    for (; line[at] && width < WIDEST_QUOTE + TAB_STOP; width++) {
        size_t length = smf_utf8_length(line + at);
        caret = at < column ? width : caret;
        if (line[at] == '\t') {
            int spaces = TAB_STOP - width % TAB_STOP;
            quote += sprintf(quote, "%*s", spaces, "");
            width += spaces - 1;
        } else if (!length || smf_is_control(line + at)) {
            *quote++ = '?';
        } else {
            quote = mempcpy(quote, line + at, length);
        }
        at += length ? length : 1;
    }
    sprintf(quote, "%s", line[at] ? "..." : "");
    return caret;
}

static const char *quote_of(const struct printer *printer, struct results *results,
                            struct printed_place place, const char *label) {
    const char *line =
        printer->is_brief ? NULL : source_quote(results, printer->input, place.file, place.line);
    if (!line || !*line)
        return "";
    size_t indent = strspn(line, " \t");
    size_t column =
        place.column > indent && place.column <= strlen(line) ? place.column : indent + 1;
    char *quote = smf_alloc(printer->arena, WIDEST_QUOTE + 3 * TAB_STOP, 4);
    int caret = make_quote(line, column, quote);
    int gutter = snprintf(NULL, 0, "%5u", place.line);
    return smf_format(printer->arena, "%5u | %s\n%*s | %*s%s^%s%s%s\n", place.line, quote, gutter,
                      "", caret, "", printer->colour.green, *label ? " " : "",
                      terminal_text(printer->arena, label), printer->colour.plain);
}

/* An input of one architecture needs no word of it. */
static bool has_several_archs(const struct results *results) {
    SMF_EACH (kernel, results->kernels)
        if (strcmp(kernel->coverage.arch, results->kernels.items[0].coverage.arch) != 0)
            return true;
    return false;
}

static void print_remark(const struct printer *printer, const char *kind, const char *text) {
    if (*text)
        fprintf(stderr, "  %s%s:%s %s\n", printer->colour.cyan, kind, printer->colour.plain,
                terminal_text(printer->arena, text));
}

static const char *describe_launch(struct smf_arena *arena, const struct result_finding *each) {
    const smemfix_finding *finding = &each->finding;
    const char *launch = *finding->launch ? smf_format(arena, "in %s", finding->launch) : "";
    if (!each->names_host_line)
        return launch;
    const smemfix_related *host = &finding->related[finding->related_count - 1];
    const char *comma = *launch ? ", " : "";
    return host->line
               ? smf_format(arena, "%s%slaunched at %s:%u", launch, comma, host->file, host->line)
               : smf_format(arena, "%s%s%s", launch, comma, host->message);
}

static void print_finding(const struct printer *printer, struct results *results,
                          const struct result_finding *each, bool names_archs) {
    const smemfix_finding *finding = &each->finding;
    struct printed_place place = {finding->file, finding->line, finding->column};
    bool names_arch = *finding->arch && (names_archs || strchr(finding->arch, ','));
    const char *quote = finding->repaired ? "" : quote_of(printer, results, place, finding->label);
    print_line(printer, place, finding->severity,
               smf_format(printer->arena, "%s [%s]", finding->message, finding->rule), quote);
    if (!*quote && *finding->label)
        print_line(printer, place, SMEMFIX_NOTE, finding->label, "");
    for (size_t i = 0; i + each->names_host_line < finding->related_count; i++) {
        const smemfix_related *related = &finding->related[i];
        struct printed_place other = {related->file, related->line, related->column};
        bool is_elsewhere = other.line != place.line || other.column != place.column ||
                            strcmp(other.file, place.file) != 0;
        print_line(printer, other, SMEMFIX_NOTE, related->message,
                   is_elsewhere ? quote_of(printer, results, other, "") : "");
    }
    print_remark(printer, "note", finding->note);
    print_remark(printer, "note", describe_launch(printer->arena, each));
    print_remark(printer, "note", describe_instance(printer->instances, printer->arena, finding));
    if (names_arch)
        print_remark(printer, "note", smf_format(printer->arena, "on %s", finding->arch));
    print_remark(printer, "help", finding->help);
}

static bool is_gap_note(const struct result_finding *each) {
    return each->silence == NOT_SILENCED && each->finding.severity == SMEMFIX_NOTE &&
           finding_is_gap(&each->finding);
}

/* A library can have thousands, which would bury its faults. */
static void sum_up_gap_notes(const struct printer *printer, const struct results *results) {
    const smemfix_finding *first = NULL;
    size_t count = 0;
    SMF_EACH (each, results->findings)
        if (is_gap_note(each) && !count++)
            first = &each->finding;
    if (!first)
        return;
    print_line(printer, (struct printed_place){first->file, first->line, first->column},
               SMEMFIX_NOTE, smf_format(printer->arena, "%s [%s]", first->message, first->rule),
               "");
    const char *rest = count > 1 ? smf_format(printer->arena, "and %s, which the JSON lists",
                                              counted(printer->arena, count - 1, "more gap"))
                                 : "";
    print_remark(printer, "note", smf_join_clauses(printer->arena, first->note, rest));
}

/* Without line information, each copy of an unrolled access is a finding of its own. `counts` has
 * how many came before, by rule and kernel. */
static bool is_one_too_many(struct smf_arena *arena, struct smf_names *counts,
                            const struct result_finding *each) {
    if (each->is_in_source || !*each->finding.kernel)
        return false;
    const char *key = smf_format(arena, "%d %s %s %s", each->finding.severity, each->finding.rule,
                                 each->finding.kernel, each->input);
    void **slot = smf_names_slot(arena, counts, key, strlen(key));
    if (!*slot)
        *slot = SMF_NEW(arena, size_t);
    return ++*(size_t *)*slot > MOST_LISTED_ALIKE;
}

void write_findings(struct results *results, struct style style) {
    struct printer printer = new_printer(results);
    printer.is_brief = style.is_brief;
    printer.instances = &(struct instances){.results = results};
    bool names_archs = has_several_archs(results);
    struct smf_names counts = {0};
    size_t unlisted = 0;
    SMF_EACH (each, results->findings) {
        if (each->silence != NOT_SILENCED || is_gap_note(each) ||
            (style.is_quiet && each->finding.severity == SMEMFIX_NOTE))
            continue;
        printer.input = each->input;
        if (each->finding.witness && is_one_too_many(results->arena, &counts, each))
            unlisted++;
        else
            print_finding(&printer, results, each, names_archs);
        smf_arena_reset(printer.arena);
    }
    if (unlisted)
        print_line(&printer, (struct printed_place){.file = "smemfix"}, SMEMFIX_NOTE,
                   smf_format(printer.arena,
                              "%zu more like these, which the JSON lists; compile with -lineinfo "
                              "to get one for each line of the source",
                              unlisted),
                   "");
    if (!style.is_quiet)
        sum_up_gap_notes(&printer, results);
}

void write_unchecked(const struct results *results, smemfix_severity least) {
    struct printer printer = new_printer(results);
    size_t gaps = 0;
    SMF_EACH (each, results->unchecked) {
        struct printed_place place = {each->file, each->line, each->column};
        smemfix_severity severity = severity_of_gap(each->kind);
        if (severity == SMEMFIX_ERROR)
            print_line(&printer, place, severity, each->reason, "");
        else if (severity >= least && ++gaps <= MOST_LISTED_GAPS)
            print_line(&printer, place, severity,
                       smf_format(printer.arena, "not checked: %s", each->reason), "");
    }
    if (gaps > MOST_LISTED_GAPS)
        print_line(&printer, (struct printed_place){.file = "smemfix"}, SMEMFIX_NOTE,
                   smf_format(printer.arena, "%zu more were not checked; --format=json lists them",
                              gaps - MOST_LISTED_GAPS),
                   "");
}

static const char *append(struct smf_arena *arena, const char *list, const char *item) {
    return smf_format(arena, "%s%s%s", list, *list ? ", " : "", item);
}

const char *describe_totals(const struct results *results) {
    static const smemfix_severity severities[] = {SMEMFIX_ERROR, SMEMFIX_WARNING, SMEMFIX_NOTE};
    struct smf_arena *arena = results->arena;
    const char *totals = "";
    size_t ignored = 0;
    size_t known = 0;
    size_t gap_notes = 0;
    SMF_EACH (each, results->findings) {
        ignored += each->silence == SILENCED_BY_COMMENT;
        known += each->silence == SILENCED_BY_BASELINE;
        gap_notes += is_gap_note(each);
    }
    for (size_t i = 0; i < SMF_COUNT(severities); i++) {
        size_t count = results_count(results, severities[i]);
        count -= severities[i] == SMEMFIX_NOTE ? gap_notes : 0;
        if (count)
            totals =
                append(arena, totals, counted(arena, count, smemfix_severity_name(severities[i])));
    }
    if (!*totals)
        totals = ignored || known ? "no new findings" : "no findings";
    if (ignored)
        totals = append(arena, totals, smf_format(arena, "%zu ignored", ignored));
    return known ? append(arena, totals, smf_format(arena, "%zu in the baseline", known)) : totals;
}

static bool is_in_full(const smemfix_coverage *coverage) {
    return coverage->simulated == SMEMFIX_SIMULATED_COMPLETE && !coverage->guessed &&
           coverage->accesses_reached >= coverage->accesses &&
           coverage->blocks_run >= coverage->blocks;
}

const char *describe_excuses(const struct results *results) {
    size_t count = 0;
    SMF_EACH (kernel, results->kernels)
        for (size_t i = 0; i < SMEMFIX_MOST_EXCUSES; i++)
            count += kernel->coverage.excuses[i];
    return count
               ? smf_format(results->arena, "; %s excused", counted(results->arena, count, "idiom"))
               : "";
}

const char *describe_simulation(const struct results *results) {
    enum { LAUNCH = SMEMFIX_GUESSED_BLOCK | SMEMFIX_GUESSED_GRID | SMEMFIX_GUESSED_ARGS };
    struct smf_arena *arena = results->arena;
    size_t simulated = 0;
    size_t in_full = 0;
    size_t guessed = 0;
    uint64_t accesses = 0;
    uint64_t reached = 0;
    SMF_EACH (kernel, results->kernels) {
        const smemfix_coverage *coverage = &kernel->coverage;
        simulated += coverage->simulated != SMEMFIX_SIMULATED_NO;
        in_full += is_in_full(coverage);
        guessed += (coverage->guessed & LAUNCH) != 0;
        accesses += coverage->accesses;
        reached += coverage->accesses_reached;
    }
    if (!simulated && !accesses)
        return "";
    const char *kernels = smf_format(arena, "%zu simulated%s", simulated,
                                     in_full && in_full == simulated ? " in full" : "");
    if (in_full && in_full < simulated)
        kernels = append(arena, kernels, smf_format(arena, "%zu in full", in_full));
    if (guessed)
        kernels = append(arena, kernels, smf_format(arena, "%zu with a guessed launch", guessed));
    return smf_format(arena, " (%s; %" PRIu64 " of %" PRIu64 " shared accesses reached%s)", kernels,
                      reached, accesses, describe_excuses(results));
}

const char *describe_launches(const struct results *results) {
    uint64_t launches = 0;
    size_t partial = 0;
    SMF_EACH (kernel, results->kernels) {
        launches += kernel->coverage.launches;
        partial += kernel->coverage.simulated != SMEMFIX_SIMULATED_COMPLETE;
    }
    struct smf_arena *arena = results->arena;
    size_t unchecked = results->unchecked.count;
    return smf_format(arena, "%" PRIu64 " launch%s of %s%s: %s%s%s", launches,
                      launches == 1 ? "" : "es", counted(arena, results->kernels.count, "kernel"),
                      partial ? smf_format(arena, " (%zu in part)", partial) : "",
                      describe_totals(results), describe_excuses(results),
                      unchecked ? smf_format(arena, "; %zu not checked", unchecked) : "");
}

const char *describe_run(const struct results *results) {
    struct smf_arena *arena = results->arena;
    size_t unchecked = results->unchecked.count;
    return smf_format(arena, "checked %s in %s%s: %s%s",
                      counted(arena, results->kernels.count, "kernel"),
                      counted(arena, results->module_count, "module"), describe_simulation(results),
                      describe_totals(results),
                      unchecked ? smf_format(arena, "; %zu not checked", unchecked) : "");
}

void write_closing_line(const struct results *results) {
    fprintf(stderr, "smemfix: %s\n", describe_run(results));
}

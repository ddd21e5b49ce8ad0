#include "results/baseline.h"

#include "io/json_file.h"
#include "io/terminal.h"
#include "results/source.h"
#include "support/demangle.h"
#include "support/printable.h"

#include <ctype.h>
#include <string.h>

/* JSON cannot hold other bytes than UTF-8, and a fingerprint must come back as it was written. */
static char *storable(struct smf_arena *arena, const char *text) {
    size_t size = smf_printable(text, NULL, 0) + 1;
    char *copy = smf_alloc(arena, size, 1);
    smf_printable(text, copy, size);
    return copy;
}

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_';
}

/* Leaves a space only between two words. */
static const char *code_of(struct smf_arena *arena, const char *line) {
    char *code = smf_alloc(arena, strlen(line) + 1, 1);
    size_t length = 0;
    bool follows_space = false;
    for (const char *at = line; *at && strncmp(at, "//", 2) != 0 && strncmp(at, " #", 2) != 0;
         at++) {
        bool is_comment = strncmp(at, "/*", 2) == 0;
        const char *end = is_comment ? strstr(at + 2, "*/") : at;
        if (!end)
            break;
        at = end + is_comment;
        if (is_comment || isspace((unsigned char)*at)) {
            follows_space = true;
            continue;
        }
        if (follows_space && length && is_word_byte(code[length - 1]) && is_word_byte(*at))
            code[length++] = ' ';
        code[length++] = *at;
        follows_space = false;
    }
    return code;
}

/* numba numbers its arrays in the order that a process compiles them. */
static const char *variable_of(const smemfix_finding *finding) {
    static const char numbered[] = "_cudapy_smem";
    bool is_numbered = strncmp(finding->demangled, numbered, sizeof numbered - 1) == 0;
    return is_numbered ? numbered : finding->demangled;
}

/* Which function a variable's finding points to hangs on inlining, so only a kernel counts. */
struct fingerprint fingerprint_of(struct results *results, const struct result_finding *each) {
    struct smf_arena *arena = results->arena;
    const smemfix_finding *finding = &each->finding;
    const char *kernel = smf_demangle(arena, finding->kernel);
    if (!*kernel && !*finding->symbol)
        kernel = finding->function;
    const char *line = each->is_in_source
                           ? source_quote(results, each->input, finding->file, finding->line)
                           : NULL;
    const char *variable = each->gap_subject ? each->gap_subject : variable_of(finding);
    return (struct fingerprint){finding->rule, storable(arena, variable), storable(arena, kernel),
                                line ? storable(arena, code_of(arena, line)) : ""};
}

struct baseline_entry {
    struct fingerprint print;
    smemfix_severity severity;
    bool is_used;
};

struct baseline {
    size_t count;
    /* Stacks of entries. By key with the source line, and again with ANY_SOURCE in its place. */
    struct smf_names entries;
};

#define ANY_SOURCE "\n"

struct entry_link {
    struct baseline_entry *entry;
    struct entry_link *next;
};

/* A note does not excuse a warning. --werror must not matter, so a warning excuses an error. */
static const char *stack_name(struct smf_arena *arena, const struct baseline_entry *entry,
                              const char *source) {
    const struct fingerprint *print = &entry->print;
    return smf_format(arena, "%d%s\n%s\n%s\n%s", entry->severity == SMEMFIX_NOTE, print->rule,
                      print->variable, print->kernel, source);
}

static bool take(struct baseline *baseline, struct smf_arena *arena,
                 const struct baseline_entry *wanted, const char *source) {
    const char *name = stack_name(arena, wanted, source);
    void **slot = smf_names_slot(arena, &baseline->entries, name, strlen(name));
    for (struct entry_link *link = *slot; link; link = *slot) {
        *slot = link->next;
        if (!link->entry->is_used) {
            link->entry->is_used = true;
            return true;
        }
    }
    return false;
}

/* Exact matches go first, so that of two like findings the new one is left. */
size_t baseline_apply(struct baseline *baseline, struct results *results) {
    size_t unused = baseline->count;
    for (int is_loose = 0; is_loose <= 1; is_loose++)
        SMF_EACH (each, results->findings) {
            if (each->silence != NOT_SILENCED || each->finding.repaired)
                continue;
            struct baseline_entry wanted = {fingerprint_of(results, each), each->finding.severity,
                                            false};
            const char *source = wanted.print.source;
            if (is_loose)
                source = *source ? "" : ANY_SOURCE;
            if (take(baseline, results->arena, &wanted, source)) {
                each->silence = SILENCED_BY_BASELINE;
                unused--;
            }
        }
    return unused;
}

#if SMF_HAS_JSON

#include <json-c/json.h>

static void push(struct baseline *baseline, struct smf_arena *arena, struct baseline_entry *entry,
                 const char *source) {
    const char *name = stack_name(arena, entry, source);
    struct entry_link *link = SMF_NEW(arena, struct entry_link);
    void **slot = smf_names_slot(arena, &baseline->entries, name, strlen(name));
    *link = (struct entry_link){entry, *slot};
    *slot = link;
}

/* Returns the field that is missing or wrong, or NULL. */
static const char *read_entry(json_object *object, struct baseline_entry *entry) {
    const char *severity = NULL;
    const struct {
        const char *key;
        const char **text;
    } fields[] = {{"rule", &entry->print.rule},
                  {"severity", &severity},
                  {"kernel", &entry->print.kernel},
                  {"variable", &entry->print.variable},
                  {"source", &entry->print.source}};
    for (size_t i = 0; i < SMF_COUNT(fields); i++) {
        json_object *value = json_object_object_get(object, fields[i].key);
        if (!json_object_is_type(value, json_type_string))
            return fields[i].key;
        *fields[i].text = json_object_get_string(value);
    }
    for (entry->severity = SMEMFIX_NOTE; entry->severity <= SMEMFIX_ERROR; entry->severity++)
        if (strcmp(severity, smemfix_severity_name(entry->severity)) == 0)
            return NULL;
    return "severity";
}

struct baseline *baseline_read(struct smf_arena *arena, const char *path) {
    json_object *list = json_file_read(arena, path, "a baseline", "baseline", 1);
    if (!list)
        return NULL;
    struct baseline *baseline = SMF_NEW(arena, struct baseline);
    baseline->count = json_object_array_length(list);
    for (size_t i = 0; i < baseline->count; i++) {
        struct baseline_entry *entry = SMF_NEW(arena, struct baseline_entry);
        const char *field = read_entry(json_object_array_get_idx(list, i), entry);
        if (field) {
            say(arena, path, "error",
                "baseline[%zu].%s is missing or not valid; --write-baseline makes a new file", i,
                field);
            return NULL;
        }
        push(baseline, arena, entry, entry->print.source);
        push(baseline, arena, entry, ANY_SOURCE);
    }
    return baseline;
}

#else

struct baseline *baseline_read(struct smf_arena *arena, const char *path) {
    say(arena, path, "error", "this smemfix was built without json-c, which reads baselines");
    return NULL;
}

#endif

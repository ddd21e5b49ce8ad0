#include "results/comments.h"

#include "results/source.h"

#include <string.h>

#define BLANKS " \t"

bool lists_rule(const char *list, const char *rule) {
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
        if (list && strchr(list, ']') && lists_rule(list, rule))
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

bool is_ignored_by_comment(struct results *results, const smemfix_finding *finding) {
    unsigned line = !finding->line && finding_is_gap(finding) ? 1 : finding->line;
    bool is_found = is_ignored_at(results, finding->file, line, finding->rule);
    for (size_t i = 0; i < finding->related_count && !is_found; i++)
        is_found = is_ignored_at(results, finding->related[i].file, finding->related[i].line,
                                 finding->rule);
    return is_found;
}

/* Carries docs/rules.md in the program, for `explain` and for SARIF. */
#include "formats/rule_pages.h"

#include "support/prefix.h"

#include <string.h>

__asm__(".pushsection .rodata\n"
        "rules_manual: .incbin \"" SMF_RULES_MANUAL "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char rules_manual[] __attribute__((visibility("hidden")));

/* Outside the manual, a link to one of its pages leads nowhere, so only its text stays. */
static const char *without_relative_links(char *text) {
    for (char *end = text; (end = strstr(end, "]("));) {
        char *start = memrchr(text, '[', (size_t)(end - text));
        char *rest = strchr(end, ')');
        if (!start || !rest || smf_starts_with(end, "](https://")) {
            end++;
            continue;
        }
        memmove(end, rest + 1, strlen(rest + 1) + 1);
        memmove(start, start + 1, strlen(start + 1) + 1);
        end--;
    }
    return text;
}

const char *rule_page(struct smf_arena *arena, const char *rule) {
    const char *heading = smf_format(arena, "\n## %s\n", rule);
    const char *start = strstr(rules_manual, heading);
    if (!start)
        return NULL;
    start += strlen(heading);
    start += strspn(start, "\n");
    const char *end = strstr(start, "\n## ");
    return without_relative_links(
        smf_copy_text(arena, start, end ? (size_t)(end - start) : strlen(start)));
}

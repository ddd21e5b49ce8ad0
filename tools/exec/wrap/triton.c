/* For python/smemfix_watchers.py: triton fresh|cached NAME LAUNCH FILE. A fresh kernel's PTX is
 * repaired in place. A cached one that needs a repair is refused, to be compiled again. */
#include "exec/wrap/wrap.h"
#include "results/record.h"

#include <stdlib.h>
#include <string.h>

enum { ORIGIN, NAME, LAUNCH, PATH, WORD_COUNT };

/* Triton counts on its buffer's place in the window, and its users can do nothing about that. */
static void drop_harmless_alignment(struct results *results) {
    size_t kept = 0;
    SMF_EACH (each, results->findings)
        if (each->finding.severity != SMEMFIX_NOTE || each->finding.repaired ||
            !smemfix_rule_has(each->finding.rule, SMEMFIX_JUDGES_PLACE))
            results->findings.items[kept++] = *each;
    results->findings.count = kept;
}

int run_for_triton(struct wrap *wrap) {
    for (size_t i = 0; i < WORD_COUNT; i++)
        if (!wrap->words[i])
            return EXIT_FAILURE;
    struct text ptx = read_file(wrap->arena, wrap->words[PATH]);
    if (!ptx.bytes)
        return EXIT_FAILURE;
    struct subject subject = {.folder = wrap->folder,
                              .name = wrap->words[NAME],
                              .options = "whole-program",
                              .launch = wrap->words[LAUNCH]};
    struct verdict verdict = examine(wrap->arena, &subject, REPAIR_PTX, ptx);
    bool has_changed = verdict.repaired.bytes;
    if (has_changed && (strcmp(wrap->words[ORIGIN], "cached") == 0 ||
                        !replace_file(wrap->arena, wrap->words[PATH], verdict.repaired)))
        return EXIT_FAILURE;
    drop_harmless_alignment(&verdict.results);
    smf_record(wrap->arena, "Triton", &verdict.results);
    ledger_note(wrap, MADE, has_changed ? verdict.repaired : ptx,
                has_changed ? ptx : (struct text){0});
    return EXIT_SUCCESS;
}

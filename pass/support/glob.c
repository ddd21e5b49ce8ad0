#include "support/glob.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* "void (anonymous namespace)::ns::scan<int>(int*)" gives "ns::scan". */
static void copy_own_name(const char *demangled, char *name, size_t size) {
    static const char anonymous[] = "(anonymous namespace)::";
    const char *start = demangled;
    const char *end = start + strcspn(start, " <(");
    while (*end == ' ' || strncmp(end, anonymous, sizeof anonymous - 1) == 0) {
        start = end + (*end == ' ' ? 1 : sizeof anonymous - 1);
        end = start + strcspn(start, " <(");
    }
    snprintf(name, size, "%.*s", (int)(end - start), start);
}

enum { SPELLINGS = 4 };

struct spellings {
    const char *all[SPELLINGS];
    char own[512];
};

static void spell(struct spellings *spellings, const char *symbol, const char *demangled) {
    copy_own_name(demangled, spellings->own, sizeof spellings->own);
    const char *last_colon = strrchr(spellings->own, ':');
    spellings->all[0] = symbol;
    spellings->all[1] = demangled;
    spellings->all[2] = spellings->own;
    spellings->all[3] = last_colon ? last_colon + 1 : spellings->own;
}

bool smf_glob_matches(const char *pattern, const char *symbol, const char *demangled) {
    struct spellings spellings;
    spell(&spellings, symbol, demangled);
    for (size_t i = 0; i < SPELLINGS; i++)
        if (fnmatch(pattern, spellings.all[i], 0) == 0)
            return true;
    return false;
}

struct indexed_glob {
    const char *pattern;
    size_t index;
    const struct indexed_glob *next;
};

void smf_globs_add(struct smf_arena *arena, struct smf_globs *globs, const char *pattern) {
    size_t length = strcspn(pattern, "*?[\\");
    bool is_listed = !pattern[length];
    SMF_EACH (known, globs->start_lengths)
        is_listed |= *known == length;
    if (!is_listed)
        SMF_PUSH(arena, globs->start_lengths, length);
    struct indexed_glob *glob = SMF_NEW(arena, struct indexed_glob);
    void **slot =
        smf_names_slot(arena, pattern[length] ? &globs->by_start : &globs->whole, pattern, length);
    *glob = (struct indexed_glob){pattern, globs->count++, *slot};
    *slot = glob;
}

static void add_matches(struct smf_arena *arena, smf_glob_indexes *found,
                        const struct indexed_glob *glob, const char *name) {
    for (; glob; glob = glob->next)
        if (fnmatch(glob->pattern, name, 0) == 0)
            SMF_PUSH(arena, *found, glob->index);
}

static int by_index(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

smf_glob_indexes smf_globs_match(struct smf_arena *arena, const struct smf_globs *globs,
                                 const char *symbol, const char *demangled) {
    struct spellings spellings;
    spell(&spellings, symbol, demangled);
    smf_glob_indexes found = {0};
    for (size_t i = 0; i < SPELLINGS; i++) {
        const char *name = spellings.all[i];
        size_t length = strlen(name);
        add_matches(arena, &found, smf_names_get(&globs->whole, name, length), name);
        SMF_EACH (start, globs->start_lengths)
            if (*start <= length)
                add_matches(arena, &found, smf_names_get(&globs->by_start, name, *start), name);
    }
    if (!found.count)
        return found;
    qsort(found.items, found.count, sizeof *found.items, by_index);
    size_t kept = 1;
    for (size_t i = 1; i < found.count; i++)
        if (found.items[i] != found.items[kept - 1])
            found.items[kept++] = found.items[i];
    found.count = kept;
    return found;
}

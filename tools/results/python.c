#include "results/python.h"

#include "results/source.h"
#include "support/headline.h"
#include "support/prefix.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

enum { MOST_ALIASES = 256 };

enum language { NUMBA, TRITON, GLUON, OTHER };

/* A phrase comes before any that it begins with. NULL leaves it as it is. */
static const struct {
    const char *in_cuda, *in[OTHER];
} phrases[] = {
    {"__syncthreads()", {"cuda.syncthreads()", "tl.debug_barrier()", "gl.barrier()"}},
    {"__syncwarp()", {"cuda.syncwarp()", "tl.debug_barrier()", "gl.barrier()"}},
    {"cluster.sync()", {[GLUON] = "cluster.barrier()"}},
    {"atomicAdd_block to atomicAdd",
     {NULL, "scope=\"cta\" to scope=\"gpu\"", "scope=\"cta\" to scope=\"gpu\""}},
    {"atomicAdd", {"cuda.atomic.add", "tl.atomic_add", "gl.atomic_add"}},
    {"as from cudaMalloc", {"as from cuda.to_device", "a tensor's", "a tensor's"}},
    {"declare it with no size", {"give it the shape 0"}},
    {"put fence.proxy.async", {[GLUON] = "put fence_async_shared()"}},
    {"add fence.proxy.async", {[GLUON] = "add fence_async_shared()"}},
    {"cp.async.wait_all", {[GLUON] = "async_copy.wait_group(0)"}},
    {"cp.async.wait_group", {[GLUON] = "async_copy.wait_group"}},
    {"cp.async.bulk.wait_group.read 0", {[GLUON] = "tma.store_wait(0)"}},
    {"cp.async.bulk.wait_group.read", {[GLUON] = "tma.store_wait"}},
    {"cp.async.bulk.wait_group", {[GLUON] = "tma.store_wait(..., read_only=False)"}},
    {"wgmma.wait_group 0", {[GLUON] = "warpgroup_mma_wait(0)"}},
    {"wgmma.wait_group", {[GLUON] = "warpgroup_mma_wait"}},
    {"tcgen05.commit", {[GLUON] = "tcgen05_commit"}},
};

static bool has_at_start(const char *line, const char *word) {
    return line && smf_starts_with(line + strspn(line, " \t"), word);
}

static bool is_python_file(const char *file) {
    const char *dot = strrchr(file, '.');
    return dot && strcmp(dot, ".py") == 0;
}

/* The line of the nearest `def` at or above this one, or 0. */
static unsigned heading_of(struct results *results, const char *file, unsigned line) {
    while (line && !has_at_start(source_line(results, file, line), "def "))
        line--;
    return line;
}

/* numba tags its symbols, and the other two are told apart by their decorators. CUDA C++ in a
 * string has a Python file too, but is in no such function. */
static enum language language_of(struct results *results, const smemfix_finding *finding) {
    if (strstr(finding->symbol, "_cudapy_smem") ||
        (is_python_file(finding->file) && fnmatch("_Z*B[2-9]v[0-9]*", finding->kernel, 0) == 0))
        return NUMBA;
    if (!is_python_file(finding->file) || !source_line(results, finding->file, finding->line))
        return OTHER;
    unsigned heading = heading_of(results, finding->file, finding->line);
    const char *decorator = heading > 1 ? source_line(results, finding->file, heading - 1) : NULL;
    if (!has_at_start(decorator, "@") || !strstr(decorator, "jit"))
        return OTHER;
    return strstr(decorator, "gluon") ? GLUON : strstr(decorator, "cuda") ? OTHER : TRITON;
}

static bool is_idle_note(struct results *results, const smemfix_finding *finding) {
    return finding->severity == SMEMFIX_NOTE && !finding->repaired && !finding_is_gap(finding) &&
           strcmp(finding->symbol, "global_smem") == 0 && is_python_file(finding->file) &&
           (language_of(results, finding) != GLUON || !finding_is_of_access(finding));
}

static void drop_idle_notes(struct results *results) {
    size_t *moved_to = smf_alloc(results->arena, results->findings.count + 1, sizeof *moved_to);
    size_t kept = 0;
    for (size_t i = 0; i < results->findings.count; i++) {
        bool is_idle = is_idle_note(results, &results->findings.items[i].finding);
        moved_to[i] = is_idle ? SIZE_MAX : kept;
        if (!is_idle)
            results->findings.items[kept++] = results->findings.items[i];
    }
    results->findings.count = kept;
    kept = 0;
    SMF_EACH (each, results->sightings) {
        each->finding = moved_to[each->finding];
        if (each->finding != SIZE_MAX)
            results->sightings.items[kept++] = *each;
    }
    results->sightings.count = kept;
}

static bool is_in_name(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static bool mentions(const char *line, const char *name) {
    const char *end = line ? strchrnul(line, '#') : NULL;
    for (const char *at = line; at && (at = strstr(at, name)) && at < end; at++)
        if ((at == line || (!is_in_name(at[-1]) && at[-1] != '.')) && !is_in_name(at[strlen(name)]))
            return true;
    return false;
}

/* NAME, if the line is `NAME = ...`; else NULL. */
static const char *target_of(struct smf_arena *arena, const char *line) {
    line += strspn(line, " \t");
    size_t length = 0;
    while (is_in_name(line[length]))
        length++;
    return length && has_at_start(line + length, "=") ? smf_copy_text(arena, line, length) : NULL;
}

typedef SMF_VECTOR(const char *) name_list;

/* A shared array, or what may be a view of one. */
struct alias {
    const char *name, *array;
};

static void add_name(struct smf_arena *arena, name_list *names, const char *name) {
    SMF_EACH (each, *names)
        if (strcmp(*each, name) == 0)
            return;
    SMF_PUSH(arena, *names, name);
}

/* The function's shared arrays that this line names, itself or by indexing a view of one. */
static name_list arrays_at(struct results *results, const char *file, unsigned number) {
    struct smf_arena *arena = results->arena;
    const char *access = is_python_file(file) ? source_line(results, file, number) : NULL;
    SMF_VECTOR(struct alias) aliases = {0};
    name_list named = {0};
    for (unsigned at = access ? heading_of(results, file, number) : 0; at && at < number; at++) {
        const char *line = source_line(results, file, at);
        const char *target = line ? target_of(arena, line) : NULL;
        if (target && strstr(line, "shared.array(")) {
            SMF_PUSH(arena, aliases, (struct alias){target, target});
            continue;
        }
        for (size_t i = 0, count = target ? aliases.count : 0; i < count; i++) {
            struct alias known = aliases.items[i];
            if (strcmp(known.name, target) != 0 && mentions(line, known.name) &&
                aliases.count < MOST_ALIASES)
                SMF_PUSH(arena, aliases, (struct alias){target, known.array});
        }
    }
    SMF_EACH (alias, aliases)
        if (mentions(access, alias->name) &&
            (alias->name == alias->array || strstr(access, smf_format(arena, "%s[", alias->name))))
            add_name(arena, &named, alias->array);
    return named;
}

/* numba only numbers its arrays, so the name comes from a line that has just one. */
static const char *name_of_array(struct results *results, const struct result_finding *each) {
    const smemfix_finding *finding = &each->finding;
    name_list names = arrays_at(results, finding->file, finding->line);
    /* The other places of a race are accesses to the same array. */
    bool is_between_threads = finding->witness && finding->witness->thread_count > 1;
    if (names.count != 1 && is_between_threads && finding->related_count > each->names_host_line) {
        name_list others = arrays_at(results, finding->related->file, finding->related->line);
        names = others.count == 1 ? others : names;
    }
    if (names.count == 2)
        return smf_format(results->arena, "(%s or %s)", names.items[0], names.items[1]);
    return names.count == 1 ? names.items[0] : NULL;
}

static void replace(struct smf_arena *arena, const char **text, const char *old, const char *new) {
    size_t length = strlen(old);
    for (const char *at = *text; (at = strstr(at, old));) {
        int before = (int)(at - *text);
        if (is_in_name(old[length - 1]) && is_in_name(at[length])) {
            at++;
            continue;
        }
        *text = smf_format(arena, "%.*s%s%s", before, *text, new, at + length);
        at = *text + before + strlen(new);
    }
}

static void rename_array(struct smf_arena *arena, smemfix_finding *finding, const char *name) {
    const char *old = strstr(finding->demangled, "_cudapy_smem");
    smemfix_related *related = smf_alloc(arena, finding->related_count + 1, sizeof *related);
    const char **texts[] = {&finding->message, &finding->label, &finding->help, &finding->note};
    const char *spellings[] = {finding->demangled, old};
    for (size_t i = 0; i < finding->related_count; i++)
        related[i] = finding->related[i];
    for (size_t spelling = 0; spelling < SMF_COUNT(spellings); spelling++) {
        for (size_t i = 0; i < SMF_COUNT(texts); i++)
            replace(arena, texts[i], spellings[spelling], name);
        for (size_t i = 0; i < finding->related_count; i++)
            replace(arena, &related[i].message, spellings[spelling], name);
    }
    smf_fit_headline(arena, &finding->message, &finding->note);
    finding->related = related;
    finding->demangled = name;
}

/* Triton's compiler moves a load from shared memory to the store that uses it, and gives it that
 * line. Returns the line of the load. */
static unsigned line_of_load(struct results *results, const char *file, unsigned number) {
    const char *use = is_python_file(file) ? source_line(results, file, number) : NULL;
    if (!use || !strstr(use, "l.store(") || strstr(use, ".load("))
        return number;
    for (unsigned at = number - 1, heading = heading_of(results, file, number); at > heading;
         at--) {
        const char *line = source_line(results, file, at);
        const char *target = line ? target_of(results->arena, line) : NULL;
        if (target && mentions(use, target) && strstr(line, ".load(") && !strstr(line, "l.load("))
            return at;
    }
    return number;
}

static void move_to_load(struct results *results, smemfix_finding *finding) {
    if (strcmp(finding->symbol, "global_smem") != 0 || language_of(results, finding) != GLUON)
        return;
    unsigned line = line_of_load(results, finding->file, finding->line);
    finding->column = line == finding->line ? finding->column : 0;
    finding->line = line;
}

void python_place(struct results *results) {
    drop_idle_notes(results);
    SMF_EACH (each, results->findings)
        move_to_load(results, &each->finding);
}

/* numba gives a grid and a block as C++ does, and Triton only a grid. */
static void respell_launch(struct smf_arena *arena, const char **launch, enum language language) {
    const char *start = strstr(*launch, "<<<");
    const char *end = start ? strstr(start, ">>>") : NULL;
    if (!end)
        return;
    const char *grid = start + strlen("<<<");
    const char *block = strstr(grid, ", ");
    const char *bytes = block && block < end ? strstr(block + 1, ", ") : NULL;
    int name = (int)(start - *launch);
    const char *rest = end + strlen(">>>");
    if (language != NUMBA && block && block < end)
        *launch = smf_format(arena, *grid == '(' ? "%.*s[%.*s]%s" : "%.*s[(%.*s,)]%s", name,
                             *launch, (int)(block - grid), grid, rest);
    else if (bytes && bytes < end)
        *launch = smf_format(arena, "%.*s[%.*s, 0%.*s]%s", name, *launch, (int)(bytes - grid), grid,
                             (int)(end - bytes), bytes, rest);
    else
        *launch = smf_format(arena, "%.*s[%.*s]%s", name, *launch, (int)(end - grid), grid, rest);
}

void python_reword(struct results *results) {
    struct smf_arena *arena = results->arena;
    SMF_EACH (each, results->findings) {
        smemfix_finding *finding = &each->finding;
        enum language language = language_of(results, finding);
        if (language == OTHER)
            continue;
        const char *name =
            strstr(finding->demangled, "_cudapy_smem") ? name_of_array(results, each) : NULL;
        if (name)
            rename_array(arena, finding, name);
        respell_launch(arena, &finding->launch, language);
        for (size_t i = 0; i < SMF_COUNT(phrases); i++)
            if (phrases[i].in[language])
                replace(arena, &finding->help, phrases[i].in_cuda, phrases[i].in[language]);
        /* Their compiler chooses the dynamic bytes. */
        if (language != NUMBA && smf_starts_with(finding->help, "launch it with at least"))
            finding->help = "correct the index";
        if (language == GLUON && strstr(finding->help, "padding"))
            finding->help = "give it a swizzled or padded shared layout";
    }
}

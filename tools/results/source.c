#include "results/source.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* An index of every line would be as large as a file of PTX. */
enum { LINES_FOR_EACH_MARK = 64 };

struct source {
    const char *text;
    size_t size;
    bool is_code;             /* by the name of the file that any link leads to */
    SMF_VECTOR(size_t) marks; /* where lines 1, 65, 129... start, as far as they were needed */
    bool has_declarations;
    SMF_VECTOR(unsigned) function_ends;
    struct smf_names declarations; /* by name: where `__shared__` is followed by it */
};

struct declaration {
    unsigned line, column;
    struct declaration *earlier;
};

static void unmap(void *object) {
    const struct source *source = object;
    munmap((void *)source->text, source->size);
}

bool is_source_name(const char *path) {
    static const char *const suffixes[] = {
        "cu",  "cuh", "c",   "cc",   "cpp",   "cxx", "c++", "h",    "hh",   "hpp",
        "hxx", "h++", "inc", "inl",  "ipp",   "tcc", "tpp", "txx",  "icc",  "hip",
        "cl",  "py",  "pyx", "rs",   "jl",    "zig", "cuf", "f",    "for",  "f90",
        "f95", "f03", "f08", "mojo", "slang", "ptx", "ll",  "mlir", "ttir", "ttgir"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < SMF_COUNT(suffixes); i++)
        if (strcasecmp(dot + 1, suffixes[i]) == 0)
            return true;
    return false;
}

/* The path comes from the input, so it may name a pipe or a device. */
static void map_file(struct smf_arena *arena, struct source *source, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    void *text = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (text == MAP_FAILED)
        return;
    char target[PATH_MAX];
    source->is_code = realpath(path, target) && is_source_name(target);
    source->text = text;
    source->size = (size_t)status.st_size;
    smf_arena_defer(arena, unmap, source);
    bool has_order_mark = source->size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0;
    SMF_PUSH(arena, source->marks, has_order_mark ? 3 : 0);
}

static size_t end_of_line(const struct source *source, size_t start) {
    const char *newline = memchr(source->text + start, '\n', source->size - start);
    return newline ? (size_t)(newline - source->text) : source->size;
}

static size_t skip_lines(const struct source *source, size_t start, size_t count) {
    /* A loop of fixed length is vectorised, and so is quicker than a call for each short line. */
    enum { STRIDE = 128 };
    for (; start + STRIDE <= source->size; start += STRIDE) {
        unsigned char ends = 0;
        for (size_t i = 0; i < STRIDE; i++)
            ends = (unsigned char)(ends + (source->text[start + i] == '\n'));
        if (ends >= count)
            break;
        count -= ends;
    }
    for (; count && start < source->size; count--)
        start = end_of_line(source, start) + 1;
    return start;
}

static struct source *source_at(struct results *results, const char *path) {
    void **slot = smf_names_slot(results->arena, &results->sources, path, strlen(path));
    if (!*slot) {
        *slot = SMF_NEW(results->arena, struct source);
        map_file(results->arena, *slot, path);
    }
    return *slot;
}

const char *source_line(struct results *results, const char *path, unsigned number) {
    struct source *source = source_at(results, path);
    if (!source->text || !number)
        return NULL;

    size_t mark = (number - 1) / LINES_FOR_EACH_MARK;
    while (source->marks.count <= mark) {
        size_t next =
            skip_lines(source, source->marks.items[source->marks.count - 1], LINES_FOR_EACH_MARK);
        if (next >= source->size)
            return NULL;
        SMF_PUSH(results->arena, source->marks, next);
    }
    size_t start =
        skip_lines(source, source->marks.items[mark], (number - 1) % LINES_FOR_EACH_MARK);
    if (start >= source->size)
        return NULL;
    size_t length = end_of_line(source, start) - start;
    length -= length && source->text[start + length - 1] == '\r';
    if (length > LONGEST_SOURCE_LINE || memchr(source->text + start, '\0', length))
        return NULL;
    return smf_copy_text(results->arena, source->text + start, length);
}

const char *source_quote(struct results *results, const char *input, const char *path,
                         unsigned number) {
    bool may_show = strcmp(path, input) == 0 || source_at(results, path)->is_code;
    return may_show ? source_line(results, path, number) : NULL;
}

static void add_declarations(struct smf_arena *arena, struct source *source, size_t start,
                             size_t end, unsigned line) {
    static const char keyword[] = "__shared__";
    const char *text = source->text + start;
    const char *comment = memmem(text, end - start, "//", 2);
    const char *last = comment ? comment : source->text + end;
    for (const char *at = memmem(text, (size_t)(last - text), keyword, sizeof keyword - 1);
         at && at < last && *at != ';'; at++) {
        const char *word = at;
        while (at < last && (isalnum((unsigned char)*at) || *at == '_'))
            at++;
        if (at == word)
            continue;
        struct declaration *declaration = SMF_NEW(arena, struct declaration);
        void **slot = smf_names_slot(arena, &source->declarations, word, (size_t)(at-- - word));
        *declaration = (struct declaration){line, (unsigned)(word - text) + 1, *slot};
        *slot = declaration;
    }
}

/* Whether a function ends between the lines, going by a brace in the first column. */
static bool leaves_function(const struct source *source, unsigned from, unsigned to) {
    SMF_EACH (line, source->function_ends)
        if (*line >= from)
            return *line < to;
    return false;
}

static void index_declarations(struct smf_arena *arena, struct source *source) {
    unsigned line = 1;
    for (size_t start = 0; start < source->size; line++) {
        size_t end = end_of_line(source, start);
        add_declarations(arena, source, start, end, line);
        if (source->text[start] == '}')
            SMF_PUSH(arena, source->function_ends, line);
        start = end + 1;
    }
    source->has_declarations = true;
}

/* The function's own declaration, or else the nearest before it. */
void source_move_to_declaration(struct results *results, smemfix_finding *finding) {
    struct source *source = source_at(results, finding->file);
    if (!source->has_declarations)
        index_declarations(results->arena, source);
    const char *colon = strrchr(finding->demangled, ':');
    const char *name = colon ? colon + 1 : finding->demangled;
    const struct declaration *next = NULL;
    const struct declaration *found = smf_names_get(&source->declarations, name, strlen(name));
    for (; found && found->line >= finding->line; found = found->earlier)
        next = found;
    if (next && !leaves_function(source, finding->line, next->line))
        found = next;
    if (found) {
        finding->line = found->line;
        finding->column = found->column;
    }
}

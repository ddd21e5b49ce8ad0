#include "support/demangle.h"
#include "support/prefix.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The C++ runtime's demangler: PTX is read without LLVM, and <cxxabi.h> is not C. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

#define DIGITS "0123456789"

/* GCC's runtime refuses a longer name, for fear of its stack. */
enum { LONGEST_MANGLED_NAME = 1024 };

static void erase(char *start, const char *end) {
    memmove(start, end, strlen(end) + 1);
}

static void drop_rust_hash(char *name) {
    enum { HASH_DIGITS = 16, LENGTH = 3 + HASH_DIGITS };
    size_t length = strlen(name);
    if (length <= LENGTH)
        return;
    char *hash = name + length - LENGTH;
    if (strncmp(hash, "::h", 3) == 0 && strspn(hash + 3, DIGITS "abcdef") == HASH_DIGITS)
        *hash = '\0';
}

/* nvcc puts what has internal linkage in a namespace named by hashes. */
static void drop_unit_namespaces(char *name) {
    for (char *at = name; (at = strstr(at, "_INTERNAL_"));) {
        const char *end = at + strcspn(at, ":<>(), ");
        if ((at == name || strchr(" <(", at[-1])) && smf_starts_with(end, "::"))
            erase(at, end + 2);
        else
            at++;
    }
}

/* numba tags a function with a serial number and its compiler flags: "m::f[abi:v2][abi:cw51]". */
static void respell_numba(char *name) {
    char *tags = strstr(name, "[abi:v");
    if (!tags || !isdigit((unsigned char)tags[6]) ||
        !smf_starts_with(tags + 6 + strspn(tags + 6, DIGITS), "][abi:") ||
        memchr(name, '<', (size_t)(tags - name)))
        return;
    while (smf_starts_with(tags, "[abi:") && strchr(tags, ']'))
        erase(tags, strchr(tags, ']') + 1);
    static const struct {
        const char *mangled, *plain;
    } spellings[] = {{"cudapy::", ""}, {"::", "."}, {"_3clocals_3e", "<locals>"}};
    for (size_t i = 0; i < SMF_COUNT(spellings); i++)
        for (char *at = name; (at = strstr(at, spellings[i].mangled));) {
            size_t length = strlen(spellings[i].plain);
            memcpy(at, spellings[i].plain, length);
            erase(at + length, at + strlen(spellings[i].mangled));
        }
}

static char *ask_runtime(struct smf_arena *arena, const char *name) {
    int status = 0;
    char *plain = __cxa_demangle(name, NULL, NULL, &status);
    if (plain)
        smf_arena_defer(arena, free, plain);
    return plain;
}

/* Returns NULL if the cut was inside an identifier, which then took the closing E for its own. */
static char *mark_as_cut(struct smf_arena *arena, const char *plain, const char *name) {
    size_t kept = strlen(plain);
    while (kept && strchr(">) ", plain[kept - 1]))
        kept--;
    size_t word = kept;
    while (word && (isalnum((unsigned char)plain[word - 1]) || plain[word - 1] == '_'))
        word--;
    if (word < kept && plain[kept - 1] == 'E' &&
        !strstr(name, smf_format(arena, "%zu%.*s", kept - word, (int)(kept - word), plain + word)))
        return NULL;
    return smf_format(arena, "%.*s%s%s", (int)kept, plain, plain[kept] ? ", ..." : "<...>",
                      plain + kept);
}

/* A name refers only to its own earlier parts, so its start is a name too, once the lists that are
 * open there are closed. Each ends with an E. */
static char *demangle_start(struct smf_arena *arena, const char *name) {
    enum { MOST_OPEN_LISTS = 24, TRIES_AT_EACH_LENGTH = 8 };
    char start[LONGEST_MANGLED_NAME + 1];
    size_t tries = 0;
    for (size_t cut = LONGEST_MANGLED_NAME - MOST_OPEN_LISTS; cut > 2; cut--) {
        if (name[cut - 1] != 'E' && name[cut] != 'I')
            continue;
        memcpy(start, name, cut);
        const char *plain = NULL;
        for (size_t end = cut; !plain && end <= cut + MOST_OPEN_LISTS; start[end++] = 'E') {
            start[end] = '\0';
            plain = ask_runtime(arena, start);
        }
        char *marked = plain ? mark_as_cut(arena, plain, name) : NULL;
        if (marked)
            return marked;
        if (++tries % TRIES_AT_EACH_LENGTH == 0)
            cut -= cut / 2;
    }
    return NULL;
}

/* A function's own variable is _ZZ, the function, E, the variable, and perhaps a number. */
static char *demangle_long_local(struct smf_arena *arena, const char *name) {
    size_t length = strlen(name);
    for (size_t at = length - 1; at > length - LONGEST_MANGLED_NAME / 2; at--) {
        char *own = NULL;
        unsigned long size = isdigit((unsigned char)name[at]) ? strtoul(name + at, &own, 10) : 0;
        if (name[at - 1] != 'E' || !size || size > strlen(own) ||
            own[size + strspn(own + size, "_$" DIGITS)])
            continue;
        const char *function = smf_format(arena, "_Z%.*s", (int)(at - 4), name + 3);
        const char *plain = strlen(function) > LONGEST_MANGLED_NAME
                                ? demangle_start(arena, function)
                                : ask_runtime(arena, function);
        if (plain)
            return smf_format(arena, "%s::%.*s", plain + (smf_starts_with(plain, "void ") ? 5 : 0),
                              (int)size, own);
    }
    return NULL;
}

static const char *demangle_itanium(struct smf_arena *arena, const char *name) {
    char *plain = NULL;
    if (strlen(name) <= LONGEST_MANGLED_NAME)
        plain = ask_runtime(arena, name);
    else
        plain = name[2] == 'Z' ? demangle_long_local(arena, name) : demangle_start(arena, name);
    if (!plain)
        return NULL;
    drop_rust_hash(plain);
    drop_unit_namespaces(plain);
    respell_numba(plain);
    return plain;
}

/* Rust's second mangling, for a path without generics: N and a letter for each level, C for the
 * crate, and then the names, each perhaps after a hash of the form s..._ */
static const char *demangle_rust(struct smf_arena *arena, const char *name) {
    const char *at = name + 2;
    size_t count = 1;
    for (; *at == 'N' && at[1]; at += 2)
        count++;
    if (*at++ != 'C')
        return NULL;
    char *plain = smf_alloc(arena, strlen(name), 2);
    for (char *out = plain; count; count--) {
        if (*at == 's' && strchr(at, '_'))
            at = strchr(at, '_') + 1;
        char *own = NULL;
        unsigned long size = isdigit((unsigned char)*at) ? strtoul(at, &own, 10) : 0;
        if (!size)
            return NULL;
        own += *own == '_';
        if (strlen(own) < size)
            return NULL;
        out += sprintf(out, "%s%.*s", out == plain ? "" : "::", (int)size, own);
        at = own + size;
    }
    return plain;
}

/* Under -rdc, nvcc makes a static name unique: __nv_static_N_, N bytes, _, and the name. */
static const char *without_unit_prefix(const char *name) {
    static const char prefix[] = "__nv_static_";
    char *end = NULL;
    unsigned long size =
        smf_starts_with(name, prefix) ? strtoul(name + strlen(prefix), &end, 10) : 0;
    return size && size < strlen(end) && size + 2 < strlen(end) ? end + size + 2 : name;
}

/* flang writes _Q, then each lower-case name behind a capital for its kind. A procedure's shared
 * memory adds __shared_mem__ and, for a static array, the array's name. */
static const char *demangle_flang(struct smf_arena *arena, const char *name) {
    static const char shared[] = "__shared_mem__";
    char *plain = smf_alloc(arena, strlen(name), 2);
    char *out = plain;
    for (const char *in = name + 2; *in;) {
        size_t marker = isupper((unsigned char)*in) ? 1 : 0;
        if (strncmp(in, shared, sizeof shared - 1) == 0 && in[sizeof shared - 1])
            marker = sizeof shared - 1;
        in += marker;
        if (!marker) {
            *out++ = *in++;
        } else if (out != plain && out[-1] != ':') {
            *out++ = ':';
            *out++ = ':';
        }
    }
    return plain;
}

const char *smf_demangle(struct smf_arena *arena, const char *name) {
    name = without_unit_prefix(name);
    const char *plain = NULL;
    if (smf_starts_with(name, "_Z"))
        plain = demangle_itanium(arena, name);
    else if (smf_starts_with(name, "_R"))
        plain = demangle_rust(arena, name);
    else if (smf_starts_with(name, "_Q") && name[2] && strchr("MFP", name[2]) && name[3])
        plain = demangle_flang(arena, name);
    return plain ? plain : name;
}

/* nvcc names a file's anonymous and internal namespaces anew in each build. */
const char *smf_lasting_name(struct smf_arena *arena, const char *name) {
    const char *demangled = smf_demangle(arena, name), *at = strstr(name, "_Z");
    if (!at || !strstr(demangled, "..."))
        return demangled;
    uint32_t hash = 0;
    while (*at) {
        char *rest = (char *)at;
        size_t length = *at >= '1' && *at <= '9' ? strtoul(at, &rest, 10) : 0;
        if (length && length <= strlen(rest) &&
            smf_starts_with_any(rest, (const char *const[]){"_GLOBAL__N_", "_INTERNAL_", NULL}))
            at = rest + length;
        else
            hash = (hash * 16777619) ^ (unsigned char)*at++;
    }
    return smf_format(arena, "%s #%08" PRIx32, demangled, hash);
}

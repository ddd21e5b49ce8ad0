#include "support/shorten.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum { DEEPEST_KEPT = 6, WIDEST_DIFFERENCE = 40 };

static const char anonymous[] = "(anonymous namespace)::";

struct cut {
    size_t depth; /* of the template arguments that stay */
    size_t room;  /* for the outermost ones */
};

static bool is_opener(const char *at, const char *start) {
    return *at == '(' || (*at == '<' && at[-(at > start)] != '<' &&
                          (at - start < 8 || memcmp(at - 8, "operator", 8) != 0));
}

static bool is_anonymous(const char *at) {
    return *at == '(' && strncmp(at, anonymous, sizeof anonymous - 1) == 0;
}

/* Returns the bracket that ends the group which opens at `at`, or the text's end. */
static const char *end_of_group(const char *at, const char *start) {
    size_t depth = 0;
    for (; *at; at += 1 + strcspn(at + 1, "()<>")) {
        if (at == start || is_opener(at, start))
            depth++;
        else if ((*at == ')' || (*at == '>' && at[-1] != '-')) && !--depth)
            break;
    }
    return at;
}

static char *drop_namespace(char *out, const char *start) {
    char *word = out;
    while (word > start && (isalnum((unsigned char)word[-1]) || word[-1] == '_'))
        word--;
    return word;
}

static char *put(char *out, const char *text) {
    size_t length = strlen(text);
    memcpy(out, text, length + 1);
    return out + length;
}

/* Copies what is between `at` and `end`, less namespaces and what is too deep. */
static char *put_arguments(char *out, const char *at, const char *end, struct cut cut) {
    const char *const first = at;
    char *const start = out;
    char *last_comma = NULL;
    size_t depth = 1;
    for (; at < end; at++) {
        if (is_anonymous(at)) {
            at += sizeof anonymous - 2;
        } else if (*at == ':' && at[1] == ':' && drop_namespace(out, start) != out) {
            out = drop_namespace(out, start);
            at++;
        } else if (*at == '<' && depth >= cut.depth) {
            out = put(out, "<...>");
            at = end_of_group(at, at);
        } else if (*at != ' ' || (at[1] != '>' && at + 1 != end)) {
            if (*at == ',' && depth == 1 && (size_t)(out - start) + sizeof ", .." <= cut.room)
                last_comma = out;
            depth += is_opener(at, first);
            depth -= depth > 1 && (*at == '>' || *at == ')');
            *out++ = *at;
        }
    }
    if ((size_t)(out - start) <= cut.room)
        return out;
    return last_comma ? put(last_comma, ", ...") : put(start, "...");
}

/* Returns the length. */
static size_t render(char *buffer, const char *name, struct cut cut) {
    char *out = buffer;
    for (const char *at = name; *at; at += *at != '\0') {
        if (is_anonymous(at)) {
            at += sizeof anonymous - 2;
        } else if (!is_opener(at, name)) {
            *out++ = *at;
        } else {
            const char *end = end_of_group(at, at);
            if (*at == '(') {
                out = put(out, end == at + 1 ? "()" : "(...)");
            } else {
                char *arguments = put(out, "<");
                out = put_arguments(arguments, at + 1, end, cut);
                cut.room -=
                    cut.room < (size_t)(out - arguments) ? cut.room : (size_t)(out - arguments);
                out = put(out, ">");
            }
            at = end;
        }
    }
    *out = '\0';
    return (size_t)(out - buffer);
}

const char *smf_shorten(struct smf_arena *arena, const char *name, size_t width) {
    size_t length = strlen(name);
    if (length <= width)
        return name;
    name += strncmp(name, "void ", 5) == 0 ? 5 : 0;
    /* "<>" and "<" can each become "<...>". */
    char *buffer = smf_alloc(arena, length + 1, sizeof "<...>");
    for (size_t depth = DEEPEST_KEPT; depth; depth--)
        if (render(buffer, name, (struct cut){depth, SIZE_MAX}) <= width)
            return buffer;
    size_t least = render(buffer, name, (struct cut){1, 0});
    if (least < width)
        render(buffer, name, (struct cut){1, width - least + strlen("...")});
    return buffer;
}

typedef const char *rewriter(struct smf_arena *arena, const char *name, size_t width);

static const char *rewrite_quoted(struct smf_arena *arena, const char *message, size_t width,
                                  rewriter *rewrite) {
    for (const char *at = message; (at = strchr(at, '\'')); at++) {
        size_t before = (size_t)(at + 1 - message);
        size_t length = strcspn(at + 1, "'");
        bool opens = at == message || at[-1] == ' ' || at[-1] == '(';
        if (!opens || !at[length + 1] || length <= width)
            continue;
        const char *name = rewrite(arena, smf_copy_text(arena, at + 1, length), width);
        message = smf_format(arena, "%.*s%s%s", (int)before, message, name, at + 1 + length);
        at = message + before + strlen(name);
    }
    return message;
}

const char *smf_shorten_quoted(struct smf_arena *arena, const char *message, size_t width) {
    return rewrite_quoted(arena, message, width, smf_shorten);
}

static const char *unscope(struct smf_arena *arena, const char *name, size_t width) {
    (void)arena;
    (void)width;
    const char *colon = strrchr(name, ':');
    bool is_local =
        colon && colon - name > 2 && strchr(")>", colon[-2]) && colon[1] && !strpbrk(colon, "(<)>");
    return is_local ? colon + 1 : name;
}

const char *smf_unscope_quoted(struct smf_arena *arena, const char *message) {
    return rewrite_quoted(arena, message, 0, unscope);
}

/* Goes back to the bracket that encloses `at`, or to one of `stops` that is as deep. */
static const char *back_to(const char *at, const char *start, const char *stops) {
    for (int depth = 0; at > start; at--) {
        bool opens = at[-1] == '<' || at[-1] == '(';
        if (!depth && (opens || strchr(stops, at[-1])))
            break;
        depth += (at[-1] == '>' || at[-1] == ')') - opens;
    }
    return at;
}

const char *smf_first_difference(struct smf_arena *arena, const char *name, const char *other) {
    const char *at = name;
    while (*at && *at == other[at - name])
        at++;
    const char *group = back_to(at, name, "");
    if (group > name) {
        const char *start = back_to(group - 1, name, ": ");
        size_t length = (size_t)(end_of_group(group - 1, group - 1) - start);
        if (length < WIDEST_DIFFERENCE)
            return smf_copy_text(arena, start, length + (start[length] != '\0'));
    }
    const char *start = back_to(at, name, ",");
    start += *start == ' ';
    const char *end = at + strcspn(at, ",<>()");
    if (*end == '<' || *end == '(') {
        end = end_of_group(end, end);
        end += *end != '\0';
    }
    size_t length = (size_t)(end - start);
    return smf_shorten(arena, smf_copy_text(arena, start, length), WIDEST_DIFFERENCE);
}

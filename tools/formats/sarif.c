/* SARIF 2.1.0, which code scanning services show in a pull request. */
#include "formats/rule_pages.h"
#include "formats/writers.h"
#include "io/json.h"
#include "io/path.h"
#include "results/baseline.h"
#include "results/source.h"
#include "support/demangle.h"
#include "support/prefix.h"
#include "support/printable.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct sarif {
    struct json json;
    struct results *results;
    struct smf_arena *arena;
    const char *root; /* the working folder, with a slash at its end */
    struct smf_names repeats;
};

static const char *uri_of(struct smf_arena *arena, const char *path) {
    char *uri = smf_alloc(arena, strlen(path) + sizeof "file://", 3);
    char *out = stpcpy(uri, *path == '/' ? "file://" : "");
    for (; *path; path++) {
        bool is_plain = isalnum((unsigned char)*path) || strchr("/-._~", *path);
        out += is_plain ? sprintf(out, "%c", *path) : sprintf(out, "%%%02X", (unsigned char)*path);
    }
    return uri;
}

static void write_text_object(struct json *json, const char *key, const char *text) {
    json_open(json, key, '{');
    json_text(json, "text", text);
    json_close(json, '}');
}

/* In a message, braces mark a placeholder and brackets a link. */
static void write_message(struct sarif *sarif, const char *text) {
    char *escaped = smf_alloc(sarif->arena, strlen(text) + 1, 2);
    for (char *out = escaped; *text; *out++ = *text++)
        if (*text == '{' || *text == '}')
            *out++ = *text;
        else if (*text == ']' && text[1] == '(')
            *out++ = '\\';
    write_text_object(&sarif->json, "message", escaped);
}

/* A service shows one text for a result. */
static const char *whole_message(struct smf_arena *arena, const smemfix_finding *finding) {
    return smf_format(arena, "%s%s%s%s%s%s%s", finding_sentence(arena, finding),
                      *finding->label ? ": " : "", finding->label, *finding->launch ? ", in " : "",
                      finding->launch, *finding->help ? "; " : "", finding->help);
}

/* A service can place only a path that is relative to the checkout. Links are followed only where
 * the spelling does not lead there, or may mislead. */
static const char *path_in_checkout(struct sarif *sarif, const char *file) {
    char target[PATH_MAX];
    const char *path = path_from(sarif->arena, sarif->root, file);
    if ((!smf_starts_with(path, sarif->root) || strstr(file, "..")) && realpath(file, target))
        path = smf_format(sarif->arena, "%s", target);
    return smf_starts_with(path, sarif->root) ? path + strlen(sarif->root) : path;
}

/* Compilers count bytes. */
static unsigned column_in_utf16(const char *line, unsigned column) {
    unsigned units = column;
    for (size_t at = 0; line && line[at] && at + 1 < column;) {
        size_t length = smf_utf8_length(line + at);
        length = length ? length : 1;
        if (at + length < column)
            units -= (unsigned)length - (length == 4 ? 2 : 1);
        at += length;
    }
    return units;
}

static void write_physical_location(struct sarif *sarif, const char *file, unsigned line,
                                    unsigned column) {
    struct json *json = &sarif->json;
    column = column_in_utf16(source_line(sarif->results, file, line), column);
    file = path_in_checkout(sarif, file);
    json_open(json, "physicalLocation", '{');
    json_open(json, "artifactLocation", '{');
    json_text(json, "uri", uri_of(sarif->arena, file));
    if (*file != '/')
        json_text(json, "uriBaseId", "SRCROOT");
    json_close(json, '}');
    if (line) {
        json_open(json, "region", '{');
        json_number(json, "startLine", line);
        if (column)
            json_number(json, "startColumn", column);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void write_tool(struct sarif *sarif) {
    struct json *json = &sarif->json;
    json_open(json, "tool", '{');
    json_open(json, "driver", '{');
    json_text(json, "name", "smemfix");
    json_text(json, "semanticVersion", SMEMFIX_VERSION);
    json_open(json, "rules", '[');
    for (size_t i = 0; smemfix_rule_name(i); i++) {
        char *summary = smf_format(sarif->arena, "%s.", smemfix_rule_summary(i));
        *summary = (char)toupper((unsigned char)*summary);
        const char *help = rule_page(sarif->arena, smemfix_rule_name(i));
        json_open(json, NULL, '{');
        json_text(json, "id", smemfix_rule_name(i));
        write_text_object(json, "shortDescription", summary);
        write_text_object(json, "fullDescription", summary);
        json_open(json, "help", '{');
        json_text(json, "text", help ? help : summary);
        json_text(json, "markdown", help ? help : summary);
        json_close(json, '}');
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
    json_close(json, '}');
}

static void write_locations(struct sarif *sarif, const smemfix_finding *finding) {
    struct json *json = &sarif->json;
    const char *function =
        *finding->kernel ? smf_demangle(sarif->arena, finding->kernel) : finding->function;
    json_open(json, "locations", '[');
    json_open(json, NULL, '{');
    write_physical_location(sarif, finding->file, finding->line, finding->column);
    if (*function) {
        json_open(json, "logicalLocations", '[');
        json_open(json, NULL, '{');
        json_text(json, "fullyQualifiedName", function);
        json_text(json, "kind", "function");
        json_close(json, '}');
        json_close(json, ']');
    }
    json_close(json, '}');
    json_close(json, ']');

    json_open(json, "relatedLocations", '[');
    for (size_t i = 0; i < finding->related_count; i++) {
        const smemfix_related *related = &finding->related[i];
        json_open(json, NULL, '{');
        json_number(json, "id", i + 1);
        write_physical_location(sarif, related->file, related->line, related->column);
        write_message(sarif, related->message);
        json_close(json, '}');
    }
    json_close(json, ']');
}

/* With it a service follows a finding from one commit to the next. */
static const char *identity_of(struct sarif *sarif, const struct result_finding *each) {
    struct smf_arena *arena = sarif->results->arena;
    struct fingerprint print = fingerprint_of(sarif->results, each);
    const char *key = smf_format(sarif->arena, "%s|%s|%s|%s", print.rule, print.kernel,
                                 print.variable, print.source);
    void **slot = smf_names_slot(arena, &sarif->repeats, key, strlen(key));
    size_t *repeats = *slot = *slot ? *slot : SMF_NEW(arena, size_t);
    return smf_format(sarif->arena, "%s|%zu", key, ++*repeats);
}

static void write_result(struct sarif *sarif, const struct result_finding *each) {
    struct json *json = &sarif->json;
    const smemfix_finding *finding = &each->finding;
    json_open(json, NULL, '{');
    json_text(json, "ruleId", finding->rule);
    for (size_t i = 0; smemfix_rule_name(i); i++)
        if (strcmp(smemfix_rule_name(i), finding->rule) == 0)
            json_number(json, "ruleIndex", i);
    json_text(json, "level", smemfix_severity_name(finding->severity));
    write_message(sarif, whole_message(sarif->arena, finding));
    write_locations(sarif, finding);
    json_open(json, "partialFingerprints", '{');
    json_text(json, "smemfix/v1", identity_of(sarif, each));
    json_close(json, '}');
    json_open(json, "properties", '{');
    json_text(json, "arch", finding->arch);
    json_close(json, '}');
    json_close(json, '}');
}

static void write_invocation(struct sarif *sarif) {
    struct json *json = &sarif->json;
    json_open(json, "invocations", '[');
    json_open(json, NULL, '{');
    json_bool(json, "executionSuccessful", !results_have_unusable(sarif->results));
    json_open(json, "toolExecutionNotifications", '[');
    SMF_EACH (each, sarif->results->unchecked) {
        json_open(json, NULL, '{');
        json_text(json, "level", smemfix_severity_name(severity_of_gap(each->kind)));
        write_message(sarif, smf_format(sarif->arena, "not checked: %s", each->reason));
        json_open(json, "locations", '[');
        json_open(json, NULL, '{');
        write_physical_location(sarif, each->file, each->line, each->column);
        json_close(json, '}');
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
    json_close(json, ']');
}

void write_sarif(struct results *results, FILE *file) {
    char folder[PATH_MAX];
    bool has_root = getcwd(folder, sizeof folder) && folder[1];
    struct sarif sarif = {.json = {.file = file},
                          .results = results,
                          .arena = smf_arena_child(results->arena),
                          .root = smf_format(results->arena, "%s/", has_root ? folder : "")};
    struct json *json = &sarif.json;
    json_open(json, NULL, '{');
    json_text(json, "$schema",
              "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
              "sarif-schema-2.1.0.json");
    json_text(json, "version", "2.1.0");
    json_open(json, "runs", '[');
    json_open(json, NULL, '{');
    write_tool(&sarif);
    json_text(json, "columnKind", "utf16CodeUnits");
    write_invocation(&sarif);
    json_open(json, "originalUriBaseIds", '{');
    json_open(json, "SRCROOT", '{');
    json_text(json, "uri", uri_of(sarif.arena, sarif.root));
    json_close(json, '}');
    json_close(json, '}');
    json_open(json, "results", '[');
    SMF_EACH (each, results->findings) {
        if (each->silence == NOT_SILENCED)
            write_result(&sarif, each);
        smf_arena_reset(sarif.arena);
    }
    json_close(json, ']');
    json_close(json, '}');
    json_close(json, ']');
    json_close(json, '}');
}

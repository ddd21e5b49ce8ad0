#include "cli/findings.h"

#include "cli/json.h"
#include "support/map.h"

#include <string.h>

static void add_declaration(struct cli *cli, struct smf_names *lines, const char *line,
                            unsigned number) {
    line += strspn(line, " \t");
    if (strncmp(line, "define ", 7) == 0)
        line += strcspn(line, "@\n");
    if (*line++ != '@')
        return;
    bool is_quoted = *line == '"';
    line += is_quoted;
    unsigned *kept = SMF_NEW(cli->arena, unsigned);
    *kept = number;
    void **slot =
        smf_names_slot(cli->arena, lines, line, strcspn(line, is_quoted ? "\"\n" : " \t=(\n"));
    *slot = *slot ? *slot : kept;
}

static struct smf_names declaration_lines(struct cli *cli, const char *text) {
    struct smf_names lines = {0};
    for (unsigned number = 1; text; number++) {
        add_declaration(cli, &lines, text, number);
        text = strchr(text, '\n');
        text = text ? text + 1 : NULL;
    }
    return lines;
}

located_findings findings_locate(struct cli *cli, const struct input *input,
                                 const smemfix_report *report) {
    located_findings findings = {0};
    struct smf_names lines = {0};
    if (!input->is_ptx && !input->ir.is_bitcode && smemfix_report_count(report))
        lines = declaration_lines(cli, input->ir.bytes);
    for (size_t i = 0; i < smemfix_report_count(report); i++) {
        smemfix_finding finding = *smemfix_report_finding(report, i);
        const unsigned *line = smf_names_get(&lines, finding.symbol, strlen(finding.symbol));
        if (!finding.line && line) {
            finding.line = *line;
            finding.column = 1;
        }
        if (!*finding.file)
            finding.file = input->name;
        SMF_PUSH(cli->arena, findings, finding);
    }
    return findings;
}

void findings_print(struct cli *cli, const located_findings *findings) {
    SMF_EACH (finding, *findings) {
        size_t size = smemfix_finding_format(finding, NULL, NULL, 0) + 1;
        char *line = smf_alloc(cli->arena, size, 1);
        smemfix_finding_format(finding, NULL, line, size);
        line[size - 1] = '\n';
        fwrite(line, 1, size, stderr);
    }
}

void findings_print_json(const located_findings *findings) {
    fputs("{\"version\": 1, \"findings\": [", stdout);
    SMF_EACH (finding, *findings) {
        json_string(finding == findings->items ? "\n  {\"rule\": " : ",\n  {\"rule\": ",
                    finding->rule);
        json_string(", \"severity\": ", smemfix_severity_name(finding->severity));
        json_string(", \"symbol\": ", finding->symbol);
        json_string(", \"demangled\": ", finding->demangled);
        json_string(", \"function\": ", finding->function);
        json_string(", \"message\": ", finding->message);
        json_string(", \"file\": ", finding->file);
        printf(", \"line\": %u, \"column\": %u}", finding->line, finding->column);
    }
    puts(findings->count ? "\n]}" : "]}");
}

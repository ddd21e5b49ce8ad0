/* `smemfix explain`: prints a rule's page of the manual. */
#include "cli/cli.h"
#include "formats/rule_pages.h"
#include "support/prefix.h"

#include <string.h>

void cli_list_rules(void) {
    for (size_t i = 0; smemfix_rule_name(i); i++)
        printf("  %-23s %s\n", smemfix_rule_name(i), smemfix_rule_summary(i));
}

static void print_without_emphasis(const char *line, const char *end) {
    for (const char *mark; (mark = memmem(line, (size_t)(end - line), "**", 2)); line = mark + 2)
        printf("%.*s", (int)(mark - line), line);
    printf("%.*s\n", (int)(end - line), line);
}

static void print_page(const char *page) {
    bool is_code = false;
    for (const char *line = page; *line;) {
        const char *end = strchrnul(line, '\n');
        if (smf_starts_with(line, "```"))
            is_code = !is_code;
        else if (is_code)
            printf("    %.*s\n", (int)(end - line), line);
        else
            print_without_emphasis(line, end);
        line = *end ? end + 1 : end;
    }
}

int cli_explain(struct cli *cli) {
    if (!cli->inputs.count) {
        cli_list_rules();
        return EXIT_CLEAN;
    }
    const char *name = cli->inputs.items[0];
    for (size_t i = 0; smemfix_rule_name(i); i++) {
        if (strcmp(name, smemfix_rule_name(i)) != 0)
            continue;
        const char *page = rule_page(cli->arena, name);
        printf("%s: %s\n\n", name, smemfix_rule_summary(i));
        print_page(page ? page : "");
        return EXIT_CLEAN;
    }
    say(cli->arena, "smemfix", "error", "unknown rule '%s' ('smemfix explain' lists them)", name);
    return EXIT_UNUSABLE;
}

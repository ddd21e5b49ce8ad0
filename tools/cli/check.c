#include "cli/cli.h"
#include "formats/writers.h"
#include "results/gate.h"
#include "survey/survey.h"

int cli_check(struct cli *cli) {
    struct results results =
        survey(cli_request(cli), cli->format == FORMAT_HTML ? LAYOUT_WANTED : LAYOUT_UNWANTED);
    bool is_usable = gate_check_names(&cli->gate, &results) && gate_apply(&cli->gate, &results) &&
                     !results_have_unusable(&results);
    if (cli->format == FORMAT_JSON)
        write_check_json(&results, stdout);
    else if (cli->format == FORMAT_SARIF)
        write_sarif(&results, stdout);
    else if (cli->format == FORMAT_HTML)
        write_html(&cli->inputs, &results, stdout);
    else
        write_findings(&results, cli->style);

    bool is_talkative = cli->format == FORMAT_TEXT && !cli->style.is_quiet;
    /* Even --quiet must not pass in silence when nothing could be checked. */
    write_unchecked(&results, !is_talkative && results.module_count);
    if (is_talkative && !cli->style.is_brief && (results.module_count || is_usable))
        write_closing_line(&results);
    if (!is_usable)
        return EXIT_UNUSABLE;
    return results_count(&results, SMEMFIX_ERROR) ? EXIT_ERRORS : EXIT_CLEAN;
}

#include "cli/cli.h"
#include "formats/writers.h"
#include "results/gate.h"
#include "survey/survey.h"

int cli_layout(struct cli *cli) {
    struct results results = survey(cli_request(cli), LAYOUT_NEEDED);
    bool has_names = gate_check_names(&cli->gate, &results);
    bool is_talkative = cli->format == FORMAT_TEXT && !cli->style.is_quiet;
    write_unchecked(&results,
                    is_talkative || !results.module_count ? SMEMFIX_NOTE : SMEMFIX_WARNING);
    if (cli->format == FORMAT_JSON)
        write_layout_json(&results, stdout);
    else if (cli->format == FORMAT_HTML && gate_apply(&cli->gate, &results))
        write_html(&cli->inputs, &results, stdout);
    else if (results.module_count && has_names)
        write_layout_map(&results);
    return has_names && !results_have_unusable(&results) ? EXIT_CLEAN : EXIT_UNUSABLE;
}

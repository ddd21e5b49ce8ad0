#include "cli/cli.h"
#include "survey/survey.h"

#include <sys/stat.h>

/* A build folder has modules with no kernel even before its build, from CMake's trial compiles. */
static bool names_a_file(const struct cli *cli) {
    struct stat status;
    SMF_EACH (input, cli->inputs)
        if (stat(*input, &status) != 0 || !S_ISDIR(status.st_mode))
            return true;
    return false;
}

int cli_check(struct cli *cli) {
    struct results results =
        survey(cli_request(cli), cli->format == FORMAT_HTML ? LAYOUT_WANTED : LAYOUT_UNWANTED);
    gate_check_names(&cli->gate, &results);
    gate_require_code(&results, names_a_file(cli), "the inputs hold no kernel as PTX or IR");
    bool is_usable = gate_apply(&cli->gate, &results) && !results_have_unusable(&results);
    if (cli->format == FORMAT_JSON)
        write_check_json(&results, stdout);
    else if (cli->format == FORMAT_SARIF)
        write_sarif(&results, stdout);
    else if (cli->format == FORMAT_HTML)
        write_html(&cli->inputs, &results, stdout);
    else
        write_findings(&results, cli->style);

    bool is_text = cli->format == FORMAT_TEXT;
    write_unchecked(&results, is_text || results.kernels.count ? SMEMFIX_ERROR : SMEMFIX_WARNING);
    if (is_text && !cli->style.is_quiet && !cli->style.is_brief &&
        (results.kernels.count || is_usable))
        write_closing_line(&results);
    if (!is_usable)
        return EXIT_UNUSABLE;
    return results_count(&results, SMEMFIX_ERROR) ? EXIT_ERRORS : EXIT_CLEAN;
}

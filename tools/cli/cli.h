/* The command line's shared state. Unlike the library, its code prints and exits. */
#ifndef SMF_CLI_H
#define SMF_CLI_H

#include "formats/writers.h"
#include "io/terminal.h"
#include "results/gate.h"
#include "survey/request.h"

#include <stdio.h>

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_SARIF, FORMAT_HTML };

struct cli {
    struct smf_arena *arena;
    const char *folder; /* of the engines and the drop-in */
    smemfix_options *options;
    word_list inputs; /* or the command, for `exec` and `run` */
    const char *output;
    const char *report;
    /* For `run`. The pytest plugin has `judged` reported, and starts a run that `leaves_report` to
     * it. */
    const char *judged;
    bool leaves_report;
    word_list given_options;
    int error_exit_status; /* for `exec` */
    struct gate gate;
    const char *arch;
    bool is_whole_program, is_split_by_user, scans_data;
    unsigned only_llvm;
    unsigned jobs; /* 0 for one on each core */
    enum format format;
    struct style style;
};

/* Each returns the exit status. */
int cli_fix(struct cli *cli);
int cli_check(struct cli *cli);
int cli_layout(struct cli *cli);
int cli_exec(struct cli *cli);
int cli_run(struct cli *cli);
int cli_help(struct cli *cli);
int cli_version(struct cli *cli);

/* The part of the command line that says what to examine, and how. */
struct request *cli_request(struct cli *cli);

#endif

/* The command line's shared state. Unlike the library, its code prints and exits. */
#ifndef SMF_CLI_H
#define SMF_CLI_H

#include "formats/writers.h"
#include "io/terminal.h"
#include "results/gate.h"
#include "survey/request.h"

#include <stdio.h>

/* The commands, as bits of a set. */
enum {
    FIX = 1,
    CHECK = 2,
    LAYOUT = 4,
    EXEC = 8,
    RUN = 16,
    EXPLAIN = 32,
    ANY = FIX | CHECK | LAYOUT | EXEC | RUN /* that reads code */
};

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_SARIF, FORMAT_HTML };

struct cli {
    struct smf_arena *arena;
    unsigned command;   /* its bit, or 0 */
    const char *folder; /* of the engines and the drop-in */
    smemfix_options *options;
    word_list inputs; /* or the command, for `exec` and `run` */
    const char *output;
    const char *report;
    /* For `run`. The pytest plugin has `judged` reported, and starts a run that `leaves_report` to
     * it. */
    const char *judged;
    bool leaves_report;
    bool uses_gpu;
    const char *new_launches; /* the path of --write-launches */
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
int cli_explain(struct cli *cli);
int cli_help(struct cli *cli);
int cli_version(struct cli *cli);

/* A line for each rule, on standard output. */
void cli_list_rules(void);

/* The part of the command line that says what to examine, and how. */
struct request *cli_request(struct cli *cli);

#endif

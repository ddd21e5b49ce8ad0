/* Runs a command with the hook preloaded, and sums up what its compilers recorded. */
#include "cli/session.h"
#include "exec/process.h"
#include "exec/summary.h"
#include "exec/variables.h"
#include "formats/writers.h"
#include "results/gate.h"
#include "results/launch_wire.h"
#include "results/record.h"
#include "support/prefix.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_empty_folder(const char *path) {
    DIR *folder = opendir(path);
    size_t count = 0;
    while (folder && count <= 2 && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count <= 2;
}

/* These hold machine code, which would run unseen. */
static void bypass_kernel_caches(struct cli *cli, const char *session) {
    set_variable(cli, "USE_PYTORCH_KERNEL_CACHE", "0");
    set_variable(cli, "TORCHINDUCTOR_FX_GRAPH_CACHE", "0");
    set_variable(cli, "JAX_ENABLE_COMPILATION_CACHE", "false");
    const char *chosen = getenv("CUPY_CACHE_DIR");
    if (!chosen || !is_empty_folder(chosen))
        set_variable(cli, "CUPY_CACHE_DIR", smf_format(cli->arena, "%s/cupy", session));
}

static void activate(struct cli *cli, const char *session) {
    preload(cli, smf_format(cli->arena, "%s/" SMF_HOOK_FOLDER, cli->folder), SMF_HOOK);
    /* Otherwise the hook brings the drop-in to the libNVVM that the client finds. */
    if (getenv("SMEMFIX_LIBNVVM"))
        preload(cli, cli->folder, "libnvvm.so.4");
    SMF_EACH (option, cli->gate.option_words)
        add_to_variable(cli, "SMEMFIX_OPTIONS", *option, ' ', false);
    set_variable(cli, "SMEMFIX_LOG", NULL);
    set_variable(cli, SMF_SESSION, session);
    bypass_kernel_caches(cli, session);
}

/* Ours come first, and then those of an exec around this one. */
static bool write_launches(struct cli *cli, const char *session) {
    const char *outer = smf_session_folder();
    struct text inherited =
        outer ? read_file(cli->arena, smf_launches_path(cli->arena, outer)) : (struct text){0};
    FILE *file = fopen(smf_launches_path(cli->arena, session), "we");
    if (!file)
        return false;
    SMF_EACH (launch, cli->gate.launches)
        launch_encode(&launch->launch, file);
    if (inherited.size)
        fwrite(inherited.bytes, inherited.size, 1, file);
    bool has_failed = ferror(file);
    return fclose(file) == 0 && !has_failed;
}

/* Now, rather than after an hour of building. */
static bool is_ready(struct cli *cli) {
    SMF_EACH (option, cli->gate.option_words)
        if (strpbrk(*option, "; \t\r\n")) {
            say(cli->arena, *option, "error",
                "an option of 'exec' cannot hold a space or a semicolon; use the mangled name");
            return false;
        }
    return can_write_report(cli) &&
           can_access(cli, smf_format(cli->arena, "%s/" SMF_HOOK_FOLDER "/" SMF_HOOK, cli->folder),
                      R_OK);
}

/* As CMake's launcher, we are run for each of its objects, and a closing line would drown the
 * build. */
static bool is_launched_by_cmake(const struct cli *cli) {
    for (size_t i = 1; i < cli->inputs.count; i++)
        if (strcmp(cli->inputs.items[i - 1], "-o") == 0 &&
            strstr(cli->inputs.items[i], "CMakeFiles/"))
            return true;
    return false;
}

static int run_command(struct cli *cli) {
    word_list words = {0};
    SMF_PUSH(cli->arena, words, smf_format(cli->arena, "%s/wrap", cli->folder));
    SMF_PUSH(cli->arena, words, "start");
    SMF_EACH (word, cli->inputs)
        SMF_PUSH(cli->arena, words, *word);
    SMF_PUSH(cli->arena, words, NULL);
    return process_run(&(struct process){.program = words.items[0], .words = words.items});
}

static const char *copy_variable(struct cli *cli, const char *name) {
    const char *value = getenv(name);
    return value ? smf_format(cli->arena, "%s", value) : NULL;
}

static bool has_suffix(const char *word, const char *suffix) {
    return strlen(word) >= strlen(suffix) &&
           strcmp(word + strlen(word) - strlen(suffix), suffix) == 0;
}

static bool is_compiler(const char *program) {
    const char *slash = strrchr(program, '/');
    return smf_starts_with_any(slash ? slash + 1 : program,
                               (const char *const[]){"nvcc", "clang", "ccache", "sccache", NULL});
}

/* With `smemfix exec -- nvcc` as a build's compiler, we are also run to link and to preprocess. */
static bool is_step_without_kernels(const struct cli *cli, const struct results *results) {
    bool has_source = false;
    bool only_preprocesses = false;
    SMF_EACH (word, cli->inputs) {
        has_source |= has_suffix(*word, ".cu");
        only_preprocesses |=
            strcmp(*word, "-E") == 0 || strcmp(*word, "-M") == 0 || strcmp(*word, "-MM") == 0;
    }
    return is_compiler(cli->inputs.items[0]) && (!has_source || only_preprocesses) &&
           !results->module_count && !results->unchecked.count;
}

/* Notes each way in which a command that succeeded was checked less than was asked. */
static void judge_extent(struct cli *cli, struct results *results) {
    bool is_gate = cli->error_exit_status || cli->gate.new_baseline;
    bool has_failed = false;
    SMF_EACH (gap, results->unchecked) {
        has_failed |= gap->kind == GAP_FAILURE;
        if (gap->kind == GAP_FAILURE && is_gate)
            gap->kind = GAP_UNUSABLE;
    }
    /* One step of a build says nothing of what the others hold. */
    bool is_one_step = is_launched_by_cmake(cli) || is_step_without_kernels(cli, results);
    if (!is_one_step && !has_failed)
        gate_check_names(&cli->gate, results);
    if (is_one_step ? cli->gate.new_baseline != NULL : is_gate)
        gate_require_code(results, is_compiler(cli->inputs.items[0]),
                          "the command compiled no kernel that smemfix saw; start from a clean "
                          "build");
}

struct command_outcome {
    int wait_status;
    struct text records;
    const char *loss;
};

/* Returns our exit status, for a command that succeeded. An exec inside another, as with the CMake
 * launcher, leaves the telling to the outer one unless it has to explain a failure. */
static int conclude(struct cli *cli, const struct command_outcome *outcome, const char *log_path) {
    bool is_nested = smf_session_folder();
    if (outcome->records.size)
        smf_record_bytes(cli->arena, outcome->records.bytes, outcome->records.size);
    FILE *log = log_path ? fopen(log_path, "ae") : NULL;
    struct summary summary = summary_of_records(cli->arena, outcome->records, log);
    struct results *results = &summary.results;
    if (log)
        fclose(log);
    if (outcome->loss) {
        smf_record_loss();
        results_add_unchecked(results, "smemfix", GAP_FAILURE, "%s", outcome->loss);
    }
    /* A build that stopped early would give a baseline that lacks the rest. */
    if (outcome->wait_status)
        cli->gate.new_baseline = NULL;
    else
        judge_extent(cli, results);
    bool answers = !is_nested || cli->error_exit_status;
    bool is_usable =
        gate_apply(&cli->gate, results) && !(answers && results_have_unusable(results));
    int status = results_count(results, SMEMFIX_ERROR) ? cli->error_exit_status : 0;
    int command_status = WEXITSTATUS(outcome->wait_status);
    bool did_not_start = !outcome->records.size &&
                         (command_status == EXIT_CANNOT_RUN || command_status == EXIT_NOT_FOUND);
    bool is_terse = cli->style.is_quiet || cli->style.is_brief || is_launched_by_cmake(cli);
    if (!is_nested || status || !is_usable)
        summary_print(&summary, cli->style,
                      !is_terse && !did_not_start && (is_usable || results->kernels.count));
    is_usable &= !cli->report || write_report(cli, results);
    return is_usable ? status : EXIT_UNUSABLE;
}

/* The compilers obey those of the environment too, and so must the gate. */
static void adopt_all_options(struct cli *cli) {
    char *rest = (char *)copy_variable(cli, "SMEMFIX_OPTIONS");
    cli->gate.option_words = (word_list){0};
    for (char *word = NULL; (word = strsep(&rest, "; \t\r\n"));)
        SMF_PUSH(cli->arena, cli->gate.option_words, word);
}

int cli_exec(struct cli *cli) {
    struct smf_arena *lifetime = smf_arena_child(cli->arena);
    const char *session = is_ready(cli) ? session_open(cli, lifetime, write_launches) : NULL;
    if (!session)
        return EXIT_UNUSABLE;
    const char *outer_session = copy_variable(cli, SMF_SESSION);
    const char *log_path = copy_variable(cli, "SMEMFIX_LOG");
    activate(cli, session);
    adopt_all_options(cli);
    struct command_outcome outcome = {.wait_status = run_command(cli)};
    outcome.records = read_file(cli->arena, smf_records_path(cli->arena, session));
    outcome.loss = session_loss(cli, session);
    smf_arena_reset(lifetime);
    set_variable(cli, SMF_SESSION, outer_session);
    int status = conclude(cli, &outcome, log_path);
    return outcome.wait_status ? process_end_alike(outcome.wait_status) : status;
}

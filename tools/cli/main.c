#include "cli/arguments.h"
#include "io/terminal.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct request *cli_request(struct cli *cli) {
    struct request *request = SMF_NEW(cli->arena, struct request);
    *request = (struct request){.arena = cli->arena,
                                .folder = cli->folder,
                                .options = cli->options,
                                .inputs = cli->inputs,
                                .arch = cli->arch,
                                .is_whole_program = cli->is_whole_program,
                                .is_split_by_user = cli->is_split_by_user,
                                .scans_data = cli->scans_data,
                                .shows_progress = !cli->style.is_quiet,
                                .only_llvm = cli->only_llvm,
                                .jobs = cli->jobs};
    return request;
}

/* Found from the program's own place, so that an installation can be moved. */
static const char *find_folder(struct smf_arena *arena) {
    char path[PATH_MAX] = "";
    char folder[PATH_MAX];
    char *slash = readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? strrchr(path, '/') : NULL;
    const char *relative = smf_format(arena, "%.*s/%s", slash ? (int)(slash - path) : 0, path,
                                      SMF_FOLDER_FROM_PROGRAM);
    return realpath(relative, folder) ? smf_format(arena, "%s", folder) : relative;
}

struct invocation {
    struct cli cli;
    char **words;
    int status;
};

static void invoke(void *context) {
    struct invocation *invocation = context;
    invocation->cli.folder = find_folder(invocation->cli.arena);
    cli_command *command = arguments_read(&invocation->cli, invocation->words);
    invocation->status = command ? command(&invocation->cli) : EXIT_UNUSABLE;
}

int main(int argc, char **argv) {
    struct invocation invocation = {
        .cli = {.arena = smf_arena_new(), .options = smemfix_options_new()},
        .words = argv + (argc > 0)};
    if (!invocation.cli.arena || !invocation.cli.options ||
        !smf_arena_try(invocation.cli.arena, invoke, &invocation)) {
        fputs("smemfix: error: out of memory\n", stderr);
        invocation.status = EXIT_UNUSABLE;
    }
    signal(SIGXFSZ, SIG_IGN);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "smemfix: error: cannot write standard output: %s\n", strerror(errno));
        invocation.status = EXIT_UNUSABLE;
    }
    smemfix_options_free(invocation.cli.options);
    smf_arena_free(invocation.cli.arena);
    return invocation.status;
}

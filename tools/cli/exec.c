/* Runs a command with the drop-in active, and prints what the drop-in found. */
#include "cli/cli.h"
#include "support/map.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* As a shell reports them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_BY_SIGNAL = 128 };

static void add_to_variable(struct cli *cli, const char *name, const char *value, char separator,
                            bool goes_first) {
    const char *old = getenv(name);
    if (old && *old)
        value = smf_format(cli->arena, "%s%c%s", goes_first ? value : old, separator,
                           goes_first ? old : value);
    if (setenv(name, value, 1) != 0)
        smf_arena_abandon(cli->arena);
}

static void activate(struct cli *cli, const char *drop_in, const char *log) {
    add_to_variable(cli, "LD_LIBRARY_PATH", cli->folder, ':', true);
    /* For clients that look in a folder of their own, but first ask whether it is loaded already.
     * LD_PRELOAD cannot hold a space. */
    add_to_variable(cli, "LD_PRELOAD", strchr(drop_in, ' ') ? strrchr(drop_in, '/') + 1 : drop_in,
                    ':', false);
    /* AddressSanitizer otherwise refuses to start behind a preloaded library. */
    add_to_variable(cli, "ASAN_OPTIONS", "verify_asan_link_order=0", ':', true);
    SMF_EACH (option, cli->option_words)
        add_to_variable(cli, "SMEMFIX_OPTIONS", *option, ' ', false);
    unsetenv("SMEMFIX_LOG");
    add_to_variable(cli, "SMEMFIX_LOG", log, ':', true);
}

static volatile sig_atomic_t child;

static void pass_signal_on(int number) {
    if (child > 0)
        kill(child, number);
}

static int run_command(struct cli *cli) {
    SMF_PUSH(cli->arena, cli->inputs, NULL);
    pid_t process = 0;
    int error =
        posix_spawnp(&process, cli->inputs.items[0], NULL, NULL, cli->inputs.items, environ);
    if (error) {
        cli_say(cli, "smemfix", "error", "cannot run '%s': %s", cli->inputs.items[0],
                strerror(error));
        return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    /* The terminal sends its signals to the command too. */
    child = process;
    signal(SIGINT, SIG_IGN);
    signal(SIGQUIT, SIG_IGN);
    signal(SIGTERM, pass_signal_on);
    signal(SIGHUP, pass_signal_on);
    int status = 0;
    while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
    }
    child = 0;
    return WIFSIGNALED(status) ? EXIT_BY_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

/* The drop-in writes an empty line after each program's findings. */
static void print_log(struct cli *cli, FILE *log, FILE *users_log) {
    struct smf_names seen = {0};
    size_t programs = 0;
    size_t repairs = 0;
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length = 0; (length = getline(&line, &capacity, log)) > 0;) {
        if (users_log)
            fputs(line, users_log);
        programs += length == 1;
        repairs += strstr(line, "; repaired with ") != NULL;
        void **slot = smf_names_slot(cli->arena, &seen, line, (size_t)length);
        if (length > 1 && !*slot)
            fputs(line, stderr);
        *slot = cli;
    }
    free(line);
    if (programs)
        fprintf(stderr, "smemfix: %zu repair%s in %zu libNVVM compilation%s\n", repairs,
                repairs == 1 ? "" : "s", programs, programs == 1 ? "" : "s");
    else
        fputs("smemfix: the command compiled nothing through libNVVM\n", stderr);
}

int cli_exec(struct cli *cli) {
    const char *drop_in = smf_format(cli->arena, "%s/libnvvm.so.4", cli->folder);
    const char *folder = getenv("TMPDIR");
    char *path =
        smf_format(cli->arena, "%s/smemfix-XXXXXX", folder && *folder == '/' ? folder : "/tmp");
    bool has_drop_in = access(drop_in, R_OK) == 0;
    int file = has_drop_in ? mkostemp(path, O_CLOEXEC) : -1;
    if (file < 0) {
        cli_say(cli, has_drop_in ? path : drop_in, "error", "%s", strerror(errno));
        return EXIT_UNUSABLE;
    }
    const char *users_path = getenv("SMEMFIX_LOG");
    FILE *users_log = users_path ? fopen(users_path, "ae") : NULL;
    activate(cli, drop_in, path);
    int status = run_command(cli);
    unlink(path);
    FILE *log = fdopen(file, "r");
    if (log)
        print_log(cli, log, users_log);
    if (users_log)
        fclose(users_log);
    if (!log)
        smf_arena_abandon(cli->arena);
    fclose(log);
    return status;
}

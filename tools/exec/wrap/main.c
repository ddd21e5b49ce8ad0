#include "exec/variables.h"
#include "exec/wrap/wrap.h"
#include "results/gate.h"
#include "results/record.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct role {
    const char *name;
    void (*wrap)(struct wrap *wrap);
    const char *guard; /* keeps the hook from wrapping the real program again */
    int (*run)(struct wrap *wrap);
} roles[] = {
    {"cicc", wrap_cicc, SMF_WRAPPED, NULL},
    {"clang", wrap_clang, SMF_WRAPPED, NULL},
    {"clang-driver", wrap_clang_driver, NULL, NULL},
    {"ptxas", wrap_ptxas, SMF_WRAPPED, NULL},
    {"fatbinary", wrap_fatbinary, SMF_WRAPPED, NULL},
    {"cache", wrap_cache, NULL, NULL},
    {"worker", NULL, NULL, run_worker},
    {"triton", NULL, NULL, run_for_triton},
};

bool run_real(struct wrap *wrap, struct process streams) {
    streams.program = wrap->program;
    streams.words = wrap->words;
    wrap->status = process_run(&streams);
    wrap->has_run = true;
    return wrap->status == 0;
}

bool run_aside(struct wrap *wrap, word_list *command, const char *output) {
    add_word(wrap, command, NULL);
    return process_run(&(struct process){wrap->program, command->items, "/dev/null", output,
                                         .errors = "/dev/null"}) == 0;
}

void add_word(struct wrap *wrap, word_list *command, const char *word) {
    SMF_PUSH(wrap->arena, *command, (char *)word);
}

bool has_word(char **words, const char *word) {
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

char **value_after(char **words, const char *option) {
    char **value = NULL;
    for (; words[0] && words[1]; words++)
        value = strcmp(*words, option) == 0 ? words + 1 : value;
    return value;
}

struct wrap_invocation {
    struct wrap wrap;
    const struct role *role;
    int exit_status;
};

static void invoke(void *context) {
    struct wrap_invocation *invocation = context;
    struct wrap *wrap = &invocation->wrap;
    char path[PATH_MAX] = "";
    char *slash = readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? strrchr(path, '/') : NULL;
    wrap->folder = smf_copy_text(wrap->arena, path, slash ? (size_t)(slash - path) : 0);
    if (invocation->role->run)
        invocation->exit_status = invocation->role->run(wrap);
    else if (smf_session_folder())
        invocation->role->wrap(wrap);
    else
        unsetenv(SMF_SESSION);
}

int main(int argc, char **argv) {
    /* exec starts its command this way, so that the hook sees even that start. */
    if (argc > 2 && strcmp(argv[1], "start") == 0)
        process_become(argv[2], argv + 2);
    const struct role *role = NULL;
    for (size_t i = 0; argc > 3 && i < SMF_COUNT(roles); i++)
        role = strcmp(argv[1], roles[i].name) == 0 ? &roles[i] : role;
    if (!role) {
        fputs("This program is a part of 'smemfix exec'.\n", stderr);
        return EXIT_UNUSABLE;
    }
    if (role->guard)
        setenv(role->guard, "1", 1);
    struct wrap_invocation invocation = {
        .wrap = {.arena = smf_arena_new(), .program = argv[2], .words = argv + (role->run ? 2 : 3)},
        .role = role,
        .exit_status = EXIT_UNUSABLE};
    struct wrap *wrap = &invocation.wrap;
    if (!wrap->arena || !smf_arena_try(wrap->arena, invoke, &invocation)) {
        fputs("smemfix: warning: out of memory, so a compilation is not checked\n", stderr);
        smf_record_loss();
        unsetenv(SMF_SESSION);
    }
    smf_arena_free(wrap->arena);
    if (role->run)
        return invocation.exit_status;
    if (wrap->has_run)
        return process_end_alike(wrap->status);
    process_become(argv[2], argv + 3);
}

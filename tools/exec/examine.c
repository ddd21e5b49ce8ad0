#include "exec/examine.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The host may reap the worker before we do, so only its answer tells whether it succeeded. Returns
 * what to say if there is none. */
static const char *run_worker(struct smf_arena *arena, char **words) {
    pid_t worker = 0;
    int error = posix_spawn(&worker, words[0], NULL, NULL, words, environ);
    if (error)
        return smf_format(arena, "cannot run %s: %s", words[0], strerror(error));
    int status = 0;
    while (waitpid(worker, &status, 0) < 0 && errno == EINTR) {
    }
    return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "no result";
}

/* The repaired module's size and bytes, and then the results, which show that all of it came. */
static bool read_answer(struct smf_arena *arena, const char *path, struct verdict *verdict) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    smf_arena_defer_close(arena, file);
    size_t size = 0;
    if (fread(&size, sizeof size, 1, file) != 1)
        return false;
    char *bytes = size ? smf_alloc(arena, size + 1, 1) : NULL;
    verdict->repaired = (struct text){bytes, size};
    return (!size || fread(bytes, size, 1, file) == 1) &&
           results_decode(arena, file, &verdict->results);
}

static void forget_own_lines(struct results *results) {
    SMF_EACH (each, results->findings) {
        if (each->is_in_source)
            continue;
        each->finding.line = each->finding.column = 0;
        smemfix_related *related = (smemfix_related *)each->finding.related;
        for (size_t i = 0; i < each->finding.related_count; i++)
            if (strcmp(related[i].file, each->finding.file) == 0)
                related[i].line = related[i].column = 0;
    }
}

struct verdict examine(struct smf_arena *arena, const struct subject *subject, enum task task,
                       struct text module) {
    char *input = scratch_file(arena, "", module);
    char *answer = input ? scratch_file(arena, "", (struct text){0}) : NULL;
    const char *words[] = {smf_format(arena, "%s/wrap", subject->folder),
                           "worker",
                           smf_format(arena, "%c", task),
                           subject->name,
                           subject->options,
                           subject->launch ? subject->launch : "",
                           input,
                           answer,
                           NULL};
    const char *failure =
        answer ? run_worker(arena, (char **)words) : "cannot write a temporary file";
    struct verdict verdict = {0};
    if (!answer || !read_answer(arena, answer, &verdict)) {
        verdict = (struct verdict){.results.arena = arena};
        results_add_unchecked(&verdict.results, subject->name, GAP_FAILURE,
                              "smemfix failed (%s), so it was compiled as it is", failure);
    }
    if (!subject->is_users_file)
        forget_own_lines(&verdict.results);
    return verdict;
}

struct results examine_unrepaired(struct smf_arena *arena, const struct subject *subject,
                                  struct text ptx, const char *reason) {
    struct results results = examine(arena, subject, CHECK_PTX, ptx).results;
    results_add_unchecked(&results, subject->name, GAP_NOTE, "%s", reason);
    return results;
}

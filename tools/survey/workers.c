#include "survey/workers.h"

#include "io/progress.h"
#include "survey/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A worker sends this and its results, or else the guard sends a line of text. */
enum { RESULTS_FOLLOW = '\0' };

struct worker {
    pid_t process;
    const char *name;
    struct results *results;
};

struct workers {
    struct request *request;
    unsigned capacity, running;
    struct worker *all;
    struct pollfd *pipes;
    struct progress progress;
};

unsigned count_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

struct workers *workers_new(struct request *request) {
    struct workers *workers = SMF_NEW(request->arena, struct workers);
    workers->request = request;
    workers->capacity = request->jobs ? request->jobs : count_cores();
    workers->all = smf_alloc(request->arena, workers->capacity, sizeof *workers->all);
    workers->pipes = smf_alloc(request->arena, workers->capacity, sizeof *workers->pipes);
    workers->progress = progress_new(request->shows_progress);
    /* If our caller ignores it, a worker's status is lost. */
    signal(SIGCHLD, SIG_DFL);
    return workers;
}

unsigned workers_capacity(const struct workers *workers) {
    return workers->capacity;
}

static void record_failure(struct workers *workers, const struct worker *worker,
                           const char *reason) {
    *worker->results = (struct results){.arena = workers->request->arena};
    results_add_unchecked(worker->results, worker->name, GAP_UNUSABLE, "%s", reason);
}

static void collect(struct workers *workers, const struct worker *worker, int pipe) {
    struct smf_arena *arena = workers->request->arena;
    FILE *file = fdopen(pipe, "r");
    if (!file)
        smf_arena_abandon(arena);
    char last_words[GUARD_LONGEST_MESSAGE] = "";
    int first = getc(file);
    bool has_results = first == RESULTS_FOLLOW && results_decode(arena, file, worker->results);
    if (first > 0 && ungetc(first, file) != EOF && fgets(last_words, sizeof last_words, file))
        last_words[strcspn(last_words, "\n")] = '\0';
    fclose(file);

    int status = 0;
    while (waitpid(worker->process, &status, 0) < 0 && errno == EINTR) {
    }
    if (*last_words)
        record_failure(workers, worker, last_words);
    else if (WIFSIGNALED(status))
        record_failure(workers, worker,
                       smf_format(arena, "its check was stopped: %s", strsignal(WTERMSIG(status))));
    else if (!has_results || WEXITSTATUS(status))
        record_failure(workers, worker, "its check failed, or ran out of memory");
}

static void wait_for_one(struct workers *workers) {
    for (;;) {
        progress_show(&workers->progress, workers->all[0].name);
        if (poll(workers->pipes, workers->running, PROGRESS_INTERVAL_MS) <= 0)
            continue;
        unsigned ready = 0;
        while (!workers->pipes[ready].revents)
            ready++;
        collect(workers, &workers->all[ready], workers->pipes[ready].fd);
        workers->progress.done++;
        workers->running--;
        workers->all[ready] = workers->all[workers->running];
        workers->pipes[ready] = workers->pipes[workers->running];
        return;
    }
}

struct worker_task {
    struct results (*job)(void *context);
    void *context;
};

/* In a worker. */
static int own_pipe = -1;

static int send_results(const struct results *results) {
    FILE *file = fdopen(own_pipe, "w");
    if (!file)
        return EXIT_FAILURE;
    putc(RESULTS_FOLLOW, file);
    results_encode(results, file);
    return fclose(file) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

_Noreturn void workers_leave(const struct results *results) {
    _exit(send_results(results));
}

static void do_task(void *context) {
    const struct worker_task *task = context;
    struct results results = task->job(task->context);
    /* The leak check runs at an ordinary exit. */
    if (SMF_SANITIZED)
        exit(send_results(&results));
    workers_leave(&results);
}

_Noreturn static void work(struct workers *workers, struct worker_task task, int pipe) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    own_pipe = pipe;
    guard_report_to(pipe);
    smf_arena_try(workers->request->arena, do_task, &task);
    _exit(EXIT_FAILURE);
}

/* Returns an errno value. */
static int launch(struct workers *workers, struct worker worker, struct worker_task task) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    fflush(NULL);
    worker.process = fork();
    if (worker.process == 0)
        work(workers, task, ends[1]);
    int error = errno;
    close(ends[1]);
    if (worker.process < 0) {
        close(ends[0]);
        return error;
    }
    workers->all[workers->running] = worker;
    workers->pipes[workers->running++] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    return 0;
}

void workers_start(struct workers *workers, const char *name, struct results *results,
                   struct results (*job)(void *context), void *context) {
    struct smf_arena *arena = workers->request->arena;
    struct worker worker = {.name = smf_copy_text(arena, name, strlen(name)), .results = results};
    if (workers->running == workers->capacity)
        wait_for_one(workers);
    int error = 0;
    /* A limit on processes or files can be lower than the count of cores. */
    while ((error = launch(workers, worker, (struct worker_task){job, context})) &&
           workers->running)
        wait_for_one(workers);
    if (error)
        record_failure(workers, &worker,
                       smf_format(arena, "cannot start a process for it: %s", strerror(error)));
}

void workers_finish(struct workers *workers) {
    while (workers->running)
        wait_for_one(workers);
    progress_clear(&workers->progress);
}

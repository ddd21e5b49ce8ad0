#include "exec/process.h"

#include "support/arena.h"
#include "support/printable.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int say_why_not(const char *program) {
    int error = errno;
    char name[4096];
    smf_printable(program, name, sizeof name);
    fprintf(stderr, "smemfix: error: cannot run '%s': %s\n", name, strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static bool redirect(int stream, const char *path, int mode) {
    int file = path ? open(path, mode) : stream;
    return file == stream || (file >= 0 && dup2(file, stream) >= 0 && close(file) == 0);
}

_Noreturn void process_become(const char *program, char **words) {
    execvp(program, words);
    _exit(say_why_not(program));
}

_Noreturn static void start_child(const struct process *process, pid_t parent) {
    /* SIGKILL cannot be passed on in any other way. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent && redirect(STDIN_FILENO, process->input, O_RDONLY) &&
        redirect(STDOUT_FILENO, process->output, O_WRONLY) &&
        redirect(STDERR_FILENO, process->errors, O_WRONLY))
        process_become(process->program, process->words);
    _exit(say_why_not(process->program));
}

static bool is_from_terminal(const siginfo_t *signal) {
    return signal->si_code == SI_KERNEL &&
           (signal->si_signo == SIGINT || signal->si_signo == SIGQUIT);
}

static int wait_for(const struct process *process, pid_t child, const sigset_t *awaited) {
    const struct timespec tick = {.tv_nsec = 200000000};
    int status = 0;
    siginfo_t signal;
    /* The terminal signals the child itself. */
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (sigtimedwait(awaited, &signal, process->tick ? &tick : NULL) > 0 &&
            signal.si_signo != SIGCHLD && !is_from_terminal(&signal))
            kill(child, signal.si_signo);
        if (process->tick)
            process->tick(process->context);
    }
    /* What reached us together with the child has had its effect. */
    while (sigtimedwait(awaited, NULL, &(struct timespec){0}) > 0) {
    }
    return status;
}

int process_run(const struct process *process) {
    static const int numbers[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGABRT};
    sigset_t awaited;
    sigemptyset(&awaited);
    for (size_t i = 0; i < SMF_COUNT(numbers); i++)
        sigaddset(&awaited, numbers[i]);
    sigset_t usual_mask;
    sigprocmask(SIG_BLOCK, &awaited, &usual_mask);
    /* While SIGCHLD is ignored, the child's status would be thrown away. */
    struct sigaction usual_action;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &usual_action);

    pid_t parent = getpid();
    pid_t child = fork();
    int status = child < 0 ? W_EXITCODE(say_why_not(process->program), 0) : 0;
    if (child > 0)
        status = wait_for(process, child, &awaited);
    sigaction(SIGCHLD, &usual_action, NULL);
    sigprocmask(SIG_SETMASK, &usual_mask, NULL);
    if (child == 0)
        start_child(process, parent);
    return status;
}

int process_end_alike(int wait_status) {
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    fflush(NULL);
    /* The core dump worth having is the child's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return EXIT_BY_SIGNAL + number;
}

/* Runs a program in this process's stead: it gets our signals, and we end as it did. */
#ifndef SMF_EXEC_PROCESS_H
#define SMF_EXEC_PROCESS_H

/* As a shell reports them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_BY_SIGNAL = 128 };

struct process {
    const char *program; /* found and started as a shell would */
    char **words;
    /* Files to use in place of our own streams, or NULL. */
    const char *input, *output, *errors;
    /* NULL, or what to call a few times a second while it runs. */
    void (*tick)(void *context);
    void *context;
};

/* Returns its wait status. If it cannot be started, says why and gives the shell's 126 or 127. */
int process_run(const struct process *process);

/* The same, but in place of this process. */
_Noreturn void process_become(const char *program, char **words);

/* Returns the exit status, unless it was a signal: that then ends this process too, so that a shell
 * can tell an interrupt from a failure. */
int process_end_alike(int wait_status);

#endif

#include "survey/guard.h"

#include "results/gate.h"
#include "support/printable.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

/* Valid input needs under a tenth of either. */
enum { BASE_MIB = 1024, MIB_FOR_EACH_MIB = 256, BASE_SECONDS = 5, SECONDS_FOR_EACH_MIB = 5 };

static char subject[4096];
static struct rlimit usual_memory;
static int destination = STDERR_FILENO;

void guard_report_to(int descriptor) {
    destination = descriptor;
}

static void put(const char *text) {
    if (write(destination, text, strlen(text)) < 0)
        _exit(EXIT_UNUSABLE);
}

_Noreturn static void stop(const char *message, const char *detail) {
    if (destination == STDERR_FILENO) {
        put(subject);
        put(": error: ");
    }
    put(message);
    put(detail);
    put("\n");
    _exit(EXIT_UNUSABLE);
}

_Noreturn void guard_fatal_error(const char *reason) {
    char printable[1024];
    smf_printable(reason, printable, sizeof printable);
    stop("LLVM gave up on this input: ", printable);
}

static void on_signal(int number) {
    stop(number == SIGPROF ? "LLVM took too long over this input"
                           : "LLVM crashed or ran out of memory on this input",
         ", which is most likely corrupt or nested too deeply");
}

static void catch_signals(void) {
    static char stack[256 * 1024];
    static const int numbers[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP, SIGPROF};
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < SMF_COUNT(numbers); i++)
        sigaction(numbers[i], &action, NULL);
}

void guard_start(const char *input_name, size_t input_size) {
    smf_printable(input_name, subject, sizeof subject);
    catch_signals();
    size_t mib = input_size >> 20;
    setitimer(
        ITIMER_PROF,
        &(struct itimerval){.it_value.tv_sec = (time_t)(BASE_SECONDS + SECONDS_FOR_EACH_MIB * mib)},
        NULL);
    getrlimit(RLIMIT_DATA, &usual_memory);
    struct rlimit capped = {(rlim_t)(BASE_MIB + MIB_FOR_EACH_MIB * mib) << 20,
                            usual_memory.rlim_max};
    /* A sanitizer reserves far more than this for itself. */
    if (!SMF_SANITIZED && capped.rlim_cur < usual_memory.rlim_cur)
        setrlimit(RLIMIT_DATA, &capped);
}

void guard_lift_limits(void) {
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    setrlimit(RLIMIT_DATA, &usual_memory);
}

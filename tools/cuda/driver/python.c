/* The calls that tools/exec/python and the pytest plugin make, through ctypes. */
#include "cuda/checker/reports.h"
#include "cuda/driver/memory.h"
#include "cuda/driver/output.h"
#include "cuda/driver/queue.h"

/* Lets kernels use the host's own memory, until it is taken back. */
status smemfix_lend(void *bytes, size_t size, const char *name) {
    ENTER(NEEDS_CONTEXT);
    struct allocation known;
    return memory_find((uintptr_t)bytes, &known) ? ALREADY_REGISTERED
                                                 : memory_lend(bytes, size, name);
}

/* Waits for the work so far, and returns its fault. */
status smemfix_take_back(void *bytes) {
    ENTER(NEEDS_DEVICE);
    status error = queue_synchronize(queue_last());
    if (memory_at(bytes))
        memory_release(memory_at(bytes));
    return error;
}

/* A failure makes the status 2. Anything else is a note. */
status smemfix_tell(const char *file, const char *reason, bool is_failure) {
    TRY(cuInit(0));
    ENTER(NEEDS_DEVICE);
    (is_failure ? report_failure : report_note)(file, "%s", reason);
    return SUCCESS;
}

/* Records all that a test has launched. The next one is told of the same findings anew, and does
 * not inherit a fault. */
status smemfix_end_test(void) {
    ENTER(NEEDS_DEVICE);
    queue_await(queue_last());
    output_flush();
    reports_start_over();
    driver.fault = SUCCESS;
    driver.is_fault_known = false;
    return SUCCESS;
}

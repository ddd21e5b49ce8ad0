#include "survey/input.h"

#include "engine/cleanups.h"
#include "io/read.h"
#include "survey/guard.h"
#include "survey/sniff.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void release(void *object) {
    struct input *input = object;
    smf_ir_dispose(&input->ir);
    free(input->bytes);
    input->bytes = NULL;
}

struct input *input_new(struct request *request, const char *path) {
    struct input *input = SMF_NEW(request->arena, struct input);
    input->path = path;
    input->name = strcmp(path, "-") == 0 ? "<stdin>" : path;
    input->origin = input->name;
    smf_arena_defer(request->arena, release, input);
    return input;
}

struct input *input_of_module(struct request *request, const struct found_module *module) {
    struct input *input = input_new(request, module->name);
    input->origin = module->origin;
    input->is_named_by_user = module->is_named_by_user;
    input->payload = module->is_file ? NULL : &module->payload;
    return input;
}

void input_close(struct input *input) {
    release(input);
}

void input_fail(struct request *request, struct input *input, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    input->fault =
        (struct result_unchecked){.file = input->name,
                                  .reason = smf_vformat(request->arena, format, arguments),
                                  .kind = GAP_UNUSABLE};
    va_end(arguments);
}

static int unpack(struct request *request, struct input *input, size_t largest) {
    if (input->payload->unpacked_size > largest)
        return EFBIG;
    input->size = input->payload->unpacked_size;
    input->bytes = malloc(input->size + 1);
    if (!input->bytes)
        return ENOMEM;
    prefer_huge_pages(input->bytes, input->size);
    input->bytes[input->size] = '\0';
    const char *fault = payload_unpack(input->payload, input->bytes);
    if (fault)
        input_fail(request, input, "%s", fault);
    return 0;
}

bool input_read(struct request *request, struct input *input, size_t largest) {
    if (input->bytes || input->fault.reason)
        return !input->fault.reason;
    int error = input->payload ? unpack(request, input, largest)
                               : read_whole(input->path, largest, &input->bytes, &input->size);
    if (error)
        input_fail(request, input, "%s", read_failure(request->arena, error, largest));
    return !input->fault.reason;
}

struct input *input_read_stream(struct request *request, const char *path) {
    struct stat status;
    if (strcmp(path, "-") != 0 &&
        (stat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        return NULL;
    struct input *input = input_new(request, path);
    input_read(request, input, SMEMFIX_LARGEST_INPUT);
    return input;
}

bool input_is_ptx(struct request *request, struct input *input) {
    return input_read(request, input, SMEMFIX_LARGEST_INPUT) &&
           sniff(input->bytes, input->size).is_ptx;
}

static const char *advice_for(struct request *request, const struct smf_ir *ir) {
    unsigned newest = 0;
    for (const unsigned *major = smf_llvm_majors; *major; major++)
        newest = smf_load_engine(request->folder, *major) ? *major : newest;
    if (!newest)
        return smf_format(
            request->arena,
            "; give smemfix its PTX, or use a build with LLVM, whose engines belong in %s",
            request->folder);
    if (ir->llvm_major > newest)
        return smf_format(request->arena,
                          "; it is from LLVM %u, which is newer than the LLVM %u here, so give "
                          "smemfix its PTX instead",
                          ir->llvm_major, newest);
    if (request->only_llvm)
        return smf_format(request->arena, "; --llvm=%u allows no other reader", request->only_llvm);
    if (ir->is_bitcode || ir->error.was_parsed)
        return "";
    return smf_format(request->arena, "; it is not valid LLVM IR, or is from an LLVM newer than %u",
                      newest);
}

static bool parse(struct request *request, struct input *input) {
    input->ir = smf_ir_identify(input->bytes, input->size);
    guard_start(input->name, input->size);
    bool is_read =
        smf_ir_read(&input->ir, &(struct smf_ir_reading){request->folder, request->only_llvm,
                                                         guard_fatal_error});
    guard_lift_limits();
    if (is_read)
        return true;

    const struct smf_read_error *error = &input->ir.error;
    /* The verifier goes on to print the values concerned, on lines of their own. */
    char *message = smf_format(request->arena, "%s", error->message);
    size_t length = strlen(message);
    while (length && message[length - 1] == '\n')
        message[--length] = '\0';
    for (char *newline = strchr(message, '\n'); newline; newline = strchr(newline, '\n'))
        *newline = ' ';
    input_fail(request, input, "%s%s%s",
               input->ir.is_bitcode && !error->was_parsed ? "cannot read this bitcode: " : "",
               message, advice_for(request, &input->ir));
    input->fault.line = error->line;
    input->fault.column = error->column;
    return false;
}

bool input_open(struct request *request, struct input *input) {
    if (!input_read(request, input, SMEMFIX_LARGEST_INPUT))
        return false;
    struct sniffed sniffed = sniff(input->bytes, input->size);
    if (sniffed.rejection) {
        input_fail(request, input, "%s", sniffed.rejection);
        return false;
    }
    input->is_ptx = sniffed.is_ptx;
    return input->is_ptx || parse(request, input);
}

const smemfix_report *input_accept(struct request *request, struct input *input,
                                   smemfix_status status, smemfix_report *report) {
    smf_arena_defer(request->arena, free_report, report);
    if (report_is_whole(status, report))
        return report;
    const smemfix_finding *fault = smemfix_report_finding(report, 0);
    if (!fault) {
        input_fail(request, input, "out of memory");
        return NULL;
    }
    input_fail(request, input, "%s%s", status == SMEMFIX_BAD_INPUT ? "malformed PTX: " : "",
               fault->message);
    if (!*fault->file) {
        input->fault.line = fault->line;
        input->fault.column = fault->column;
    }
    return NULL;
}

const smemfix_report *input_examine(struct request *request, struct input *input, bool repairs) {
    smemfix_report *report = NULL;
    smemfix_status status =
        input->is_ptx ? (repairs ? smemfix_ptx_fix : smemfix_ptx_check)(input->bytes, input->size,
                                                                        request->options, &report)
                      : (repairs ? input->ir.engine->fix : input->ir.engine->check)(
                            input->ir.module, request->options, &report);
    return input_accept(request, input, status, report);
}

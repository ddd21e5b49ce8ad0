#include "cli/cli.h"
#include "formats/writers.h"
#include "io/output.h"
#include "results/gate.h"
#include "survey/examine.h"

#include <stdlib.h>
#include <string.h>

struct bytes {
    const char *start;
    size_t size;
};

/* LLVM's printer knows neither the input's module name nor its line ends. */
static struct bytes restore_text_form(struct cli *cli, const char *input, struct bytes printed) {
    static const char header[] = "; ModuleID = ";
    size_t first_line = strcspn(input, "\n");
    bool uses_crlf = first_line && input[first_line - 1] == '\r';
    size_t header_size = strncmp(input, header, sizeof header - 1) == 0 ? first_line + 1 : 0;

    char *text = smf_alloc(cli->arena, header_size + printed.size * (uses_crlf ? 2 : 1) + 1, 1);
    memcpy(text, input, header_size);
    size_t size = header_size;
    for (size_t i = 0; i < printed.size; i++) {
        if (uses_crlf && printed.start[i] == '\n')
            text[size++] = '\r';
        text[size++] = printed.start[i];
    }
    return (struct bytes){text, size};
}

static void warn_of_dialect(struct cli *cli, const struct input *input) {
    const struct smf_ir *ir = &input->ir;
    unsigned major = ir->engine->llvm_major;
    if (cli->only_llvm || smf_ir_keeps_dialect(ir))
        return;
    if (ir->llvm_major > SMF_TYPED_POINTER_LLVM)
        say(cli->arena, input->name, "warning",
            "the input is from LLVM %u, which may not read the output of LLVM %u", ir->llvm_major,
            major);
    else
        say(cli->arena, input->name, "warning",
            "the input has typed pointers, but %s; the output is LLVM %u IR, which libNVVM "
            "refuses below compute_100",
            smf_load_engine(cli->folder, SMF_TYPED_POINTER_LLVM)
                ? "LLVM 7 cannot read it"
                : "smemfix was built without LLVM 7",
            major);
}

static struct bytes repaired(struct cli *cli, const struct input *input,
                             const smemfix_report *report) {
    struct bytes result = {input->bytes, input->size};
    if (!smemfix_report_changed(report))
        return result;
    if (input->is_ptx) {
        result.start = smemfix_report_ptx(report, &result.size);
        return result;
    }
    char *written = input->ir.engine->write(input->ir.module, input->ir.is_bitcode, &result.size);
    if (!written) {
        say(cli->arena, input->name, "error",
            "the repaired module fails LLVM's verifier, or memory ran out; nothing is written");
        return (struct bytes){0};
    }
    smf_arena_defer(cli->arena, free, written);
    result.start = written;
    warn_of_dialect(cli, input);
    return input->ir.is_bitcode ? result : restore_text_form(cli, input->ir.bytes, result);
}

int cli_fix(struct cli *cli) {
    struct request *request = cli_request(cli);
    struct input *input = input_new(request, cli->inputs.items[0]);
    const smemfix_report *report =
        input_open(request, input) ? input_examine(request, input, true) : NULL;
    if (!report) {
        struct results failed = examine_fault(request, input);
        write_unchecked(&failed, SMEMFIX_ERROR);
        return EXIT_UNUSABLE;
    }
    struct results results = examine_results(request, input, report);
    if (!gate_check_names(&cli->gate, &results)) {
        write_unchecked(&results, SMEMFIX_ERROR);
        return EXIT_UNUSABLE;
    }
    /* Before the input, and so its lines, can change. */
    gate_apply(&cli->gate, &results);
    struct bytes result = repaired(cli, input, report);
    if (!result.start || !output_write(cli->arena, cli->output, result.start, result.size))
        return EXIT_UNUSABLE;
    write_findings(&results, cli->style);
    return results_count(&results, SMEMFIX_ERROR) ? EXIT_ERRORS : EXIT_CLEAN;
}

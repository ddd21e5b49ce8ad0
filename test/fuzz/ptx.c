/* Whatever the text, the calls return; and what `fix` writes is PTX that needs no second fix. */
#include "smemfix.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = size ? (const char *)data : "";
    smemfix_options *options = smemfix_options_new();
    if (size % 2)
        smemfix_options_parse(options, "align=256 dynamic=tile keep=b");
    smemfix_report *report = NULL;
    smemfix_status status = smemfix_ptx_layout(text, size, options, &report);
    smemfix_report_free(report);
    if (smemfix_ptx_fix(text, size, options, &report) != status)
        abort();

    const char *fixed = smemfix_report_ptx(report, &size);
    smemfix_report *second = NULL;
    if (fixed && (smemfix_ptx_fix(fixed, size, options, &second) != SMEMFIX_OK ||
                  smemfix_report_changed(second)))
        abort();
    smemfix_report_free(second);
    smemfix_report_free(report);
    smemfix_options_free(options);
    return 0;
}

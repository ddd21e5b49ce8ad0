#include "cuda/checker/kernels.h"

#include "cuda/checker/reports.h"

#include <stdlib.h>
#include <string.h>

static status read_extra(char *parameters, size_t size, void **extra) {
    const void *buffer = NULL;
    const size_t *given = NULL;
    for (; (uintptr_t)extra[0] != EXTRA_END; extra += 2) {
        if ((uintptr_t)extra[0] == EXTRA_BUFFER)
            buffer = extra[1];
        else if ((uintptr_t)extra[0] == EXTRA_BUFFER_SIZE)
            given = extra[1];
        else
            return BAD_VALUE;
    }
    if (!buffer || !given)
        return size ? BAD_VALUE : SUCCESS;
    memcpy(parameters, buffer, *given < size ? *given : size);
    return SUCCESS;
}

status function_read_parameters(const struct function *function, char *parameters, void **arguments,
                                void **extra) {
    const struct smf_kernel_facts *facts = function->facts;
    if (extra)
        return arguments ? BAD_VALUE : read_extra(parameters, facts->parameter_bytes, extra);
    for (size_t i = 0; i < facts->parameter_count; i++) {
        if (!arguments || !arguments[i])
            return BAD_VALUE;
        memcpy(parameters + facts->parameters[i].offset, arguments[i], facts->parameters[i].size);
    }
    return SUCCESS;
}

void module_release(struct module *module) {
    for (struct function *each = module->functions; each; each = each->next) {
        reports_flush(each);
        free(each->shapes);
        each->shapes = NULL;
        each->shape_count = 0;
    }
    for (size_t i = 0; module->static_reports && i < module->code.count; i++)
        smemfix_report_free(module->static_reports[i]);
    free((void *)module->static_reports);
    module->static_reports = NULL;
    code_free(&module->code);
}

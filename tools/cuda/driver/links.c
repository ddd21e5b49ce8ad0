/* The driver's linker. It only gathers the PTX, which is linked when it is loaded. */
#include "cuda/checker/code.h"
#include "cuda/checker/reports.h"
#include "cuda/driver/state.h"

#include <errno.h>
#include <stdlib.h>

struct link {
    struct handle handle;
    struct code code;
    void *image;
};

status cuLinkCreate_v2(unsigned count, const enum jit_option *options, void **values,
                       struct link **link) {
    ENTER(NEEDS_CONTEXT);
    TRY(code_answer_options(count, options, values));
    return ANSWER(link, handle_new(LINK, sizeof **link, NULL));
}

static status check_input(const struct link *link, enum link_input input) {
    if (!handle_is(link, LINK))
        return BAD_HANDLE;
    return input > INPUT_FATBIN ? refuse("linking an object, an archive or NVVM IR") : SUCCESS;
}

status cuLinkAddData_v2(struct link *link, enum link_input input, const void *image, size_t size,
                        const char *name, unsigned count, const enum jit_option *options,
                        void **values) {
    ENTER(NEEDS_CONTEXT);
    TRY(check_input(link, input));
    TRY(code_answer_options(count, options, values));
    return code_add(&link->code, image, size, name && *name ? name : program_invocation_name);
}

status cuLinkAddFile_v2(struct link *link, enum link_input input, const char *path, unsigned count,
                        const enum jit_option *options, void **values) {
    ENTER(NEEDS_CONTEXT);
    TRY(check_input(link, input));
    TRY(code_answer_options(count, options, values));
    return code_add_file(&link->code, path);
}

status cuLinkComplete(struct link *link, void **image, size_t *size) {
    ENTER(NEEDS_CONTEXT);
    if (!handle_is(link, LINK))
        return BAD_HANDLE;
    size_t unwanted = 0;
    free(link->image);
    link->image = code_pack(&link->code, size ? size : &unwanted);
    return ANSWER(image, link->image);
}

status cuLinkDestroy(struct link *link) {
    ENTER(NEEDS_DEVICE);
    if (!handle_is(link, LINK))
        return BAD_HANDLE;
    code_free(&link->code);
    free(link->image);
    handle_free(link);
    return SUCCESS;
}

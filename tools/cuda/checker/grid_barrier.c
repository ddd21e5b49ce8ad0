/* The two functions of NVIDIA's device runtime by which numba's `cuda.cg.this_grid().sync()` works.
 * That library is machine code, so a module that calls them is linked with this PTX. Launches run
 * one at a time, and so can share its counters. */
#include "cuda/checker/code.h"

#include <string.h>

static const char grid_barrier[] =
    ".version 7.0\n"
    ".target sm_70\n"
    ".address_size 64\n"
    ".global .align 4 .u32 blocks_at_grid_barrier;\n"
    ".global .align 4 .u32 grid_barriers_passed;\n"
    ".visible .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) {\n"
    "    st.param.b64 [handle], 1;\n"
    "    ret;\n"
    "}\n"
    ".visible .func (.param .b32 error) cudaCGSynchronize(.param .b64 handle, .param .b32 flags) "
    "{\n"
    "    .reg .b32 %x, %y, %z, %passed, %now, %arrived;\n"
    "    .reg .pred %p;\n"
    "    barrier.sync 0;\n"
    "    mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %z, %tid.z;\n"
    "    or.b32 %x, %x, %y; or.b32 %x, %x, %z;\n"
    "    setp.ne.u32 %p, %x, 0;\n"
    "    @%p bra DONE;\n"
    "    mov.u32 %x, %nctaid.x; mov.u32 %y, %nctaid.y; mov.u32 %z, %nctaid.z;\n"
    "    mul.lo.u32 %x, %x, %y; mad.lo.s32 %x, %x, %z, -1;\n"
    "    ld.relaxed.gpu.global.u32 %passed, [grid_barriers_passed];\n"
    "    atom.acq_rel.gpu.global.inc.u32 %arrived, [blocks_at_grid_barrier], %x;\n"
    "    setp.eq.u32 %p, %arrived, %x;\n"
    "    @%p red.release.gpu.global.add.u32 [grid_barriers_passed], 1;\n"
    "WAIT:\n"
    "    ld.acquire.gpu.global.u32 %now, [grid_barriers_passed];\n"
    "    setp.eq.u32 %p, %now, %passed;\n"
    "    @%p bra WAIT;\n"
    "DONE:\n"
    "    barrier.sync 0;\n"
    "    st.param.b32 [error], 0;\n"
    "    ret;\n"
    "}\n";

status code_add_grid_barrier(struct code *code, const char *name) {
    for (size_t i = 0; i < code->count; i++)
        if (strstr(code->units[i].text, "cudaCGGetIntrinsicHandle"))
            return code_add(code, grid_barrier, sizeof grid_barrier, name);
    return SUCCESS;
}

/* NVVM intrinsics are mapped to the PTX that they become, and judged by the table of instructions.
 */
#include "llvm/flow/transfer.h"

#include <stdlib.h>
#include <string.h>

enum { NONE = -1 };

/* For each bracketed operand of the PTX instruction, and for its byte count, the argument that
 * supplies it. The first row whose prefix matches the name after "llvm.nvvm." counts. */
static const struct intrinsic_row {
    const char *prefix;
    const char *opcode; /* NULL where the name spells it */
    signed char addresses[3];
    signed char byte_count;
} rows[] = {
    {"mbarrier.", "mbarrier", {0, NONE, NONE}, NONE},
    {"cp.async.mbarrier.arrive", "cp.async.mbarrier.arrive", {0, NONE, NONE}, NONE},
    {"cp.async.ca.", "cp.async", {0, 1, NONE}, NONE},
    {"cp.async.cg.", "cp.async", {0, 1, NONE}, NONE},
    {"cp.async.bulk.tensor.g2s.", "cp.async.bulk.tensor", {0, NONE, 1}, NONE},
    {"cp.async.bulk.tensor.s2g.", "cp.async.bulk.tensor", {NONE, 0, NONE}, NONE},
    {"cp.async.bulk.tensor.reduce.", "cp.reduce.async.bulk.tensor", {NONE, 0, NONE}, NONE},
    {"cp.async.bulk.global.to.shared.", "cp.async.bulk", {0, 2, 1}, 3},
    {"cp.async.bulk.shared.cta.to.cluster", "cp.async.bulk", {0, 2, 1}, 3},
    {"cp.async.bulk.shared.cta.to.global", "cp.async.bulk", {0, 1, NONE}, 2},
    {"ldmatrix.", "ldmatrix", {0, NONE, NONE}, NONE},
    {"stmatrix.", "stmatrix", {0, NONE, NONE}, NONE},
    {"st.bulk", "st.bulk", {0, NONE, NONE}, 1},
    {"tcgen05.alloc.", "tcgen05.alloc", {0, NONE, NONE}, NONE},
    {"tcgen05.commit.", "tcgen05.commit", {0, NONE, NONE}, NONE},
    {"clusterlaunchcontrol.try_cancel.", "clusterlaunchcontrol.try_cancel", {0, 1, NONE}, NONE},
    {"tensormap.replace.", "tensormap.replace", {0, NONE, NONE}, NONE},
    {"prefetch", "prefetch", {0, NONE, NONE}, NONE},
    {"wmma.", NULL, {0, NONE, NONE}, NONE},
};

/* Each gives back its first argument, as far as offsets go. */
static const char *const conversions[] = {"llvm.nvvm.ptr.",
                                          "llvm.nvvm.mapa",
                                          "llvm.launder.invariant.group",
                                          "llvm.strip.invariant.group",
                                          "llvm.ptr.annotation",
                                          "llvm.ssa.copy",
                                          "llvm.threadlocal.address",
                                          "__nv_cvta_generic_to_shared_impl",
                                          "__nv_cvta_shared_to_generic_impl",
                                          "__nvvm_get_smem_pointer",
                                          "__nv_cluster_map_shared_rank_impl",
                                          NULL};

static const char *const bystanders[] = {"llvm.lifetime.",
                                         "llvm.invariant.",
                                         "llvm.dbg.",
                                         "llvm.objectsize",
                                         "llvm.is.constant",
                                         "llvm.var.annotation",
                                         "llvm.fake.use",
                                         "llvm.prefetch",
                                         "llvm.nvvm.isspacep.",
                                         "llvm.nvvm.getctarank",
                                         "__nv_isShared_impl",
                                         "__nv_isGlobal_impl",
                                         NULL};

static const char *const memory_intrinsics[] = {"llvm.memcpy", "llvm.memmove", "llvm.memset", NULL};

static uint64_t byte_count(const struct smf_step *step, const struct intrinsic_row *row,
                           const char *name) {
    static const char before_size[] = ".shared.global.";
    const char *size = strstr(name, before_size);
    if (size)
        return strtoul(size + sizeof before_size - 1, NULL, 10);
    if (row->byte_count == NONE || (unsigned)row->byte_count >= LLVMGetNumArgOperands(step->user))
        return 0;
    struct smf_offset count = smf_integer_of(&step->flow->integers,
                                             LLVMGetOperand(step->user, (unsigned)row->byte_count));
    return smf_offset_is_exact(count) && count.constant > 0 ? (uint64_t)count.constant : 0;
}

/* "wmma.m16n16k16.load.a.row.f16.p3" has the opcode's parts in another order. */
static const char *wmma_opcode(struct smf_arena *arena, const char *name) {
    return smf_format(arena, "wmma.%s%s", strstr(name, ".load.") ? "load" : "store",
                      strchr(name, '.'));
}

static struct smf_traced_access table_access(const struct smf_step *step, const char *name) {
    for (const struct intrinsic_row *row = rows; row != rows + SMF_COUNT(rows); row++) {
        if (!smf_starts_with(name, row->prefix))
            continue;
        for (unsigned index = 0; index < SMF_COUNT(row->addresses); index++) {
            if (row->addresses[index] != (int)step->operand)
                continue;
            const char *opcode = row->opcode ? row->opcode : wmma_opcode(step->flow->arena, name);
            struct smf_form form = smf_form_decode((struct smf_spelling){opcode, strlen(opcode)});
            return smf_access_of(smf_form_demand(&form, index, byte_count(step, row, name)));
        }
        break;
    }
    return (struct smf_traced_access){.need = 1, .effects = SMF_ESCAPES};
}

static bool record_descriptor(const struct smf_step *step, const char *name) {
    struct smf_form form = smf_form_decode((struct smf_spelling){name, strlen(name)});
    return smf_record_descriptor(step->flow, step->fact, step->user, &form,
                                 step->fact->carried.shape->encoding);
}

static void transfer_nvvm(const struct smf_step *step, const char *name) {
    const struct smf_pointer_shape *shape = step->fact->carried.shape;
    if (smf_is_plain_address(shape) && smf_starts_with(name, "atomic."))
        smf_transfer_atomic(step);
    else if (smf_starts_with(name, "shfl.sync.") && step->operand == 1 &&
             LLVMTypeOf(step->user) == LLVMTypeOf(step->fact->place.value))
        smf_carry(step->flow, step->user, step->fact->carried); /* another thread's copy of it */
    else if (smf_is_plain_address(shape))
        smf_record_access(step->flow, step->fact, step->user, table_access(step, name));
    else if (!record_descriptor(step, name))
        smf_step_escapes(step);
}

void smf_transfer_intrinsic(const struct smf_step *step, const char *name) {
    static const char nvvm[] = "llvm.nvvm.";
    struct smf_carried carried = step->fact->carried;
    if (smf_starts_with_any(name, bystanders))
        return;
    if (smf_starts_with_any(name, memory_intrinsics)) {
        smf_transfer_memory_intrinsic(step, name);
    } else if (step->operand == 0 && smf_starts_with_any(name, conversions)) {
        smf_carry(step->flow, step->user, carried);
    } else if (step->operand == 0 && smf_starts_with(name, "llvm.ptrmask") &&
               smf_is_plain_address(carried.shape)) {
        smf_transfer_arithmetic(step, SMF_INT_AND);
    } else if (smf_starts_with(name, nvvm)) {
        transfer_nvvm(step, name + sizeof nvvm - 1);
    } else {
        smf_step_escapes(step);
    }
}

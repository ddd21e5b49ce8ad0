#include "isa/table.h"

#include <string.h>

enum { R = 1, W = 2, RW = R | W };

#define MBARRIER {SMF_FIXED, RW, 8, 8}
#define UNTOUCHED {SMF_UNTOUCHED, 0, 0, 0}
#define INTEGER(name, does)                                                                        \
    {.opcode = (name), .action = SMF_DO_INTEGER, .operation = SMF_INT_##does}
#define PLAIN(name, does) {.opcode = (name), .action = SMF_DO_##does}
#define MEMORY(name, does, ...)                                                                    \
    {                                                                                              \
        .opcode = (name), .action = SMF_DO_##does, .operands = { __VA_ARGS__ }                     \
    }
#define DESCRIBED(name, does) {.opcode = (name), .action = SMF_DO_##does, .takes_descriptors = true}

/* From the PTX ISA's instruction pages, except TMA's 128, which is in the CUDA programming guide.
 * The first row that matches counts. */
static const struct smf_table_row rows[] = {
    INTEGER("add", ADD),
    INTEGER("sub", SUB),
    INTEGER("mul", MUL),
    INTEGER("mad", MUL),
    INTEGER("fma", MUL),
    INTEGER("and", AND),
    INTEGER("or", OR),
    INTEGER("xor", XOR),
    INTEGER("shl", SHL),
    INTEGER("shr", SHR),
    INTEGER("not", NOT),
    INTEGER("neg", NEG),
    INTEGER("abs", ABS),
    INTEGER("min", MIN),
    INTEGER("max", MAX),
    INTEGER("div", DIV),
    INTEGER("rem", REM),
    INTEGER("bfe", BFE),
    INTEGER("bfi", BFI),
    INTEGER("prmt", PRMT),
    INTEGER("lop3", LOP3),
    INTEGER("popc", POPC),
    INTEGER("clz", CLZ),
    INTEGER("bfind.shiftamt", BFIND_SHIFT),
    INTEGER("bfind", BFIND),
    INTEGER("brev", BREV),
    INTEGER("cnot", CNOT),
    INTEGER("mul24", MUL24),
    INTEGER("mad24", MUL24),
    INTEGER("sad", SAD),
    INTEGER("shf.l", FUNNEL_LEFT),
    INTEGER("shf.r", FUNNEL_RIGHT),
    INTEGER("bmsk", BMSK),
    INTEGER("szext", SZEXT),
    INTEGER("vshl.u32.u32.u32.clamp.add", SHL_ADD),
    INTEGER("vshr.u32.u32.u32.clamp.add", SHR_ADD),
    PLAIN("mov", MOVE),
    PLAIN("cvt", CONVERT),
    PLAIN("setp", COMPARE),
    PLAIN("set", COMPARE),
    PLAIN("selp", SELECT),
    PLAIN("cvta", CONVERT_ADDRESS),
    PLAIN("isspacep", TEST_ADDRESS),
    PLAIN("mapa", MAP_ADDRESS),
    PLAIN("getctarank", RANK_OF_ADDRESS),
    PLAIN("bra", BRANCH),
    PLAIN("brx", BRANCH_INDEXED),
    PLAIN("call", CALL),
    PLAIN("ret", RETURN),
    PLAIN("exit", EXIT),
    PLAIN("trap", TRAP),
    PLAIN("brkpt", TRAP),
    PLAIN("activemask", ACTIVE_MASK),
    PLAIN("shfl", SHUFFLE),
    PLAIN("vote", VOTE),
    PLAIN("match", MATCH),
    PLAIN("redux", REDUCE),
    PLAIN("elect", ELECT),
    PLAIN("mma", MATRIX),
    PLAIN("wmma.mma", MATRIX),
    PLAIN("movmatrix", MATRIX),
    PLAIN("bar.warp", WARP_BARRIER),
    PLAIN("barrier.cluster", CLUSTER_BARRIER),
    PLAIN("bar", BARRIER),
    PLAIN("barrier", BARRIER),
    PLAIN("fence", FENCE),
    PLAIN("membar", FENCE),
    MEMORY("ld", LOAD, {SMF_TYPED, R, 0, 0}),
    MEMORY("ldu", LOAD, UNTOUCHED),
    MEMORY("st.async", ASYNC_STORE, {SMF_TYPED, W, 0, 0}, MBARRIER),
    MEMORY("st.bulk", ASYNC_STORE, {SMF_COUNTED, W, 8, 0}),
    MEMORY("st", STORE, {SMF_TYPED, W, 0, 0}),
    MEMORY("atom", ATOMIC, {SMF_TYPED, RW, 0, 0}),
    MEMORY("red.async", ASYNC_STORE, {SMF_TYPED, RW, 0, 0}, MBARRIER),
    MEMORY("red", ATOMIC, {SMF_TYPED, RW, 0, 0}),
    MEMORY("mbarrier", MBARRIER, MBARRIER),
    MEMORY("ldmatrix", LOAD_MATRIX, {SMF_FIXED, R, 16, 16}),
    MEMORY("stmatrix", STORE_MATRIX, {SMF_FIXED, W, 16, 16}),
    MEMORY("wmma.load", MOVE_FRAGMENT, {SMF_FRAGMENT, R, 0, 0}),
    MEMORY("wmma.store", MOVE_FRAGMENT, {SMF_FRAGMENT, W, 0, 0}),
    PLAIN("cp.async.commit_group", ASYNC_GROUP),
    PLAIN("cp.async.wait_group", ASYNC_GROUP),
    PLAIN("cp.async.wait_all", ASYNC_GROUP),
    PLAIN("cp.async.bulk.commit_group", ASYNC_GROUP),
    PLAIN("cp.async.bulk.wait_group", ASYNC_GROUP),
    MEMORY("cp.async.mbarrier.arrive", ASYNC_ARRIVE, MBARRIER),
    MEMORY("cp.async.bulk.prefetch", NOTHING, UNTOUCHED),
    MEMORY("cp.async.bulk.tensor", TENSOR_COPY, {SMF_FIXED, W, 128, 0}, {SMF_FIXED, R, 128, 0},
           MBARRIER),
    MEMORY("cp.async.bulk", BULK_COPY, {SMF_COUNTED, W, 16, 0}, {SMF_COUNTED, R, 16, 0}, MBARRIER),
    MEMORY("cp.async", ASYNC_COPY, {SMF_COPIED, W, 0, 0}, UNTOUCHED),
    MEMORY("cp.reduce.async.bulk.tensor", TENSOR_COPY, UNTOUCHED, {SMF_FIXED, R, 128, 0}),
    MEMORY("cp.reduce.async.bulk", BULK_COPY, {SMF_COUNTED, RW, 16, 0}, {SMF_COUNTED, R, 16, 0},
           MBARRIER),
    MEMORY("multimem.cp.async.bulk", BULK_COPY, UNTOUCHED, {SMF_COUNTED, R, 16, 0}),
    MEMORY("multimem.cp.reduce.async.bulk", BULK_COPY, UNTOUCHED, {SMF_COUNTED, R, 16, 0}),
    MEMORY("tensormap.replace", TENSOR_MAP, {SMF_FIXED, RW, 128, 128}),
    MEMORY("tensormap.cp_fenceproxy", TENSOR_MAP, UNTOUCHED, {SMF_FIXED, R, 128, 128}),
    DESCRIBED("wgmma.mma_async", WGMMA),
    PLAIN("wgmma.fence", NOTHING),
    PLAIN("wgmma", ASYNC_GROUP),
    DESCRIBED("tcgen05.mma", TCGEN05),
    DESCRIBED("tcgen05.cp", TCGEN05),
    MEMORY("tcgen05.alloc", TCGEN05, {SMF_FIXED, W, 4, 4}),
    MEMORY("tcgen05.commit", TCGEN05, MBARRIER),
    MEMORY("tcgen05.ld", TCGEN05, UNTOUCHED),
    MEMORY("tcgen05.st", TCGEN05, UNTOUCHED),
    MEMORY("tcgen05.shift", TCGEN05, UNTOUCHED),
    MEMORY("tcgen05.dealloc", TCGEN05, UNTOUCHED),
    MEMORY("tcgen05", TCGEN05, UNTOUCHED),
    MEMORY("clusterlaunchcontrol.try_cancel", CANCEL_CLUSTER, {SMF_FIXED, W, 16, 16}, MBARRIER),
    PLAIN("clusterlaunchcontrol.query_cancel", OPAQUE),
};

/* Each of these stands for all the instructions that it lists. */
static const struct smf_table_row groups[] = {
    PLAIN("addc subc madc slct fns dp4a dp2a testp copysign rcp sqrt rsqrt sin cos lg2 ex2 tanh "
          "vadd vsub vabsdiff vmin vmax vshl vshr vmad vset vadd2 vsub2 vavrg2 vabsdiff2 vmin2 "
          "vmax2 vset2 vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4 createpolicy istypep",
          OPAQUE),
    MEMORY("tex tld4 txq suld suq multimem", FETCH, UNTOUCHED, UNTOUCHED),
    MEMORY("prefetch prefetchu applypriority discard sust sured nanosleep pmevent setmaxnreg "
           "griddepcontrol",
           NOTHING, UNTOUCHED),
};

static bool is_listed(struct smf_spelling spelling, const char *list) {
    const char *dot = memchr(spelling.text, '.', spelling.length);
    size_t length = dot ? (size_t)(dot - spelling.text) : spelling.length;
    for (; *list; list += strcspn(list, " "), list += *list == ' ')
        if (strcspn(list, " ") == length && memcmp(list, spelling.text, length) == 0)
            return true;
    return false;
}

const struct smf_table_row *smf_table_find(struct smf_spelling spelling) {
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (smf_spelling_is(spelling, rows[i].opcode))
            return &rows[i];
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        if (is_listed(spelling, groups[i].opcode))
            return &groups[i];
    return NULL;
}

static uint64_t fragment_bytes(const struct smf_form *form) {
    enum { BITS_IN_A_BYTE_OF_EACH_THREAD = 8 * 32, HALF_OPERAND_BYTES = 32 };
    bool is_a = smf_spelling_has(form->spelling, "a");
    bool is_b = smf_spelling_has(form->spelling, "b");
    if ((is_a || is_b) && smf_spelling_has(form->spelling, "f16"))
        return HALF_OPERAND_BYTES;
    uint64_t elements = (uint64_t)(is_b ? form->k : form->m) * (is_a ? form->k : form->n);
    return elements * form->type.bits / BITS_IN_A_BYTE_OF_EACH_THREAD;
}

struct smf_demand smf_form_demand(const struct smf_form *form, unsigned index,
                                  uint64_t byte_count) {
    enum { LARGEST_ALIGN = 4096 };
    const struct smf_table_row *row = form->row;
    if (!row || index > 2 || row->operands[index].extent == SMF_ABSENT)
        return (struct smf_demand){.align = 1};

    struct smf_table_operand operand = row->operands[index];
    struct smf_demand demand = {.name = row->opcode,
                                .size = operand.size,
                                .reads = operand.effects & R,
                                .writes = operand.effects & W,
                                .is_advisory = operand.extent == SMF_FRAGMENT};
    uint64_t align = operand.align;
    if (operand.extent == SMF_TYPED)
        align = demand.size = (uint64_t)form->count * form->type.bits / 8;
    else if (operand.extent == SMF_COPIED)
        align = demand.size = byte_count;
    else if (operand.extent == SMF_COUNTED)
        demand.size = byte_count;
    else if (operand.extent == SMF_FRAGMENT)
        align = fragment_bytes(form);
    demand.align = align ? 1U << __builtin_ctzll(align | LARGEST_ALIGN) : 1;
    return demand;
}

bool smf_form_takes_descriptors(const struct smf_form *form) {
    return form->row && form->row->takes_descriptors;
}

const char *smf_form_name(const struct smf_form *form) {
    return form->row->opcode;
}

#include "llvm/flow/certainty.h"

#include "model/paths.h"
#include "llvm/flow/arithmetic.h"

#include <string.h>

/* Below this many calls, a function is taken to end threads. */
enum { DEEPEST_CALL = 32, DEEPEST_CONDITION = 8 };

struct swept_block {
    size_t position;
    uint8_t certainty;
};

static bool may_end_thread(struct smf_certainties *known, LLVMValueRef instruction, unsigned depth);

static bool has_ending(struct smf_certainties *known, LLVMValueRef function, unsigned depth) {
    static const bool answers[] = {false, true};
    const bool *answer = smf_map_get(&known->may_end, function);
    if (answer || depth == DEEPEST_CALL)
        return !answer || *answer;
    *smf_map_slot(known->integers->arena, &known->may_end, function) = (void *)&answers[true];
    SMF_EACH_INSTRUCTION (instruction, function)
        if (may_end_thread(known, instruction, depth + 1))
            return true;
    *smf_map_slot(known->integers->arena, &known->may_end, function) = (void *)&answers[false];
    return false;
}

/* The IR may go on after it, as after CUDA's __trap(). A false assumption ends all claims too. */
static bool may_end_thread(struct smf_certainties *known, LLVMValueRef instruction,
                           unsigned depth) {
    static const char *const endings[] = {"llvm.trap",      "llvm.debugtrap", "llvm.ubsantrap",
                                          "llvm.nvvm.exit", "llvm.assume",    NULL};
    static const char *const harmless[] = {"llvm.", "__nv", "vprintf", NULL};
    if (!LLVMIsACallInst(instruction))
        return LLVMIsAUnreachableInst(instruction) != NULL;
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(instruction))) {
        size_t length = 0;
        const char *text = smf_llvm_inline_asm_text(LLVMGetCalledValue(instruction), &length);
        text = smf_copy_text(known->integers->arena, text, length);
        return strstr(text, "trap") || strstr(text, "exit") || strstr(text, "brkpt") ||
               strstr(text, "ret;") || strstr(text, "call");
    }
    LLVMValueRef callee = smf_callee_with_body(instruction);
    const char *name = callee ? NULL : smf_callee_name(instruction);
    return callee ? has_ending(known, callee, depth)
                  : smf_starts_with_any(name, endings) || !smf_starts_with_any(name, harmless);
}

/* Unknown, where the branch has no condition. */
static struct smf_offset condition_of(struct smf_certainties *known, LLVMValueRef last) {
    if (LLVMIsASwitchInst(last))
        return smf_integer_of(known->integers, LLVMGetOperand(last, 0));
    return LLVMIsABranchInst(last) && LLVMIsConditional(last)
               ? smf_integer_of(known->integers, LLVMGetCondition(last))
               : smf_offset_unknown(SMF_FROM_DATA);
}

/* Every launch has a first thread. No merge is followed, so the value is the same each time. */
static struct smf_offset in_first_thread(struct smf_certainties *known, LLVMValueRef value,
                                         unsigned depth) {
    static const char *const indices[] = {"llvm.nvvm.read.ptx.sreg.tid.",
                                          "llvm.nvvm.read.ptx.sreg.ctaid.",
                                          "llvm.nvvm.read.ptx.sreg.laneid", NULL};
    struct smf_offset in_any = smf_integer_of(known->integers, value);
    LLVMOpcode opcode = smf_opcode_of(value);
    if (smf_offset_is_exact(in_any) || !depth)
        return in_any;
    if (opcode == LLVMCall && smf_starts_with_any(smf_callee_name(value), indices))
        return smf_offset_exact(0);
    const struct smf_definition *copy =
        opcode == LLVMLoad ? smf_slot_definition(known->integers->slots, value) : NULL;
    if (copy && copy->stored)
        return in_first_thread(known, copy->stored, depth - 1);
    if (!smf_is_arithmetic(opcode))
        return in_any;
    struct smf_offset a = in_first_thread(known, LLVMGetOperand(value, 0), depth - 1);
    if (!smf_offset_is_exact(a))
        return in_any;
    return smf_compute(value, a,
                       LLVMGetNumOperands(value) > 1
                           ? in_first_thread(known, LLVMGetOperand(value, 1), depth - 1)
                           : a);
}

static bool may_go(LLVMValueRef last, struct smf_offset condition, unsigned successor) {
    return !smf_offset_is_exact(condition) || LLVMIsASwitchInst(last) ||
           successor == !condition.constant;
}

static void find_live_blocks(struct smf_certainties *known, LLVMValueRef function) {
    struct smf_arena *arena = known->integers->arena;
    SMF_VECTOR(LLVMBasicBlockRef) pending = {0};
    for (LLVMBasicBlockRef block = LLVMGetEntryBasicBlock(function); block;
         block = pending.count ? pending.items[--pending.count] : NULL) {
        if (smf_map_get(&known->blocks, block))
            continue;
        *smf_map_slot(arena, &known->blocks, block) = SMF_NEW(arena, struct swept_block);
        LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
        struct smf_offset condition = condition_of(known, last);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++)
            if (may_go(last, condition, i))
                SMF_PUSH(arena, pending, LLVMGetSuccessor(last, i));
    }
}

/* An assertion offers no other way to do the work, so it excuses nothing. */
static void leave_block(struct smf_certainties *known, LLVMValueRef last, uint8_t certainty,
                        struct smf_paths *paths) {
    struct smf_offset condition = condition_of(known, last);
    bool tests_address = condition.step[SMF_FROM_ADDRESS];
    if (certainty == SMF_CERTAIN && !tests_address && LLVMIsABranchInst(last) &&
        LLVMIsConditional(last))
        condition = in_first_thread(known, LLVMGetCondition(last), DEEPEST_CONDITION);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++)
        tests_address &=
            !LLVMIsAUnreachableInst(LLVMGetBasicBlockTerminator(LLVMGetSuccessor(last, i)));
    for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++) {
        const struct swept_block *target = smf_map_get(&known->blocks, LLVMGetSuccessor(last, i));
        if (may_go(last, condition, i))
            smf_paths_jump(paths, target->position, tests_address ? SMF_SELF_TESTED : certainty);
    }
    if (LLVMIsAReturnInst(last))
        smf_paths_jump(paths, SMF_PATHS_END, certainty);
}

static void sweep(struct smf_certainties *known, LLVMValueRef function) {
    find_live_blocks(known, function);
    size_t count = 0;
    for (LLVMBasicBlockRef each = LLVMGetFirstBasicBlock(function); each;
         each = LLVMGetNextBasicBlock(each)) {
        struct swept_block *block = smf_map_get(&known->blocks, each);
        if (block)
            block->position = count++;
    }
    struct smf_paths paths = {0};
    for (LLVMBasicBlockRef each = LLVMGetFirstBasicBlock(function); each;
         each = LLVMGetNextBasicBlock(each)) {
        struct swept_block *block = smf_map_get(&known->blocks, each);
        if (!block)
            continue;
        block->certainty = smf_paths_at(&paths, block->position);
        LLVMValueRef next =
            paths.until[SMF_POSSIBLE] == SMF_PATHS_END ? NULL : LLVMGetFirstInstruction(each);
        while (next && !may_end_thread(known, next, 0))
            next = LLVMGetNextInstruction(next);
        if (next)
            smf_paths_jump(&paths, SMF_PATHS_END, SMF_POSSIBLE);
        while (next && (next = LLVMGetNextInstruction(next)))
            smf_map_mark(known->integers->arena, &known->after_ending, next);
        leave_block(known, LLVMGetBasicBlockTerminator(each), block->certainty, &paths);
    }
}

uint8_t smf_certainty_of(struct smf_certainties *known, LLVMValueRef instruction) {
    LLVMValueRef function = smf_function_of(instruction);
    if (!smf_map_get(&known->blocks, LLVMGetEntryBasicBlock(function)))
        sweep(known, function);
    const struct swept_block *block =
        smf_map_get(&known->blocks, LLVMGetInstructionParent(instruction));
    if (!block)
        return SMF_NEVER;
    return smf_less_certain(block->certainty, smf_map_get(&known->after_ending, instruction)
                                                  ? SMF_POSSIBLE
                                                  : SMF_CERTAIN);
}

void smf_find_sure_callers(struct smf_certainties *known, struct smf_function *function) {
    const struct smf_module *module = known->integers->module;
    struct smf_arena *arena = known->integers->arena;
    smf_functions pending = {0};
    for (struct smf_function *callee = function; callee;
         callee = pending.count ? pending.items[--pending.count] : NULL) {
        if (callee->is_kernel || !smf_map_mark(arena, &known->has_callers, callee))
            continue;
        bool address_taken = false;
        smf_values calls = smf_calls_of(arena, callee->origin, &address_taken);
        SMF_EACH (call, calls) {
            struct smf_function *caller = smf_map_get(&module->nodes, smf_function_of(*call));
            if (!caller || smf_certainty_of(known, *call) != SMF_CERTAIN)
                continue;
            SMF_PUSH(module->unit.arena, caller->sure_callees, callee);
            SMF_PUSH(arena, pending, caller);
        }
    }
}

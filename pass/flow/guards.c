#include "flow/guards.h"

static LLVMBasicBlockRef chosen_successor(LLVMValueRef branch, int64_t condition) {
    return LLVMGetSuccessor(branch, condition ? 0 : 1);
}

/* An assertion offers no other way to do the work. */
static bool is_assertion(LLVMValueRef branch, LLVMBasicBlockRef to) {
    LLVMBasicBlockRef other = LLVMGetSuccessor(branch, LLVMGetSuccessor(branch, 0) == to);
    return LLVMIsAUnreachableInst(LLVMGetBasicBlockTerminator(other));
}

static uint8_t doubts_of_edge(struct smf_guards *guards, LLVMValueRef branch,
                              LLVMBasicBlockRef to) {
    bool is_switch = LLVMIsASwitchInst(branch);
    struct smf_integer condition = smf_integer_of(
        guards->integers, is_switch ? LLVMGetOperand(branch, 0) : LLVMGetCondition(branch));
    if (smf_offset_is_exact(condition.value)) {
        if (is_switch)
            return SMF_MAY_NOT_HAPPEN;
        return chosen_successor(branch, condition.value.constant) == to ? 0 : SMF_NEVER_RUNS;
    }
    if (!is_switch && is_assertion(branch, to))
        return 0;
    uint8_t doubts = SMF_CONDITIONAL;
    if (condition.traits & SMF_OF_ADDRESS_BITS)
        doubts |= SMF_ADDRESS_TESTED;
    if (condition.traits & SMF_OF_LAUNCH_BITS)
        doubts |= SMF_LAUNCH_TESTED;
    if (condition.traits & (SMF_OF_HIDDEN_CONSTANT | SMF_OF_ADDRESS))
        doubts |= SMF_MAY_NOT_HAPPEN;
    return doubts;
}

static bool is_conditional(LLVMValueRef user) {
    return LLVMIsASwitchInst(user) || (LLVMIsABranchInst(user) && LLVMIsConditional(user));
}

/* A block that is also entered unconditionally is where branches meet again, or a loop's head. */
static uint8_t doubts_of_entering(struct smf_guards *guards, LLVMBasicBlockRef block) {
    LLVMValueRef label = LLVMBasicBlockAsValue(block);
    SMF_EACH_USE (use, label)
        if (!is_conditional(LLVMGetUser(use)))
            return 0;
    uint8_t doubts = 0;
    uint8_t dead = SMF_NEVER_RUNS;
    SMF_EACH_USE (use, label) {
        uint8_t edge = doubts_of_edge(guards, LLVMGetUser(use), block);
        doubts |= edge & (uint8_t)~SMF_NEVER_RUNS;
        dead &= edge;
    }
    return doubts | dead;
}

static struct smf_dominators *dominators_of(struct smf_guards *guards, LLVMValueRef function) {
    struct smf_arena *arena = guards->integers->arena;
    void **slot = smf_map_slot(arena, &guards->dominators, function);
    if (!*slot) {
        *slot = smf_llvm_dominators_new(function);
        smf_arena_defer(arena, smf_llvm_dominators_free, *slot);
    }
    return *slot;
}

static LLVMBasicBlockRef dominator_of(struct smf_guards *guards, LLVMBasicBlockRef block) {
    return smf_llvm_immediate_dominator(dominators_of(guards, LLVMGetBasicBlockParent(block)),
                                        block);
}

uint8_t smf_doubts_at(struct smf_guards *guards, LLVMValueRef instruction) {
    struct smf_arena *arena = guards->integers->arena;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(block));

    uint8_t doubts = 0;
    for (; block != entry; block = dominator_of(guards, block)) {
        const uint8_t *known = block ? smf_map_get(&guards->blocks, block) : NULL;
        if (known || !block) {
            doubts = known ? *known : SMF_NEVER_RUNS;
            break;
        }
        SMF_PUSH(arena, guards->chain, block);
    }
    while (guards->chain.count) {
        block = guards->chain.items[--guards->chain.count];
        doubts |= doubts_of_entering(guards, block);
        uint8_t *known = SMF_NEW(arena, uint8_t);
        *known = doubts;
        *smf_map_slot(arena, &guards->blocks, block) = known;
    }
    return doubts;
}

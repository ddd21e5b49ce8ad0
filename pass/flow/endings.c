#include "flow/endings.h"

#include "ir/assembly.h"

struct search {
    struct smf_arena *arena;
    struct smf_map after;
    SMF_VECTOR(LLVMBasicBlockRef) blocks;
};

static void mark_what_follows(struct search *search, LLVMValueRef ending) {
    for (LLVMValueRef next = LLVMGetNextInstruction(ending); next;
         next = LLVMGetNextInstruction(next))
        if (!smf_map_mark(search->arena, &search->after, next))
            return;
    SMF_PUSH(search->arena, search->blocks, LLVMGetInstructionParent(ending));
    while (search->blocks.count) {
        LLVMValueRef last =
            LLVMGetBasicBlockTerminator(search->blocks.items[--search->blocks.count]);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(last); i++)
            if (smf_map_mark(search->arena, &search->after, LLVMGetSuccessor(last, i)))
                SMF_PUSH(search->arena, search->blocks, LLVMGetSuccessor(last, i));
    }
}

static void add_calls(struct smf_arena *arena, smf_values *endings, LLVMValueRef function) {
    bool address_taken = false;
    smf_values calls = smf_calls_of(arena, function, &address_taken);
    SMF_EACH (call, calls)
        SMF_PUSH(arena, *endings, *call);
}

struct smf_map smf_find_after_endings(struct smf_arena *arena, struct smf_module *module) {
    smf_values endings = {0};
    const struct smf_assembly *assembly = smf_module_assembly(module);
    SMF_EACH (call, assembly->endings)
        SMF_PUSH(arena, endings, *call);
    LLVMValueRef exit = LLVMGetNamedFunction(module->llvm, "llvm.nvvm.exit");
    if (exit)
        add_calls(arena, &endings, exit);

    struct search search = {.arena = arena};
    struct smf_map functions = {0};
    while (endings.count) {
        LLVMValueRef ending = endings.items[--endings.count];
        mark_what_follows(&search, ending);
        if (smf_map_mark(arena, &functions, smf_function_of(ending)))
            add_calls(arena, &endings, smf_function_of(ending));
    }
    return search.after;
}

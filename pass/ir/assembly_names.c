#include "ir/assembly_names.h"

#include "ir/values.h"
#include "ptx/lexer.h"

static void add_words(struct smf_module *module, const char *text, size_t length) {
    struct smf_lexer lexer;
    for (smf_lexer_start(&lexer, length ? text : "", length); lexer.kind != SMF_TOKEN_END;
         smf_lexer_next(&lexer))
        if (lexer.kind == SMF_TOKEN_NAME)
            *smf_names_slot(module->unit.arena, module->assembly_names, lexer.token.start,
                            lexer.token.length) = module;
}

static void collect(struct smf_module *module) {
    module->assembly_names = SMF_NEW(module->unit.arena, struct smf_names);
    size_t length = 0;
    const char *text = LLVMGetModuleInlineAsm(module->llvm, &length);
    add_words(module, text, length);

    struct smf_map seen = {0};
    for (LLVMValueRef function = LLVMGetFirstFunction(module->llvm); function;
         function = LLVMGetNextFunction(function)) {
        SMF_EACH_INSTRUCTION (instruction, function) {
            LLVMValueRef assembly = LLVMIsACallInst(instruction)
                                        ? LLVMIsAInlineAsm(LLVMGetCalledValue(instruction))
                                        : NULL;
            if (assembly && smf_map_mark(module->unit.arena, &seen, assembly)) {
                text = smf_llvm_inline_asm_text(assembly, &length);
                add_words(module, text, length);
            }
        }
    }
}

bool smf_ir_is_named_in_assembly(struct smf_unit *unit, const struct smf_variable *variable) {
    struct smf_module *module = (struct smf_module *)unit;
    if (!module->assembly_names)
        collect(module);
    return smf_names_get(module->assembly_names, variable->name, strlen(variable->name)) != NULL;
}

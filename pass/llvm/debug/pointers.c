/* Gives the pointers in each local variable and parameter the class of what they hold. */
#include "llvm/debug/holdings.h"
#include "llvm/debug/repairs.h"

/* Inlined copies share one variable, so it is judged by all of their records. */
struct variable {
    LLVMMetadataRef node;
    LLVMValueRef function;
    const smf_pointer_members *members;
    uint8_t *held;
};

static bool report(struct smf_debug *debug, const struct variable *variable,
                   const struct smf_pointer_member *member, bool holds_shared) {
    struct smf_unit *unit = &debug->module->unit;
    struct smf_debug_node fields = smf_llvm_debug_node(variable->node);
    const char *name = smf_debug_name(debug, fields);
    struct smf_finding finding = {.severity = SMEMFIX_WARNING,
                                  .symbol = name,
                                  .at = variable->function,
                                  .line = fields.line,
                                  .note = "a debugger cannot read through it",
                                  .remedy = holds_shared ? "address class 8"
                                                         : "a type without that class"};
    return smf_repair(unit, finding, "'%s%s' holds %s", name, member->path,
                      holds_shared ? "a shared-window address, but its debug type does not say so"
                                   : "a generic address, but its debug type has address class 8");
}

static void repair(struct smf_debug *debug, struct smf_debug_types *types,
                   const struct variable *variable) {
    for (size_t i = 0; i < variable->members->count; i++) {
        const struct smf_pointer_member *member = &variable->members->items[i];
        bool says_shared = member->address_class == SMF_SHARED_CLASS;
        if (variable->held[i] != (says_shared ? SMF_HOLDS_OTHER : SMF_HOLDS_SHARED) ||
            !report(debug, variable, member, !says_shared))
            continue;
        LLVMMetadataRef type = smf_llvm_debug_node(variable->node).type;
        smf_replace_operand(
            variable->node, type,
            smf_type_with_class(types, type, member->offset_in_bits,
                                says_shared ? SMF_NO_ADDRESS_CLASS : SMF_SHARED_CLASS));
    }
}

void smf_debug_repair_pointers(struct smf_debug *debug, const smf_debug_records *records) {
    struct smf_unit *unit = &debug->module->unit;
    struct smf_debug_types types = {.arena = unit->arena,
                                    .context = LLVMGetModuleContext(debug->module->llvm)};
    struct smf_map by_node = {0};
    SMF_VECTOR(struct variable *) variables = {0};
    SMF_EACH (placed, *records) {
        LLVMMetadataRef node = placed->record.variable;
        const smf_pointer_members *members =
            smf_pointers_in(&types, smf_llvm_debug_node(node).type);
        if (!members->count)
            continue;
        struct variable *variable = smf_map_get(&by_node, node);
        if (!variable) {
            variable = SMF_NEW(unit->arena, struct variable);
            *variable = (struct variable){node, placed->function, members,
                                          smf_alloc(unit->arena, members->count, 1)};
            *smf_map_slot(unit->arena, &by_node, node) = variable;
            SMF_PUSH(unit->arena, variables, variable);
        }
        smf_add_holdings(debug->module, &placed->record, members, variable->held);
    }
    SMF_EACH (variable, variables)
        if (!smf_unit_marked(unit, SMF_MARK_KEEP,
                             smf_debug_name(debug, smf_llvm_debug_node((*variable)->node))))
            repair(debug, &types, *variable);
}

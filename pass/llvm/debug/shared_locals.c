/* flang describes a shared array as a local variable whose address is the global's. The back ends
 * drop a local with a constant address, so it becomes a static variable of the same scope, which is
 * how clang describes one. */
#include "llvm/debug/expression.h"
#include "llvm/debug/repairs.h"
#include "llvm/flow/pointers.h"

struct local {
    LLVMMetadataRef node;
    LLVMValueRef function;
    struct smf_variable *variable; /* NULL if its records do not all give one place */
    uint64_t offset;
    SMF_VECTOR(void *) handles;
};

static bool is_shared_address(LLVMValueRef value) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind && smf_is_shared_global(value);
}

/* An address that an instruction computes reaches the debugger, which takes it for a generic one.
 */
static struct smf_variable *lost_place(const struct smf_debug *debug,
                                       const struct smf_map *variables,
                                       const struct smf_debug_record *record, uint64_t *offset) {
    if (!record->is_declare || !record->value ||
        !(LLVMIsAConstant(record->value) || is_shared_address(record->value)))
        return NULL;
    struct smf_expression expression = smf_read_expression(record->expression);
    struct smf_position position;
    LLVMValueRef base = smf_pointer_base(debug->module, NULL, record->value, &position);
    if (!expression.is_understood || expression.dereferences || expression.is_fragment ||
        position.period || position.bytes < 0)
        return NULL;
    *offset = (uint64_t)position.bytes + expression.added_bytes;
    return smf_map_get(variables, base);
}

/* Left there, the variable would hide the new one as "optimized out". */
static void release_from_subprogram(struct smf_debug *debug, LLVMMetadataRef subprogram,
                                    LLVMMetadataRef node) {
    LLVMMetadataRef retained = smf_llvm_retained_nodes(subprogram);
    smf_nodes others = {0};
    for (unsigned i = 0; i < smf_llvm_node_size(retained); i++)
        if (smf_llvm_node_operand(retained, i) != node)
            SMF_PUSH(debug->module->unit.arena, others, smf_llvm_node_operand(retained, i));
    if (others.count != smf_llvm_node_size(retained))
        smf_llvm_set_retained_nodes(
            subprogram,
            smf_llvm_tuple(LLVMGetModuleContext(debug->module->llvm), others.items, others.count));
}

static void repair(struct smf_debug *debug, const struct local *local) {
    struct smf_unit *unit = &debug->module->unit;
    struct smf_debug_node fields = smf_llvm_debug_node(local->node);
    smf_map_mark(unit->arena, &debug->described, local->variable);
    if (!smf_repair(unit,
                    (struct smf_finding){.severity = SMEMFIX_WARNING,
                                         .variable = local->variable,
                                         .at = local->function,
                                         .line = fields.line,
                                         .note = "a debugger cannot find it",
                                         .remedy = "a static debug variable of address class 8"},
                    "'%s' is described as a local variable but lies in the shared variable '%s'",
                    smf_debug_name(debug, fields), smf_variable_name(unit, local->variable)))
        return;
    const uint64_t add_offset[] = {SMF_DW_OP_PLUS_UCONST, local->offset};
    LLVMMetadataRef expression =
        local->offset ? smf_llvm_expression(LLVMGetModuleContext(debug->module->llvm), add_offset,
                                            SMF_COUNT(add_offset))
                      : smf_debug_shared_expression(debug);
    fields.scope = smf_llvm_enclosing_subprogram(fields.scope);
    LLVMMetadataRef entry = smf_llvm_new_debug_entry(debug->module->llvm, &fields, expression);
    smf_debug_list_entry(debug, smf_debug_unit_of(debug, local->function), entry);
    release_from_subprogram(debug, fields.scope, local->node);
    smf_llvm_add_debug_entry(local->variable->origin, entry);
    SMF_EACH (handle, local->handles)
        smf_llvm_erase_debug_record(*handle);
}

static void warn_of_computed_place(struct smf_debug *debug,
                                   const struct smf_placed_record *placed) {
    struct smf_debug_node fields = smf_llvm_debug_node(placed->record.variable);
    const char *name = smf_debug_name(debug, fields);
    smf_report(&debug->module->unit,
               (struct smf_finding){.severity = SMEMFIX_WARNING,
                                    .symbol = name,
                                    .at = placed->function,
                                    .line = fields.line,
                                    .note = "a debugger takes that for a generic address",
                                    .help = "declare it at the generic address instead"},
               "'%s' lies at a shared-window address that is computed at run time", name);
}

void smf_debug_repair_shared_locals(struct smf_debug *debug, const smf_debug_records *records) {
    struct smf_unit *unit = &debug->module->unit;
    struct smf_map variables = {0};
    SMF_EACH (variable, unit->variables)
        if (!(*variable)->kept && (*variable)->used && (*variable)->storage != SMF_SIZED_EXTERN)
            *smf_map_slot(unit->arena, &variables, (*variable)->origin) = *variable;

    struct smf_map by_node = {0};
    struct smf_map warned = {0};
    SMF_VECTOR(struct local *) locals = {0};
    SMF_EACH (placed, *records) {
        struct local found = {.node = placed->record.variable, .function = placed->function};
        found.variable = lost_place(debug, &variables, &placed->record, &found.offset);
        LLVMValueRef address = placed->record.is_declare ? placed->record.value : NULL;
        if (!found.variable && address && !LLVMIsAConstant(address) && is_shared_address(address) &&
            smf_map_mark(unit->arena, &warned, found.node))
            warn_of_computed_place(debug, placed);
        if (!found.variable || smf_map_get(&by_node, found.node))
            continue;
        struct local *local = SMF_NEW(unit->arena, struct local);
        *local = found;
        *smf_map_slot(unit->arena, &by_node, found.node) = local;
        SMF_PUSH(unit->arena, locals, local);
    }
    /* Inlined copies of a dummy argument may each be bound to another array. */
    SMF_EACH (placed, *records) {
        struct local *local = smf_map_get(&by_node, placed->record.variable);
        uint64_t offset = 0;
        if (!local)
            continue;
        if (lost_place(debug, &variables, &placed->record, &offset) != local->variable ||
            offset != local->offset)
            local->variable = NULL;
        SMF_PUSH(unit->arena, local->handles, placed->record.handle);
    }
    SMF_EACH (local, locals)
        if ((*local)->variable)
            repair(debug, *local);
}

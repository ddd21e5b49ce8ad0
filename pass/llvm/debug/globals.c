/* Gives each shared global a debug variable, with class 8 and a place in a compile unit. */
#include "support/demangle.h"
#include "llvm/debug/expression.h"
#include "llvm/debug/repairs.h"
#include "llvm/values.h"

#include <string.h>

struct element {
    const char *name;
    unsigned bits;
    unsigned encoding;
};

static const struct element byte = {"unsigned char", 8, SMF_DW_ATE_UNSIGNED_CHAR};

static struct element element_of(LLVMTypeRef type) {
    static const struct element integers[] = {{"short", 16, SMF_DW_ATE_SIGNED},
                                              {"int", 32, SMF_DW_ATE_SIGNED},
                                              {"long long", 64, SMF_DW_ATE_SIGNED}};
    while (LLVMGetTypeKind(type) == LLVMVectorTypeKind ||
           LLVMGetTypeKind(type) == LLVMArrayTypeKind)
        type = LLVMGetElementType(type);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    for (size_t i = 0; kind == LLVMIntegerTypeKind && i < SMF_COUNT(integers); i++)
        if (integers[i].bits == LLVMGetIntTypeWidth(type))
            return integers[i];
    if (kind == LLVMHalfTypeKind)
        return (struct element){"_Float16", 16, SMF_DW_ATE_FLOAT};
    if (kind == LLVMFloatTypeKind)
        return (struct element){"float", 32, SMF_DW_ATE_FLOAT};
    return kind == LLVMDoubleTypeKind ? (struct element){"double", 64, SMF_DW_ATE_FLOAT} : byte;
}

/* The declared type says little: most front ends declare bytes, and Rust-CUDA an i128. */
static struct element accessed_element(struct smf_unit *unit, const struct smf_variable *variable) {
    smf_unit_trace(unit);
    struct element agreed = {0};
    SMF_EACH (usage, variable->usages) {
        SMF_EACH (access, (*usage)->summary.accesses.kept) {
            if (!access->element)
                continue;
            struct element element = element_of((LLVMTypeRef)access->element);
            if (agreed.name && strcmp(agreed.name, element.name) != 0)
                return byte;
            agreed = element;
        }
    }
    if (agreed.name || variable->storage == SMF_DYNAMIC)
        return agreed.name ? agreed : byte;
    return element_of(smf_llvm_global_value_type(variable->origin));
}

static LLVMMetadataRef type_for(struct smf_module *module, const struct smf_variable *variable) {
    struct element element = accessed_element(&module->unit, variable);
    bool is_dynamic = variable->storage == SMF_DYNAMIC;
    uint64_t bits = is_dynamic ? 0 : variable->size * 8;
    if (bits % element.bits)
        element = byte;
    LLVMMetadataRef type =
        smf_llvm_basic_type(module->llvm, element.name, element.bits, element.encoding);
    if (bits == element.bits &&
        LLVMGetTypeKind(smf_llvm_global_value_type(variable->origin)) != LLVMArrayTypeKind)
        return type;
    return smf_llvm_array_type(module->llvm, type, is_dynamic ? -1 : (int64_t)(bits / element.bits),
                               bits);
}

static struct smf_compile_unit *home_of(struct smf_debug *debug, const struct smf_site *site) {
    struct smf_compile_unit *unit = NULL;
    if (site->value)
        unit = smf_debug_unit_of(
            debug, LLVMIsAFunction(site->value) ? site->value : smf_function_of(site->value));
    return unit ? unit : debug->units.items[0];
}

static void add_entry(struct smf_debug *debug, struct smf_variable *variable) {
    struct smf_unit *unit = &debug->module->unit;
    /* Not numba's name for it, which the function's own variable would hide. */
    const char *name = smf_demangle(unit->arena, variable->name);
    name = *name ? name : smf_variable_name(unit, variable);
    if (!smf_repair(unit,
                    (struct smf_finding){.variable = variable,
                                         .note = "a debugger cannot show it",
                                         .remedy = "a debug variable of address class 8"},
                    "the shared variable '%s' has no debug info",
                    smf_variable_name(unit, variable)))
        return;
    struct smf_site site = unit->format->locate(unit, variable->origin);
    struct smf_compile_unit *home = home_of(debug, &site);
    struct smf_debug_node fields = {.name = name,
                                    .name_length = strlen(name),
                                    .scope = home->node,
                                    .file = smf_llvm_debug_node(home->node).file,
                                    .type = type_for(debug->module, variable)};
    LLVMMetadataRef entry =
        smf_llvm_new_debug_entry(debug->module->llvm, &fields, smf_debug_shared_expression(debug));
    smf_debug_list_entry(debug, home, entry);
    smf_llvm_add_debug_entry(variable->origin, entry);
}

/* The back ends garble whatever follows a class. Without one, they give class 8 themselves. */
static void repair_class(struct smf_debug *debug, struct smf_variable *variable,
                         LLVMMetadataRef entry) {
    enum { CLASS_OPERATIONS = 4 };
    struct smf_unit *unit = &debug->module->unit;
    LLVMMetadataRef node = smf_llvm_node_operand(entry, SMF_ENTRY_EXPRESSION);
    int address_class = smf_read_expression(node).address_class;
    size_t count = 0;
    const uint64_t *operations = smf_llvm_expression_operations(node, &count);
    bool says_more = count > CLASS_OPERATIONS;
    const char *fault = "names no address class";
    const char *outcome = "that leaves it to the back end";
    if (count && (address_class == SMF_NO_ADDRESS_CLASS ||
                  (address_class == SMF_SHARED_CLASS && !says_more)))
        return;
    if (count && address_class == SMF_SHARED_CLASS) {
        fault = "goes on after its address class";
        outcome = "the back end garbles that";
    } else if (count) {
        fault = "names another address class";
        outcome = "a debugger reads the wrong memory";
    }
    struct smf_finding finding = {
        .severity = count ? SMEMFIX_WARNING : SMEMFIX_NOTE,
        .variable = variable,
        .note = outcome,
        .remedy =
            says_more ? "its place alone, to which the back end adds class 8" : "address class 8"};
    if (smf_repair(unit, finding, "the debug info of the shared variable '%s' %s",
                   smf_variable_name(unit, variable), fault))
        smf_llvm_node_set_operand(
            entry, SMF_ENTRY_EXPRESSION,
            says_more ? smf_llvm_expression(LLVMGetModuleContext(debug->module->llvm),
                                            operations + CLASS_OPERATIONS, count - CLASS_OPERATIONS)
                      : smf_debug_shared_expression(debug));
}

static void repair_listing(struct smf_debug *debug, struct smf_variable *variable,
                           LLVMMetadataRef entry) {
    struct smf_unit *unit = &debug->module->unit;
    if (smf_map_get(&debug->listed, entry) ||
        !smf_repair(unit,
                    (struct smf_finding){.variable = variable,
                                         .note = "it does not reach the cubin",
                                         .remedy = "a place in its compile unit"},
                    "no compile unit lists the debug variable of '%s'",
                    smf_variable_name(unit, variable)))
        return;
    struct smf_site site = unit->format->locate(unit, variable->origin);
    smf_debug_list_entry(debug, home_of(debug, &site), entry);
}

void smf_debug_repair_globals(struct smf_debug *debug) {
    struct smf_unit *unit = &debug->module->unit;
    SMF_EACH (each, unit->variables) {
        struct smf_variable *variable = *each;
        if (variable->kept || variable->storage == SMF_SIZED_EXTERN)
            continue;
        size_t count = smf_llvm_debug_entries(variable->origin, NULL, 0);
        LLVMMetadataRef *entries =
            (LLVMMetadataRef *)smf_alloc(unit->arena, count, sizeof(LLVMMetadataRef));
        smf_llvm_debug_entries(variable->origin, entries, count);
        for (size_t i = 0; i < count; i++) {
            repair_listing(debug, variable, entries[i]);
            repair_class(debug, variable, entries[i]);
        }
        if (!count && variable->used && *variable->name &&
            !smf_map_get(&debug->described, variable))
            add_entry(debug, variable);
    }
}

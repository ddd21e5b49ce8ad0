#include "llvm/module.h"

#include "llvm/assembly.h"
#include "llvm/call_graph.h"
#include "llvm/debug/accessors.h"
#include "llvm/edit.h"
#include "llvm/flow/trace.h"
#include "llvm/holders.h"
#include "llvm/ir.h"
#include "llvm/locate.h"
#include "llvm/managed.h"
#include "llvm/numba.h"
#include "llvm/values.h"

#include <string.h>

static const struct smf_format ir_format = {
    .locate = smf_ir_locate,
    .trace = smf_ir_trace,
    .make_dynamic = smf_ir_make_dynamic,
    .set_alignment = smf_ir_set_alignment,
    .merge = smf_ir_merge,
    .is_named_in_assembly = smf_ir_is_named_in_assembly,
    .can_empty = smf_ir_can_empty,
    .empty = smf_ir_empty,
};

static bool is_nvptx(LLVMModuleRef llvm) {
    const char *triple = LLVMGetTarget(llvm);
    if (*triple)
        return smf_starts_with(triple, "nvptx");
    /* libNVVM and `llc -march` supply the triple themselves. */
    if (LLVMGetNamedMetadataNumOperands(llvm, "nvvmir.version") ||
        LLVMGetNamedMetadataNumOperands(llvm, "nvvm.annotations"))
        return true;
    for (LLVMValueRef each = LLVMGetFirstFunction(llvm); each; each = LLVMGetNextFunction(each))
        if (LLVMGetFunctionCallConv(each) == LLVMPTXKernelCallConv)
            return true;
    return false;
}

bool smf_is_shared_global(LLVMValueRef global) {
    return LLVMGetPointerAddressSpace(LLVMTypeOf(global)) == SMF_SHARED_SPACE;
}

static bool is_exported_definition(LLVMValueRef global) {
    return !LLVMIsDeclaration(global) && !smf_has_local_linkage(global);
}

bool smf_module_is_kernel(const struct smf_module *module, LLVMValueRef function) {
    return LLVMGetFunctionCallConv(function) == LLVMPTXKernelCallConv ||
           smf_map_get(&module->annotated_kernels, function);
}

enum { RECENT_SIZES = 61 };

struct smf_sized_type {
    LLVMTypeRef type;
    uint64_t size;
};

uint64_t smf_module_size_of(const struct smf_module *module, LLVMTypeRef type) {
    struct smf_sized_type *recent = &module->recent_sizes[(uintptr_t)type % RECENT_SIZES];
    if (recent->type != type)
        *recent = (struct smf_sized_type){
            type, smf_llvm_has_fixed_size(type) ? LLVMABISizeOfType(module->layout, type) : 0};
    return recent->size;
}

struct value_list {
    LLVMValueRef *items;
    size_t count;
};

static struct value_list named_metadata(struct smf_module *module, const char *name) {
    struct value_list list = {NULL, LLVMGetNamedMetadataNumOperands(module->llvm, name)};
    list.items = (LLVMValueRef *)smf_alloc(module->unit.arena, list.count, sizeof(LLVMValueRef));
    LLVMGetNamedMetadataOperands(module->llvm, name, list.items);
    return list;
}

static struct value_list node_operands(struct smf_module *module, LLVMValueRef node) {
    struct value_list list = {NULL, LLVMGetMDNodeNumOperands(node)};
    list.items = (LLVMValueRef *)smf_alloc(module->unit.arena, list.count, sizeof(LLVMValueRef));
    LLVMGetMDNodeOperands(node, list.items);
    return list;
}

static const char *metadata_text(struct smf_module *module, LLVMValueRef value) {
    unsigned length = 0;
    const char *text = value ? LLVMGetMDString(value, &length) : NULL;
    return smf_copy_text(module->unit.arena, text, text ? length : 0);
}

/* Each annotation is a global, then pairs of key and value. */
static void find_annotated_kernels(struct smf_module *module) {
    struct value_list annotations = named_metadata(module, "nvvm.annotations");
    SMF_EACH (annotation, annotations) {
        struct value_list fields = node_operands(module, *annotation);
        for (size_t key = 1; key + 1 < fields.count; key += 2)
            if (fields.items[0] && strcmp(metadata_text(module, fields.items[key]), "kernel") == 0)
                smf_map_mark(module->unit.arena, &module->annotated_kernels,
                             smf_llvm_strip_pointer_casts(fields.items[0]));
    }
}

/* -fno-ident drops the identification, but not the flag that only clang sets. libdevice, which
 * every front end links in, carries the identification of the clang 3 that built it. */
static bool is_from_clang(struct smf_module *module) {
    static const char flag[] = "wchar_size";
    if (LLVMGetModuleFlag(module->llvm, flag, sizeof flag - 1))
        return true;
    struct value_list identifications = named_metadata(module, "llvm.ident");
    SMF_EACH (identification, identifications) {
        struct value_list fields = node_operands(module, *identification);
        const char *text = fields.count ? metadata_text(module, fields.items[0]) : "";
        if (strstr(text, "clang version") && !strstr(text, "clang version 3."))
            return true;
    }
    return false;
}

static bool calls_other_units(LLVMModuleRef llvm) {
    for (LLVMValueRef each = LLVMGetFirstFunction(llvm); each; each = LLVMGetNextFunction(each))
        if (LLVMIsDeclaration(each) && LLVMGetFirstUse(each) &&
            !smf_starts_with(smf_value_name(each), "llvm.") &&
            !smf_is_built_in(smf_value_name(each)))
            return true;
    return false;
}

static void dispose_layout(void *layout) {
    LLVMDisposeTargetData(layout);
}

/* llc lays out i128 as the target does, even where the module's own string forgets to. */
static void create_layout(struct smf_module *module) {
    const char *own = LLVMGetDataLayoutStr(module->llvm);
    const char *triple = LLVMGetTarget(module->llvm);
    module->layout = LLVMCreateTargetData(
        *own ? smf_format(module->unit.arena, "%s-i64:64-i128:128", own)
             : smf_llvm_nvptx_layout(!*triple || smf_starts_with(triple, "nvptx64")));
    smf_arena_defer(module->unit.arena, dispose_layout, module->layout);
}

static enum smf_storage storage_of(LLVMValueRef global, uint64_t size) {
    if (!LLVMIsDeclaration(global))
        return SMF_STATIC;
    /* llc prints an extern_weak declaration as a definition, whatever its size. */
    return size || LLVMGetLinkage(global) == LLVMExternalWeakLinkage ? SMF_SIZED_EXTERN
                                                                     : SMF_DYNAMIC;
}

static void add_variable(struct smf_module *module, LLVMValueRef global, const char *name) {
    LLVMTypeRef type = smf_llvm_global_value_type(global);
    struct smf_variable variable = {
        .name = smf_copy_text(module->unit.arena, name, strlen(name)),
        .demangled = smf_numba_name(module->unit.arena, global, name),
        .origin = global,
        .size = smf_module_size_of(module, type),
        .align = LLVMGetAlignment(global),
        .exported = is_exported_definition(global),
        .replaceable = smf_llvm_is_interposable(global),
    };
    variable.storage = storage_of(global, variable.size);
    if (!variable.align && smf_llvm_has_fixed_size(type)) {
        variable.align = LLVMPreferredAlignmentOfType(module->layout, type);
        unsigned assumed = LLVMPreferredAlignmentOfGlobal(module->layout, global);
        if (variable.storage == SMF_STATIC && assumed > variable.align)
            variable.assumed_align = assumed;
    }
    if (!variable.align)
        variable.align = 1;
    smf_unit_add_variable(&module->unit, variable);
}

/* LLVM keeps names in a hash table. In a loop of their own, its cache misses overlap. */
static void add_variables(struct smf_module *module) {
    LLVMValueRef next = LLVMGetFirstGlobal(module->llvm);
    while (next) {
        LLVMValueRef globals[64];
        const char *names[SMF_COUNT(globals)];
        size_t count = 0;
        for (; next && count < SMF_COUNT(globals); next = LLVMGetNextGlobal(next))
            if (smf_is_shared_global(next))
                globals[count++] = next;
        for (size_t i = 0; i < count; i++)
            names[i] = smf_value_name(globals[i]);
        for (size_t i = 0; i < count; i++)
            add_variable(module, globals[i], names[i]);
    }
}

struct smf_unit *smf_ir_read(const struct smf_unit *like, LLVMModuleRef llvm) {
    struct smf_module *module = SMF_NEW(like->arena, struct smf_module);
    struct smf_unit *unit = &module->unit;
    *unit = *like;
    module->llvm = llvm;
    unit->format = &ir_format;
    unit->form = is_nvptx(llvm) ? SMF_DEVICE_IR : SMF_HOST_IR;
    if (unit->form == SMF_HOST_IR)
        return unit;
    create_layout(module);
    module->recent_sizes = smf_alloc(unit->arena, RECENT_SIZES, sizeof *module->recent_sizes);
    add_variables(module);
    find_annotated_kernels(module);
    smf_build_call_graph(module);
    if (!unit->variables.count)
        return unit;
    if (is_from_clang(module)) {
        unit->calls_other_units = calls_other_units(llvm);
        unit->relocatable_because =
            "clang accepts this only with -fgpu-rdc, where another unit may define it";
    }
    for (size_t i = 0; i < smf_llvm_compile_unit_count(llvm); i++)
        unit->is_debug |= smf_llvm_has_full_debug_info(smf_llvm_compile_unit(llvm, i));
    return unit;
}

void smf_ir_mark_definitions(smemfix_options *options, LLVMModuleRef llvm) {
    bool is_device = is_nvptx(llvm);
    for (LLVMValueRef global = LLVMGetFirstGlobal(llvm); global;
         global = LLVMGetNextGlobal(global)) {
        const char *name = smf_value_name(global);
        if (is_device && smf_is_shared_global(global) && is_exported_definition(global))
            smf_options_mark(options, SMF_MARK_DEFINED, name, strlen(name));
        const char *own = is_device ? smf_numba_name(options->arena, global, name) : NULL;
        if (own)
            *smf_names_slot(options->arena, &options->source_names, name, strlen(name)) =
                (void *)own;
        if (!is_device && smf_managed_base_length(name) && !smf_has_local_linkage(global))
            smf_options_mark(options, SMF_MARK_PROGRAM_POINTER, name, strlen(name));
    }
}

#include "llvm/call_graph.h"

#include "llvm/users.h"

struct call_graph {
    struct smf_module *module;
    struct smf_arena *scratch;
    struct smf_map holders;
    smf_functions pending;
    struct smf_function *any_pointer_target;
};

static const char *target_cpu(struct smf_arena *arena, LLVMValueRef function) {
    static const char key[] = "target-cpu";
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
        function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, key, sizeof key - 1);
    if (!attribute)
        return NULL;
    unsigned length = 0;
    const char *value = LLVMGetStringAttributeValue(attribute, &length);
    return smf_copy_text(arena, value, length);
}

/* A global whose initializer holds an address is a node too, which its users "call". */
static struct smf_function *node_of(struct call_graph *graph, LLVMValueRef global) {
    struct smf_arena *arena = graph->module->unit.arena;
    void **slot = smf_map_slot(arena, &graph->module->nodes, global);
    if (*slot)
        return *slot;
    struct smf_function *node = SMF_NEW(arena, struct smf_function);
    *slot = node;
    node->origin = global;
    node->exported = !smf_has_local_linkage(global);
    node->is_kernel = LLVMIsAFunction(global) && smf_module_is_kernel(graph->module, global);
    SMF_PUSH(arena, graph->pending, node);
    return node;
}

static void add_call(struct call_graph *graph, LLVMValueRef from, struct smf_function *callee) {
    struct smf_function *caller = node_of(graph, from);
    if (!caller->callees.count || caller->callees.items[caller->callees.count - 1] != callee)
        SMF_PUSH(graph->module->unit.arena, caller->callees, callee);
}

static void add_reference(struct call_graph *graph, LLVMValueRef from,
                          struct smf_variable *variable) {
    smf_variables *named = &node_of(graph, from)->variables;
    if (!named->count || named->items[named->count - 1] != variable)
        SMF_PUSH(graph->module->unit.arena, *named, variable);
}

/* A shared variable's own initializer never reaches the PTX. */
static void add_holder(struct call_graph *graph, LLVMValueRef global,
                       struct smf_variable *variable) {
    struct smf_unit *unit = &graph->module->unit;
    if (smf_is_shared_global(global))
        return;
    struct smf_holder *holder = smf_map_get(&graph->holders, global);
    if (!holder) {
        holder = SMF_NEW(unit->arena, struct smf_holder);
        *holder = (struct smf_holder){.name = smf_value_name(global), .origin = global};
        *smf_map_slot(unit->arena, &graph->holders, global) = holder;
        SMF_PUSH(unit->arena, unit->holders, holder);
    }
    SMF_PUSH(unit->arena, holder->variables, variable);
}

static void add_users_of_variable(struct call_graph *graph, struct smf_variable *variable) {
    struct smf_users users = smf_find_users(graph->scratch, variable->origin);
    LLVMValueRef only_function = NULL;
    bool has_one_function = !users.holders.count;
    SMF_EACH (instruction, users.instructions) {
        LLVMValueRef function = smf_function_of(*instruction);
        if (function != only_function)
            add_reference(graph, function, variable);
        has_one_function &= !only_function || only_function == function;
        only_function = function;
    }
    SMF_EACH (holder, users.holders) {
        add_reference(graph, *holder, variable);
        add_holder(graph, *holder, variable);
    }
    variable->used = users.instructions.count || users.holders.count;
    variable->has_alias = users.has_alias;
    /* llc moves such a variable into its function. */
    if (only_function && has_one_function && smf_has_local_linkage(variable->origin))
        variable->owner = node_of(graph, only_function);
}

static bool calls_through_pointer(LLVMValueRef function) {
    SMF_EACH_INSTRUCTION (instruction, function)
        if (LLVMIsACallInst(instruction) && !smf_callee(instruction) &&
            !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
            return true;
    return false;
}

static void add_pointer_target(struct call_graph *graph, struct smf_function *target) {
    struct smf_module *module = graph->module;
    if (!graph->any_pointer_target) {
        graph->any_pointer_target = SMF_NEW(module->unit.arena, struct smf_function);
        graph->any_pointer_target->is_any_target = true;
        for (LLVMValueRef function = LLVMGetFirstFunction(module->llvm); function;
             function = LLVMGetNextFunction(function))
            if (calls_through_pointer(function))
                add_call(graph, function, graph->any_pointer_target);
    }
    SMF_PUSH(module->unit.arena, graph->any_pointer_target->callees, target);
}

static void add_users_of_node(struct call_graph *graph, struct smf_function *node) {
    struct smf_users users = smf_find_users(graph->scratch, node->origin);
    bool address_taken = users.holders.count;
    SMF_EACH (instruction, users.instructions) {
        add_call(graph, smf_function_of(*instruction), node);
        address_taken |= !LLVMIsACallInst(*instruction) || smf_callee(*instruction) != node->origin;
    }
    if (LLVMIsAFunction(node->origin)) {
        if (address_taken)
            add_pointer_target(graph, node);
    } else {
        SMF_EACH (holder, users.holders)
            add_call(graph, *holder, node);
    }
}

static void add_kernel(struct smf_unit *unit, struct smf_function *node, LLVMValueRef function) {
    node->name = smf_value_name(function);
    node->arch = target_cpu(unit->arena, function);
    unit->arch = unit->arch ? unit->arch : node->arch;
    SMF_PUSH(unit->arena, unit->kernels, node);
}

void smf_build_call_graph(struct smf_module *module) {
    struct smf_unit *unit = &module->unit;
    struct call_graph graph = {.module = module, .scratch = smf_arena_child(unit->arena)};
    SMF_EACH (variable, unit->variables) {
        add_users_of_variable(&graph, *variable);
        smf_arena_reset(graph.scratch);
    }
    while (graph.pending.count) {
        struct smf_function *node = graph.pending.items[--graph.pending.count];
        if (!node->is_kernel)
            add_users_of_node(&graph, node);
        smf_arena_reset(graph.scratch);
    }
    for (LLVMValueRef function = LLVMGetFirstFunction(module->llvm); function;
         function = LLVMGetNextFunction(function)) {
        struct smf_function *node = smf_map_get(&module->nodes, function);
        if (node)
            SMF_PUSH(unit->arena, unit->functions, node);
        if (smf_module_is_kernel(module, function) && !LLVMIsDeclaration(function))
            add_kernel(unit, node ? node : SMF_NEW(unit->arena, struct smf_function), function);
    }
}

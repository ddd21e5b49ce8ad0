#include "llvm/flow/trace.h"

#include "llvm/flow/transfer.h"

static void transfer(const struct smf_step *step) {
    LLVMOpcode opcode = smf_opcode_of(step->user);
    if (opcode == LLVMLoad)
        smf_transfer_load(step);
    else if (opcode == LLVMStore)
        smf_transfer_store(step);
    else if (opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg)
        smf_transfer_atomic(step);
    else if (opcode == LLVMCall)
        smf_transfer_call(step);
    else if (opcode == LLVMRet)
        smf_transfer_return(step);
    else
        smf_transfer_value(step, opcode);
}

static bool is_merge(struct smf_fact_place place) {
    return place.kind == SMF_AT_MERGE ||
           (place.kind == SMF_AT_VALUE &&
            (LLVMIsAPHINode(place.value) || LLVMIsASelectInst(place.value)));
}

static void follow(struct smf_ir_flow *flow, struct smf_fact *fact) {
    if (fact->place.kind == SMF_AT_VALUE) {
        SMF_EACH_USE (use, fact->place.value)
            transfer(&(struct smf_step){flow, fact, LLVMGetUser(use), smf_llvm_operand_index(use)});
    } else if (fact->place.kind == SMF_AT_MERGE) {
        smf_carry_definition(flow, fact->place.merge, fact->carried);
    } else {
        smf_follow_outcome(flow, fact);
    }
    if (!fact->was_followed && is_merge(fact->place))
        SMF_PUSH(flow->arena, flow->merged, fact);
    fact->was_followed = true;
}

static void follow_pending(struct smf_ir_flow *flow) {
    while (flow->pending.count) {
        struct smf_fact *fact = flow->pending.items[--flow->pending.count];
        fact->is_queued = false;
        follow(flow, fact);
    }
}

static bool brings(const struct smf_ir_flow *flow, LLVMValueRef input,
                   const struct smf_fact *fact) {
    return smf_is_placeholder(input) || smf_find_fact(flow, smf_at_value(input), &fact->carried);
}

static bool comes_by_every_way(const struct smf_ir_flow *flow, const struct smf_fact *fact) {
    if (fact->place.merge) {
        SMF_EACH (each, fact->place.merge->inputs) {
            const struct smf_definition *input = *each;
            struct smf_fact_place merge = {.kind = SMF_AT_MERGE, .merge = input};
            if (input->stored ? !brings(flow, input->stored, fact)
                              : !smf_find_fact(flow, merge, &fact->carried))
                return false;
        }
        return true;
    }
    LLVMValueRef value = fact->place.value;
    unsigned count = (unsigned)LLVMGetNumOperands(value);
    for (unsigned i = LLVMIsASelectInst(value) ? 1 : 0; i < count; i++)
        if (!brings(flow, LLVMGetOperand(value, i), fact))
            return false;
    return true;
}

/* Only once every fact is known can a merge tell whether something else flows into it too. */
static void mark_uncertain_merges(struct smf_ir_flow *flow) {
    SMF_EACH (each, flow->merged) {
        struct smf_carried carried = (*each)->carried;
        if (carried.uncertain || comes_by_every_way(flow, *each))
            continue;
        carried.uncertain = true;
        smf_carry_to(flow, (*each)->place, carried);
    }
}

static uint8_t certainty_of(struct smf_ir_flow *flow, const struct smf_fact *fact,
                            LLVMValueRef instruction) {
    return smf_less_certain(fact->carried.root->heeds_branches
                                ? smf_certainty_of(&flow->certainties, instruction)
                                : SMF_CERTAIN,
                            fact->carried.uncertain ? SMF_POSSIBLE : SMF_CERTAIN);
}

static struct smf_summary *summary_of(struct smf_ir_flow *flow, struct smf_root *root,
                                      LLVMValueRef function) {
    if (!root->variable)
        return &root->summary;
    return smf_unit_usage(&flow->module->unit, smf_map_get(&flow->module->nodes, function),
                          root->variable);
}

static void summarize(struct smf_ir_flow *flow) {
    struct smf_unit *unit = &flow->module->unit;
    SMF_EACH (variable, unit->variables)
        (*variable)->effects &= SMF_ESCAPES | SMF_EXAMINES;
    /* Use lists run from the last use to the first, and of like accesses the first is kept. */
    for (size_t i = flow->uses.count; i-- > 0;) {
        struct smf_fact_use *use = &flow->uses.items[i];
        struct smf_traced_access access = use->access;
        access.offset = smf_address_compose(use->fact->carried.offset, access.offset);
        access.certainty = smf_less_certain(
            access.certainty, certainty_of(flow, use->fact, (LLVMValueRef)access.origin));
        if (!use->summary)
            use->summary = summary_of(flow, use->fact->carried.root, use->function);
        smf_accesses_add(unit->arena, &use->summary->accesses, &access);
    }
    SMF_EACH (call, flow->calls) {
        const struct smf_carried *passed = &call->argument->carried;
        if (!call->summary)
            call->summary = summary_of(flow, passed->root, smf_function_of(call->instruction));
        smf_summary_hand_over(flow->arena, call->summary, &call->parameter->summary, passed->offset,
                              certainty_of(flow, call->argument, call->instruction));
    }
    smf_unit_complete_usages(unit);
}

/* Whether some rule could object to the access, if it happens. */
static bool is_suspect(const struct smf_variable *variable,
                       const struct smf_traced_access *access) {
    if (variable->storage == SMF_STATIC && !LLVMIsUndef(LLVMGetInitializer(variable->origin)))
        return true;
    bool is_notable = variable->storage == SMF_DYNAMIC
                          ? access->need > SMF_DYNAMIC_BASE_ALIGN
                          : !variable->size || access->size > variable->size ||
                                smf_access_is_outside(access, variable->size);
    return is_notable || access->need > variable->align || smf_access_misalignment(access) ||
           smf_access_depends_on_launch(access);
}

/* Branches cost more than all the rest, and matter only where there is something to report. */
static bool mark_suspects(struct smf_ir_flow *flow, struct smf_root *roots) {
    SMF_VECTOR(struct smf_root *) pending = {0};
    SMF_EACH (variable, flow->module->unit.variables) {
        struct smf_root *root = &roots[(*variable)->index];
        SMF_EACH (usage, (*variable)->usages)
            SMF_EACH (access, (*usage)->summary.accesses.kept)
                root->heeds_branches |= is_suspect(*variable, access);
        if (root->heeds_branches)
            SMF_PUSH(flow->arena, pending, root);
    }
    bool has_any = pending.count;
    while (pending.count) {
        const struct smf_root *root = pending.items[--pending.count];
        SMF_EACH (parameter, root->passed_for) {
            if (!(*parameter)->heeds_branches)
                SMF_PUSH(flow->arena, pending, *parameter);
            (*parameter)->heeds_branches = true;
        }
    }
    return has_any;
}

/* Keeps its memory. */
static void clear(struct smf_summary *summary) {
    *summary = (struct smf_summary){.accesses = summary->accesses};
    summary->accesses.kept.count = summary->accesses.effects = 0;
    summary->accesses.has_dropped_faults = false;
}

static void summarize_all(struct smf_ir_flow *flow, struct smf_root *roots) {
    struct smf_unit *unit = &flow->module->unit;
    SMF_EACH (function, unit->functions)
        (*function)->usages.count = (*function)->sure_callees.count = 0;
    SMF_EACH (variable, unit->variables) {
        (*variable)->usages.count = 0;
        (*variable)->stray = NULL;
    }
    summarize(flow);
    if (!mark_suspects(flow, roots))
        return;
    SMF_EACH (variable, unit->variables)
        SMF_EACH (usage, (*variable)->usages)
            clear(&(*usage)->summary);
    SMF_EACH (call, flow->calls) {
        uint8_t effects = call->parameter->summary.accesses.effects;
        clear(&call->parameter->summary);
        call->parameter->summary.accesses.keeps_faults = call->parameter->heeds_branches;
        if (effects & SMF_ESCAPES)
            smf_record_effect(flow, call->parameter, SMF_ESCAPES);
        if (effects & SMF_EXAMINES)
            smf_record_effect(flow, call->parameter, SMF_EXAMINES);
    }
    summarize(flow);
    SMF_EACH (variable, unit->variables)
        SMF_EACH (usage, (*variable)->usages)
            if (roots[(*variable)->index].heeds_branches)
                smf_find_sure_callers(&flow->certainties, (*usage)->function);
}

void smf_ir_trace(struct smf_unit *unit) {
    struct smf_arena *arena = smf_arena_child(unit->arena);
    struct smf_ir_flow flow = {.arena = arena, .module = smf_module_of(unit)};
    flow.scratch = smf_arena_child(arena);
    flow.slots.arena = arena;
    flow.integers =
        (struct smf_integers){.arena = arena, .module = flow.module, .slots = &flow.slots};
    flow.certainties.integers = &flow.integers;

    const struct smf_pointer_shape *address = smf_address_shape(&flow, (struct smf_encoding){0});
    struct smf_root *roots = smf_alloc(arena, unit->variables.count, sizeof *roots);
    SMF_EACH (variable, unit->variables) {
        struct smf_root *root = &roots[(*variable)->index];
        root->variable = *variable;
        if ((*variable)->merged_into)
            root = &roots[(*variable)->merged_into->index];
        if ((*variable)->origin)
            smf_carry(&flow, (*variable)->origin,
                      (struct smf_carried){.root = root, .shape = address});
        follow_pending(&flow);
    }
    mark_uncertain_merges(&flow);
    follow_pending(&flow);

    summarize_all(&flow, roots);
    smf_arena_reset(arena);
}

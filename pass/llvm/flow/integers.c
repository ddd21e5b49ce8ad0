/* A query explores what the value depends on, then propagates through the new nodes until nothing
 * changes. A node's knowledge only weakens, a bounded number of times, so the work is linear. */
#include "llvm/flow/integers.h"

#include "llvm/flow/arithmetic.h"
#include "llvm/flow/pointers.h"

#include <string.h>

/* Bounds the search for a test of an argument. */
enum { MOST_USES_OF_AN_ARGUMENT = 256 };

enum integer_kind {
    LEAF,
    ARITHMETIC,
    SELECT,    /* of inputs 1 and 2, by input 0 */
    MERGE,     /* any of its inputs */
    PARAMETER, /* a merge of what the callers pass */
    OPAQUE,    /* unknown, and of an address if an input is */
};

struct smf_integer_node {
    LLVMValueRef value; /* a function stands for its result */
    const struct smf_definition *definition;
    enum integer_kind kind;
    bool is_known;
    bool is_queued;
    struct smf_offset known;
    struct smf_integer_node *inputs[3]; /* merges need not remember theirs */
    SMF_VECTOR(struct smf_integer_node *) users;
};

struct calls {
    smf_values instructions;
    bool address_taken;
};

static void weaken(struct smf_integers *integers, struct smf_integer_node *node,
                   struct smf_offset with) {
    if (node->is_known) {
        with = smf_offset_join(node->known, with);
        if (smf_offset_equal(with, node->known))
            return;
    }
    node->known = with;
    node->is_known = true;
    if (!node->is_queued && node->users.count) {
        node->is_queued = true;
        SMF_PUSH(integers->arena, integers->changed, node);
    }
}

/* With callers that differ, a launch argument may come from one that passes no shared address. */
static struct smf_offset from_caller(const struct smf_integer_node *parameter,
                                     struct smf_offset argument) {
    uint32_t launch =
        (uint32_t)parameter->known.step[SMF_FROM_LAUNCH] | argument.step[SMF_FROM_LAUNCH];
    if (launch && parameter->is_known && !smf_offset_equal(parameter->known, argument))
        argument.step[SMF_FROM_DATA] = (uint16_t)smf_low_bit(launch | argument.step[SMF_FROM_DATA]);
    return argument;
}

static void update_select(struct smf_integers *integers, struct smf_integer_node *node) {
    const struct smf_integer_node *condition = node->inputs[0];
    if (!condition || !condition->is_known)
        return;
    for (unsigned i = 1; i <= 2; i++) {
        bool ruled_out =
            smf_offset_is_exact(condition->known) && (condition->known.constant != 0) != (i == 1);
        if (!ruled_out && node->inputs[i] && node->inputs[i]->is_known)
            weaken(integers, node, node->inputs[i]->known);
    }
}

static void update(struct smf_integers *integers, struct smf_integer_node *node,
                   const struct smf_integer_node *input) {
    const struct smf_integer_node *a = node->inputs[0];
    const struct smf_integer_node *b = node->inputs[1] ? node->inputs[1] : a;
    if (node->kind == MERGE)
        weaken(integers, node, input->known);
    else if (node->kind == PARAMETER)
        weaken(integers, node, from_caller(node, input->known));
    else if (node->kind == OPAQUE)
        weaken(integers, node, smf_offset_scramble(input->known, input->known));
    else if (node->kind == SELECT)
        update_select(integers, node);
    else if (a->is_known && b->is_known)
        weaken(integers, node, smf_compute(node->value, a->known, b->known));
}

static struct smf_integer_node *find_node(struct smf_integers *integers, LLVMValueRef value,
                                          const struct smf_definition *definition) {
    void **slot = smf_map_slot(integers->arena, &integers->nodes,
                               value ? (const void *)value : (const void *)definition);
    if (!*slot) {
        struct smf_integer_node *node = SMF_NEW(integers->arena, struct smf_integer_node);
        node->value = value;
        node->definition = definition;
        *slot = node;
        int64_t constant = 0;
        node->is_known = value && smf_constant_integer(value, &constant);
        node->known = smf_offset_exact(constant);
        if (!node->is_known)
            SMF_PUSH(integers->arena, integers->unexplored, node);
    }
    return *slot;
}

static struct smf_integer_node *value_node(struct smf_integers *integers, LLVMValueRef value) {
    return find_node(integers, value, NULL);
}

static struct smf_integer_node *definition_node(struct smf_integers *integers,
                                                const struct smf_definition *definition) {
    return definition->stored ? value_node(integers, definition->stored)
                              : find_node(integers, NULL, definition);
}

static void connect(struct smf_integers *integers, struct smf_integer_node *node,
                    struct smf_integer_node *input) {
    SMF_PUSH(integers->arena, input->users, node);
    if (input->is_known)
        update(integers, node, input);
}

static void connect_operands(struct smf_integers *integers, struct smf_integer_node *node,
                             enum integer_kind kind, unsigned count) {
    node->kind = kind;
    bool remembers = kind == ARITHMETIC || kind == SELECT;
    for (unsigned i = 0; remembers && i < count; i++)
        node->inputs[i] = value_node(integers, LLVMGetOperand(node->value, i));
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(node->value, i);
        if (remembers || LLVMGetTypeKind(LLVMTypeOf(operand)) == LLVMIntegerTypeKind)
            connect(integers, node, remembers ? node->inputs[i] : value_node(integers, operand));
    }
}

/* Whether the kernel looks at an argument's low bits, to check them or to assume something. */
static bool may_be_tested(LLVMValueRef value, unsigned *budget) {
    SMF_EACH_USE (use, value) {
        LLVMValueRef next = LLVMGetUser(use);
        LLVMOpcode opcode = LLVMGetInstructionOpcode(next);
        enum smf_operation operation = smf_operation_of(opcode);
        unsigned index = smf_llvm_operand_index(use);
        if (!(*budget)-- || operation == SMF_INT_AND || operation == SMF_INT_REM ||
            (opcode == LLVMTrunc &&
             LLVMTypeOf(next) == LLVMInt1TypeInContext(LLVMGetTypeContext(LLVMTypeOf(next)))))
            return true;
        LLVMValueRef callee = opcode == LLVMCall ? smf_callee_with_body(next) : NULL;
        if (callee && index < LLVMCountParams(callee))
            next = LLVMGetParam(callee, index);
        else if (opcode == LLVMStore && !index)
            next = LLVMGetOperand(next, 1);
        else if (opcode == LLVMICmp || opcode == LLVMPHI || (opcode == LLVMGetElementPtr && index))
            continue;
        if (!LLVMIsAConstant(next) && may_be_tested(next, budget))
            return true;
    }
    return false;
}

static void give_up(struct smf_integers *integers, struct smf_integer_node *node) {
    weaken(integers, node, smf_offset_unknown(SMF_FROM_DATA));
}

static const struct calls *calls_of(struct smf_integers *integers, LLVMValueRef function) {
    void **slot = smf_map_slot(integers->arena, &integers->calls, function);
    if (!*slot) {
        struct calls *calls = SMF_NEW(integers->arena, struct calls);
        calls->instructions = smf_calls_of(integers->arena, function, &calls->address_taken);
        *slot = calls;
    }
    return *slot;
}

static void explore_argument(struct smf_integers *integers, struct smf_integer_node *node) {
    LLVMValueRef function = LLVMGetParamParent(node->value);
    if (smf_module_is_kernel(integers->module, function)) {
        unsigned budget = MOST_USES_OF_AN_ARGUMENT;
        weaken(integers, node,
               smf_offset_unknown(may_be_tested(node->value, &budget) ? SMF_FROM_DATA
                                                                      : SMF_FROM_LAUNCH));
        return;
    }
    node->kind = PARAMETER;
    const struct calls *calls = calls_of(integers, function);
    if (calls->address_taken || !calls->instructions.count)
        give_up(integers, node);
    unsigned index = smf_llvm_argument_index(node->value);
    SMF_EACH (call, calls->instructions)
        if (index < LLVMGetNumArgOperands(*call))
            connect(integers, node, value_node(integers, LLVMGetOperand(*call, index)));
}

static void explore_load(struct smf_integers *integers, struct smf_integer_node *node) {
    const struct smf_definition *definition = smf_slot_definition(integers->slots, node->value);
    if (definition) {
        node->kind = MERGE;
        connect(integers, node, definition_node(integers, definition));
        return;
    }
    struct smf_position position;
    LLVMValueRef base = smf_pointer_base(integers->module, integers->slots,
                                         LLVMGetOperand(node->value, 0), &position);
    node->kind = MERGE;
    if (LLVMIsAArgument(base) && smf_llvm_is_byval(base) &&
        smf_module_is_kernel(integers->module, LLVMGetParamParent(base)))
        connect(integers, node, value_node(integers, base));
    else
        give_up(integers, node);
}

static void explore_call(struct smf_integers *integers, struct smf_integer_node *node) {
    static const char *const choices[] = {"llvm.smin.", "llvm.smax.", "llvm.umin.", "llvm.umax.",
                                          NULL};
    LLVMValueRef callee = smf_callee_with_body(node->value);
    const char *name = smf_callee_name(node->value);
    if (callee && !smf_llvm_is_interposable(callee)) {
        node->kind = MERGE;
        connect(integers, node, value_node(integers, callee));
    } else if (smf_starts_with_any(name, choices)) {
        connect_operands(integers, node, MERGE, 2);
    } else if (smf_starts_with(name, "llvm.expect.")) {
        connect_operands(integers, node, MERGE, 1);
    } else {
        /* Assembly that makes an integer of a lone pointer converts it. */
        bool converts =
            LLVMGetNumArgOperands(node->value) == 1 && !strstr(name, "isspacep") &&
            !smf_starts_with(name, "__nv_is") &&
            LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(node->value, 0))) == LLVMPointerTypeKind;
        weaken(integers, node, smf_offset_unknown(converts ? SMF_FROM_ADDRESS : SMF_FROM_DATA));
        connect_operands(integers, node, OPAQUE, LLVMGetNumArgOperands(node->value));
    }
}

static void explore_value(struct smf_integers *integers, struct smf_integer_node *node) {
    LLVMValueRef value = node->value;
    LLVMOpcode opcode = smf_opcode_of(value);
    if (LLVMIsAArgument(value)) {
        explore_argument(integers, node);
    } else if (smf_is_arithmetic(opcode) &&
               LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(value, 0))) == LLVMIntegerTypeKind) {
        connect_operands(integers, node, ARITHMETIC, (unsigned)LLVMGetNumOperands(value));
    } else if (opcode == LLVMSelect) {
        connect_operands(integers, node, SELECT, 3);
    } else if (opcode == LLVMPHI || smf_llvm_is_freeze(value)) {
        connect_operands(integers, node, MERGE, (unsigned)LLVMGetNumOperands(value));
    } else if (opcode == LLVMLoad) {
        explore_load(integers, node);
    } else if (opcode == LLVMCall) {
        explore_call(integers, node);
    } else if (opcode == LLVMPtrToInt) {
        weaken(integers, node, smf_offset_unknown(SMF_FROM_ADDRESS));
    } else if (!LLVMIsUndef(value)) {
        give_up(integers, node);
    }
}

static void explore(struct smf_integers *integers, struct smf_integer_node *node) {
    if (node->definition) {
        node->kind = MERGE;
        SMF_EACH (input, node->definition->inputs)
            connect(integers, node, definition_node(integers, *input));
    } else if (LLVMIsAFunction(node->value)) {
        node->kind = PARAMETER;
        smf_values returned = smf_returned_values(integers->arena, node->value);
        SMF_EACH (value, returned)
            connect(integers, node, value_node(integers, *value));
    } else {
        explore_value(integers, node);
    }
}

struct smf_offset smf_integer_of(struct smf_integers *integers, LLVMValueRef value) {
    int64_t constant = 0;
    if (smf_constant_integer(value, &constant))
        return smf_offset_exact(constant);
    if (LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMIntegerTypeKind)
        return smf_offset_unknown(SMF_FROM_DATA);

    const struct smf_integer_node *wanted = value_node(integers, value);
    while (integers->unexplored.count)
        explore(integers, integers->unexplored.items[--integers->unexplored.count]);
    while (integers->changed.count) {
        struct smf_integer_node *node = integers->changed.items[--integers->changed.count];
        node->is_queued = false;
        SMF_EACH (user, node->users)
            update(integers, *user, node);
    }
    return wanted->is_known ? wanted->known : smf_offset_unknown(SMF_FROM_DATA);
}

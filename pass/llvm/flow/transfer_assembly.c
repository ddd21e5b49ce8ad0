/* Follows an operand of inline assembly through the few instructions in it. */
#include "ptx/instruction.h"
#include "llvm/flow/transfer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REGISTERS = 16, LONGEST_OPERAND = 24 };

struct address_holder {
    struct smf_text name;
    struct smf_offset offset; /* from the fact's */
    struct smf_encoding encoding;
};

struct snippet {
    const struct smf_step *step;
    struct smf_arena *arena;
    /* For each $N, the argument that it stands for, or -1. */
    SMF_VECTOR(int) arguments;
    unsigned result_count;
    struct address_holder holders[MOST_REGISTERS];
    size_t holder_count;
    /* No branch, label, predicate or inner scope has come between, so the holders are exact. */
    bool is_straight;
};

static void read_constraints(struct snippet *snippet, LLVMValueRef assembly) {
    size_t length = 0;
    const char *text = smf_llvm_inline_asm_constraints(assembly, &length);
    int argument = 0;
    for (const char *next = smf_copy_text(snippet->arena, text, length); *next && *next != '~';) {
        bool is_result = next[0] == '=' && next[1] != '*';
        size_t tied = isdigit((unsigned char)*next) ? strtoul(next, NULL, 10) : SIZE_MAX;
        if (tied < snippet->arguments.count)
            snippet->arguments.items[tied] = argument;
        SMF_PUSH(snippet->arena, snippet->arguments, is_result ? -1 : argument);
        snippet->result_count += is_result;
        argument += !is_result;
        next += strcspn(next, ",");
        next += *next == ',';
    }
}

/* A constant as its value, as the back end would print it; anything else as $N. */
static int print_operand(const struct snippet *snippet, size_t number, char *out) {
    int argument = number >= snippet->result_count && number < snippet->arguments.count
                       ? snippet->arguments.items[number]
                       : -1;
    int64_t value = 0;
    if (argument >= 0 &&
        smf_constant_integer(LLVMGetOperand(snippet->step->user, (unsigned)argument), &value))
        return snprintf(out, LONGEST_OPERAND, "%" PRId64, value);
    return snprintf(out, LONGEST_OPERAND, "$%zu", number);
}

/* Turns LLVM's template into PTX: $N, ${N:modifier}, ${:uid}, $$, $( and $). */
static const char *expand_template(struct snippet *snippet, LLVMValueRef assembly) {
    size_t length = 0;
    const char *template = smf_llvm_inline_asm_text(assembly, &length);
    const char *in = smf_copy_text(snippet->arena, template, length);
    size_t operands = 0;
    for (const char *dollar = strchr(in, '$'); dollar; dollar = strchr(dollar + 1, '$'))
        operands++;
    char *text = smf_alloc(snippet->arena, length + operands * LONGEST_OPERAND + 2, 1);
    char *out = text;
    while (*in) {
        if (in[0] != '$' || !in[1]) {
            *out++ = *in++;
        } else if (isdigit((unsigned char)in[1])) {
            char *end = NULL;
            out += print_operand(snippet, strtoul(in + 1, &end, 10), out);
            in = end;
        } else if (in[1] == '{') {
            if (isdigit((unsigned char)in[2]))
                out += print_operand(snippet, strtoul(in + 2, NULL, 10), out);
            in += strcspn(in, "}");
            in += *in == '}';
        } else {
            const char *bracket = strchr("({)}", in[1]);
            *out++ = *(bracket ? bracket + 1 : "$");
            in += 2;
        }
    }
    *out = ';';
    return text;
}

static struct address_holder *find_holder(struct snippet *snippet, struct smf_text name) {
    for (size_t i = 0; i < snippet->holder_count; i++)
        if (smf_text_equal(snippet->holders[i].name, name))
            return &snippet->holders[i];
    return NULL;
}

static void set_holder(struct snippet *snippet, struct address_holder new) {
    struct address_holder *holder = find_holder(snippet, new.name);
    if (!holder && snippet->holder_count < MOST_REGISTERS)
        holder = &snippet->holders[snippet->holder_count++];
    if (holder)
        *holder = new;
    else
        smf_step_escapes(snippet->step);
}

static void clear_holder(struct snippet *snippet, struct smf_text name) {
    struct address_holder *holder = find_holder(snippet, name);
    if (holder)
        *holder = snippet->holders[--snippet->holder_count];
}

static struct smf_text operand_name(struct snippet *snippet, size_t number) {
    const char *name = smf_format(snippet->arena, "$%zu", number);
    return (struct smf_text){name, strlen(name)};
}

/* Returns the enum smf_fate of an address in `operands[index]`. */
static unsigned compute(const struct smf_instruction *instruction, const struct smf_form *form,
                        size_t index, struct address_holder *holder) {
    size_t count = instruction->operand_count;
    if (form->action == SMF_DO_CONVERT)
        return smf_address_convert(form->first_type.bits, &holder->offset, &holder->encoding);
    if (form->action == SMF_DO_MOVE && count == 3 && !instruction->operands[0].is_listed &&
        holder->encoding.shift) {
        const struct smf_operand *high = &instruction->operands[2];
        holder->encoding.high = high->kind == SMF_OPERAND_NUMBER ? (uint16_t)(high->number >> 16)
                                                                 : SMF_BASE_OFFSET_BITS;
    }
    if (form->action != SMF_DO_INTEGER)
        return index == 1 ? SMF_STAYS_ADDRESS : 0;
    struct smf_offset other = smf_offset_unknown(SMF_FROM_DATA);
    bool is_product = form->operation == SMF_INT_MUL || form->operation == SMF_INT_MUL_WIDE;
    if (is_product && index == 3)
        return smf_address_compute(SMF_INT_ADD, &holder->offset, &holder->encoding, other);
    if (count != 3 || (index == 2 && !smf_commutes(form->operation)))
        return 0;
    if (instruction->operands[3 - index].kind == SMF_OPERAND_NUMBER)
        other = smf_offset_exact(
            smf_sign_extend(instruction->operands[3 - index].number, form->type.bits));
    return smf_address_compute(form->operation, &holder->offset, &holder->encoding, other);
}

static void follow_instruction(struct snippet *snippet, const struct smf_instruction *instruction) {
    const struct smf_step *step = snippet->step;
    struct smf_form form = smf_form_decode(instruction->opcode);
    const struct smf_operand *first = instruction->operands;
    bool has_result = instruction->operand_count && first->kind == SMF_OPERAND_NAME;
    bool computes =
        has_result && (form.action == SMF_DO_INTEGER || form.action == SMF_DO_MOVE ||
                       form.action == SMF_DO_CONVERT || form.action == SMF_DO_CONVERT_ADDRESS ||
                       form.action == SMF_DO_MAP_ADDRESS);
    snippet->is_straight &=
        !instruction->is_predicated && (form.action < SMF_DO_BRANCH || form.action > SMF_DO_TRAP);
    struct address_holder result = {0};
    for (size_t i = has_result; i < instruction->operand_count; i++) {
        const struct address_holder *found = find_holder(snippet, first[i].name);
        if (!found)
            continue;
        struct address_holder holder = {first->name, found->offset, found->encoding};
        unsigned fate = computes ? compute(instruction, &form, i, &holder) : 0;
        if (fate & SMF_SHOWS_LOW_BITS)
            smf_record_effect(step->flow, step->fact->carried.root, SMF_EXAMINES);
        if (fate & SMF_STAYS_ADDRESS) {
            result = holder;
        } else if (first[i].kind == SMF_OPERAND_ADDRESS && !holder.encoding.shift) {
            struct smf_traced_access access = smf_instruction_access(instruction, &form, i);
            access.offset = smf_offset_add(holder.offset, smf_written_offset(&first[i]));
            access.certainty = snippet->is_straight ? access.certainty : SMF_POSSIBLE;
            smf_record_access(step->flow, step->fact, step->user, access);
        } else if (!smf_record_descriptor(step->flow, step->fact, step->user, &form,
                                          holder.encoding)) {
            smf_step_escapes(step);
        }
    }
    if (result.name.length)
        set_holder(snippet, result);
    else if (has_result && !instruction->is_predicated)
        clear_holder(snippet, first->name);
}

static void carry_results(struct snippet *snippet) {
    const struct smf_step *step = snippet->step;
    for (unsigned i = 0; i < snippet->result_count; i++) {
        const struct address_holder *holder = find_holder(snippet, operand_name(snippet, i));
        if (!holder)
            continue;
        struct smf_carried carried = step->fact->carried;
        carried.offset = smf_address_compose(carried.offset, holder->offset);
        carried.shape = smf_address_shape(step->flow, holder->encoding);
        carried.uncertain |= !snippet->is_straight;
        if (snippet->result_count > 1) {
            LLVMTypeRef type = LLVMTypeOf(step->user);
            struct smf_position position = {smf_member_offset(step->flow->module, &type, i), 0};
            carried.shape =
                smf_shape_after_insert(step->flow, SMF_IN_AGGREGATE, position, type, carried.shape);
        }
        smf_carry(step->flow, step->user, carried);
    }
}

void smf_transfer_assembly(const struct smf_step *step) {
    if (step->fact->carried.shape->kind != SMF_IS_ADDRESS) {
        smf_step_escapes(step);
        return;
    }
    LLVMValueRef assembly = LLVMGetCalledValue(step->user);
    struct snippet snippet = {.step = step, .arena = step->flow->scratch, .is_straight = true};
    read_constraints(&snippet, assembly);
    for (size_t i = 0; i < snippet.arguments.count; i++)
        if (snippet.arguments.items[i] == (int)step->operand)
            set_holder(&snippet,
                       (struct address_holder){.name = operand_name(&snippet, i),
                                               .encoding = step->fact->carried.shape->encoding});

    const char *text = expand_template(&snippet, assembly);
    struct smf_lexer lexer;
    smf_lexer_start(&lexer, text, strlen(text));
    struct smf_instruction instruction;
    for (const char *gap = text; smf_next_loose_instruction(&lexer, &instruction);
         gap = lexer.token.start) {
        snippet.is_straight &= !memchr(gap, '}', (size_t)(instruction.start - gap)) &&
                               !memchr(gap, ':', (size_t)(instruction.start - gap));
        follow_instruction(&snippet, &instruction);
    }
    /* An empty template is a barrier to the optimiser, behind which anything may happen. */
    if (lexer.error || !text[1])
        smf_step_escapes(step);
    carry_results(&snippet);
    smf_arena_reset(snippet.arena);
}

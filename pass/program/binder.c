/* Offers an instruction to each row for its opcode, until one takes all of it. */
#include "program/decoder.h"

enum { MOST_OPS = 1 << 22 };

void *smf_binder_alloc(struct smf_binder *binder, size_t count, size_t size) {
    return smf_alloc(binder->decoder->program->arena, count, size);
}

static void *keep(struct smf_binder *binder, const void *items, size_t count, size_t size) {
    return count ? memcpy(smf_binder_alloc(binder, count, size), items, count * size) : NULL;
}

static void restart(struct smf_binder *binder) {
    struct smf_decoder *decoder = binder->decoder;
    binder->op = (struct smf_op){.form = &binder->opcode->form,
                                 .at = decoder->at,
                                 .location = decoder->location,
                                 .code = decoder->code};
    binder->next = binder->slots.count = binder->addresses.count = binder->followers.count = 0;
    binder->has_failed = false;
    binder->named_variable = 0;
}

static bool try_row(struct smf_binder *binder, const struct smf_instruction_row *row) {
    struct smf_decoder *decoder = binder->decoder;
    if (!smf_spelling_is(binder->opcode->form.spelling, row->opcode))
        return false;
    size_t op_count = decoder->code->ops.count;
    size_t jump_count = decoder->jumps.count;
    restart(binder);
    binder->taken = 1;
    for (const char *at = row->opcode; *at; at++)
        binder->taken |= *at == '.' ? binder->taken << 1 : 0;
    binder->op.run = row->bind(binder);
    if (binder->op.run && !binder->has_failed && binder->next == binder->term_count &&
        (size_t)__builtin_popcount(binder->taken) == binder->opcode->part_count)
        return true;
    decoder->named_variables.count = decoder->code->ops.count = op_count;
    decoder->jumps.count = jump_count;
    return false;
}

static void find_handler(struct smf_binder *binder, struct smf_opcode *opcode) {
    const struct smf_instruction_set *set = binder->decoder->program->settings.instructions;
    if (opcode->last_row && try_row(binder, opcode->last_row))
        return;
    for (const struct smf_instruction_row *const *family = set->families;
         *family && opcode->part_count; family++)
        for (const struct smf_instruction_row *row = *family; row->opcode; row++) {
            if (*row->opcode == *opcode->form.spelling.text && try_row(binder, row)) {
                opcode->last_row = row;
                return;
            }
        }
    restart(binder);
    binder->op.run = set->unsupported;
    for (size_t i = 0; i < binder->term_count && !binder->op.data; i++)
        if (binder->terms[i].kind == SMF_TERM_OTHER && binder->terms[i].name.length)
            binder->op.data =
                smf_format(binder->decoder->program->arena, "'%.*s' is not defined in the PTX",
                           (int)binder->terms[i].name.length, binder->terms[i].name.start);
}

static void emit(struct smf_decoder *decoder, struct smf_spelling spelling,
                 const struct smf_term *terms, size_t count, const struct smf_term *guard,
                 unsigned flags) {
    struct smf_code *code = decoder->code;
    struct smf_opcode *opcode = smf_opcode_entry(decoder->program, spelling);
    struct smf_binder binder = {.simd = decoder->program->settings.simd,
                                .code = code,
                                .decoder = decoder,
                                .used_bytes =
                                    flags & SMF_INSERTED ? 0 : decoder->statements.used_bytes,
                                .opcode = opcode,
                                .terms = terms,
                                .term_count = count};
    find_handler(&binder, opcode);
    struct smf_op op = binder.op;
    op.slots = keep(&binder, binder.slots.items, binder.slots.count, sizeof *op.slots);
    op.slot_count = (uint16_t)binder.slots.count;
    op.addresses =
        keep(&binder, binder.addresses.items, binder.addresses.count, sizeof *op.addresses);
    op.address_count = (uint8_t)binder.addresses.count;
    op.index = (uint32_t)code->ops.count;
    if (guard) {
        op.guard = (struct smf_slot){guard->index, SMF_REGISTERS, 0, SMF_SOURCE, 1};
        flags |= SMF_GUARDED | (guard->is_negated ? SMF_NEGATED : 0U);
    }
    op.flags = (uint16_t)(op.flags | flags | SMF_ANY_OP);
    SMF_PUSH(decoder->program->arena, code->ops, op);
    SMF_PUSH(decoder->arena, decoder->named_variables, binder.named_variable);
    if (code->ops.count == MOST_OPS)
        smf_lexer_fail(&decoder->lexer, "it has more than 4194304 instructions");
    SMF_EACH (follower, binder.followers)
        smf_insert(decoder, follower->opcode, follower->terms[0], follower->terms[1], guard);
}

void smf_emit(struct smf_decoder *decoder, struct smf_spelling spelling,
              const struct smf_term *terms, size_t count, const struct smf_term *guard) {
    emit(decoder, spelling, terms, count, guard, decoder->is_rewriting ? SMF_INSERTED : 0);
}

void smf_insert(struct smf_decoder *decoder, const char *opcode, struct smf_term first,
                struct smf_term second, const struct smf_term *guard) {
    struct smf_term terms[] = {first, second};
    for (size_t i = 0; i < SMF_COUNT(terms); i++) {
        terms[i].position = (uint16_t)i;
        terms[i].is_listed = false;
        terms[i].selector.length = 0;
    }
    emit(decoder, (struct smf_spelling){opcode, strlen(opcode)}, terms, SMF_COUNT(terms), guard,
         SMF_INSERTED);
}

/* Resolves the names in an instruction's operands. */
#include "program/decoder.h"
#include "ptx/constant.h"

static bool starts_with(struct smf_text name, const char *prefix) {
    return name.length >= strlen(prefix) && memcmp(name.start, prefix, strlen(prefix)) == 0;
}

/* SMF_SPECIAL_COUNT if there is none of this name. */
static uint32_t find_special(struct smf_text name, int component) {
    static const char *const vectors[] = {"%tid",       "%ntid",          "%ctaid",
                                          "%nctaid",    "%cluster_ctaid", "%cluster_nctaid",
                                          "%clusterid", "%nclusterid"};
    // clang-format off
    static const struct {
        const char *name;
        enum smf_special special;
    } scalars[] = {
        {"%laneid", SMF_LANEID}, {"%warpid", SMF_WARPID}, {"%nwarpid", SMF_NWARPID},
        {"%smid", SMF_SMID}, {"%nsmid", SMF_NSMID}, {"%gridid", SMF_GRIDID},
        {"%lanemask_eq", SMF_LANEMASK_EQ}, {"%lanemask_lt", SMF_LANEMASK_LT},
        {"%lanemask_le", SMF_LANEMASK_LE}, {"%lanemask_gt", SMF_LANEMASK_GT},
        {"%lanemask_ge", SMF_LANEMASK_GE}, {"%cluster_ctarank", SMF_CLUSTER_CTARANK},
        {"%cluster_nctarank", SMF_CLUSTER_NCTARANK},
        {"%is_explicit_cluster", SMF_IS_EXPLICIT_CLUSTER},
        {"%dynamic_smem_size", SMF_DYNAMIC_SMEM_SIZE}, {"%total_smem_size", SMF_TOTAL_SMEM_SIZE},
        {"%aggr_smem_size", SMF_AGGR_SMEM_SIZE},
        {"%reserved_smem_offset_begin", SMF_RESERVED_BEGIN},
        {"%reserved_smem_offset_end", SMF_RESERVED_END},
        {"%reserved_smem_offset_cap", SMF_RESERVED_CAP},
        {"%reserved_smem_offset_0", SMF_RESERVED_0}, {"%reserved_smem_offset_1", SMF_RESERVED_1},
        {"%clock", SMF_CLOCK}, {"%clock64", SMF_CLOCK}, {"%clock_hi", SMF_CLOCK_HIGH},
        {"%globaltimer", SMF_CLOCK}, {"%globaltimer_lo", SMF_CLOCK},
        {"%globaltimer_hi", SMF_CLOCK_HIGH}, {"%envreg1", SMF_WORKSPACE_HIGH},
        {"%envreg2", SMF_WORKSPACE_LOW}, {"%current_graph_exec", SMF_ALWAYS_ZERO},
    };
    // clang-format on
    for (uint32_t i = 0; component >= 0 && component < 3 && i < SMF_COUNT(vectors); i++)
        if (smf_text_is(name, vectors[i]))
            return (3 * i) + (uint32_t)component;
    for (size_t i = 0; i < SMF_COUNT(scalars); i++)
        if (smf_text_is(name, scalars[i].name))
            return scalars[i].special;
    return starts_with(name, "%envreg") || starts_with(name, "%pm") ? SMF_ALWAYS_ZERO
                                                                    : SMF_SPECIAL_COUNT;
}

static struct smf_declared name_shared(struct smf_decoder *decoder,
                                       const struct smf_ptx_variable *declared) {
    struct smf_code *code = decoder->code;
    void **slot = smf_map_slot(decoder->arena, &decoder->variable_numbers, declared->variable);
    if (!*slot) {
        uint32_t *number = SMF_NEW(decoder->arena, uint32_t);
        *number = (uint32_t)code->variables.count;
        *slot = number;
        smf_variable_name(code->unit, declared->variable);
        SMF_PUSH(decoder->program->arena, code->variables,
                 smf_link_shared(decoder->program, declared->variable));
    }
    return (struct smf_declared){
        {.kind = SMF_TERM_SHARED, .space = SMF_IN_SHARED, .index = *(const uint32_t *)*slot},
        .element_size = declared->element_size};
}

static uint32_t registers_in(const struct smf_term *term) {
    return term->bits == 128 ? 2 : 1;
}

/* `component` is 0 for .x, or -1 if there is none. */
static struct smf_declared look_up(struct smf_decoder *decoder, struct smf_text name,
                                   int component) {
    uint32_t index = 0;
    const struct smf_binding *binding = smf_scope_find(&decoder->scopes, name, &index);
    if (binding && binding->variable)
        return name_shared(decoder, binding->variable);
    if (binding && binding->kind == SMF_BOUND_REGISTER && binding->first_register &&
        binding->first_register < decoder->declared.count) {
        struct smf_declared declared = decoder->declared.items[binding->first_register];
        uint32_t member = (index - binding->first_register) * declared.count;
        if (declared.count > 1 && component >= 0 && (uint32_t)component < declared.count) {
            member += (uint32_t)component;
            declared.count = 1;
        }
        declared.term.index += member * registers_in(&declared.term);
        return declared;
    }
    if (smf_text_is(name, "_"))
        return (struct smf_declared){0};
    uint32_t special = *name.start == '%' ? find_special(name, component) : SMF_SPECIAL_COUNT;
    if (special == SMF_SPECIAL_COUNT)
        return smf_resolve_symbol(decoder->program, decoder->module, name);
    decoder->code->specials |= (uint64_t)1 << special;
    return (struct smf_declared){.term = {.kind = SMF_TERM_SPECIAL, .index = special}};
}

static struct smf_declared resolve(struct smf_decoder *decoder, struct smf_text name,
                                   int component) {
    struct smf_declared declared = look_up(decoder, name, component);
    declared.term.name = name;
    struct smf_code *callee = declared.term.function;
    if (callee && smf_map_mark(decoder->arena, &decoder->callees, callee))
        SMF_PUSH(decoder->program->arena, decoder->code->callees, callee);
    return declared;
}

static int component_of(struct smf_text selector) {
    static const char letters[] = "xyzwrgba";
    const char *found = selector.length == 1 ? strchr(letters, *selector.start) : NULL;
    return found ? (int)(found - letters) % 4 : -1;
}

/* A literal, or a name with any of `!`, `-`, a selector and a constant that is added. */
static struct smf_declared read_term(struct smf_decoder *decoder, struct smf_lexer *lexer) {
    struct smf_declared read = {.term.kind = SMF_TERM_INTEGER};
    if (smf_read_real(lexer, &read.term) || smf_read_constant(lexer, &read.term.number))
        return read;
    bool is_negated = smf_lexer_accept(lexer, '!') || smf_lexer_accept(lexer, '-');
    if (lexer->kind != SMF_TOKEN_NAME)
        return (struct smf_declared){.term.kind = SMF_TERM_OTHER};
    struct smf_text name = smf_lexer_take(lexer);
    struct smf_text selector = {0};
    if (lexer->kind == SMF_TOKEN_DIRECTIVE) {
        selector = smf_lexer_take(lexer);
        selector = (struct smf_text){selector.start + 1, selector.length - 1};
    }
    read = resolve(decoder, name, component_of(selector));
    read.term.is_negated = is_negated;
    read.term.selector = component_of(selector) < 0 ? selector : (struct smf_text){0};
    int64_t added = 0;
    if ((lexer->kind == '+' || lexer->kind == '-') && smf_read_constant(lexer, &added))
        read.term.number = (int64_t)((uint64_t)read.term.number + (uint64_t)added);
    return read;
}

/* A vector register stands for the list of its members. */
static void add_term(struct smf_decoder *decoder, struct smf_declared declared, unsigned position) {
    declared.term.position = (uint16_t)position;
    declared.term.is_listed |= declared.count > 1;
    for (uint32_t i = 0; i < declared.count || !i; i++) {
        SMF_PUSH(decoder->arena, decoder->terms, declared.term);
        declared.term.index += registers_in(&declared.term);
    }
}

static bool ends_term(const struct smf_lexer *lexer) {
    return lexer->kind < SMF_TOKEN_END && strchr(",;|})]", lexer->kind);
}

/* [map, {x, y}]. The coordinates take a position of their own. */
static void add_tensor_address(struct smf_decoder *decoder, struct smf_lexer *lexer,
                               unsigned position) {
    smf_lexer_accept(lexer, '[');
    struct smf_declared map = read_term(decoder, lexer);
    map.term.is_address = true;
    map.term.kind = lexer->kind == ',' ? map.term.kind : SMF_TERM_OTHER;
    add_term(decoder, map, position);
    while (smf_lexer_accept(lexer, ',')) {
        smf_lexer_accept(lexer, '{');
        struct smf_declared coordinate = read_term(decoder, lexer);
        coordinate.term.is_listed = true;
        add_term(decoder, coordinate, position + 1);
        smf_lexer_accept(lexer, '}');
    }
}

static struct smf_declared read_plain(struct smf_decoder *decoder,
                                      const struct smf_operand *operand) {
    if (!operand->name.length)
        return (struct smf_declared){.term = {.kind = SMF_TERM_INTEGER, .number = operand->number}};
    struct smf_declared named = resolve(decoder, operand->name, -1);
    uint64_t scale = operand->is_subscript ? named.element_size : 1;
    named.term.number =
        (int64_t)((uint64_t)named.term.number + ((uint64_t)operand->number * scale));
    return named;
}

struct smf_term smf_decode_terms(struct smf_decoder *decoder, const struct smf_lexer *lexer,
                                 const struct smf_instruction *instruction) {
    bool takes_address =
        smf_spelling_is(instruction->opcode, "mov") || smf_spelling_is(instruction->opcode, "cvta");
    unsigned shift = 0;
    decoder->terms.count = 0;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        const struct smf_operand *operand = &instruction->operands[i];
        bool is_address = operand->kind == SMF_OPERAND_ADDRESS;
        struct smf_declared declared = {0};
        if (operand->kind == SMF_OPERAND_OTHER || (is_address && !operand->offset_is_known)) {
            struct smf_lexer again = *lexer;
            smf_lexer_resume(&again, operand->start);
            if (is_address) {
                add_tensor_address(decoder, &again, operand->position + shift++);
                continue;
            }
            declared = read_term(decoder, &again);
            declared.term.kind = ends_term(&again) ? declared.term.kind : SMF_TERM_OTHER;
        } else {
            declared = read_plain(decoder, operand);
        }
        declared.term.is_address = is_address && !(operand->is_subscript && takes_address);
        declared.term.is_listed = operand->is_listed;
        add_term(decoder, declared, operand->position + shift);
    }
    if (!instruction->is_predicated)
        return (struct smf_term){0};
    struct smf_term guard = resolve(decoder, instruction->guard, -1).term;
    if (guard.kind != SMF_TERM_REGISTER || guard.bits != 1)
        smf_lexer_fail(&decoder->lexer, "a guard is not a predicate");
    guard.is_negated = instruction->is_negated;
    return guard;
}

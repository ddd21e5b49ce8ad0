/* The video instructions, which work on bytes and halves of words, one at a time or all together.
 * The slots are always d, a, b and c. */
#include "machine/arithmetic/lanewise.h"

enum video_operation {
    NONE,
    ADD,
    MINIMUM,
    MAXIMUM,
    SUBTRACT,
    DIFFERENCE,
    AVERAGE,
    LEFT,
    RIGHT,
    COMPARE
};

/* Some bits of a word, or of the two words b:a. */
struct video_field {
    unsigned start;
    struct smf_width width;
};

struct video {
    enum video_operation operation, second;
    unsigned count;                /* of elements */
    struct video_field a[4], b[4]; /* for each */
    struct video_field d;          /* of the first */
    unsigned mask;                 /* the elements that count */
    unsigned outcomes;             /* for which a comparison holds */
    bool saturates, wraps;
    /* Of vmad. */
    bool negates_product, negates_addend, adds_one;
    unsigned scale;
};

static int64_t extract(uint64_t bits, struct video_field field) {
    return (int64_t)smf_widen(bits >> field.start, field.width);
}

static int64_t operate(const struct video *video, enum video_operation operation, int64_t a,
                       int64_t b) {
    unsigned count = (unsigned)(video->wraps ? b & 31 : SMF_MIN(b, 32));
    switch (operation) {
    case ADD:
        return a + b;
    case MINIMUM:
        return SMF_MIN(a, b);
    case MAXIMUM:
        return SMF_MAX(a, b);
    case SUBTRACT:
        return a - b;
    case DIFFERENCE:
        return a < b ? b - a : a - b;
    case AVERAGE:
        return (a + b + (a + b >= 0)) >> 1;
    case LEFT:
        return (int64_t)smf_widen((uint64_t)a << count, (struct smf_width){34, true, false});
    case RIGHT:
        return a >> count;
    case COMPARE:
        return video->outcomes >> ((a >= b) + (a > b)) & 1;
    default:
        return a;
    }
}

static uint32_t on_elements(const struct video *video, uint64_t both, uint32_t c) {
    struct video_field place = video->d;
    for (unsigned i = 0; i < video->count; i++, place.start += place.width.bits) {
        if (!(video->mask >> i & 1))
            continue;
        int64_t result = operate(video, video->operation, extract(both, video->a[i]),
                                 extract(both, video->b[i]));
        if (video->saturates)
            result = smf_clamp(result, place.width);
        if (video->second)
            c = (uint32_t)operate(video, video->second, result,
                                  place.width.is_signed ? (int32_t)c : (int64_t)c);
        else
            c = (uint32_t)smf_integer(SMF_INT_BFI, (struct smf_width){32, false, false},
                                      (uint64_t)result, c, place.start, place.width.bits);
    }
    return c;
}

static uint32_t multiply_add(const struct video *video, uint64_t both, uint32_t c) {
    __extension__ typedef __int128 exact;
    bool is_signed = video->a->width.is_signed || video->b->width.is_signed ||
                     video->negates_product || video->negates_addend;
    exact product = (exact)extract(both, *video->a) * extract(both, *video->b);
    exact addend = is_signed ? (int32_t)c : (int64_t)c;
    exact sum = (video->negates_product ? -product : product) +
                (video->negates_addend ? -addend : addend) + video->adds_one;
    sum >>= video->scale;
    if (!video->saturates)
        return (uint32_t)sum;
    sum = SMF_MAX(SMF_MIN(sum, INT64_MAX), INT64_MIN);
    return (uint32_t)smf_clamp((int64_t)sum, (struct smf_width){32, is_signed, false});
}

static void run_video(SMF_HANDLER_PARAMETERS) {
    const struct video *video = op->data;
    SMF_EACH_LANE (lane, lanes) {
        uint64_t both = (uint64_t)smf_u32(warp, op, 2)[lane] << 32 | smf_u32(warp, op, 1)[lane];
        smf_u32(warp, op, 0)[lane] = (video->operation ? on_elements : multiply_add)(
            video, both, smf_u32(warp, op, 3)[lane]);
    }
}

/* The next operand's selector, as "b31": the width of its elements, and its digits from the last.
 */
struct selector {
    unsigned bits, count, digits[4];
};

static struct selector read_selector(struct smf_binder *binder) {
    const struct smf_term *term = smf_peek(binder);
    struct smf_text text = term ? term->selector : (struct smf_text){0};
    struct selector selector = {32, 0, {0}};
    if (!text.length)
        return selector;
    selector.bits = *text.start == 'b' ? 8 : 16;
    binder->has_failed |=
        text.length < 2 || text.length > 5 || (*text.start != 'b' && *text.start != 'h');
    for (size_t at = text.length - 1; at && !binder->has_failed; at--) {
        unsigned digit = (unsigned)(text.start[at] - '0');
        binder->has_failed |= digit >= 64 / selector.bits;
        selector.digits[selector.count++] = digit % 8;
    }
    return selector;
}

/* Of the next operand, which is the word at `start`. */
static void read_fields(struct smf_binder *binder, struct video_field *fields, unsigned count,
                        unsigned start, bool is_signed) {
    struct selector selector = read_selector(binder);
    unsigned bits = count == 1 ? selector.bits : 32 / count;
    if (selector.count)
        binder->has_failed |= selector.count != count || selector.bits != bits ||
                              (count == 1 && *selector.digits * bits >= 32);
    for (unsigned i = 0; i < count; i++) {
        unsigned at = selector.count ? selector.digits[i] * bits : i * bits;
        fields[i] = (struct video_field){count == 1 || !selector.count ? start + at : at,
                                         {(uint8_t)bits, is_signed, false}};
    }
}

static void read_mask(struct smf_binder *binder, struct video *video, bool is_signed) {
    struct selector selector = read_selector(binder);
    video->d = (struct video_field){0, {(uint8_t)(32 / video->count), is_signed, false}};
    video->mask = selector.count ? 0 : 15;
    for (unsigned i = 0; i < selector.count; i++)
        video->mask |= 1U << selector.digits[i];
}

static bool take_sign(struct smf_binder *binder) {
    return smf_take_type_of(binder, SMF_WORDS) == SMF_S32;
}

static bool is_next_negated(const struct smf_binder *binder) {
    return smf_peek(binder) && smf_peek(binder)->is_negated;
}

static void take_modifiers(struct smf_binder *binder, struct video *video) {
    video->saturates = smf_take(binder, "sat");
    if (!video->operation) {
        video->adds_one = smf_take(binder, "po");
        video->scale = (unsigned[]){0, 7, 15}[1 + smf_take_one(binder, "shr7 shr15")];
        return;
    }
    video->second =
        (enum video_operation)(1 + smf_take_one(binder, video->count == 1 ? "add min max" : "add"));
    if (video->operation == LEFT || video->operation == RIGHT)
        video->wraps = smf_take_one(binder, "clamp wrap") > 0;
    if (video->operation == COMPARE) {
        video->outcomes = (unsigned)(1 + smf_take_one(binder, "lt eq le gt ne ge"));
        binder->has_failed |= !video->outcomes;
    }
}

/* vmad has no operation. */
static smf_handler bind_video(struct smf_binder *binder, enum video_operation operation,
                              unsigned count) {
    struct video *video = smf_binder_alloc(binder, 1, sizeof *video);
    *video = (struct video){.operation = operation, .count = count, .mask = 1};
    binder->op.data = video;
    take_modifiers(binder, video);
    bool is_signed = operation != COMPARE && take_sign(binder);
    if (count == 1)
        read_fields(binder, &video->d, 1, 0, is_signed);
    else
        read_mask(binder, video, is_signed);
    smf_operands(binder, SMF_B32, SMF_B32, 0);
    for (unsigned start = 0; start < 64; start += 32) {
        read_fields(binder, start ? video->b : video->a, count, start, take_sign(binder));
        video->negates_product ^= is_next_negated(binder);
        smf_source(binder, SMF_B32);
    }
    video->negates_addend = is_next_negated(binder);
    if (smf_peek(binder))
        smf_source(binder, SMF_B32);
    else
        smf_implied_source(binder, SMF_B32, 0);
    return run_video;
}

#define IN_ALL_WIDTHS(name, operation)                                                             \
    SMF_BINDS(bind_##name, bind_video, operation, 1)                                               \
    SMF_BINDS(bind_##name##2, bind_video, operation, 2)                                            \
    SMF_BINDS(bind_##name##4, bind_video, operation, 4)
IN_ALL_WIDTHS(add, ADD)
IN_ALL_WIDTHS(sub, SUBTRACT)
IN_ALL_WIDTHS(absdiff, DIFFERENCE)
IN_ALL_WIDTHS(min, MINIMUM)
IN_ALL_WIDTHS(max, MAXIMUM)
IN_ALL_WIDTHS(set, COMPARE)
SMF_BINDS(bind_avrg2, bind_video, AVERAGE, 2)
SMF_BINDS(bind_avrg4, bind_video, AVERAGE, 4)
SMF_BINDS(bind_shl, bind_video, LEFT, 1)
SMF_BINDS(bind_shr, bind_video, RIGHT, 1)
SMF_BINDS(bind_mad, bind_video, NONE, 1)

const struct smf_instruction_row smf_video_rows[] = {
    {"vadd", bind_add},         {"vadd2", bind_add2},         {"vadd4", bind_add4},
    {"vsub", bind_sub},         {"vsub2", bind_sub2},         {"vsub4", bind_sub4},
    {"vabsdiff", bind_absdiff}, {"vabsdiff2", bind_absdiff2}, {"vabsdiff4", bind_absdiff4},
    {"vmin", bind_min},         {"vmin2", bind_min2},         {"vmin4", bind_min4},
    {"vmax", bind_max},         {"vmax2", bind_max2},         {"vmax4", bind_max4},
    {"vset", bind_set},         {"vset2", bind_set2},         {"vset4", bind_set4},
    {"vavrg2", bind_avrg2},     {"vavrg4", bind_avrg4},       {"vshl", bind_shl},
    {"vshr", bind_shr},         {"vmad", bind_mad},           {NULL, NULL},
};

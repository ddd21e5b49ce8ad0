/* Instructions that change no value, and those that are out of scope. */
#include "machine/families.h"

static void do_nothing(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    (void)warp;
    (void)op;
    (void)lanes;
}

static void skip_operands(struct smf_binder *binder) {
    while (smf_peek(binder))
        smf_skip(binder);
}

static smf_handler bind_cache_hint(struct smf_binder *binder) {
    smf_take_space(binder);
    smf_take_hints(binder);
    smf_take_one(binder, "L1 L2 tensormap");
    skip_operands(binder);
    return do_nothing;
}

/* Launches run one after another, so whatever a grid depends on has ended. */
static smf_handler bind_dependency(struct smf_binder *binder) {
    return smf_take_one(binder, "launch_dependents wait") < 0 ? NULL : do_nothing;
}

static smf_handler bind_event(struct smf_binder *binder) {
    smf_take(binder, "mask");
    smf_immediate(binder);
    return do_nothing;
}

static smf_handler bind_register_limit(struct smf_binder *binder) {
    smf_immediate(binder);
    binder->op.flags = SMF_WHOLE_WARP;
    return smf_take_one(binder, "inc dec") >= 0 && smf_take(binder, "sync") &&
                   smf_take(binder, "aligned") && smf_take_type(binder) == SMF_U32
               ? do_nothing
               : NULL;
}

static void make_policy(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes)
        smf_put(warp, op, 0, lane, 0);
}

static smf_handler bind_policy(struct smf_binder *binder) {
    smf_take_one(binder, "range fractional cvt");
    smf_take_space(binder);
    smf_take_hints(binder);
    smf_take(binder, "L2");
    smf_result(binder, SMF_B64);
    skip_operands(binder);
    return smf_take_type(binder) == SMF_B64 ? make_policy : NULL;
}

static void sleep(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    warp->cluster->clock += smf_u32(warp, op, 0)[smf_first_lane(lanes)];
}

static smf_handler bind_sleep(struct smf_binder *binder) {
    smf_source(binder, SMF_U32);
    return smf_take_type(binder) == SMF_U32 ? sleep : NULL;
}

static void refuse(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    (void)lanes;
    smf_unsupported(warp, op, "%s are out of scope", (const char *)op->data);
}

static smf_handler bind_refusal(struct smf_binder *binder, const char *what) {
    smf_take_rest(binder);
    binder->op.data = what;
    skip_operands(binder);
    return refuse;
}

static smf_handler bind_texture(struct smf_binder *binder) {
    return bind_refusal(binder, "textures and surfaces");
}

static smf_handler bind_multimem(struct smf_binder *binder) {
    return bind_refusal(binder, "several GPUs");
}

const struct smf_instruction_row smf_hint_rows[] = {{"prefetch", bind_cache_hint},
                                                    {"prefetchu", bind_cache_hint},
                                                    {"applypriority", bind_cache_hint},
                                                    {"discard", bind_cache_hint},
                                                    {"griddepcontrol", bind_dependency},
                                                    {"pmevent", bind_event},
                                                    {"setmaxnreg", bind_register_limit},
                                                    {"createpolicy", bind_policy},
                                                    {"nanosleep", bind_sleep},
                                                    {"tex", bind_texture},
                                                    {"tld4", bind_texture},
                                                    {"txq", bind_texture},
                                                    {"suld", bind_texture},
                                                    {"sust", bind_texture},
                                                    {"sured", bind_texture},
                                                    {"suq", bind_texture},
                                                    {"istypep", bind_texture},
                                                    {"multimem", bind_multimem},
                                                    {0}};

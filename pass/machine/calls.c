/* call and ret, and the stack. Arguments and results are copied between the frames' local memory.
 */
#include "machine/families.h"
#include "machine/schedule.h"

#include <inttypes.h>

static void copy_local(struct smf_warp *warp, uint32_t lanes, uint32_t to, uint32_t from,
                       uint32_t size) {
    struct smf_memory *local = &warp->local;
    SMF_EACH_LANE (lane, size ? lanes : 0) {
        uint64_t source = ((uint64_t)lane * warp->local_stride) + from;
        uint64_t target = ((uint64_t)lane * warp->local_stride) + to;
        memmove(local->bytes + target, local->bytes + source, size);
        if (!smf_may_be_marked(local, source, source + size)) {
            smf_memory_mark(warp->cluster->arena, local, target, size, NULL, false);
            continue;
        }
        for (uint32_t i = 0; i < size; i++)
            smf_memory_mark(warp->cluster->arena, local, target + i, 1,
                            local->unwritten ? local->unwritten + source + i : NULL,
                            local->made_up && local->made_up[source + i]);
    }
}

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static void enter(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes,
                  const struct smf_instance *instance) {
    const struct smf_call *call = op->data;
    const smf_parameters *parameters = &instance->code->parameters;
    struct smf_frame *frame = smf_frame_enter(warp, instance, warp->frame, op, lanes);
    if (!frame)
        return;
    for (size_t i = 0; i < call->argument_count && i < parameters->count; i++)
        copy_local(warp, lanes, frame->local_base + parameters->items[i].offset,
                   warp->frame->local_base + call->arguments[i].offset,
                   least(parameters->items[i].size, call->arguments[i].size));
    smf_send(warp, lanes, frame, NULL, instance->code->ops.items);
}

static const struct smf_instance *instance_of(const struct smf_warp *warp,
                                              const struct smf_code *code) {
    return code && !code->function->is_kernel
               ? smf_map_get(&warp->cluster->run->kernel->instance_of, code)
               : NULL;
}

static void call_directly(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    enter(warp, op, lanes, instance_of(warp, ((const struct smf_call *)op->data)->callee));
}

static void call_through_pointer(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const uint64_t *targets = smf_u64(warp, op, 0);
    struct smf_marks marks = smf_marks_of(warp, op->slots[0]);
    smf_expose(warp, op, marks.unwritten & lanes, SMF_INTO_BRANCH, marks.origin);
    while (lanes) {
        uint64_t target = targets[smf_first_lane(lanes)];
        uint32_t alike = 0;
        SMF_EACH_LANE (lane, lanes)
            alike |= (uint32_t)(targets[lane] == target) << lane;
        const struct smf_instance *instance =
            instance_of(warp, smf_program_code_at(warp->cluster->run->kernel->program, target));
        if (!instance && target && warp->cluster->run->is_on_copy) {
            smf_unsupported(warp, op, "its function pointer was made outside this launch");
            return;
        }
        if (!instance) {
            smf_undefined(warp, op, alike, "calls 0x%" PRIx64 ", which is no function", target);
            smf_halt(warp, op, SMF_LAUNCH_ILLEGAL_INSTRUCTION);
            return;
        }
        enter(warp, op, alike, instance);
        lanes &= ~alike;
    }
}

static struct smf_parameter_place *take_list(struct smf_binder *binder, enum smf_role role,
                                             size_t *count) {
    const struct smf_term *next = smf_peek(binder);
    *count = next && next->is_listed ? smf_members(binder) : 0;
    struct smf_parameter_place *places = smf_binder_alloc(binder, *count, sizeof *places);
    for (size_t i = 0; i < *count; i++)
        places[i] = smf_passed(binder, role);
    return places;
}

static smf_handler bind_call(struct smf_binder *binder) {
    struct smf_call *call = smf_binder_alloc(binder, 1, sizeof *call);
    smf_take(binder, "uni");
    binder->op.flags = SMF_MAY_WAIT;
    binder->op.data = call;
    call->results = take_list(binder, SMF_RESULT, &call->result_count);
    const struct smf_term *target = smf_peek(binder);
    if (!target)
        return NULL;
    bool is_indirect = target->kind == SMF_TERM_REGISTER;
    if (is_indirect)
        smf_source(binder, SMF_U64);
    else
        smf_skip(binder);
    call->arguments = take_list(binder, SMF_SOURCE, &call->argument_count);
    call->callee = target->function;
    if (!is_indirect && !call->callee)
        return smf_system_call(binder, target->name, call->argument_count);
    if (!is_indirect)
        return call->callee->function->is_kernel ? NULL : call_directly;
    smf_skip(binder); /* the prototype */
    binder->code->calls_through_pointer = true;
    return call_through_pointer;
}

static void return_to_caller(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    struct smf_frame *frame = warp->frame;
    const struct smf_call *call = frame->call->data;
    const smf_parameters *results = &op->code->results;
    for (size_t i = 0; i < call->result_count && i < results->count; i++)
        copy_local(warp, lanes, frame->caller->local_base + call->results[i].offset,
                   frame->local_base + results->items[i].offset,
                   least(results->items[i].size, call->results[i].size));
    smf_send(warp, lanes, frame->caller, frame->call, frame->call + 1);
    smf_frame_leave(warp, frame, lanes);
}

static smf_handler bind_return(struct smf_binder *binder) {
    smf_take(binder, "uni");
    binder->op.flags = SMF_ENDS;
    return binder->code->function->is_kernel ? smf_exit_lanes : return_to_caller;
}

/* The lanes share their frame's end, so each gets as much as the one that asks most. */
static void allocate(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    uint64_t start = smf_align_up(warp->frame->local_end, op->mode);
    uint64_t most = 0;
    SMF_EACH_LANE (lane, lanes) {
        uint64_t size = smf_get(warp, op, 1, lane);
        most = size > most ? size : most;
        smf_put(warp, op, 0, lane, start);
    }
    if (smf_grow_stack(warp, op, most > SMF_LARGEST_STACK ? most : start + most))
        warp->frame->local_end = (uint32_t)(start + most);
}

static enum smf_scalar take_pointer_type(struct smf_binder *binder) {
    enum smf_scalar type = smf_take_type(binder);
    return type == SMF_U32 || type == SMF_U64 ? type : SMF_NO_TYPE;
}

static smf_handler bind_allocate(struct smf_binder *binder) {
    enum { LEAST_ALIGN = 16 };
    enum smf_scalar type = take_pointer_type(binder);
    smf_result(binder, type);
    smf_source(binder, type);
    int64_t align = smf_peek(binder) ? smf_immediate(binder) : 0;
    binder->op.mode = align > LEAST_ALIGN ? (uint32_t)align : LEAST_ALIGN;
    return align <= SMF_LARGEST_STACK && !(binder->op.mode & (binder->op.mode - 1)) ? allocate
                                                                                    : NULL;
}

static void save_stack(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    SMF_EACH_LANE (lane, lanes)
        smf_put(warp, op, 0, lane, warp->frame->local_end);
}

static smf_handler bind_save(struct smf_binder *binder) {
    smf_result(binder, take_pointer_type(binder));
    return save_stack;
}

/* Room is given back only when no other lane can still be using it. */
static void restore_stack(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    struct smf_frame *frame = warp->frame;
    uint64_t end = frame->local_base + op->code->local_bytes;
    SMF_EACH_LANE (lane, lanes)
        end = smf_get(warp, op, 0, lane) > end ? smf_get(warp, op, 0, lane) : end;
    if (lanes == frame->lanes && end < frame->local_end)
        frame->local_end = (uint32_t)end;
}

static smf_handler bind_restore(struct smf_binder *binder) {
    smf_source(binder, take_pointer_type(binder));
    return restore_stack;
}

const struct smf_instruction_row smf_call_rows[] = {
    {"call", bind_call},      {"ret", bind_return},           {"alloca", bind_allocate},
    {"stacksave", bind_save}, {"stackrestore", bind_restore}, {0}};

#include "rules/phrases.h"

#include "support/demangle.h"
#include "support/shorten.h"

#include <inttypes.h>
#include <string.h>

enum { DEEPEST_FRAME = 64, FARTHEST_LINE = 64 };

void smf_locate_thread(const struct smf_run *run, uint32_t thread, uint32_t at[3]) {
    const uint32_t *block = run->request.block;
    uint32_t number = thread % (run->warps_in_block * SMF_LANES);
    at[0] = number % block[0];
    at[1] = number / block[0] % block[1];
    at[2] = number / block[0] / block[1];
}

const char *smf_say_position(struct smf_arena *arena, const uint32_t at[3],
                             const uint32_t shape[3]) {
    if (shape[2] > 1)
        return smf_format(arena, "(%u,%u,%u)", at[0], at[1], at[2]);
    return shape[1] > 1 ? smf_format(arena, "(%u,%u)", at[0], at[1])
                        : smf_format(arena, "%u", at[0]);
}

const char *smf_say_shape(struct smf_arena *arena, const uint32_t shape[3]) {
    return smf_say_position(arena, shape, shape);
}

const char *smf_say_thread(struct smf_arena *arena, const struct smf_run *run, uint32_t thread) {
    uint32_t at[3];
    smf_locate_thread(run, thread, at);
    const char *position = smf_say_position(arena, at, run->request.block);
    return smf_volume(run->cluster_shape) == 1
               ? smf_format(arena, "thread %s", position)
               : smf_format(arena, "thread %s of block %u", position,
                            thread / SMF_LANES / run->warps_in_block);
}

const char *smf_say_request(struct smf_arena *arena, const char *kernel,
                            const struct smf_launch_request *request) {
    return smf_format(arena, "%s<<<%s, %s%s>>>", kernel, smf_say_shape(arena, request->grid),
                      smf_say_shape(arena, request->block),
                      request->dynamic_bytes ? smf_format(arena, ", %u", request->dynamic_bytes)
                                             : "");
}

const char *smf_say_place(struct smf_arena *arena, const struct smf_place *place) {
    (void)arena;
    const char *name = smf_variable_name(place->unit, place->variable);
    const char *colon = strrchr(name, ':');
    return colon && colon[1] && !strpbrk(colon, ")>") ? colon + 1 : name;
}

int64_t smf_offset_in(const struct smf_place *place, uint64_t address) {
    int64_t offset = (int32_t)((uint32_t)address - place->offset);
    int64_t rank = (offset + (1 << (SMF_RANK_SHIFT - 1))) >> SMF_RANK_SHIFT;
    return rank > 0 && rank < SMF_LARGEST_CLUSTER ? offset - (rank << SMF_RANK_SHIFT) : offset;
}

bool smf_is_element(const struct smf_place *place, uint64_t address, uint64_t size) {
    return size && size <= 8 && smf_offset_in(place, address) % (int64_t)size == 0 &&
           (place->is_dynamic || place->size % size == 0);
}

const char *smf_say_shared(struct smf_arena *arena, const struct smf_place *place, uint64_t address,
                           uint64_t size) {
    if (!place)
        return smf_format(arena, "shared address 0x%x", (uint32_t)address);
    int64_t offset = smf_offset_in(place, address);
    if (smf_is_element(place, address, size))
        return smf_format(arena, "%s[%" PRId64 "]", smf_say_place(arena, place),
                          offset / (int64_t)size);
    return smf_format(arena, "byte %" PRId64 " of '%s'", offset, smf_say_place(arena, place));
}

const char *smf_say_global(struct smf_arena *arena, const struct smf_allocation *allocation,
                           uint64_t address) {
    if (!allocation)
        return smf_format(arena, "address 0x%" PRIx64, address);
    const struct smf_mapping *mapping = &allocation->mapping;
    int64_t offset = (int64_t)(address - mapping->address);
    if (!mapping->name)
        return smf_format(arena, "byte %" PRId64 " of an allocation of %" PRIu64 " bytes", offset,
                          mapping->size);
    const char *quote = strchr(mapping->name, ' ') ? "" : "'";
    return smf_format(arena, "byte %" PRId64 " of %s%s%s", offset, quote,
                      smf_demangle(arena, mapping->name), quote);
}

const char *smf_say_offset(struct smf_arena *arena, const struct smf_run *run,
                           const struct smf_memory *memory, uint64_t offset, uint64_t size) {
    enum { COLUMNS = 512 };
    if (memory->kind == SMF_SHARED_MEMORY)
        return smf_say_shared(arena, smf_place_at(run->kernel, offset), offset, size);
    if (memory->kind == SMF_GLOBAL_MEMORY)
        return smf_say_global(arena, memory->allocation,
                              memory->allocation->mapping.address + offset);
    if (memory->kind == SMF_LOCAL_MEMORY)
        return "its stack";
    return smf_format(arena, "lane %u, column %u of tensor memory",
                      (unsigned)(offset / 4 / COLUMNS), (unsigned)(offset / 4 % COLUMNS));
}

const char *smf_say_line(struct smf_arena *arena, const struct smf_op *op) {
    struct smf_site site = smf_op_site(op, smf_own_frame(op));
    if (!site.file)
        return smf_format(arena, "line %u of the PTX", site.line);
    const char *slash = strrchr(site.file, '/');
    return smf_format(arena, "%s:%u", slash ? slash + 1 : site.file, site.line);
}

const char *smf_say_opcode(struct smf_arena *arena, const struct smf_op *op) {
    const char *spelling = op->form->spelling.text;
    const char *name = op->form->row ? smf_form_name(op->form) : " ";
    return strchr(name, ' ') ? smf_copy_text(arena, spelling, strcspn(spelling, ".")) : name;
}

static bool is_in_library(const char *file) {
    static const char *const folders[] = {
        "/usr/include/",  "/cuda/include/",      "/targets/",        "/include/crt/",
        "/cccl/",         "/include/cub/",       "/include/thrust/", "/include/cuda/",
        "/include/cute/", "/include/cutlass/",   "/lib/clang/",      "/site-packages/",
        "/rustc/",        "/cooperative_groups", "/dist-packages/",  "/bin/../include/"};
    for (size_t i = 0; i < SMF_COUNT(folders); i++)
        if (strstr(file, folders[i]))
            return true;
    return false;
}

bool smf_is_own_frame(const struct smf_op *op, const struct smf_location *frame) {
    const char *file = frame && frame->line ? smf_op_site(op, frame).file : NULL;
    return file && !is_in_library(file);
}

const struct smf_location *smf_own_frame(const struct smf_op *op) {
    const struct smf_location *frame = op->location;
    for (unsigned depth = 0; frame && depth < DEEPEST_FRAME; depth++, frame = frame->inlined_at)
        if (smf_is_own_frame(op, frame))
            return frame;
    /* clang does not say where a line is inlined, so the user's last one has to do. */
    for (const struct smf_op *earlier = op; op->location && !op->location->inlined_at &&
                                            earlier->index && op - earlier < FARTHEST_LINE;) {
        earlier--;
        if (smf_is_own_frame(earlier, earlier->location))
            return earlier->location;
    }
    return op->location && op->location->line ? op->location : NULL;
}

const struct smf_op *smf_first_own_op(const struct smf_code *code) {
    for (size_t i = 0; i < code->ops.count && i < FARTHEST_LINE; i++)
        if (smf_is_own_frame(&code->ops.items[i], smf_own_frame(&code->ops.items[i])))
            return &code->ops.items[i];
    return code->ops.items;
}

bool smf_is_written_by_library(const struct smf_op *op) {
    const struct smf_location *frame = op->location;
    enum smf_action action = op->form->action;
    if (frame && frame->inlined_at && action != SMF_DO_LOAD && action != SMF_DO_STORE)
        frame = frame->inlined_at->inlined_at && !smf_is_own_frame(op, frame->inlined_at)
                    ? frame->inlined_at->inlined_at
                    : frame->inlined_at;
    return frame && frame->line && !smf_is_own_frame(op, frame) &&
           !smf_is_own_frame(op, op->location);
}

const char *smf_cub_header_of(const struct smf_op *op) {
    const char *file = op->location ? smf_op_site(op, op->location).file : NULL;
    return file && smf_is_written_by_library(op) ? strstr(file, "/cub/") : NULL;
}

const char *smf_say_shape_for_cub(struct smf_arena *arena, const struct smf_run *run) {
    return smf_format(arena,
                      "CUB must be told the block's shape, which is %s: check its BLOCK_DIM_X, "
                      "BLOCK_DIM_Y and BLOCK_DIM_Z",
                      smf_say_shape(arena, run->request.block));
}

void smf_witness_add(const struct smf_run *run, smemfix_witness *witness, uint32_t thread) {
    smf_locate_thread(run, thread, witness->threads[witness->thread_count++]);
}

smemfix_witness smf_witness(const struct smf_run *run, uint32_t thread, uint64_t offset,
                            uint64_t size) {
    smemfix_witness witness = {.offset = offset & SMF_OFFSET_MASK, .size = size};
    smf_witness_add(run, &witness, thread);
    return witness;
}

const char *smf_say_kernel(struct smf_arena *arena, const char *symbol, size_t width) {
    const char *name = smf_demangle(arena, symbol);
    size_t length = strlen(name);
    for (size_t at = length, depth = 0; at > 0 && name[length - 1] == ')'; at--) {
        depth += name[at - 1] == ')';
        if (name[at - 1] == '(' && !--depth) {
            length = at - 1;
            break;
        }
    }
    size_t skipped = length > 5 && strncmp(name, "void ", 5) == 0 ? 5 : 0;
    return smf_shorten(arena, smf_copy_text(arena, name + skipped, length - skipped), width);
}

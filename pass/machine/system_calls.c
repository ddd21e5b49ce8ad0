/* The functions that the driver supplies: printf, assert, malloc and free. */
#include "machine/schedule.h"

#include <inttypes.h>

enum { LONGEST_STRING = 1 << 20, WIDEST_FIELD = 4096 };

/* One lane's call. */
struct caller {
    struct smf_warp *warp;
    const struct smf_op *op;
    unsigned lane;
    struct smf_arena *arena;
    SMF_VECTOR(char) text;
    uint64_t values; /* the address of printf's next */
    int value_count;
};

static uint8_t *local_bytes(const struct caller *caller, struct smf_parameter_place place) {
    const struct smf_warp *warp = caller->warp;
    return warp->local.bytes + ((size_t)caller->lane * warp->local_stride) +
           warp->frame->local_base + place.offset;
}

static uint64_t argument(const struct caller *caller, size_t index) {
    struct smf_parameter_place place =
        ((const struct smf_call *)caller->op->data)->arguments[index];
    uint64_t value = 0;
    if (place.size)
        memcpy(&value, local_bytes(caller, place),
               place.size < sizeof value ? place.size : sizeof value);
    return value;
}

static void give_result(const struct caller *caller, uint64_t value) {
    const struct smf_call *call = caller->op->data;
    struct smf_memory *local = &caller->warp->local;
    if (!call->result_count || !call->results->size)
        return;
    uint8_t *bytes = local_bytes(caller, *call->results);
    size_t size = call->results->size < sizeof value ? call->results->size : sizeof value;
    memcpy(bytes, &value, size);
    smf_memory_mark(caller->warp->cluster->arena, local, (uint64_t)(bytes - local->bytes), size,
                    NULL, false);
}

/* As the lane's own load from a generic address. */
static uint64_t read_memory(const struct caller *caller, uint64_t address, uint32_t size) {
    static const struct smf_address generic = {.space = SMF_IN_GENERIC};
    uint64_t addresses[SMF_LANES] = {0};
    uint8_t bytes[SMF_LANES * sizeof address];
    struct smf_payload payload = {.bytes = bytes};
    struct smf_access access = {
        .warp = caller->warp, .op = caller->op, .operand = &generic, .size = size, .align = size};
    uint64_t value = 0;
    addresses[caller->lane] = address;
    smf_load(&access, addresses, 1U << caller->lane, &payload);
    memcpy(&value, bytes + ((size_t)caller->lane * size), size);
    return value;
}

static const char *read_string(const struct caller *caller, uint64_t address, size_t longest) {
    if (!address)
        return "(null)";
    SMF_VECTOR(char) string = {0};
    do
        SMF_PUSH(
            caller->arena, string,
            (char)(string.count < longest ? read_memory(caller, address + string.count, 1) : 0));
    while (string.items[string.count - 1]);
    return string.items;
}

static uint64_t next_value(struct caller *caller, uint32_t size) {
    caller->values = smf_align_up(caller->values, size) + size;
    caller->value_count++;
    return read_memory(caller, caller->values - size, size);
}

/* -1 if there is none. */
static int read_field(struct caller *caller, const char **at) {
    int number = -1;
    if (**at == '*') {
        ++*at;
        number = (int)next_value(caller, 4);
    } else {
        for (; **at >= '0' && **at <= '9'; ++*at)
            number = number < WIDEST_FIELD ? (number < 0 ? 0 : number * 10) + (**at - '0') : number;
    }
    return number > WIDEST_FIELD || number < -WIDEST_FIELD ? WIDEST_FIELD : number;
}

/* The host's printf formats each value, from a conversion that is put together here. */
static const char *format_value(struct caller *caller, const char *start, int width, int precision,
                                const char *size, char letter) {
    struct smf_arena *arena = caller->arena;
    bool is_long = *size && strchr("lzjt", *size);
    if (strchr("eEfFgGaA", letter)) {
        uint64_t bits = next_value(caller, 8);
        double real = 0;
        memcpy(&real, &bits, sizeof real);
        return smf_format(arena, smf_format(arena, "%s%c", start, letter), width, precision, real);
    }
    uint64_t value = next_value(caller, is_long || letter == 'p' || letter == 's' ? 8 : 4);
    if (letter == 's')
        return smf_format(
            arena, smf_format(arena, "%ss", start), width, precision,
            read_string(caller, value, precision < 0 ? LONGEST_STRING : (size_t)precision));
    if (letter == 'c' || letter == 'p') {
        const char *text = letter == 'c' ? smf_format(arena, "%c", (char)value)
                                         : smf_format(arena, value ? "0x%" PRIx64 : "(nil)", value);
        return smf_format(arena, smf_format(arena, "%ss", start), width, -1, text);
    }
    if (is_long)
        return smf_format(arena, smf_format(arena, "%sll%c", start, letter), width, precision,
                          (unsigned long long)value);
    return smf_format(arena,
                      smf_format(arena, "%s%.*s%c", start,
                                 (int)strspn(size, "h") > 1 ? 2 : *size == 'h', "hh", letter),
                      width, precision, (unsigned)value);
}

/* After the percent sign. What is no conversion is printed as it stands. */
static const char *convert(struct caller *caller, const char **at) {
    const char *flags = *at;
    int flag_count = (int)strspn(flags, "#0- +");
    *at += flag_count;
    bool has_width = **at == '*' || (**at >= '0' && **at <= '9');
    int width = has_width ? read_field(caller, at) : 0;
    int precision = -1;
    if (**at == '.') {
        ++*at;
        precision = **at == '*' || (**at >= '0' && **at <= '9') ? read_field(caller, at) : 0;
    }
    const char *size = *at;
    *at += strspn(size, "hlzjtL");
    char letter = **at;
    if (letter == '%' || !letter || !strchr("cdiouxXpeEfFgGaAs", letter)) {
        *at = flags + (*flags == '%');
        return "%";
    }
    ++*at;
    return format_value(caller, smf_format(caller->arena, "%%%.*s*.*", flag_count, flags), width,
                        precision, size, letter);
}

static void append(struct caller *caller, const char *text) {
    for (; *text; text++)
        SMF_PUSH(caller->arena, caller->text, *text);
}

static void call_printf(struct caller *caller) {
    uint64_t format = argument(caller, 0);
    caller->values = argument(caller, 1);
    for (const char *at = format ? read_string(caller, format, LONGEST_STRING) : ""; *at;) {
        if (*at++ == '%')
            append(caller, convert(caller, &at));
        else
            SMF_PUSH(caller->arena, caller->text, at[-1]);
    }
    give_result(caller, (uint64_t)(format ? caller->value_count : -1));
}

static void call_assert(struct caller *caller) {
    const struct smf_warp *warp = caller->warp;
    const uint32_t *block = warp->block->position;
    const uint32_t *ids = warp->cluster->run->thread_ids +
                          ((size_t)warp->index_in_block * 3 * SMF_LANES) + caller->lane;
    append(caller,
           smf_format(caller->arena,
                      "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
                      read_string(caller, argument(caller, 1), LONGEST_STRING),
                      (unsigned)argument(caller, 2),
                      read_string(caller, argument(caller, 3), LONGEST_STRING), block[0], block[1],
                      block[2], ids[0], ids[SMF_LANES], ids[2 * SMF_LANES],
                      read_string(caller, argument(caller, 0), LONGEST_STRING)));
    smf_halt(caller->warp, caller->op, SMF_LAUNCH_ASSERTION_FAILED);
}

static void call_malloc(struct caller *caller) {
    const struct smf_call *call = caller->op->data;
    give_result(caller, smf_heap_allocate(caller->warp->cluster->run->machine->space.heap,
                                          argument(caller, 0),
                                          call->argument_count > 1 ? argument(caller, 1) : 0));
}

static void call_free(struct caller *caller) {
    uint64_t address = argument(caller, 0);
    if (!address || smf_heap_release(caller->warp->cluster->run->machine->space.heap, address))
        return;
    smf_undefined(caller->warp, caller->op, 1U << caller->lane,
                  "frees memory that malloc did not give, or that is free already");
    smf_fail(caller->warp, caller->op, SMF_LAUNCH_ILLEGAL_ADDRESS);
}

static const struct {
    const char *name;
    size_t arguments;
    void (*call)(struct caller *caller);
} functions[] = {{"vprintf", 2, call_printf},
                 {"__assertfail", 5, call_assert},
                 {"malloc", 1, call_malloc},
                 {"__cuda_syscall_aligned_malloc", 2, call_malloc},
                 {"free", 1, call_free}};

static void run_system_call(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    struct smf_cluster *cluster = warp->cluster;
    const struct smf_device_settings *settings = &cluster->run->machine->settings;
    if (!cluster->call_arena)
        cluster->call_arena = smf_arena_child(cluster->arena);
    SMF_EACH_LANE (lane, lanes) {
        struct caller caller = {.warp = warp, .op = op, .lane = lane, .arena = cluster->call_arena};
        functions[op->mode].call(&caller);
        if (caller.text.count && settings->print) {
            smf_lock(cluster, &cluster->run->lock);
            settings->print(settings->context, caller.text.items, caller.text.count,
                            functions[op->mode].call == call_assert);
            smf_unlock(cluster);
        }
        smf_arena_reset(caller.arena);
    }
}

static void refuse_launch(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    (void)lanes;
    smf_unsupported(warp, op, "dynamic parallelism and the device runtime are out of scope");
}

/* PTX that was compiled from IR without libdevice lacks its functions. */
static void call_libdevice(struct smf_warp *warp, const struct smf_op *op, uint32_t lanes) {
    const struct smf_machine *machine = warp->cluster->run->machine;
    struct smf_text name = ((const struct smf_call *)op->data)->name;
    if (machine->libdevice)
        machine->libdevice(machine->context, warp, op, lanes);
    else
        smf_unsupported(warp, op, "'%.*s' is not defined in the PTX", (int)name.length, name.start);
}

smf_handler smf_system_call(struct smf_binder *binder, struct smf_text name, size_t arguments) {
    for (uint32_t i = 0; i < SMF_COUNT(functions); i++) {
        if (!smf_text_is(name, functions[i].name) || arguments != functions[i].arguments)
            continue;
        binder->op.mode = i;
        binder->code->uses_heap |=
            functions[i].call == call_malloc || functions[i].call == call_free;
        return run_system_call;
    }
    bool is_runtime = (name.length > 4 && memcmp(name.start, "cuda", 4) == 0) ||
                      (name.length > 9 && memcmp(name.start, "__cudaCDP", 9) == 0);
    if (name.length > 5 && memcmp(name.start, "__nv_", 5) == 0) {
        struct smf_call *call = (struct smf_call *)binder->op.data;
        call->name = name;
        return call_libdevice;
    }
    return is_runtime ? refuse_launch : NULL;
}

/* Whatever the reader accepts, the simulator and its rules neither crash nor hang on. */
#include "explore/trial.h"
#include "machine/execute.h"
#include "smemfix.h"

#include <ctype.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* The linker puts the second in the place of the first, so that an endless loop costs little. */
struct smf_trial *run(struct smf_subject *subject,
                      const struct smf_trial_plan *plan) __asm__("__real_smf_run_trial");
struct smf_trial *run_briefly(struct smf_subject *subject,
                              const struct smf_trial_plan *plan) __asm__("__wrap_smf_run_trial");

struct smf_trial *run_briefly(struct smf_subject *subject, const struct smf_trial_plan *plan) {
    enum { STEPS = 4000 };
    struct smf_trial_plan brief = *plan;
    brief.patience = STEPS / 2;
    brief.budget = STEPS;
    return run(subject, &brief);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const launches[] = {"simulate", "block=40 dynamic-bytes=256",
                                           "block=4,2 cluster=2", "block=128"};
    smemfix_options *options = smemfix_options_new();
    smemfix_options_parse(options, launches[size % SMF_COUNT(launches)]);
    smemfix_options_add_launch(options, "given", "args=0,ptr(u64:iota),-77,1,1.5,{0:u32=7,8:ptr}");
    smemfix_report *report = NULL;
    smemfix_ptx_check(size ? (const char *)data : "", size, options, &report);
    smemfix_report_free(report);
    smemfix_options_free(options);
    return 0;
}

struct span {
    size_t start, end;
};

static bool is_in_word(uint8_t letter) {
    return isalnum(letter) || letter == '%' || letter == '_';
}

static bool is_in_operand(uint8_t letter) {
    return !strchr(",; \t\n", letter);
}

static bool is_in_line(uint8_t letter) {
    return letter != '\n';
}

static struct span span_at(const uint8_t *data, size_t size, size_t at, bool (*belongs)(uint8_t)) {
    struct span span = {at, at};
    while (span.start && belongs(data[span.start - 1]))
        span.start--;
    while (span.end < size && belongs(data[span.end]))
        span.end++;
    return span;
}

static const char *awkward_text(uint64_t chance, const uint8_t *data, struct span old) {
    static const char *const modifiers[] = {"b8", "b128", "pred", "f64",   "f16x2", "b1",
                                            "s4", "v8",   "x128", "local", "param", "const",
                                            "to", "sat",  "m999", "and",   "v2.u64"};
    static const char *const operands[] = {
        "0",   "-1",    "3",   "255",    "65536", "2147483647", "0x8000000000000000",
        "_",   "{}",    "[0]", "%tid.x", "0,0",   "{_,_,_}",    "_|_",
        "(_)", "%clock"};
    if (old.start && data[old.start - 1] == '.')
        return modifiers[chance % SMF_COUNT(modifiers)];
    return operands[chance % SMF_COUNT(operands)];
}

/* Few changes of bytes get past the reader, so most replace a word, an operand or a line. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    enum { LONGEST = 200 };
    static bool (*const units[])(uint8_t) = {is_in_word, is_in_operand, is_in_line};
    uint64_t chance = smf_mix(smf_mix(seed));
    unsigned way = seed % 8;
    if (!size || !way)
        return LLVMFuzzerMutate(data, size, room);
    bool (*belongs)(uint8_t) = units[way % SMF_COUNT(units)];
    struct span old = span_at(data, size, chance % size, belongs);
    struct span other = span_at(data, size, (chance >> 32) % size, belongs);
    uint8_t new[LONGEST];
    size_t length = other.end - other.start < LONGEST ? other.end - other.start : 0;
    memcpy(new, data + other.start, length);
    if (way == 6) {
        const char *text = awkward_text(chance >> 32, data, old);
        for (length = 0; text[length]; length++)
            new[length] = (uint8_t)text[length];
    } else if (way == 7) {
        length = 0;
        old.start -= old.start > 1 && data[old.start - 2] == ',' ? 2 : 0;
    }
    size_t rest = size - old.end;
    if (old.start + length + rest > room)
        return size;
    memmove(data + old.start + length, data + old.end, rest);
    memcpy(data + old.start, new, length);
    return old.start + length + rest;
}

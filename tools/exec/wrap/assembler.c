/* ptxas and fatbinary, for PTX from anywhere. Their inputs are not ours to change, so they get
 * repaired copies. */
#include "exec/wrap/wrap.h"
#include "results/record.h"

#include <string.h>
#include <sys/wait.h>

struct assembler_input {
    char **word;
    char *path; /* of the PTX as it was given */
    struct text given;
    struct text unrepaired; /* what a compiler's PTX was before we repaired it, if we did */
    bool is_new;            /* to the session, and so `verdict` is yet to be recorded */
    struct subject subject;
    struct verdict verdict;
};

typedef SMF_VECTOR(struct assembler_input) inputs;

static bool is_one_of(const char *word, const char *short_name, const char *long_name) {
    return strcmp(word, short_name) == 0 || strcmp(word, long_name) == 0;
}

static bool has_either(char **words, const char *short_name, const char *long_name) {
    return has_word(words, short_name) || has_word(words, long_name);
}

static const char *options_of_ptxas(struct wrap *wrap) {
    const char *arch = "";
    for (char **word = wrap->words + 1; *word; word++) {
        size_t length = strcspn(*word, "=");
        if (is_one_of(smf_copy_text(wrap->arena, *word, length), "-arch", "--gpu-name"))
            arch = (*word)[length] ? *word + length + 1 : word[1];
    }
    bool is_relocatable = has_either(wrap->words, "-c", "--compile-only") ||
                          has_either(wrap->words, "-ewp", "--extensible-whole-program");
    return smf_format(wrap->arena, "%s arch=%s", is_relocatable ? "relocatable" : "whole-program",
                      arch ? arch : "");
}

static bool looks_like_ptx(struct text text) {
    return text.bytes && strstr(text.bytes, ".version") && strstr(text.bytes, ".target");
}

/* Which of ptxas's options take a value differs between releases, so the content decides. */
static struct assembler_input read_input(struct wrap *wrap, char **word) {
    struct assembler_input input = {.word = word, .path = *word, .subject.name = *word};
    if (is_one_of(word[-1], "-o", "--output-file"))
        return input;
    if (is_one_of(*word, "-", "/dev/stdin") || strncmp(*word, "/dev/fd/", 8) == 0) {
        /* A pipe can be read only once, so ptxas gets what we read. */
        FILE *stream = **word == '-' ? stdin : fopen(*word, "re");
        input.given = stream ? read_stream(wrap->arena, stream) : input.given;
        if (stream && stream != stdin)
            fclose(stream);
        input.subject.name = **word == '-' ? "<stdin>" : *word;
        char *copy = input.given.bytes ? scratch_file(wrap->arena, ".ptx", input.given) : NULL;
        input.path = *word = copy ? copy : *word;
    } else if (**word != '-') {
        input.given = read_file(wrap->arena, *word);
    }
    return input;
}

static bool substitute(struct wrap *wrap, char **word, struct text ptx) {
    char *copy = ptx.size ? scratch_file(wrap->arena, ".ptx", ptx) : NULL;
    *word = copy ? copy : *word;
    return copy;
}

/* Returns whether ptxas is about to see a repair of ours. */
static bool prepare(struct wrap *wrap, struct assembler_input *input, const char *options) {
    input->subject.folder = wrap->folder;
    input->subject.options = options;
    input->subject.is_users_file = true;
    input->unrepaired = ledger_find(wrap, MADE, input->given);
    input->is_new = !input->unrepaired.bytes;
    if (!input->is_new)
        return input->unrepaired.size;
    input->verdict = examine(wrap->arena, &input->subject, REPAIR_PTX, input->given);
    if (substitute(wrap, input->word, input->verdict.repaired))
        return true;
    if (input->verdict.repaired.bytes)
        input->verdict = (struct verdict){
            .results = examine_unrepaired(wrap->arena, &input->subject, input->given,
                                          "smemfix cannot write the repaired PTX")};
    return false;
}

/* The original decides the build. If that fails too, the repair was not at fault. */
static void withdraw_repairs(struct wrap *wrap, inputs *all) {
    static const char reason[] = "ptxas rejects the repaired PTX, so it assembled the original";
    SMF_EACH (input, *all) {
        *input->word = input->path;
        substitute(wrap, input->word, input->unrepaired);
    }
    bool succeeds = run_real(wrap, (struct process){0});
    SMF_EACH (input, *all) {
        struct text original = input->is_new ? input->given : input->unrepaired;
        if (!(input->is_new ? input->verdict.repaired.size : succeeds && original.size))
            continue;
        input->verdict.results =
            succeeds ? examine_unrepaired(wrap->arena, &input->subject, original, reason)
                     : examine(wrap->arena, &input->subject, CHECK_PTX, original).results;
        input->verdict.repaired = input->unrepaired;
        input->is_new = true;
    }
}

static bool was_interrupted(int status) {
    return WIFSIGNALED(status) && WTERMSIG(status) != SIGSEGV && WTERMSIG(status) != SIGABRT;
}

static void assemble_repaired(struct wrap *wrap, inputs *all) {
    const char *messages = scratch_file(wrap->arena, "", (struct text){0});
    if (!run_real(wrap, (struct process){.errors = messages}) && !was_interrupted(wrap->status)) {
        withdraw_repairs(wrap, all);
        return;
    }
    struct text text = messages ? read_file(wrap->arena, messages) : (struct text){0};
    if (text.size)
        fwrite(text.bytes, text.size, 1, stderr);
}

void wrap_ptxas(struct wrap *wrap) {
    const char *options = options_of_ptxas(wrap);
    inputs all = {0};
    bool has_repairs = false;
    for (char **word = wrap->words + 1; *word; word++) {
        struct assembler_input input = read_input(wrap, word);
        if (!looks_like_ptx(input.given))
            continue;
        has_repairs |= prepare(wrap, &input, options);
        SMF_PUSH(wrap->arena, all, input);
    }
    if (has_repairs)
        assemble_repaired(wrap, &all);
    else
        run_real(wrap, (struct process){0});
    SMF_EACH (input, all) {
        if (!input->is_new)
            continue;
        smf_record(wrap->arena, "ptxas", &input->verdict.results);
        ledger_note(wrap, ASSEMBLED, input->given, input->verdict.repaired);
    }
    bool is_question = has_either(wrap->words, "-V", "--version") ||
                       has_either(wrap->words, "-h", "--help") ||
                       has_either(wrap->words, "-version-ls", "--list-version");
    if (!all.count && wrap->status == 0 && !is_question)
        smf_record_unseen(wrap->arena, "ptxas", wrap->program, GAP_WARNING,
                          "its command line names no file of PTX");
}

/* The PTX to embed in place of this, if any: what ptxas assembled for it. */
static struct text find_embedded(struct wrap *wrap, const char *path) {
    struct text ptx = read_file(wrap->arena, path);
    if (!looks_like_ptx(ptx))
        return (struct text){0};
    struct text assembled = ledger_find(wrap, ASSEMBLED, ptx);
    if (assembled.bytes || ledger_find(wrap, MADE, ptx).bytes)
        return assembled;
    struct subject subject = {.folder = wrap->folder,
                              .name = path,
                              .is_users_file = true,
                              .options = has_word(wrap->words, "--device-c") ? "relocatable" : ""};
    struct verdict verdict = examine(wrap->arena, &subject, REPAIR_PTX, ptx);
    smf_record(wrap->arena, "fatbinary", &verdict.results);
    return verdict.repaired;
}

/* An image is --image3=kind=ptx,sm=90,file=PATH, or in older releases
 * --image=profile=compute_90,... */
void wrap_fatbinary(struct wrap *wrap) {
    for (char **word = wrap->words + 1; *word; word++) {
        char *path = strstr(*word, ",file=");
        if (!path || !(strstr(*word, "kind=ptx") || strstr(*word, "profile=compute_")))
            continue;
        path += strlen(",file=");
        int before = (int)(path - *word);
        if (substitute(wrap, &path, find_embedded(wrap, path)))
            *word = smf_format(wrap->arena, "%.*s%s", before, *word, path);
    }
    run_real(wrap, (struct process){0});
}

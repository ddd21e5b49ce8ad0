/* nvcc's device compiler. `cicc -lgenfe` is its front end alone, and `cicc -libnvvm` the rest. */
#include "exec/wrap/wrap.h"
#include "results/record.h"

#include <string.h>

/* How each half spells an option of the whole, with its value appended; NULL if it takes no such
 * option. A name that ends in a space has its value in the next word. The rest are the front end's.
 */
static const struct {
    const char *whole, *front, *back;
} spellings[] = {
    {"-o ", NULL, NULL},
    {"-arch ", "--nv_arch ", "-arch="},
    {"-m64", "--m64", NULL},
    {"-O", "--device-O=", "-opt="},
    {"-g", "--device-debug", "-g"},
    {"-generate-line-info", "--generate-line-info", "-generate-line-info"},
    {"--device-c", "--device-c", "--device-c"},
    {"--partial-link", "--partial-link", "--partial-link"},
    {"-kernel-params-are-restrict", "--kernel-params-are-restrict", NULL},
    {"-ftz=", NULL, "-ftz="},
    {"-prec_div=", NULL, "-prec-div="},
    {"-prec_sqrt=", NULL, "-prec-sqrt="},
    {"-fmad=", NULL, "-fma="},
    {"-fast-math", NULL, "-fast-math"},
    {"-maxreg ", NULL, "-maxreg="},
    {"-split-compile ", NULL, "-split-compile="},
    {"-jump-table-density=", NULL, "-jump-table-density="},
    {"--Ofast-compile=", NULL, "-Ofast-compile="},
    {"-show-src", NULL, "-show-src"},
    {"-extra-device-vectorization", NULL, NULL},
};

/* The value, if the words start with this option; else NULL. */
static const char *match_option(char **words, const char *option) {
    size_t length = strcspn(option, " ");
    if (strncmp(*words, option, length) != 0)
        return NULL;
    if (option[length])
        return words[0][length] ? NULL : words[1];
    bool takes_value = option[length - 1] == '=' || strcmp(option, "-O") == 0;
    return takes_value || !words[0][length] ? *words + length : NULL;
}

static void spell(struct wrap *wrap, word_list *half, const char *option, const char *value) {
    if (!option)
        return;
    size_t length = strcspn(option, " ");
    add_word(wrap, half,
             smf_format(wrap->arena, "%.*s%s", (int)length, option, option[length] ? "" : value));
    if (option[length])
        add_word(wrap, half, value);
}

/* Returns how many words it took. */
static size_t share_option(struct wrap *wrap, struct halves *halves, char **words) {
    for (size_t i = 0; i < SMF_COUNT(spellings); i++) {
        const char *value = match_option(words, spellings[i].whole);
        if (!value)
            continue;
        spell(wrap, &halves->front, spellings[i].front, value);
        spell(wrap, &halves->back, spellings[i].back, value);
        return value == words[1] ? 2 : 1;
    }
    add_word(wrap, &halves->front, *words);
    return 1;
}

/* The whole has already written what the host's code needs, which must stay as it is. */
static void spare_side_files(struct wrap *wrap, word_list *half) {
    static const char *const options[] = {"--gen_c_file_name", "--stub_file_name",
                                          "--gen_device_file_name", "--module_id_file_name"};
    bool reads_module_id = !has_word(wrap->words, "--gen_module_id_file");
    for (size_t word = 1; word < half->count && half->items[word - 1]; word++)
        for (size_t i = 0; i < SMF_COUNT(options) - reads_module_id; i++)
            if (strcmp(half->items[word - 1], options[i]) == 0)
                half->items[word] = scratch_file(wrap->arena, ".c", (struct text){0});
}

static void split_in_halves(struct wrap *wrap, struct halves *halves) {
    add_word(wrap, &halves->front, wrap->words[0]);
    add_word(wrap, &halves->front, "-lgenfe");
    add_word(wrap, &halves->front, "--emit-llvm-bc");
    add_word(wrap, &halves->back, wrap->words[0]);
    add_word(wrap, &halves->back, "-libnvvm");
    for (char **words = wrap->words + 1; *words;)
        words += share_option(wrap, halves, words);
    spare_side_files(wrap, &halves->front);
}

void wrap_cicc(struct wrap *wrap) {
    static const char is_lto[] = "with -dlto, nvlink makes the code from IR that smemfix cannot "
                                 "reach; build once without it";
    char **source = value_after(wrap->words, "--orig_src_path_name");
    bool is_relocatable =
        has_word(wrap->words, "--device-c") || has_word(wrap->words, "--partial-link");
    struct producer producer = {
        .compiler = "nvcc",
        .split = split_in_halves,
        .subject = {.folder = wrap->folder,
                    .name = source ? *source : "<nvcc>",
                    .options = is_relocatable ? "relocatable" : "whole-program"},
        .why_unrepaired = has_word(wrap->words, "-olto") ? is_lto : NULL};
    if (has_word(wrap->words, "-lto")) {
        smf_record_unseen(wrap->arena, "nvcc", producer.subject.name, GAP_WARNING, is_lto);
    } else if (has_word(wrap->words, "--emit-optix-ir")) {
        smf_record_unseen(wrap->arena, "nvcc", producer.subject.name, GAP_NOTE,
                          "it is compiled to OptiX IR");
    } else {
        produce_ptx(wrap, &producer);
    }
}

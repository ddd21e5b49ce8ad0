/* api MODULE.ll FILE.ptx: both have a sized extern `dyn` and no other fault. */
#include "module.h"

static smemfix_options *options_of(const char *list) {
    smemfix_options *options = smemfix_options_new();
    EXPECT(smemfix_options_parse(options, list) == SMEMFIX_OK);
    return options;
}

static void test_bad_options(void) {
    static const char *const cases[][2] = {
        {"bogus", "unknown option 'bogus'"},
        {"keep", "needs a value"},
        {"werror=1", "takes no value"},
        {"align=24", "power of two"},
        {"align=-16", "power of two"},
        {"align=99999999999999999999999", "power of two"},
        {"disable=alignment,nothing", "unknown rule 'nothing'"},
        {"arch=gfx90a", "such as sm_90"},
        {"keep=a; dynamic=a", "both 'keep' and 'dynamic'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        smemfix_options *options = smemfix_options_new();
        EXPECT(smemfix_options_parse(options, cases[i][0]) == SMEMFIX_BAD_ARGUMENT);
        EXPECT(strstr(smemfix_options_error(options), cases[i][1]));
        smemfix_options_free(options);
    }
}

static void test_missing_arguments(void) {
    smemfix_report *report = NULL;
    EXPECT(smemfix_module_fix(NULL, NULL, &report) == SMEMFIX_BAD_ARGUMENT && !report);
    EXPECT(smemfix_ptx_check(NULL, 0, NULL, &report) == SMEMFIX_BAD_ARGUMENT && !report);
    EXPECT(smemfix_options_set(NULL, "werror") == SMEMFIX_BAD_ARGUMENT);
    EXPECT(!smemfix_report_count(NULL) && !smemfix_report_finding(NULL, 0));
    smemfix_report_free(NULL);
    smemfix_options_free(NULL);
}

static void test_rule_traits(void) {
    EXPECT(smemfix_rule_has("sized-extern", SMEMFIX_FINDS_DYNAMIC));
    EXPECT(smemfix_rule_has("sized-extern", SMEMFIX_SEES_PROGRAM));
    EXPECT(!smemfix_rule_has("zero-size-definition", SMEMFIX_SEES_PROGRAM));
    EXPECT(smemfix_rule_has("not-checked", SMEMFIX_NAMES_GAP));
    EXPECT(!smemfix_rule_has("syntax", SMEMFIX_FINDS_DYNAMIC));
    EXPECT(!smemfix_rule_has(NULL, SMEMFIX_FINDS_DYNAMIC));
}

static const char two_kernels[] =
    ".version 8.0\n.target sm_90\n.shared .b8 flag[1]; .shared .b8 tile[16];\n"
    ".entry wide(.param .u32 n) { st.shared.u8 [flag], 0; st.shared.u64 [tile], 0; }\n"
    ".entry narrow() { st.shared.u8 [tile+16], 0; }\n";

static const smemfix_finding *find_rule(const smemfix_report *report, const char *rule) {
    for (size_t i = 0; i < smemfix_report_count(report); i++)
        if (strcmp(smemfix_report_finding(report, i)->rule, rule) == 0)
            return smemfix_report_finding(report, i);
    return NULL;
}

static void test_launch_that_does_not_fit(void) {
    smemfix_options *options = smemfix_options_new();
    smemfix_report *report = NULL;
    EXPECT(smemfix_options_add_launch(options, "wide", "block=1; args=1,2") == SMEMFIX_OK);
    EXPECT(smemfix_ptx_fix(two_kernels, strlen(two_kernels), options, &report) ==
           SMEMFIX_BAD_ARGUMENT);
    EXPECT(find_rule(report, "launch") == smemfix_report_finding(report, 0));
    EXPECT(find_rule(report, "alignment")->repaired && find_rule(report, "out-of-bounds"));
    EXPECT(strstr(smemfix_report_ptx(report, NULL), ".align 8"));
    EXPECT(smemfix_report_coverage(report, 0)->simulated == SMEMFIX_SIMULATED_NO);
    EXPECT(smemfix_report_coverage(report, 1)->launches > 0);
    smemfix_report_free(report);
    smemfix_options_free(options);
}

static void test_first_launch_that_matches(void) {
    static const char *const launches[][2] = {{"wider", "block=2"},
                                              {"*row", "block=3"},
                                              {"wi?e", "block=4; grid=5; args=1"},
                                              {"wide", "block=6"},
                                              {"narrow", "block=7"}};
    smemfix_options *options = smemfix_options_new();
    smemfix_report *report = NULL;
    for (size_t i = 0; i < sizeof launches / sizeof *launches; i++)
        EXPECT(smemfix_options_add_launch(options, launches[i][0], launches[i][1]) == SMEMFIX_OK);
    EXPECT(smemfix_ptx_check(two_kernels, strlen(two_kernels), options, &report) == SMEMFIX_OK);
    const smemfix_coverage *wide = smemfix_report_coverage(report, 0);
    const smemfix_coverage *narrow = smemfix_report_coverage(report, 1);
    EXPECT(strstr(wide->launch, "--block=4") && strstr(narrow->launch, "--block=3"));
    EXPECT(!wide->guessed && wide->launches == 1 && wide->blocks == 5 && wide->blocks_run > 0);
    EXPECT(narrow->guessed == SMEMFIX_GUESSED_GRID);
    EXPECT(strcmp(smemfix_guess_name(SMEMFIX_GUESSED_GRID), "grid") == 0);
    smemfix_report_free(report);
    smemfix_options_free(options);
}

static void test_formatting(const smemfix_finding *finding) {
    char whole[1024];
    char cut[8];
    size_t length = smemfix_finding_format(finding, "in.ll", whole, sizeof whole);
    EXPECT(length == strlen(whole) && strncmp(whole, "in.ll: error: ", 14) == 0);
    EXPECT(strstr(whole, " [sized-extern]\n  note: writes past them"));
    EXPECT(*finding->help && strcmp(whole + length - strlen(finding->help), finding->help) == 0);
    EXPECT(smemfix_finding_format(finding, "in.ll", cut, sizeof cut) == length);
    EXPECT(strcmp(cut, "in.ll: ") == 0);
}

static void test_check_then_fix(const char *text) {
    LLVMModuleRef module = parse_module(text);
    char *original = LLVMPrintModuleToString(module);
    smemfix_report *report = NULL;
    EXPECT(smemfix_module_check(module, NULL, &report) == SMEMFIX_OK);
    EXPECT(smemfix_report_count(report) == 1 && smemfix_report_has_errors(report));
    EXPECT(!smemfix_report_changed(report) && prints_as(module, original));
    const smemfix_finding *finding = smemfix_report_finding(report, 0);
    EXPECT(strcmp(finding->symbol, "dyn") == 0 && strcmp(finding->function, "kernel") == 0);
    EXPECT(LLVMIsAInstruction(finding->value) && !finding->repaired);
    test_formatting(finding);
    smemfix_report_free(report);

    EXPECT(smemfix_module_fix(module, NULL, &report) == SMEMFIX_OK);
    EXPECT(smemfix_report_changed(report) && !smemfix_report_has_errors(report));
    EXPECT(smemfix_report_finding(report, 0)->repaired);
    EXPECT(LLVMGetAlignment(LLVMGetNamedGlobal(module, "dyn")) == 16);
    EXPECT(!LLVMVerifyModule(module, LLVMPrintMessageAction, NULL));
    smemfix_report_free(report);
    LLVMDisposeMessage(original);
    dispose_module(module);
}

static bool is_changed_with(const char *text, smemfix_options *options) {
    LLVMModuleRef module = parse_module(text);
    smemfix_report *report = NULL;
    EXPECT(smemfix_module_fix(module, options, &report) == SMEMFIX_OK);
    bool is_changed = smemfix_report_changed(report);
    smemfix_report_free(report);
    smemfix_options_free(options);
    dispose_module(module);
    return is_changed;
}

static void test_options(const char *text) {
    EXPECT(!is_changed_with(text, options_of(" --keep=other;keep=dyn\n")));
    EXPECT(!is_changed_with(text, options_of("disable=alignment,sized-extern")));
    EXPECT(is_changed_with(text, options_of("relocatable whole-program")));

    smemfix_options *options = options_of(NULL);
    smemfix_options_set_stage(options, SMEMFIX_STAGE_AFTER_OPTIMIZATION);
    EXPECT(!is_changed_with(text, options));

    options = options_of("");
    LLVMModuleRef definer =
        parse_module("target triple = \"nvptx64\"\n@dyn = addrspace(3) global i128 undef");
    EXPECT(smemfix_options_add_module(options, definer) == SMEMFIX_OK);
    dispose_module(definer);
    EXPECT(!is_changed_with(text, options));
}

static void test_ptx(const char *text, size_t size) {
    smemfix_report *report = NULL;
    size_t fixed_size = 0;
    EXPECT(smemfix_ptx_fix(text, size, NULL, &report) == SMEMFIX_OK);
    EXPECT(strstr(smemfix_report_ptx(report, &fixed_size), "dyn[];") && fixed_size == size - 2);
    smemfix_report_free(report);

    EXPECT(smemfix_ptx_layout(text, size, NULL, &report) == SMEMFIX_OK);
    const smemfix_kernel *kernel = smemfix_report_kernel(report, 0);
    EXPECT(kernel->static_bytes == 16 && !kernel->has_dynamic && !smemfix_report_kernel(report, 1));
    EXPECT(kernel->variables[0]->offset == 0x400 &&
           kernel->variables[0]->storage == SMEMFIX_SIZED_EXTERN);
    EXPECT(!smemfix_report_ptx(report, NULL));
    smemfix_report_free(report);

    EXPECT(smemfix_ptx_fix(text, size - 4, NULL, &report) == SMEMFIX_BAD_INPUT);
    EXPECT(smemfix_report_count(report) == 1 && smemfix_report_finding(report, 0)->line > 1);
    EXPECT(!smemfix_report_ptx(report, NULL));
    smemfix_report_free(report);
}

int main(int argc, char **argv) {
    EXPECT(argc == 3);
    size_t size = 0;
    char *text = read_file(argv[1], &size);
    test_bad_options();
    test_missing_arguments();
    test_rule_traits();
    test_launch_that_does_not_fit();
    test_first_launch_that_matches();
    test_check_then_fix(text);
    test_options(text);
    free(text);
    text = read_file(argv[2], &size);
    test_ptx(text, size);
    free(text);
    return 0;
}

/* --help, with a page for each command, and --version. */
#include "cli/cli.h"

static const char overview[] =
    "smemfix checks the shared memory of CUDA kernels, with no GPU. It finds races, overruns,\n"
    "unwritten reads, broken barriers and bank conflicts, and repairs what compilers get wrong.\n"
    "\n"
    "Usage:\n"
    "  smemfix run -- COMMAND...   run a CUDA test on the CPU, and check every launch\n"
    "  smemfix check IN...         check a binary, PTX or IR that has no test to run\n"
    "  smemfix exec -- COMMAND...  run a build, and check and repair all that it compiles\n"
    "  smemfix fix IN [-o OUT]     repair one file of PTX or IR\n"
    "  smemfix layout IN...        show where each kernel's shared variables lie\n"
    "  smemfix explain [RULE]      say what a rule finds, and how to cure it\n"
    "  smemfix COMMAND --help      show a command's options\n"
    "  smemfix --version\n"
    "\n"
    "Rules:\n";

static const struct help_page {
    unsigned command;
    const char *text, *statuses;
} pages[] = {
    {RUN,
     "Usage: smemfix run [OPTIONS] -- COMMAND...\n"
     "\n"
     "Runs a command with no GPU. Each kernel launch is executed on the CPU, and checked.\n"
     "The program needs PTX and CUDA's shared runtime. Choose small sizes, for a CPU is slow.\n"
     "\n"
     "  nvcc -arch=sm_90 -lineinfo -g -cudart shared test.cu -o test\n"
     "  smemfix run -- ./test\n"
     "\n"
     "With --gpu a real GPU runs the program, and a sample of each launch is checked beside it.\n"
     "\n"
     "  smemfix run --gpu --write-launches=launches.json -- pytest\n",
     "1 if an error was found; else 2 if a launch or call could not be carried out,\n"
     "or nothing was launched; else the command's own"},
    {CHECK,
     "Usage: smemfix check [OPTIONS] IN...\n"
     "\n"
     "Reports faults, and changes nothing. IN is PTX, LLVM IR, a fatbin, object, library,\n"
     "program, wheel or folder, or '-' for standard input. Several inputs are one program.\n"
     "To find races, give a launch, or have one guessed with --simulate.\n"
     "\n"
     "  smemfix check --simulate libkernels.so\n"
     "  smemfix check --kernel=transpose --block=32,8 --args=ptr,ptr,64 kernels.o\n",
     "1 if an error was found; 2 for unusable input or arguments, or if nothing\n"
     "was checked; else 0"},
    {EXEC,
     "Usage: smemfix exec [OPTIONS] -- COMMAND...\n"
     "\n"
     "Runs a command, and checks and repairs what it compiles with nvcc, clang, NVRTC, Triton,\n"
     "libNVVM or ptxas. Start from a clean build.\n"
     "\n"
     "  smemfix exec --error-exitcode=1 -- cmake --build build\n",
     "the command's own; but if it succeeds, 2 if a launch does not fit or --kernel\n"
     "matches nothing. With --error-exitcode, also 2 if nothing was checked or results were lost"},
    {FIX,
     "Usage: smemfix fix [OPTIONS] IN [-o OUT]\n"
     "\n"
     "Repairs the declarations in PTX, LLVM IR or bitcode. The output has the input's form.\n"
     "With nothing to repair it is the input, byte for byte. '-' is standard input or output.\n"
     "\n"
     "  smemfix fix kernel.ll -o fixed.ll\n",
     "1 if an error is left; 2 for unusable input or arguments; else 0"},
    {LAYOUT,
     "Usage: smemfix layout [OPTIONS] IN...\n"
     "\n"
     "Shows where each kernel's shared variables lie, and how much a launch may add.\n"
     "It reads the same inputs as 'check'.\n"
     "\n"
     "  smemfix layout --kernel='gemm*' libkernels.so\n",
     "2 for unusable input or arguments; else 0"},
    {EXPLAIN,
     "Usage: smemfix explain [RULE]\n"
     "\n"
     "Says what a rule finds, why that matters, and how to cure it. With no RULE, lists them.\n"
     "A finding has its rule in brackets, at the end of its first line.\n"
     "\n"
     "  smemfix explain race\n",
     "2 for an unknown rule; else 0"},
};

enum {
    REPAIRING = FIX | CHECK | EXEC,
    SIMULATING = CHECK | LAYOUT | EXEC,
    GATING = CHECK | EXEC | RUN
};

/* A row with no option is a heading. */
static const struct help_row {
    unsigned commands;
    const char *option, *text;
} rows[] = {
    {ANY, NULL, "What to check"},
    {ANY, "--kernel=GLOB", "only these kernels, by mangled or demangled name"},
    {ANY, "--disable=RULE,...", "turn rules off"},
    {RUN, "--arch=sm_NN", "the GPU that the program sees (default: sm_90)"},
    {RUN, "--gpu", "use the real GPU, and check some blocks of each kernel and shape"},
    {ANY & ~RUN, "--arch=sm_NN", "the GPU, for limits and layout (default: the input's own)"},
    {FIX | CHECK | LAYOUT, "--llvm=N",
     "read and write IR with this LLVM (default: the input's own)"},
    {CHECK | LAYOUT, "--scan-data", "also read the fatbins that a binary keeps among its data"},

    {SIMULATING, NULL, "Simulation (a launch implies --simulate; what is not given is guessed)"},
    {SIMULATING, "--simulate", "also run each kernel, on the CPU"},
    {SIMULATING, "--block=X[,Y[,Z]]", "threads in a block"},
    {SIMULATING, "--grid=X[,Y[,Z]]", "blocks in the grid"},
    {SIMULATING, "--cluster=X[,Y[,Z]]", "blocks in a cluster"},
    {SIMULATING, "--dynamic-bytes=N", "the launch's dynamic shared memory"},
    {SIMULATING, "--args=ptr,64,_", "for each parameter: a buffer, a number, or unknown"},
    {SIMULATING, "--launches=FILE",
     "the same for many kernels, as JSON; or those that 'run' recorded"},

    {REPAIRING, NULL, "Repairs"},
    {REPAIRING, "--keep=NAME", "never touch this symbol"},
    {REPAIRING, "--dynamic=NAME", "this symbol is the dynamic region"},
    {REPAIRING, "--relocatable", "another unit may define a sized extern"},
    {REPAIRING, "--whole-program", "none may (default: what the input shows)"},
    {REPAIRING, "--align=N", "least alignment for the dynamic region, as swizzled TMA needs"},

    {ANY, NULL, "Output (findings go to standard error)"},
    {FIX, "-o OUT", "where to write, which may be IN (default: standard output)"},
    {CHECK, "--format=FORMAT", "write json, sarif or html to standard output"},
    {LAYOUT, "--format=FORMAT", "write json or html to standard output"},
    {EXEC | RUN, "--report=FILE", "also write the findings to FILE, as JSON"},
    {RUN, "--format=FORMAT", "write that file as sarif or html"},
    {RUN, "--write-launches=FILE", "record launches for 'check --launches', with the test's data"},
    {ANY, "--quiet", "print only errors and warnings"},
    {ANY, "--brief", "print no source lines, and no closing line"},
    {GATING, "--all-bank-conflicts",
     "note every line, not only a launch's four worst outside libraries"},

    {GATING | FIX, NULL, "Gating"},
    {GATING | FIX, "--werror", "make warnings errors"},
    {GATING, "--write-baseline=FILE", "record the present findings"},
    {GATING, "--baseline=FILE", "report only those that are not recorded there"},
    {EXEC, "--error-exitcode=N", "exit with N if the command succeeds but an error is left"},
    {GATING, "// smemfix: ignore[RULE]", "in the source, silences the findings of its line"},

    {ANY, NULL, "Other"},
    {CHECK | LAYOUT | RUN, "--jobs=N", "use this many cores (default: all)"},
    {ANY, "--help", "show this page"},
};

static void print_page(const struct help_page *page) {
    fputs(page->text, stdout);
    for (const struct help_row *row = rows; row < rows + SMF_COUNT(rows); row++) {
        if (!(row->commands & page->command))
            continue;
        if (row->option)
            printf("  %-25s %s\n", row->option, row->text);
        else
            printf("\n%s:\n", row->text);
    }
    printf("\nExit status: %s.\n", page->statuses);
}

int cli_help(struct cli *cli) {
    for (size_t i = 0; i < SMF_COUNT(pages); i++)
        if (pages[i].command == cli->command)
            print_page(&pages[i]);
    if (!cli->command) {
        fputs(overview, stdout);
        cli_list_rules();
    }
    return EXIT_CLEAN;
}

int cli_version(struct cli *cli) {
    printf("smemfix %s\n", SMEMFIX_VERSION);
    for (const unsigned *major = smf_llvm_majors; *major; major++) {
        const struct smf_engine *engine = smf_load_engine(cli->folder, *major);
        if (engine)
            printf("LLVM %s\n", engine->llvm_version);
        else
            printf("built without LLVM %u\n", *major);
    }
    return EXIT_CLEAN;
}

#include "cli/cli.h"

static const char help[] =
    "smemfix finds and repairs NVPTX shared-memory faults in LLVM IR, bitcode and PTX.\n"
    "\n"
    "Usage:\n"
    "  smemfix fix IN [-o OUT]     repair; the output has the input's form\n"
    "  smemfix check IN...         report, and change nothing; several inputs are one program\n"
    "  smemfix layout IN...        show each kernel's shared window\n"
    "  smemfix exec -- COMMAND...  run a build, and check and repair all that it compiles\n"
    "  smemfix run -- COMMAND...   run a CUDA program with no GPU, and check every launch\n"
    "\n"
    "'check' and 'layout' also read fatbins, objects, archives, shared libraries, programs, "
    "wheels\n"
    "and folders. '-' is standard input or output. Findings go to standard error.\n"
    "\n"
    "What to check:\n"
    "  --kernel=GLOB           only these kernels, by mangled or demangled name\n"
    "  --disable=RULE,...      turn rules off\n"
    "  --keep=NAME             never touch this symbol\n"
    "  --dynamic=NAME          this symbol is the dynamic region\n"
    "  --relocatable           another unit may define a sized extern\n"
    "  --whole-program         none may (default: what the input shows)\n"
    "  --align=N               least alignment for the dynamic region, as swizzled TMA needs\n"
    "  --arch=sm_NN            the GPU, for limits and layout (default: the input's own);\n"
    "                          for 'run', the one that the program sees (default: sm_90)\n"
    "  --llvm=N                read and write IR with this LLVM (default: the input's own)\n"
    "  --scan-data             also read the fatbins that a binary keeps among its data\n"
    "\n"
    "Simulation (each of the others implies the first; what is not given is guessed):\n"
    "  --simulate              also run one block of each kernel, on the CPU\n"
    "  --block=X[,Y[,Z]]       threads in a block\n"
    "  --grid=X[,Y[,Z]]        blocks in the grid\n"
    "  --cluster=X[,Y[,Z]]     blocks in a cluster\n"
    "  --dynamic-bytes=N       the launch's dynamic shared memory\n"
    "  --args=ptr,64,_         for each parameter: a buffer, a number, or unknown\n"
    "  --launches=FILE         the same for many kernels, as JSON\n"
    "\n"
    "Output:\n"
    "  -o FILE                 where 'fix' writes, which may be IN (default: standard output)\n"
    "  --format=json           'check' and 'layout' write JSON to standard output\n"
    "  --format=sarif          'check' writes SARIF 2.1.0, for code scanning\n"
    "  --format=html           'check' and 'layout' write one self-contained page\n"
    "  --report=FILE           'exec' and 'run' write the JSON of 'check' to FILE;\n"
    "                          'run' writes SARIF or the page there if --format says so\n"
    "  --quiet                 print only errors and warnings\n"
    "  --brief                 print no source lines, and no closing line\n"
    "\n"
    "Gating (a comment 'smemfix: ignore[RULE]' silences the findings of its line):\n"
    "  --werror                make warnings errors\n"
    "  --write-baseline=FILE   record the present findings\n"
    "  --baseline=FILE         report only those that are not recorded there\n"
    "  --error-exitcode=N      'exec' exits with N if its command succeeds but an error is left\n"
    "\n"
    "Other:\n"
    "  --jobs=N                use this many cores (default: all)\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0 if no error is left, 1 if one is, 2 for unusable input or arguments,\n"
    "or if nothing was checked. 'run' gives 1 for an error; else 2 if a launch or call could not\n"
    "be carried out, or nothing was launched; else its command's status.\n"
    "\n"
    "Rules:";

int cli_help(struct cli *cli) {
    (void)cli;
    fputs(help, stdout);
    for (size_t i = 0; smemfix_rule_name(i); i++)
        printf("\n  %-23s %s", smemfix_rule_name(i), smemfix_rule_summary(i));
    puts("");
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

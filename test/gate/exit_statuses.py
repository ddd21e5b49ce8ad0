# RUN: %python %s %t
"""Holds each row of the manual's table of exit statuses."""

import json
import os
import unittest
from pathlib import Path

from harness import main, run, tools
from under_exec import checked, compile_c

HEAD = ".version 8.0\n.target sm_90\n.address_size 64\n"
KERNEL = """
.visible .entry k(.param .u32 n) {
  .shared .align 4 .b8 tile[128];
  st.shared.u32 [tile], 1;
  ret;
}
"""
CALLS_OUT = ".extern .func other();" + KERNEL.replace("  st.", "  call other, ();\n  st.")
CRASH = """
#include <pthread.h>
#include <signal.h>
#include <string.h>
static void die(void) { raise(SIGKILL); }
__attribute__((constructor)) static void start(int count, char **words) {
    if (count > 1 && strcmp(words[1], "check") == 0) pthread_atfork(0, 0, die);
    if (count > 1 && strcmp(words[1], "worker") == 0) die();
}"""

PTXAS = "ptxas -arch=sm_90 -c -o /dev/null"
SEEN, UNSEEN = f"{PTXAS} k.ptx", f"{PTXAS} --options-file=names"
GATE = ["exec", "--error-exitcode=1"]
COLUMNS = ["check"], ["check", "--werror"], ["exec"], GATE, [*GATE, "--werror"]


def row(reason, options="", inputs="k.ptx", script=SEEN, preload=None):
    return reason, options.split(), inputs.split(), script, preload


# By a row's first words: the reason that the user is given, and how to bring it about.
ROWS = {
    "There is no kernel": row("nothing was checked|compiled nothing", inputs="new", script="true"),
    "No kernel has PTX": row("no (file of )?PTX", inputs="sass", script=UNSEEN),
    "Some of the code": row("no (file of )?PTX", inputs="sass k.ptx", script=f"{SEEN}; {UNSEEN}"),
    "Some architectures": row("for sm_100; the PTX for other", inputs="two.fatbin"),
    "An input is missing": row("absent: error: cannot read", inputs="k.ptx absent"),
    "`--kernel` matches": row("--kernel=x matches no kernel", "--kernel=x"),
    "One `--kernel`": row("--kernel=x matches no kernel", "--kernel=k --kernel=x"),
    "A launch names no": row("launch for 'x' matches no kernel", "--launches=x.json"),
    "A launch does not fit": row("does not fit 'k'", "--args=1,2"),
    "A launch that was given": row(
        r"(?s)\[not-checked\].*'other'",
        "--block=1 --grid=1 --args=1",
        "calls.ptx",
        f"{PTXAS} calls.ptx",
    ),
    "A guessed launch": row(
        r"(?s)\[not-checked\].*'other'", "--simulate", "calls.ptx", f"{PTXAS} calls.ptx"
    ),
    "smemfix's own check": row("Killed", preload="crash.so"),
    "The temporary folder is": row(
        "results were lost", script=f"trap '' XFSZ; ulimit -f 0; {SEEN}"
    ),
    "The command cleared": row("results were lost", script=f'{SEEN}; rm -r "$TMPDIR"/*'),
}


def table():
    page = (tools().source / "docs/ci.md").read_text()
    lines = page.partition("| What happened")[2].partition("\n\n")[0].splitlines()[2:]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


class ExitStatuses(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        for folder in "new", "sass", "tmp":
            Path(folder).mkdir()
        os.environ["PATH"] = f"{tools().cuda}/bin:{os.environ['PATH']}"
        os.environ["TMPDIR"] = str(Path("tmp").resolve())
        os.environ["ASAN_OPTIONS"] = f"{os.getenv('ASAN_OPTIONS', '')}:verify_asan_link_order=0"
        # As CMake leaves one when it tries the compiler.
        Path("new/trial.ptx").write_text(HEAD)
        Path("k.ptx").write_text(HEAD + KERNEL)
        Path("calls.ptx").write_text(HEAD + CALLS_OUT)
        Path("names").write_text("k.ptx")
        Path("x.json").write_text(
            '{"version": 1, "launches": [{"kernel": "x"}, {"kernel": "k", "block": 1}]}'
        )
        run("ptxas", "-arch=sm_100", "k.ptx", "-o", "sass/k.cubin")
        images = "--image3=kind=ptx,sm=90,file=k.ptx", "--image3=kind=elf,sm=100,file=sass/k.cubin"
        run("fatbinary", "--64", "--create=two.fatbin", *images)
        compile_c(CRASH, "crash.so", "-shared", "-fPIC", "-pthread")

    def test_each_row(self):
        self.assertEqual(len(table()), len(ROWS))
        for title, *statuses in table():
            ((reason, options, inputs, script, preload),) = (
                each for start, each in ROWS.items() if title.startswith(start)
            )
            environment = {"LD_PRELOAD": str(Path(preload).resolve())} if preload else {}
            for column, status in zip(COLUMNS, statuses, strict=True):
                if not status:
                    continue
                with self.subTest(title, column=column):
                    rest = inputs if column[0] == "check" else ["--", "sh", "-c", script]
                    words = tools().program, column, options, rest
                    self.assertRegex(
                        run(*words, status=int(status), env=environment).stderr, reason
                    )

    def test_a_file_of_device_functions_is_checked(self):
        run(tools().program, "check", "--werror", "new/trial.ptx")

    def test_one_step_of_a_build_may_lack_the_kernels(self):
        run(tools().program, GATE, "--kernel=x", "--", "nvcc", "--version")
        Path("CMakeFiles").mkdir()
        command = "ptxas", "-arch=sm_90", "k.ptx", "-o", "CMakeFiles/k.o"
        run(tools().program, GATE, "--werror", "--launches=x.json", "--", *command)

    def test_options_from_the_environment_count(self):
        options = {"SMEMFIX_OPTIONS": "werror;kernel=k kernel=x"}
        run(tools().program, GATE, "--", SEEN.split(), env=options, status=1)

    def test_an_inner_exec_tells_the_outer_of_a_loss(self):
        inner = tools().program, "exec", "sh", "-c", f'{SEEN}; rm -r "$SMEMFIX_SESSION"'
        script = f'{SEEN}; "$@"'
        run(tools().program, GATE, "--", "sh", "-c", script, "sh", *inner, status=2)

    def test_a_launch_that_does_not_fit_costs_no_finding_or_repair(self):
        faulty = KERNEL.replace(
            "ret;", "st.shared.v2.u32 [wide], {1, 1};\n st.shared.u32 [tile+128], 1;\n ret;"
        )
        faulty = faulty.replace(
            "  .shared", "  .shared .b8 tag[1];\n  .shared .b8 wide[8];\n  .shared"
        )
        Path("faulty.ptx").write_text(
            HEAD + faulty.replace("  st.", "  st.shared.u8 [tag], 1;\n  st.")
        )
        result = checked(PTXAS.split(), "faulty.ptx", options=["--args=1,2"], status=2)
        self.assertLessEqual({("note", "alignment"), ("error", "out-of-bounds")}, set(result.found))
        self.assertIn("1 repair", result.closing)
        result = run(
            tools().program, "check", "--format=json", "--args=1,2", "faulty.ptx", status=2
        )
        rules = {each["rule"] for each in json.loads(result.stdout)["findings"]}
        self.assertLessEqual({"alignment", "out-of-bounds"}, rules)


main()

# RUN: %python %s %t
"""Runs the commands in the console blocks of the manual, as a user with smemfix installed would.

In a console block, what follows a command must be in its output, in order. There "..." stands for any
text, and any white space for any other.
"""

import os
import re
import shlex
import shutil
import unittest
from pathlib import Path

from harness import fresh_folder, main, run, tools

CMAKE_PROJECT = (
    'smemfix run -- sh -c \'cmake -B build -DCMAKE_CUDA_FLAGS="-lineinfo -g"'
    " && cmake --build build && ctest --test-dir build'"
)
# These build or install, so the tests named here run them.
RUN_ELSEWHERE = {
    "tools/dev run fix examples/rust-cuda.ll": ("test/packaging/clone.py", '"run", "fix", EXAMPLE'),
    "pip install .": ("test/packaging/clone.py", 'f"git+{url}"'),
    CMAKE_PROJECT: ("test/run/builds.py", "ctest"),
    "tools/dev test": (".ci/run", "tools/dev test"),
}


def blocks(page, kind):
    return re.findall(rf"^```{kind}\n(.*?)^```", (tools().source / page).read_text(), re.M | re.S)


def pattern_of(shown):
    lines = re.split(r"\n(?!  [a-z])", shown.strip())
    parts = (part.split() for line in lines for part in line.split("..."))
    return ".*".join(r"\s+".join(map(re.escape, words)) for words in parts if words)


class Commands(unittest.TestCase):
    def follow(self, page):
        folder = fresh_folder(Path(page).stem)
        shutil.copytree(tools().source / "examples", folder / "examples")
        folders = tools().program.parent, tools().llvm_bin, tools().cuda / "bin"
        environment = {
            "PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]]),
            "VIRTUAL_ENV": str(tools().build),
            "NVCC_CCBIN": tools().cxx,
        }
        sessions = "".join(blocks(page, "console"))
        steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", sessions, re.M)
        self.assertTrue(steps)
        for command, shown in steps:
            host = (
                f"{shlex.join(tools().host)} "
                if command.startswith(("opt ", "smemfix run "))
                else ""
            )
            status = 1 if "error: " in shown else 0
            result = run(
                "bash", "-c", f"{host}{command} 2>&1", env=environment, cwd=folder, status=status
            )
            self.assertRegex(result.stdout, re.compile(pattern_of(shown), re.S), command)

    def test_readme(self):
        self.follow("README.md")
        for line in "".join(blocks("README.md", "sh")).splitlines():
            test, evidence = RUN_ELSEWHERE[line.split("#")[0].strip()]
            self.assertIn(evidence, (tools().source / test).read_text())

    def test_pages(self):
        pages = [page for page in (tools().source / "docs").glob("*.md") if blocks(page, "console")]
        self.assertGreater(len(pages), 1)
        for page in pages:
            with self.subTest(page.name):
                self.follow(page)


main()

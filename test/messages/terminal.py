# RUN: %python %s %t
"""Source lines, carets, colour and progress."""

import os
import pty
import select
import subprocess
import time
import unittest
from pathlib import Path

from harness import main, run, tools
from sources import build


def quote(source):
    lines = run(tools().program, "check", "-", input=build(source), status=1).stderr.splitlines()
    return lines[1:3]


class Terminal(unittest.TestCase):
    def test_the_caret_is_under_the_column(self):
        self.assertEqual(quote("\n  tile[40] = 1;\r\n"), ["    2 |   tile[40] = 1;", "      |   ^"])
        for before in "\tx =\t", "größe = ", "/* \x1b[2J \x9b */ ", "a + " * 200:
            with self.subTest(before):
                line, caret = quote(before + "tile[40]" + " + b" * 200)
                self.assertEqual(line.index("tile"), caret.index("^"))
                self.assertTrue(line.isprintable() and len(line) < 150, line)

    def test_a_source_that_is_gone_short_or_a_pipe(self):
        ptx = build("\n\ntile[40] = 1;")
        for change in lambda path: path.write_text("short\n"), Path.unlink, os.mkfifo:
            change(Path("k.cu"))
            result = run(tools().program, "check", "-", input=ptx, status=1)
            self.assertRegex(result.stderr, r"^.*\n  note: .*\n  help: .*\nsmemfix: .*\n$")
        Path("k.cu").unlink()

    def test_progress(self):
        """The work is made long by an input that is slow to end."""
        ours, theirs = pty.openpty()
        command = [tools().program, "check", "-"]
        environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stderr=theirs, env=environment
        ) as process:
            # More than a pipe holds, so the write ends only once smemfix has started.
            process.stdin.write(b"// line\n" * 50_000 + build("tile[40] = 1;").encode())
            time.sleep(1.1)
        shown = b""
        while b"checked" not in shown and select.select([ours], [], [], 60)[0]:
            shown += os.read(ours, 4096)
        os.close(theirs)
        os.close(ours)
        self.assertRegex(shown, rb"smemfix: \d+ s, 0 done, checking <stdin>")
        self.assertRegex(shown, rb"\r\x1b\[K\x1b\[1m[^\r]*k.cu:1:1:.*\x1b\[1;31merror:")


main()

# RUN: %python %s %t
"""What the page is given, and that asking for it changes no result. browser.py looks at it."""

import json
import unittest
from html.parser import HTMLParser
from pathlib import Path

from harness import PRELUDE, main, run, tools
from sources import build

EXAMPLE = tools().source / "examples/rust-cuda.ll"


class Page(HTMLParser):
    def __init__(self, *words, status):
        super().__init__()
        self.tags, self.texts = [], {}
        self.feed(run(tools().program, *words, "--format=html", status=status).stdout)
        self.results = json.loads(self.texts["results"])

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.tags:
            self.texts.setdefault(self.tags[-1][1].get("id"), data)


class Contents(unittest.TestCase):
    def assert_like_json(self, *words, status):
        page = Page("check", *words, status=status)
        plain = run(tools().program, "check", *words, "--format=json", status=status).stdout
        self.assertEqual(page.results["findings"], json.loads(plain)["findings"])
        return page.results

    def test_findings_and_status_are_those_of_check(self):
        for options in [], ["--simulate"]:
            results = self.assert_like_json(EXAMPLE, *options, status=1)
            self.assertTrue(results["kernels"][0]["variables"][0]["misplaced"])
        self.assertEqual(len(Page("layout", EXAMPLE, status=0).results["findings"]), 1)

    def test_ir_that_does_not_compile_is_still_checked(self):
        unsupported = "declare void @llvm.x86.sse2.pause()\n"
        kernel = (
            "define ptx_kernel void @k() {\n  call void @llvm.x86.sse2.pause()\n  ret void\n}\n"
        )
        Path("odd.ll").write_text(PRELUDE + unsupported + kernel)
        results = Page("check", "--werror", "odd.ll", status=0).results
        self.assertEqual([kernel["name"] for kernel in results["kernels"]], ["k"])
        self.assertIn("cannot compile it", results["unchecked"][0]["reason"])

    def test_text_cannot_end_its_element(self):
        Path("plain.ptx").write_text(build("tile[40] = 1;\n"))
        ordinary = Page("check", "plain.ptx", status=1)
        line = "tile[40] = 1; // <!-- <script></script><img src=x>"
        Path("<b>.ptx").write_text(build(line + "\n", path="</script>.cu"))
        page = Page("check", "<b>.ptx", status=1)
        self.assertEqual(page.tags, ordinary.tags)
        self.assertEqual(list(page.results["excerpts"].values()), [{"1": line}])

    def test_it_holds_only_the_lines_near_findings_that_count(self):
        lines = ["// secret", "", "", "a[40];", "", "", "b[40]; // smemfix: ignore[out-of-bounds]"]
        Path("k.ptx").write_text(build("\n".join(lines)))
        for command, status in ("check", 1), ("layout", 0):
            results = Page(command, "k.ptx", status=status).results
            (excerpt,) = results["excerpts"].values()
            self.assertEqual(list(excerpt), ["2", "3", "4", "5", "6"])
            self.assertEqual(len([each for each in results["findings"] if each]), 1)
            self.assertIn("1 ignored", results["summary"])

    def test_fix_has_no_page(self):
        result = run(tools().program, "fix", "--format=html", EXAMPLE, status=2)
        self.assertIn("--format=html", result.stderr)


main()

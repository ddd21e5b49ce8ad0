# REQUIRES: all
# RUN: env PYTHONPATH=%S/Inputs:%S/../support %toolchain/playwright/bin/python %s %t
"""The page in Chromium. Any script error or request fails a test."""

import re
import unittest
from pathlib import Path

import chromium
from harness import main, run, tools
from playwright.sync_api import sync_playwright
from sources import build
from under_run import build as build_program

EXAMPLES = tools().source / "examples"
browser = None


def setUpModule():
    global browser
    playwright = sync_playwright().start()
    unittest.addModuleCleanup(playwright.stop)
    browser = chromium.launch(playwright)
    unittest.addModuleCleanup(browser.close)


def save_ptx(path, kernels, arch="sm_90", head=""):
    """`kernels` has the body of each name."""
    entries = [f".visible .entry {name}() {{\n{body}\nret;\n}}\n" for name, body in kernels.items()]
    Path(path).write_text(
        f".version 8.0\n.target {arch}\n.address_size 64\n{head}\n" + "".join(entries)
    )
    return path


def array(name, size, align=4):
    return f".shared .align {align} .b8 {name}[{size}]; st.shared.u8 [{name}], 0;"


class Page(unittest.TestCase):
    def open(self, *words, status=0):
        path = Path("page.html").resolve()
        path.write_bytes(
            run(tools().program, *words, "--format=html", status=status, binary=True).stdout
        )
        self.show(path)

    def show(self, path):
        self.page = browser.new_page(viewport={"width": 1280, "height": 900})
        self.addCleanup(self.page.close)
        problems = []
        self.page.on("pageerror", lambda error: problems.append(error))
        self.page.on("console", lambda message: problems.append(message.text))
        self.page.on("request", lambda each: each.url == path.as_uri() or problems.append(each.url))
        self.addCleanup(self.assertEqual, problems, [])
        self.page.goto(path.as_uri())

    def text(self, selector):
        return self.page.locator(selector).inner_text()

    def texts(self, selector):
        return self.page.locator(selector).all_inner_texts()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def bytes_of(self, selector, scale):
        """Where something is drawn, as the offset and size that it stands for."""
        track = self.page.locator(".track").first.bounding_box()
        box = self.page.locator(selector).bounding_box()
        return [scale * pixels / track["width"] for pixels in (box["x"] - track["x"], box["width"])]

    def assert_drawn(self, selector, offset, size, scale):
        for drawn, wanted in zip(self.bytes_of(selector, scale), (offset, size), strict=True):
            self.assertAlmostEqual(drawn, wanted, delta=scale / 200)

    def cells(self, selector):
        """The rows and columns of a grid's marks."""
        return self.page.locator(selector).evaluate_all("""marks => marks.map(mark => {
            const grid = mark.parentNode.querySelector(".lines").getBBox(), box = mark.getBBox();
            return [(box.y - grid.y) / box.height, (box.x - grid.x) / box.width];
        })""")

    def test_window_is_to_scale(self):
        body = array("small", 256) + array("large", 6144, align=1024) + "st.shared.u8 [rest], 0;"
        self.open(
            "layout", save_ptx("k.ptx", {"k": body}, head=".extern .shared .align 16 .b8 rest[];")
        )
        self.assertEqual(
            self.texts(".window tbody th"), ["reserved", "small", "padding", "large", "rest"]
        )
        scale = 8192 * 1.25
        self.assert_drawn(".bar.reserved", 0, 1024, scale)
        self.assert_drawn(".bar.padding", 1280, 768, scale)
        self.assert_drawn(".bar.static >> nth=1", 2048, 6144, scale)
        self.assert_drawn(".bar.dynamic.open", 8192, 2048, scale)

        # 228 KiB, for blocks of 7 KiB and the one that is reserved.
        self.assertEqual(self.texts("#rows .numeric"), ["", "7,168+", "≤28"])
        self.page.get_by_label("dynamic bytes").fill(str(107 * 1024))
        self.assertEqual(self.text(".occupancy strong"), "Room for 1 block per SM")
        self.assertIn("1,024 fewer would fit 2", self.text(".occupancy"))
        self.page.get_by_label("dynamic bytes").fill(str(220 * 1024 + 1))
        self.assertIn("1 byte more than a block can have", self.text(".occupancy"))

    def test_overlap_and_unchecked_input(self):
        self.open("check", EXAMPLES / "rust-cuda.ll", "absent.ptx", status=2)
        self.assertEqual(self.texts("tr.overlap th"), ["_Zcuda_std_dyn_shared", "tile"])
        start, length = self.bytes_of(".bar.overrun", 1)
        tile_start, tile_length = self.bytes_of(".bar.overlap >> nth=1", 1)
        self.assertTrue(start < tile_start and start + length > tile_start + tile_length)
        self.assertIn("@_Zcuda_std_dyn_shared =", self.text(".finding.error .own"))
        self.page.get_by_role("button", name="Not checked 1").click()
        self.assertRegex(self.text("#details"), r"absent\.ptx\s+unusable cannot read it")

    def test_race_and_bank_conflict(self):
        run(tools().nvcc, "-arch=sm_90", "-lineinfo", "-ptx", EXAMPLES / "tiles.cu")
        launch = ["--block=32,8", "--dynamic-bytes=2048", "--args=ptr,ptr,ptr,256"]
        self.open("check", "tiles.ptx", "--kernel=transpose(*", *launch, status=1)
        self.assert_drawn(".written path", 1024, 4096 + 1024, scale=7168)

        threads = re.findall(r"thread \((\d+),(\d+)\)", self.text(".finding.error .evidence > div"))
        self.assertEqual(self.cells(".threads rect"), [[int(y), int(x)] for x, y in threads[:2]])
        sources = "".join(self.texts(".finding.error .own"))
        self.assertTrue("= tile[x][y]" in sources and "tile[y][x] =" in sources, sources)

        self.assertIn("bank conflict on 'tile'", self.text(".finding.note .message"))
        column = self.cells(".banks rect.clash")[0][1]
        self.assertEqual(self.cells(".banks rect.clash"), [[lane, column] for lane in range(32)])
        self.assertIn("32 passes for 1", self.text(".banks"))

    def test_run(self):
        """Two processes launch the kernel, and each reaches a line that the other does not."""
        source = Path(__file__).parent / "Inputs/modes.cu"
        build_program(source, "modes")
        words = ["--format=html", "--report=run.html", "--", "sh", "-c", "./modes; ./modes wide"]
        run(tools().program, "run", *words, status=1)
        self.show(Path("run.html").resolve())
        self.assertEqual(self.text("#summary"), "4 launches of 1 kernel: 1 error")
        self.assertIn("4 launches · 6 of 6 blocks run", self.text(".facts"))
        self.assertEqual(self.texts(".shapes li"), ["rotate<<<1, 32>>>", "rotate<<<2, (32,2)>>>"])
        self.assertEqual([row for row, _ in sorted(self.cells(".threads rect"))], [0, 1])
        self.assertIn("help: add __syncthreads()", self.text(".finding.error"))

        self.page.get_by_role("button", name="Launches 2").click()
        self.assertIn("No finding", self.text("#details"))
        self.page.get_by_role("row").filter(has_text="(32,2)").click()
        self.assertIn("data race on tile", self.text("#details"))

        self.page.get_by_role("button", name="Not reached 1").click()
        self.assertIn("// never", self.text("#details .own"))

    def test_a_fault_past_the_window_is_in_sight(self):
        body = """.reg .b32 %r<3>; mov.u32 %r0, %tid.x; mov.u32 %r1, rest;
            mad.lo.u32 %r2, %r0, 1024, %r1; st.shared.u32 [%r2], %r0;"""
        path = save_ptx("k.ptx", {"k": body}, head=".extern .shared .align 16 .b8 rest[];")
        self.open("check", path, "--block=2", "--dynamic-bytes=512", status=1)
        self.assertEqual(self.texts("tr.fault > *")[:3], ["dynamic-size", "0x800", "4"])
        self.assertAlmostEqual(self.bytes_of(".bar.fault", 1)[0], 2048 / (2052 * 1.02), places=2)

    def test_wide_accesses_clash_only_within_their_group(self):
        # Lanes 0 to 7 share two sets of banks. The other quarters of the warp share none.
        body = """.reg .b32 %r<4>; .reg .pred %p; .shared .align 16 .b8 tile[2048];
            mov.u32 %r0, %tid.x; setp.lt.u32 %p, %r0, 8; selp.u32 %r1, 64, 16, %p;
            mov.u32 %r2, tile; mad.lo.u32 %r3, %r0, %r1, %r2; @!%p add.u32 %r3, %r3, 1024;
            st.shared.v4.u32 [%r3], {%r0, %r0, %r0, %r0};"""
        self.open("check", save_ptx("k.ptx", {"k": body}), "--block=32")
        clashes = [[lane, 16 * (lane % 2) + word] for lane in range(8) for word in range(4)]
        self.assertEqual(self.cells(".banks rect.clash"), clashes)
        self.assertEqual(len(self.cells(".banks rect.alone")), 24 * 4)

    def test_findings_stay_with_their_own_kernels(self):
        Path("bad.ptx").write_text(build("tile[40] = 1;\n"))
        Path("older.ptx").write_text(build("tile[40] = 1;\n", arch="sm_80"))
        Path("good.ptx").write_text(build("tile[4] = 1;\n", path="other.cu"))
        self.open("check", "good.ptx", "bad.ptx", "older.ptx", status=1)
        self.assertEqual(
            self.texts("#rows [role=row]:has(.badge) .aside"),
            ["sm_90 · bad.ptx", "sm_80 · older.ptx"],
        )
        self.page.get_by_role("button", name="Findings 1").click()
        self.page.locator(".kernels a").last.click()
        self.page.locator(".facts", has_text="older.ptx").wait_for()
        self.page.reload()
        self.assertIn("older.ptx", self.text(".facts"))

    def test_names_and_source_stay_text(self):
        markup = "<img src=x onerror=alert(1)>&amp;<!--<script>"
        kernel = f"_Z{len(markup)}{markup}v"
        line = f'/* é */ tile[40] = "</script>{markup}"; // \x1b \u202e'
        Path(f"{markup}.ptx").write_text(build(line + "\n", path=f"{markup}.cu"))
        Path(f"{markup}.ll").write_text(
            'target triple = "nvptx64-nvidia-cuda"\n'
            f'@"{markup}" = external addrspace(3) global i128\n'
            f'define ptx_kernel void @"{kernel}"() {{\n'
            f'  store i128 0, i128 addrspace(3)* @"{markup}"\n  ret void\n}}\n'
        )
        self.open("check", f"{markup}.ptx", f"{markup}.ll", f"{markup}.absent", status=2)
        self.assertEqual(self.page.title(), f"{markup}.ptx · smemfix")
        self.press("End")
        self.assertEqual(
            self.text(".own code"), line.replace("\x1b", r"\u{1b}").replace("\u202e", r"\u{202e}")
        )
        self.assertEqual(self.text("mark"), "tile")
        for view in self.page.locator("#views button").all():
            view.click()
            self.press("Escape", "Home")
            for _ in self.texts("#rows [role=row]"):
                self.assertIn(markup, self.text("#details"))
                self.assertEqual(
                    self.page.locator("img, #index script, #details script").count(), 0
                )
                self.press("ArrowDown")

    def test_five_thousand_kernels_by_keyboard(self):
        self.open(
            "layout", save_ptx("k.ptx", {f"k{n}": array(f"a{n}", 4 * n) for n in range(1, 5001)})
        )
        self.assertEqual(self.text("h2"), "k5000")
        self.press("End", "ArrowUp")
        self.assertEqual(self.text("h2"), "k2")
        self.assertLess(self.page.locator("body *").count(), 1000)
        row, frame = (
            self.page.locator(each).bounding_box() for each in ("[aria-selected=true]", "#list")
        )
        self.assertTrue(frame["y"] < row["y"] <= frame["y"] + frame["height"] - row["height"])

        self.press("/")
        self.page.keyboard.type("SM_90 k499")
        self.assertEqual(self.text("#matches"), "11 of 5,000")
        self.press("ArrowDown")
        self.assertEqual(self.text("h2"), "k4998")
        # To the list, to its first heading, and sort by that.
        self.press("Enter", "Tab", "Enter")
        self.assertEqual(self.texts("#rows p[title]")[:2], ["k499", "k4990"])
        self.press("Enter")
        self.assertEqual(self.text("h2"), "k4999")
        self.press("/", "z")
        self.assertEqual(self.text("#details"), "Nothing matches the search.")

    def test_many_variables_come_in_batches(self):
        self.open(
            "layout",
            save_ptx("k.ptx", {"k": "".join(array(f"a{n}", 4) for n in range(100))}, arch="sm_80"),
        )
        self.page.get_by_role("button", name="40 more").click()
        self.assertEqual(len(set(self.texts("tr.static th"))), 100)


main()

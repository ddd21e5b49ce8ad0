# RUN: %python %s %t
import re
import unittest

from fatbins import overrun
from harness import findings, layout, main, run, tools


def template_kernel(count):
    """ns::gemm<Tile<Shape0<1>, 100>, Tile<Shape1<1>, 101>, ...>(float*), with no substitutions."""
    shapes = [f"Shape{i}" for i in range(count)]
    arguments = "".join(
        f"4TileI{len(shape)}{shape}ILi1EELi{100 + i}EE" for i, shape in enumerate(shapes)
    )
    return f"_ZN2ns4gemmI{arguments}EEvPf"


def with_own_tile(kernel):
    return overrun(kernel).replace("tile", f"_ZZ{kernel[2:]}E4tile")


class Names(unittest.TestCase):
    def test_what_changes_between_builds_is_left_out(self):
        for symbol, plain in {
            "_ZN32_INTERNAL_11b5f093_4_s_cu__Z1kPi1fEv": "f()",
            "__nv_static_23__11b5f093_4_s_cu__Z1kPi__ZN1n2stEPi": "n::st(int*)",
            "_ZN8__main__4bothB2v2B8cw51cXTLE5ArrayIiLi1E1CE": "__main__.both(Array<int, 1, C>)",
            "_ZN3app4make12_3clocals_3e1kB2v7B2cwEi": "app.make.<locals>.k(int)",
            "_RNvNtCs9xQ2ab_7kernels6shared4TILE": "kernels::shared::TILE",
            "_Z4nameB5cxx11v": "name[abi:cxx11]()",
            "_Znonsense": "_Znonsense",
        }.items():
            self.assertEqual(layout(overrun(symbol))[symbol]["demangled"], plain)

    def test_any_length(self):
        for count in 30, 38, 45, 400, 5000:
            with self.subTest(count):
                (found,) = findings(with_own_tile(template_kernel(count)))
                start = r"ns::gemm<Tile<Shape0<1>, 100>, Tile<Shape1<1>, 101>, "
                self.assertRegex(found["function"], f"^(void )?{start}")
                self.assertRegex(found["demangled"], f"^{start}.*::tile$")
                self.assertEqual("..." in found["function"], len(template_kernel(count)) > 1024)
                self.assertEqual(found["function"].count("<"), found["function"].count(">"))
                self.assertRegex(found["message"], "^the st reaches .* of 'tile', which has")
                self.assertRegex(found["note"], r"in 'ns::gemm<Tile<...>, [^']{,60}'$")
                self.assertLessEqual(len(found["message"]), 100)

    def test_no_headline_is_longer_than_100(self):
        """Not even with a name that cannot be shortened, and the rest is not lost."""
        long = "n" * 150
        faults = {
            "out-of-bounds": f".shared .b32 {long}[4]; st.shared.u32 [{long}+64], 1;",
            "alignment": f".shared .b8 a; .shared .b8 {long}[8]; st.shared.u8 [a], 1;"
            f"st.shared.u32 [{long}], 1;",
            "misaligned-offset": f".shared .b32 {long}[4]; st.shared.u32 [{long}+2], 1;",
            "over-budget": f".shared .b8 {long}[60000]; st.shared.u8 [{long}], 1;",
            "race": f".reg .b32 t; .shared .b32 {long}; mov.u32 t, %tid.x; st.shared.u32 [{long}], t;"
            f"ld.shared.u32 t, [{long}];",
            "not-checked": f".shared .b32 {long}; st.shared.u32 [{long}], 1; trap;",
        }
        head = ".version 8.0\n.target sm_90\n.address_size 64\n"
        for rule, body in faults.items():
            options = ["--block=64"] if rule in ("race", "not-checked") else []
            with self.subTest(rule):
                found = findings(f"{head}.entry k{long}() {{ {body} }}", *options)
                self.assertIn(rule, [each["rule"] for each in found])
                for each in found:
                    self.assertLessEqual(len(each["message"]), 100)
                    self.assertIn(long, each["note"])

    def test_instances_are_told_apart(self):
        first = template_kernel(12)
        second = first.replace("Li109E", "Li777E")
        ptx = overrun(first) + overrun(second).split("64\n", 1)[1]
        for options in [], ["--block=1"]:
            text = run(tools().program, "check", *options, "-", input=ptx, status=1).stderr
            self.assertEqual(
                re.findall(r"the instance with (.*)", text)[:1]
                + re.findall(r"the instance with (.*)", text)[-1:],
                ["Tile<Shape9<1>, 109>", "Tile<Shape9<1>, 777>"],
            )
        alone = run(tools().program, "check", "-", input=overrun(first), status=1).stderr
        self.assertNotIn("the instance", alone)

    def test_no_identifier_is_cut(self):
        for shift in range(1, 19):
            symbol = f"_Z{shift}{'k' * shift}I{'16TileEdgeIterator' * 80}Evv"
            words = re.findall(r"\w+", layout(overrun(symbol))[symbol]["demangled"])
            self.assertLessEqual(set(words), {"k" * shift, "TileEdgeIterator"})

    def test_layout_fits(self):
        for count, heading in {
            1: "void ns::gemm<Tile<Shape0<1>, 100> >(float*) on sm_90",
            60: "ns::gemm<" + "Tile<...>, " * 7 + "...> on sm_90",
        }.items():
            ptx = with_own_tile(template_kernel(count))
            lines = run(tools().program, "layout", "-", input=ptx).stdout.splitlines()
            self.assertLessEqual(max(map(len, lines)), 100)
            self.assertRegex(lines[3], r"\|  tile$")
            self.assertEqual(lines[0], heading)


main()

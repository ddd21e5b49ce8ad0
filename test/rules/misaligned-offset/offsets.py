# RUN: %python %s %t
import unittest

from accesses import check_cases, put, when
from harness import main

AT_4 = "%p = getelementptr i8, i8* %s, i32 4"
CASES = {
    "after a trap on its low bits": ("error", "at byte 4", "%a = ptrtoint i8* %s to i32; %low = and i32 %a, 7; %bad = icmp ne i32 %low, 0; " + when("%bad", 'call void asm sideeffect "trap\\3B", ""()') + "; " + put("%s", 4)),
    "constant": ("error", "the store in 'kernel' needs alignment 8, but reaches 's' at byte 4", put("%s", 4)),
    "one thread": ("error", "at byte 12", when("%first", put("%dyn", 12))),
    "with a stride": ("error", "4 bytes past a multiple of 8", "%a = mul i32 %t, 24; %b = add i32 %a, 4; " + put("%dyn", "%b")),
    "from a slot": ("error", "at byte 2", "store i32 2, i32* %slot; %a = load i32, i32* %slot; " + put("%s", "%a")),
    "in a callee": ("error", "the store in 'put'", "call void @put(i8* %s, i32 4)"),
    "by the caller": ("error", "at byte 4", f"{AT_4}; call void @put(i8* %p, i32 0); call void @put(i8* %s, i32 0)"),
    "after rounding": ("error", "4 bytes past", "%a = ptrtoint i8* %dyn to i64; %b = and i64 %a, -128; %c = inttoptr i64 %b to i8*; " + put("%c", 4)),
    "in a loop": ("error", "4 bytes past", f"{AT_4}; br label %loop; loop:; %q = phi i8* [%p, %entry], [%at, %loop]; {put('%q', 8)}; br i1 %first, label %loop, label %end; end:"),
    "one of two pointers": ("warning", "may fault", f"{AT_4}; %q = select i1 %first, i8* %p, i8* %global; " + put("%q", 0)),
    "for some callers": ("warning", "may fault", f"{AT_4}; call void @put_if(i8* %p, i1 false); call void @put_if(i8* %s, i1 true)"),
    # real(4) a(n); real(8) b(n)
    "launch argument": ("warning", "a kernel argument moves its offset in 'dyn' in steps of 4", "%a = shl i32 %n, 2; %b = shl i32 %t, 3; %c = add i32 %a, %b; " + put("%dyn", "%c")),
    "aligned": (None, "", put("%s", 8)),
    "offsets that cancel": (None, "", f"{AT_4}; " + put("%p", 4)),
    "unknown": (None, "", "%a = shl i32 %t, 2; " + put("%dyn", "%a")),
    "launch argument of whole words": (None, "", "%a = shl i32 %n, 3; " + put("%dyn", "%a")),
    "launch argument rounded": (None, "", "%a = shl i32 %n, 2; %b = add i32 %a, 7; %c = and i32 %b, -8; " + put("%dyn", "%c")),
    "launch argument padded": (None, "", "%odd = and i32 %n, 1; %a = add i32 %n, %odd; %b = shl i32 %a, 2; " + put("%dyn", "%b")),
    "launch argument tested": (None, "", "%odd = srem i32 %n, 2; %even = icmp eq i32 %odd, 0; %a = shl i32 %n, 2; " + when("%even", put("%dyn", "%a"))),
    "never called for": (None, "", f"{AT_4}; call void @put_if(i8* %p, i1 false)"),
    "address tested": (None, "", f"{AT_4}; %a = ptrtoint i8* %p to i64; %b = and i64 %a, 7; %c = icmp eq i64 %b, 0; " + when("%c", put("%p", 0))),
    "address tested by way of a flag": (None, "", f"{AT_4}; %a = ptrtoint i8* %p to i64; %b = and i64 %a, 7; %c = icmp eq i64 %b, 0; br i1 %c, label %set, label %join; set:; br label %join; join:; %flag = phi i1 [true, %set], [false, %entry]; " + when("%flag", put("%p", 0))),
    "claims no alignment": (None, "", put("%s", 4).replace("align 8", "align 4")),
}  # fmt: skip


class MisalignedOffset(unittest.TestCase):
    def test_cases(self):
        check_cases(self, "misaligned-offset", CASES)


main()

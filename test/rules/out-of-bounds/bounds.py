# RUN: %python %s %t
import unittest

from accesses import check_cases, put, when
from harness import main

END = "%end = getelementptr i8, i8* %s, i32 64"
CASES = {
    "past the end": ("error", "reaches 8 bytes at offset 64 of 's', which has 64 bytes", put("%s", 64)),
    "before the start": ("error", "offset -8", put("%s", -8)),
    "across the end": ("error", "offset 60", put("%s", 60).replace("align 8", "align 4")),
    "a load": ("error", "reads other shared memory", f"{END}; %byte = load i8, i8* %end"),
    "among good ones": ("error", "offset 72", "%a = getelementptr i8, i8* %s, i32 72; %b = getelementptr i8, i8* %s, i32 8; store i8 0, i8* %s; store i8 0, i8* %a; store i8 0, i8* %b"),
    "in a callee": ("error", "the store in 'put'", f"{END}; call void @put(i8* %end, i32 0)"),
    "memset": ("error", "65 bytes at offset 0", "call void @llvm.memset.p0i8.i32(i8* %s, i8 0, i32 65, i1 false)"),
    "bulk copy": ("error", "128 bytes", 'call void asm sideeffect "cp.async.bulk.global.shared::cta.bulk_group [$0], [$1], 128\\3B", "l,l"(i8* %global, i8* %s)'),
    "one of two pointers": ("warning", "may reach", f"{END}; %p = select i1 %first, i8* %end, i8* %global; " + put("%p", 0)),
    "in one thread": ("error", "offset 64", when("%first", put("%s", 64))),
    "for some launches": ("warning", "may reach", "%many = icmp sgt i32 %n, 32; " + when("%many", put("%s", 64))),
    "where a case falls through": ("warning", "may reach", "switch i32 %n, label %none [i32 2, label %two i32 1, label %one]; two:; br label %one; one:; " + put("%s", 64) + "; br label %none; none:"),
    "under a predicate": ("warning", "may reach", f'{END}; call void asm sideeffect "@$0 st.u8 [$1], 0\\3B", "b,l"(i1 %first, i8* %end)'),
    "after an exit on one path": ("warning", "may reach", when("%first", 'call void asm sideeffect "exit\\3B", ""()') + "; " + put("%s", 64)),
    "after a predicated trap": ("warning", "may reach", 'call void asm sideeffect "@$0 trap\\3B", "b"(i1 %first); ' + put("%s", 64)),
    "after a callee that may exit": ("warning", "may reach", f"call void @leave_if(i1 %first); {END}; call void @put(i8* %end, i32 0)"),
    "after a trap that seems to return": ("warning", "may reach", when("%first", "call void @llvm.trap()") + "; " + put("%s", 64)),
    "in a lane that was replaced": ("warning", "may reach", f"{END}; %v = insertelement <2 x i8*> undef, i8* %end, i32 %n; %w = insertelement <2 x i8*> %v, i8* %global, i32 0; %p = extractelement <2 x i8*> %w, i32 0; " + put("%p", 0)),
    "in some lane": ("warning", "may reach", f"{END}; %v = insertelement <2 x i8*> undef, i8* %end, i32 0; %w = insertelement <2 x i8*> %v, i8* %global, i32 1; %p = extractelement <2 x i8*> %w, i32 %n; " + put("%p", 0)),
    "before an exit": ("error", "offset 64", put("%s", 64) + "; call void @leave()"),
    "after an assertion": ("error", "offset 64", "br i1 %first, label %good, label %bad; bad:; call void @llvm.trap(); unreachable; good:; " + put("%s", 64)),
    "an offset that wraps": (None, "", "%a = ptrtoint [64 x i8] addrspace(3)* @s to i64; %b = add i64 %a, 4294967304; %c = trunc i64 %b to i32; %d = inttoptr i32 %c to i8 addrspace(3)*; store i8 0, i8 addrspace(3)* %d"),
    "the last word": (None, "", put("%s", 56)),
    "an end pointer": (None, "", f"{END}; %inside = icmp ult i8* %global, %end"),
    "back from the end": (None, "", f"{END}; " + put("%end", -8)),
    "a loop down from the end": (None, "", f"{END}; br label %loop; loop:; %p = phi i8* [%end, %entry], [%at, %loop]; {put('%p', -8)}; br i1 %first, label %loop, label %done; done:"),
    "one-based indexing": (None, "", "%a = shl i32 %t, 3; %p = getelementptr i8, i8* %s, i32 %a; " + put("%p", -8)),
    "nothing at the end": (None, "", f"{END}; call void @llvm.memset.p0i8.i32(i8* %end, i8 0, i32 %n, i1 false)"),
    "guarded by a constant": (None, "", "store i32 64, i32* %slot; %i = load i32, i32* %slot; %inside = icmp slt i32 %i, 64; " + when("%inside", put("%s", "%i"))),
    "the dynamic region": (None, "", put("%dyn", 4096)),
    "a weak definition": (None, "", put("%weak", 8)),
}  # fmt: skip


class OutOfBounds(unittest.TestCase):
    def test_cases(self):
        check_cases(self, "out-of-bounds", CASES)


main()

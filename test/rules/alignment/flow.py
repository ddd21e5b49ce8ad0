# RUN: %python %s %t
"""The ways in which an address reaches its use. @s starts at alignment 1, and so does @other."""

import unittest

from harness import alignments, findings, fix, llc, main, module

HEAD = """
@s = internal addrspace(3) global [4096 x i8] undef, align 1
@other = internal addrspace(3) global [4096 x i8] undef, align 1
@holder = addrspace(1) global i8* null
%Pair = type { i8*, i8* }
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)
declare void @llvm.trap()
declare i32 @llvm.nvvm.shfl.sync.idx.i32(i32, i32, i32, i32)
define internal void @wide(i8* %p) {
  %v = bitcast i8* %p to <4 x i32>*
  store <4 x i32> zeroinitializer, <4 x i32>* %v, align 16
  ret void
}
define internal i8* @same(i8* %p) {
  ret i8* %p
}
define internal i8* @own() {
  ret i8* addrspacecast (i8 addrspace(3)* getelementptr ([4096 x i8], [4096 x i8] addrspace(3)* @s, i32 0, i32 0) to i8*)
}
define internal void @keep(%Pair* %this, i8* %p) {
  %field = getelementptr %Pair, %Pair* %this, i32 0, i32 1
  store i8* %p, i8** %field
  ret void
}
define internal void @use_second(%Pair* %this) {
  %field = getelementptr %Pair, %Pair* %this, i32 0, i32 1
  %p = load i8*, i8** %field
  call void @wide(i8* %p)
  ret void
}
define internal void @recurse(i8* %p, i1 %again) {
  br i1 %again, label %more, label %done
more:
  %next = getelementptr i8, i8* %p, i32 16
  call void @recurse(i8* %next, i1 false)
  ret void
done:
  call void @wide(i8* %p)
  ret void
}
define void @kernel(i8* %global, i1 %c, i64* %data) {
entry:
  %slot = alloca i8*
  %pair = alloca %Pair
  %copy = alloca %Pair
  %s = addrspacecast [4096 x i8] addrspace(3)* @s to i8*
  %other = addrspacecast [4096 x i8] addrspace(3)* @other to i8*
  %int = ptrtoint i8* %s to i64
  %i = load i64, i64* %data
"""
USE = "call void @wide(i8* %p)"
USE_INTEGER = f"%p = inttoptr i64 %n to i8*; {USE}"
LOW_BITS_ZERO = "%low = and i64 {}, 15; %ok = icmp eq i64 %low, 0; br i1 %ok, label %yes, label %no"

# The alignment that @s must end with. @other must stay as it is.
CASES = {
    "constant offset": (16, f"%p = getelementptr i8, i8* %s, i32 32; {USE}"),
    "unknown offset": (16, f"%p = getelementptr i8, i8* %s, i64 %i; {USE}"),
    "integer sum": (16, f"%m = shl i64 %i, 4; %n = add i64 %m, %int; {USE_INTEGER}"),
    "narrowed": (16, f"%m = trunc i64 %int to i32; %n = zext i32 %m to i64; {USE_INTEGER}"),
    "swizzled": (16, f"%a = lshr i64 %int, 3; %b = and i64 %a, 112; %n = xor i64 %int, %b; {USE_INTEGER}"),
    "select": (16, f"%p = select i1 %c, i8* %s, i8* %global; {USE}"),
    "loop": (16, f"br label %loop; loop:; %p = phi i8* [%s, %entry], [%q, %loop]; {USE}; %q = getelementptr i8, i8* %p, i32 16; br i1 %c, label %loop, label %end; end:"),
    "aggregate": (16, f"%a = insertvalue %Pair undef, i8* %other, 0; %b = insertvalue %Pair %a, i8* %s, 1; %p = extractvalue %Pair %b, 1; {USE}"),
    "overwritten member": (16, f"%a = insertvalue %Pair undef, i8* %other, 0; %b = insertvalue %Pair %a, i8* %s, 0; %p = extractvalue %Pair %b, 0; {USE}"),
    "vector of pointers": (16, f"%a = insertelement <2 x i8*> undef, i8* %other, i32 0; %b = insertelement <2 x i8*> %a, i8* %s, i32 1; %p = extractelement <2 x i8*> %b, i32 1; {USE}"),
    "vector of offsets": (16, f"%a = getelementptr i8, i8* %s, <2 x i32> <i32 16, i32 32>; %b = getelementptr i8, <2 x i8*> %a, i32 16; %p = extractelement <2 x i8*> %b, i32 1; {USE}"),
    "shuffled vector": (16, f"%a = insertelement <2 x i8*> undef, i8* %s, i32 0; %o = insertelement <2 x i8*> undef, i8* %other, i32 0; %b = shufflevector <2 x i8*> %o, <2 x i8*> %a, <2 x i32> <i32 0, i32 2>; %p = extractelement <2 x i8*> %b, i32 1; {USE}"),
    "slot reassigned": (16, f"store i8* %other, i8** %slot; br label %next; next:; store i8* %s, i8** %slot; br label %last; last:; %p = load i8*, i8** %slot; {USE}"),
    "call result": (16, f"%o = call i8* @same(i8* %other); store i8 0, i8* %o; %p = call i8* @same(i8* %s); {USE}"),
    "address from a callee": (16, f"%p = call i8* @own(); {USE}"),
    "recursion": (16, "call void @recurse(i8* %s, i1 %c)"),
    "constructor and method": (16, "%f = getelementptr %Pair, %Pair* %pair, i32 0, i32 0; store i8* %other, i8** %f; call void @keep(%Pair* %pair, i8* %s); call void @use_second(%Pair* %pair)"),
    "copied object": (16, "call void @keep(%Pair* %pair, i8* %s); %to = bitcast %Pair* %copy to i8*; %from = bitcast %Pair* %pair to i8*; call void @llvm.memcpy.p0i8.p0i8.i64(i8* %to, i8* %from, i64 16, i1 false); call void @use_second(%Pair* %copy)"),
    "device variable": (16, f"store i8* %s, i8* addrspace(1)* @holder; %p = load i8*, i8* addrspace(1)* @holder; {USE}"),
    "assembly conversion": (16, '%n = call i64 asm "{ .reg .u64 t\\3B cvta.to.shared.u64 t, $1\\3B mov.u64 $0, t\\3B }", "=l,l"(i8* %s); ' + USE_INTEGER),
    "shuffled": (16, "%a = trunc i64 %int to i32; %b = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %a, i32 0, i32 31); %n = zext i32 %b to i64; " + USE_INTEGER),
    "assembly arithmetic": (8, 'call void asm sideeffect "{ .reg .u64 a\\3B mad.lo.u64 a, $1, 8, $0\\3B st.u64 [a], 0\\3B }", "l,l"(i64 %int, i64 %i)'),
    "slot with a long life": (16, "store i8* null, i8** %slot; store i8* %s, i8** %slot; " + "".join(f"br label %b{n}; b{n}:; " for n in range(100)) + f"%p = load i8*, i8** %slot; {USE}"),
    "atomic": (8, "%p = bitcast i8* %s to i64*; %old = atomicrmw add i64* %p, i64 1 seq_cst"),
    "compare and swap": (4, "%p = bitcast i8* %s to i32*; %old = cmpxchg i32* %p, i32 0, i32 1 seq_cst seq_cst"),
    "memcpy": (8, "call void @llvm.memcpy.p0i8.p0i8.i64(i8* align 8 %s, i8* align 1 %other, i64 64, i1 false)"),
    "memset": (16, "call void @llvm.memset.p0i8.i64(i8* align 64 %s, i8 0, i64 %i, i1 false)"),
    "claims less than its size": (4, "%p = bitcast i8* %s to <4 x i32>*; store <4 x i32> zeroinitializer, <4 x i32>* %p, align 4"),
    "wider than any instruction": (16, "%p = bitcast i8* %s to <8 x i32>*; store <8 x i32> zeroinitializer, <8 x i32>* %p, align 32"),
    "rounds itself by a mask": (1, f"%m = add i64 %int, 15; %n = and i64 %m, -16; {USE_INTEGER}"),
    "rounds itself by shifts": (1, f"%a = add i64 %int, 15; %b = lshr i64 %a, 4; %n = shl i64 %b, 4; {USE_INTEGER}"),
    "rounds itself by division": (1, f"%a = add i64 %int, 15; %b = udiv i64 %a, 16; %n = mul i64 %b, 16; {USE_INTEGER}"),
    "pads itself": (1, f"%a = sub i64 0, %int; %b = and i64 %a, 15; %p = getelementptr i8, i8* %s, i64 %b; {USE}"),
    "pads itself by a remainder": (1, f"%a = urem i64 %int, 16; %b = sub i64 16, %a; %p = getelementptr i8, i8* %s, i64 %b; {USE}"),
    "rounds itself too little": (16, f"%m = add i64 %int, 3; %n = and i64 %m, -4; {USE_INTEGER}"),
    "tests itself": (1, LOW_BITS_ZERO.format("%int") + "; yes:; call void @wide(i8* %s); br label %no; no:"),
    "asserts itself": (16, LOW_BITS_ZERO.format("%int") + "; no:; call void @llvm.trap(); unreachable; yes:; call void @wide(i8* %s)"),
    "tests another pointer": (16, "%g = ptrtoint i8* %global to i64; " + LOW_BITS_ZERO.format("%g") + "; yes:; call void @wide(i8* %s); br label %no; no:"),
    "dead branch": (1, "%never = icmp eq i32 1, 2; br i1 %never, label %yes, label %no; yes:; call void @wide(i8* %s); br label %no; no:"),
    "only a distance": (1, f"%o = ptrtoint i8* %other to i64; %d = sub i64 %int, %o; %p = getelementptr i8, i8* %global, i64 %d; {USE}"),
}  # fmt: skip


class Flow(unittest.TestCase):
    def test_cases(self):
        for name, (need, body) in CASES.items():
            with self.subTest(name):
                text = module(HEAD + "\n".join(body.split("; ")) + "\nret void\n}")
                self.assertEqual(
                    [(each["rule"], each["symbol"]) for each in findings(text)],
                    [("alignment", "s")] * (need > 1),
                )
                self.assertEqual(alignments(llc(fix(text), "-O0")), {"s": need, "other": 1})

    def test_long_chains_need_no_stack(self):
        count = 50_000
        sums = "".join(f"%n{i + 1} = add i64 %n{i}, 16\n" for i in range(count))
        steps = "".join(f"%p{i + 1} = getelementptr i8, i8* %p{i}, i32 16\n" for i in range(count))
        calls = "".join(
            f"define void @f{i + 1}(i8* %p) {{\ncall void @f{i}(i8* %p)\nret void\n}}\n"
            for i in range(count)
        )
        body = f"%n0 = shl i64 %i, 4\n{sums}%p0 = getelementptr i8, i8* %s, i64 %n{count}\n{steps}call void @f{count}(i8* %p{count})\nret void\n}}\n"
        text = module(f"{HEAD}{body}define void @f0(i8* %p) {{\n{USE}\nret void\n}}\n{calls}")
        self.assertEqual([each["rule"] for each in findings(text)], ["alignment"])


main()

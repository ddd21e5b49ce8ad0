"""Kernels with one access, for the rules that only report."""

from harness import findings, fix, module

HEAD = """
@s = internal addrspace(3) global [64 x i8] undef, align 16
@dyn = external addrspace(3) global [0 x i8], align 16
@weak = weak addrspace(3) global [4 x i8] undef, align 16
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.memset.p0i8.i32(i8*, i8, i32, i1)
define internal void @put(i8* %base, i32 %offset) {
  %p = getelementptr i8, i8* %base, i32 %offset
  %q = bitcast i8* %p to i64*
  store i64 0, i64* %q, align 8
  ret void
}
define internal void @put_if(i8* %p, i1 %wanted) {
  br i1 %wanted, label %yes, label %no
yes:
  %q = bitcast i8* %p to i64*
  store i64 0, i64* %q, align 8
  br label %no
no:
  ret void
}
declare void @llvm.trap()
define internal void @leave() {
  call void asm sideeffect "exit;", ""()
  ret void
}
define internal void @leave_if(i1 %wanted) {
  br i1 %wanted, label %yes, label %no
yes:
  call void @leave()
  br label %no
no:
  ret void
}
define void @kernel(i8* %global, i32 %n) {
entry:
  %slot = alloca i32
  %s = addrspacecast [64 x i8] addrspace(3)* @s to i8*
  %dyn = addrspacecast [0 x i8] addrspace(3)* @dyn to i8*
  %weak = addrspacecast [4 x i8] addrspace(3)* @weak to i8*
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %t, 0
"""


def put(base, offset):
    """An 8-byte store."""
    return f"%at = getelementptr i8, i8* {base}, i32 {offset}; %word = bitcast i8* %at to i64*; store i64 0, i64* %word, align 8"


def when(condition, body):
    return f"br i1 {condition}, label %yes, label %no; yes:; {body}; br label %no; no:"


def check_cases(test, rule, cases):
    """Each case is a severity or None, a part of the message, and lines separated by "; "."""
    for name, (severity, words, body) in cases.items():
        with test.subTest(name):
            text = module(HEAD + "\n".join(body.split("; ")) + "\nret void\n}")
            found = findings(text)
            test.assertEqual(
                [(each["rule"], each["severity"]) for each in found],
                [(rule, severity)] if severity else [],
            )
            test.assertIn(words, found[0]["message"] if found else "")
            test.assertEqual(findings(text, f"--disable={rule}"), [])
            test.assertEqual(fix(text), text)

"""Small modules that several tests start from."""

from harness import module

DECLARATION = "@_Zcuda_std_dyn_shared = external addrspace(3) global "
UNSIZED = ".extern .shared .align 16 .b8 _Zcuda_std_dyn_shared[];"


def rust_cuda(dynamic_type="i128", suffix=""):
    """Fills a 1 KiB static array, writes 1 KiB of the dynamic region, and reads the array back.

    The output is the array, and then the two addresses.
    """
    return module(f"""
@tile = internal addrspace(3) global [256 x i32] undef, align 4
{DECLARATION}{dynamic_type}{suffix}
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

define void @kernel(i32* %out) {{
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %static = getelementptr [256 x i32], [256 x i32] addrspace(3)* @tile, i32 0, i32 %t
  store volatile i32 %t, i32 addrspace(3)* %static, align 4
  call void asm sideeffect "bar.sync 0;", "~{{memory}}"()
  %base = bitcast {dynamic_type} addrspace(3)* @_Zcuda_std_dyn_shared to i32 addrspace(3)*
  %dynamic = getelementptr i32, i32 addrspace(3)* %base, i32 %t
  store volatile i32 -1, i32 addrspace(3)* %dynamic, align 4
  call void asm sideeffect "bar.sync 0;", "~{{memory}}"()
  %word = load volatile i32, i32 addrspace(3)* %static, align 4
  %slot = getelementptr i32, i32* %out, i32 %t
  store i32 %word, i32* %slot, align 4
  %first = getelementptr i32, i32* %out, i32 256
  store i32 ptrtoint ([256 x i32] addrspace(3)* @tile to i32), i32* %first, align 4
  %second = getelementptr i32, i32* %out, i32 257
  %address = ptrtoint i32 addrspace(3)* %base to i32
  store i32 %address, i32* %second, align 4
  ret void
}}""")


def with_debug_info(text):
    """Gives @kernel full debug info."""
    text = text.replace("(i32* %out) {", "(i32* %out) !dbg !104 {").replace(
        "  ret void", "  ret void, !dbg !106"
    )
    return (
        text
        + """\
!llvm.dbg.cu = !{!100}
!llvm.module.flags = !{!102}
!100 = distinct !DICompileUnit(language: DW_LANG_C99, file: !101, emissionKind: FullDebug)
!101 = !DIFile(filename: "kernel.rs", directory: ".")
!102 = !{i32 2, !"Debug Info Version", i32 3}
!104 = distinct !DISubprogram(name: "kernel", scope: !101, file: !101, line: 1, type: !105, isDefinition: true, unit: !100)
!105 = !DISubroutineType(types: !{null})
!106 = !DILocation(line: 2, scope: !104)
"""
    )


SIZED_PTX = """\
// A comment.
.version 8.0
.target sm_90
.address_size 64

.extern .shared .align 16 .b8 dyn[16];

.visible .entry kernel(.param .u64 out)
{
\t.reg .b32 %r<4>;
\t.shared .align 4 .b8 tile[1024];
\tmov.u32 %r1, %tid.x;
\tst.shared.u32 [tile+4], %r1;
\tst.shared.u32 [dyn+512], %r1;
\tret;
}
"""
FIXED_PTX = SIZED_PTX.replace("dyn[16]", "dyn[]")

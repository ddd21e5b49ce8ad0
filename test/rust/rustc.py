# RUN: %python %s %t
"""Stock rustc as a host, for the plugin and for the drop-in."""

import functools
import re
import unittest
from pathlib import Path

from harness import main, run, tools
from nvvm_client import environment
from samples import UNSIZED, rust_cuda

RUST = tools().toolchain / "rust"
TARGET = ["--target=nvptx64-nvidia-cuda", "-Ctarget-cpu=sm_90", "-O", "-L."]
KERNEL = """
#![no_std]
#![feature(abi_ptx)]
extern crate shared;
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
extern "C" { fn kernel(out: *mut i32); }
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn entry(out: *mut i32) { unsafe { kernel(out) } }
"""
MACRO = """
extern crate proc_macro;
type Program = *mut u8;
#[link(name = "nvvm")]
extern "C" {
    fn nvvmCreateProgram(program: *mut Program) -> i32;
    fn nvvmAddModuleToProgram(program: Program, text: *const u8, size: usize, name: *const u8) -> i32;
    fn nvvmCompileProgram(program: Program, count: i32, options: *const *const u8) -> i32;
    fn nvvmGetCompiledResult(program: Program, buffer: *mut u8) -> i32;
}
#[proc_macro]
pub fn print_ptx(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    assert!(std::fs::read_to_string("/proc/self/maps").unwrap().contains("libLLVM"));
    for (path, arch) in [("7.bc", "-arch=compute_90\\0"), ("21.bc", "-arch=compute_120\\0")] {
        let (module, mut program, mut ptx) = (std::fs::read(path).unwrap(), std::ptr::null_mut(), vec![0; 1 << 16]);
        unsafe {
            assert_eq!(nvvmCreateProgram(&mut program), 0);
            assert_eq!(nvvmAddModuleToProgram(program, module.as_ptr(), module.len(), std::ptr::null()), 0);
            assert_eq!(nvvmCompileProgram(program, 1, &arch.as_ptr()), 0);
            assert_eq!(nvvmGetCompiledResult(program, ptx.as_mut_ptr()), 0);
        }
        println!("{}", String::from_utf8_lossy(&ptx));
    }
    proc_macro::TokenStream::new()
}
"""


@functools.cache
def compiler():
    """bin/rustc is the driver library plus jemalloc, which cannot run beside a sanitizer."""
    if not tools().asan_runtime:
        return RUST / "bin/rustc"
    (driver,) = RUST.glob("lib/librustc_driver-*.so")
    (entry,) = re.findall(r" T (\w+rustc_driver_impl4main)$", run("nm", "-D", driver).stdout, re.M)
    source = f"void {entry}(void); int main(void) {{ {entry}(); }}"
    run(
        tools().cc,
        "-xc",
        "-",
        "-xnone",
        driver,
        f"-Wl,-rpath,{driver.parent}",
        "-orustc",
        input=source,
    )
    return Path("rustc").resolve()


def rustc(*words, env=None, **options):
    command = [*tools().host, compiler(), "--edition=2021"]
    return run(command, *words, env={"RUSTC_BOOTSTRAP": "1", **(env or {})}, **options)


class Rustc(unittest.TestCase):
    def test_plugin(self):
        core = RUST / "lib/rustlib/src/rust/library/core/src/lib.rs"
        run(
            RUST / "bin/rustc",
            "--edition=2024",
            TARGET,
            "--crate-type=rlib",
            "--crate-name=core",
            "--cap-lints=allow",
            core,
            env={"RUSTC_BOOTSTRAP": "1"},
        )
        builtins = "#![feature(compiler_builtins)] #![compiler_builtins] #![no_std]"
        rustc(TARGET, "--crate-type=rlib", "--crate-name=compiler_builtins", "-", input=builtins)

        # Stock Rust cannot declare a shared static, so one comes in as the bitcode of a library.
        rustc(TARGET, "--crate-type=rlib", "--crate-name=shared", "-", input="#![no_std]")
        archiver = tools().llvm_bin / "llvm-ar"
        (member,) = [
            name
            for name in run(archiver, "t", "libshared.rlib").stdout.split()
            if name.endswith(".o")
        ]
        run(
            tools().llvm_bin / "llvm-as",
            "-o",
            member,
            input=rust_cuda().split("!nvvm.annotations")[0],
        )
        run(archiver, "r", "libshared.rlib", member)

        build = [
            *TARGET,
            "--crate-type=staticlib",
            "-Clto=fat",
            "-Ccodegen-units=1",
            "--emit=asm=out.ptx,link",
            "-",
        ]
        rustc(build, input=KERNEL)
        self.assertIn(UNSIZED.replace("[]", "[16]"), Path("out.ptx").read_text())
        rustc(build, f"-Zllvm-plugins={tools().plugin}", "-Cpasses=smemfix", input=KERNEL)
        self.assertIn(UNSIZED, Path("out.ptx").read_text())

    def test_drop_in_beside_its_llvm(self):
        for major in 7, 21:
            run(tools().llvm_bins[major] / "llvm-as", "-o", f"{major}.bc", input=rust_cuda())
        rustc(
            "--crate-type=proc-macro",
            "--crate-name=gpu",
            f"-Clinker={tools().cc}",
            "-L",
            tools().private,
            "-",
            input=MACRO,
        )
        result = rustc(
            "--crate-type=rlib",
            "--extern=gpu=libgpu.so",
            "-",
            input="gpu::print_ptx!(); pub fn f() {}",
            env=environment(SMEMFIX_LIBNVVM=str(tools().libnvvm)),
        )
        self.assertEqual(result.stdout.count(UNSIZED), 2)


main()

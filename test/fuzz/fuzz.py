"""fuzz.py FOLDER [TARGET[=RUNS]...] [LIBFUZZER-OPTION...]: builds fuzzers, and runs them."""

import random
import re
import subprocess
import sys
from pathlib import Path

import generated_kernels
import random_ptx
from fatbins import fatbin, object_with, overrun
from generated_kernels import calls, control, memory, spaces, values
from harness import run, tools
from samples import SIZED_PTX

HERE = Path(__file__).resolve().parent
OPTIONS = [
    "keep=a;dynamic=b",
    "--align=128 --werror",
    "disable=alignment,debug-info",
    "arch=sm_90a relocatable whole-program",
]
NAMES = [
    "_ZZN32_INTERNAL_11b5f093_4_s_cu__Z1kPi1fEvE1u",
    "_ZN8__main__4bothB2v2B2cwE5ArrayIiLi1E1CE",
    "_RNvNtCs9xQ_7kernels6shared4TILE",
    "__nv_static_3__ab__QMmodPsub__shared_mem__array",
    "_ZZN2ns4gemmI" + "4TileI5ShapeILi1EELi100EE" * 45 + "EEvPfE4tile",
    "in 'void (anonymous namespace)::k<a::b<(c)1>, {lambda(int)#1}, operator<<(d->e)>(f<>*)::g' of",
]
INSTRUCTIONS = [
    "@!%p1 ld.shared.v2.u32 {%r1, %r2}, [tile+-8]; st.shared.u32 [%r3], WARP_SZ;",
    "shfl.sync.up.b32 r0|p,%r1, -1, 010, 0x1f; fma.rn.f32 %f1, 0f3F800000, 0d1, %f2; ret;",
    "mad.lo.s64 a, 999999999999999999, 9999999999999999999, 1|2; mov.u32 %r1, %tid.x; l: bra l;",
]


def containers(folder):
    modules = overrun(), overrun(arch="sm_80")
    fatbins = [fatbin(folder / mode, *modules, mode=mode) for mode in ("none", "speed", "size")]
    objects = [
        object_with(folder / "k.o", fatbins[1], section) for section in (".nv_fatbin", ".rodata")
    ]
    run("ar", "rc", folder / "k.a", folder / "k.o")
    return [*fatbins, *objects, (folder / "k.a").read_bytes()]


def one_statement_kernels():
    lists = values.ALONE, values.WITH_LANES, values.WITH_BLOCK, calls.ALONE, calls.WITH_BLOCK
    lists += memory.ALONE, memory.WITH_LANES, memory.WITH_BLOCK, control.NESTING
    lists += spaces.ALONE, spaces.WITH_BLOCK
    for seed, write in enumerate(dict.fromkeys(each for some in lists for each in some)):
        kernel = generated_kernels.Kernel(seed, [write])
        kernel.name = "given"
        is_calling = any("call" in line for line in kernel.lines)
        yield generated_kernels.HEADER + calls.FUNCTIONS * is_calling + kernel.text


def tested_kernels():
    """Each by itself, after the declarations of its module."""
    texts = [path.read_text() for path in sorted(HERE.parent.rglob("*.ptx"))]
    for path in sorted(HERE.parent.glob("rules/**/*.cu")):
        if "%to-ptx %s" in path.read_text():
            texts.append(run(tools().to_ptx, path, "-o", "-").stdout)
    for part in (part for text in texts for part in re.split("//--- .*", text)):
        plain = re.sub(r"//.*|\.(loc|file)\s.*|\.section[^}]*}|, debug", "", part)
        plain = re.sub(r"\s*\n\s*", "\n", plain)
        start, *kernels = re.split(r"^(?=(?:\.visible )?\.entry)", plain, flags=re.M)
        yield from (start + kernel for kernel in kernels)


def seeds(target, folder):
    if target == "binaries":
        return containers(folder)
    if target == "instruction":
        return [each + " " * 16 for each in INSTRUCTIONS]
    if target == "names":
        return NAMES
    if target == "options":
        return OPTIONS
    if target == "simulate":
        return [*one_statement_kernels(), *tested_kernels()]
    written = [path.read_text() for path in sorted(HERE.parent.rglob("*.ptx"))]
    parts = [part.partition("\n")[2] for text in written for part in text.split("//--- ")[1:]]
    return [
        SIZED_PTX,
        *parts,
        *(
            random_ptx.Module(random.Random(i), "sm_90" + ", debug" * (i % 2)).text
            for i in range(8)
        ),
    ]


def clang(*arguments):
    library = tools().source / "pass"
    # A pass with few runs spends its time in the compiler.
    is_short = any(each.startswith("-runs=") for each in sys.argv)
    flags = ["-O0" if is_short else "-O1", "-gline-tables-only"]
    flags += ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    flags += ["-DSMF_SANITIZED", f"-I{library}", f"-I{library}/include"]
    run(tools().llvm_bins[21] / "clang", flags, *arguments)


def build_library(folder):
    """All that needs no LLVM, once for every target."""
    library = tools().source / "pass"
    sources = [path.relative_to(library) for path in sorted(library.rglob("*.c"))]
    objects = {
        path: folder / f"{'-'.join(path.parts)}.o" for path in sources if path.parts[0] != "llvm"
    }
    for source, output in objects.items():
        clang("-c", library / source, "-o", output)
    return list(objects.values())


def parts_of(target):
    """What a target needs besides the library."""
    if target == "simulate":
        return ["-Wl,--wrap=smf_run_trial"]
    if target != "binaries":
        return []
    found = dict(
        re.findall(r"^SMEMFIX_(\w+):\w+=(.*)", (tools().build / "CMakeCache.txt").read_text(), re.M)
    )
    names = "elf", "zstd", "lz4", "z"
    return [
        *("-D_GNU_SOURCE", "-DSMF_HAS_UNPACKERS=1", "-DSMF_HAS_ZIP=0", f"-I{tools().source}/tools"),
        *(f"-idirafter{found[f'{name}_HEADERS']}" for name in names),
        *sorted(tools().source.glob("tools/binaries/*.c")),
        *(found[f"{name}_LIBRARY"] for name in names),
        f"-Wl,-rpath,{tools().private}/shared",
    ]


def main(folder, *arguments):
    options = [each for each in arguments if each.startswith("-")]
    Path(folder).mkdir(parents=True, exist_ok=True)
    objects = build_library(Path(folder))
    targets = [each for each in arguments if each not in options]
    for wanted in targets or sorted(path.stem for path in HERE.glob("*.c")):
        target, _, runs = wanted.partition("=")
        corpus = Path(folder) / f"{target}-corpus"
        corpus.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(seeds(target, Path(folder))):
            (corpus / f"seed{index}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
        clang(
            HERE / f"{target}.c", parts_of(target), objects, "-lstdc++", "-o", Path(folder) / target
        )
        limits = [
            f"-max_len={12000 if target == 'simulate' else 4096}",
            "-timeout=10",
            "-rss_limit_mb=2048",
            f"-artifact_prefix={folder}/",
        ]
        own = [f"-runs={runs}"] if runs else []
        subprocess.run([Path(folder) / target, corpus, *limits, *options, *own], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

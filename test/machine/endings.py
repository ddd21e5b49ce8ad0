# RUN: %python %s %t
"""Instructions that give no value to compare: they stop a launch, are refused by name, or pass."""

import json
import os
import sys
from pathlib import Path

import gpu
from harness import assemble, fresh_folder
from under_run import ran

KERNEL = """.version 8.7
.target {}
.address_size 64
.visible .entry kernel(.param .u64 out) .maxnreg 64 {{
    .reg .b32 %r; .reg .b64 %d; .reg .f32 %f; .reg .pred %p;
    ld.param.u64 %d, [out]; mov.b32 %r, 0; mov.b32 %f, 0;
    {};
    st.u32 [%d], 7; ret;
}}
"""
TEXTURES = "textures and surfaces are out of scope"
REFUSED = {
    "tex.1d.v4.f32.s32 {%f, %f, %f, %f}, [%d, {%r}]": TEXTURES,
    "tld4.r.2d.v4.f32.f32 {%f, %f, %f, %f}, [%d, {%f, %f}]": TEXTURES,
    "txq.width.b32 %r, [%d]": TEXTURES,
    "suld.b.1d.b32.trap {%r}, [%d, {%r}]": TEXTURES,
    "sust.b.1d.b32.trap [%d, {%r}], {%r}": TEXTURES,
    "sured.b.add.1d.u32.trap [%d, {%r}], %r": TEXTURES,
    "suq.width.b32 %r, [%d]": TEXTURES,
    "istypep.texref %p, %d": TEXTURES,
    "multimem.ld_reduce.add.u32 %r, [%d]": "several GPUs are out of scope",
    "cvt.rs.satfinite.e4m3x4.f32 %r, {%f, %f, %f, %f}, %r": "it is not implemented",
}


def launch(instruction, status):
    """The first word of the output or the name of the error, and all that smemfix said."""
    text = KERNEL.format("sm_100a", instruction)
    assemble(text)
    Path("kernel.ptx").write_text(text)
    command = gpu.launcher([{"path": "kernel.ptx", "threads": 128, "words": 4}])
    result = ran(command, options=["--arch=sm_100a", "--disable=race"], status=status)
    return json.loads(result.stdout), result.stderr


os.chdir(fresh_folder(sys.argv[1]))
for instruction, reason in REFUSED.items():
    outcome, said = launch(instruction, 2)
    assert outcome.startswith("CUDA_ERROR"), outcome
    assert f"{instruction.split()[0]} at line 7 of the PTX cannot be run: {reason}" in said, said
for instruction in "trap", "brkpt":
    assert launch(instruction, None)[0] == "CUDA_ERROR_LAUNCH_FAILED"
for instruction in (
    "setmaxnreg.dec.sync.aligned.u32 40",
    "cp.async.bulk.prefetch.L2.global [%d], 16",
):
    assert launch(instruction, 0)[0] == [7, 0, 0, 0]

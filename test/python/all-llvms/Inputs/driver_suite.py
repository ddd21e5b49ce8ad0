"""Tests that call the driver themselves, and so start quickly."""

import ctypes
import os

PTX = b"""\
.version 8.0
.target sm_80
.address_size 64
.visible .entry poke() {
    .shared .align 4 .b8 words[128];
    .reg .b32 %r<3>;
    mov.u32 %r0, %tid.x;
    mov.u32 %r1, words;
    mad.lo.u32 %r2, %r0, 4, %r1;
    st.shared.u32 [%r2], %r0;
    ret;
}
"""


def launch(threads):
    cuda = ctypes.CDLL("libcuda.so.1")
    context, module, kernel = (ctypes.c_void_p() for _ in range(3))
    assert not cuda.cuInit(0)
    assert not cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    assert not cuda.cuCtxSetCurrent(context)
    assert not cuda.cuModuleLoadData(ctypes.byref(module), PTX)
    assert not cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"poke")
    assert not cuda.cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, None, None, None)
    return cuda


if "AT_IMPORT" in os.environ:
    launch(33)


def test_overrun():
    launch(33)


def test_right():
    launch(32)


def test_unsupported():
    launch(32).cuTexObjectCreate(None, None, None, None)


def test_no_launch():
    assert ("SMEMFIX_RUN" in os.environ) == ("IS_PLAIN" not in os.environ)

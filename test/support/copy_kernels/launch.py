"""Runs a case, and gives all of the memory that it may have changed."""

import ctypes
import random
import struct

from gpu import Driver

from .cases import EDGE_CASES, FAMILIES
from .maps import TENSOR_BYTES, doubtful_map

SHARED_BYTES, MARGIN = 10240, 16384
BLOCK_BYTES = SHARED_BYTES + 16  # and then whether the mbarrier's phase ended

# The wait is bounded, so that a wrong count of bytes is a result, and not a hang.
KERNEL = """
.version {version}
.target {target}
.address_size 64
.global .align 128 .b8 spare_map[128];
.visible .entry kernel(.param .align 64 .b8 given[128], .param .u64 tensor_at, .param .u64 io_at,
                       .param .align 4 .b8 numbers[64]) .reqntid 128 {cluster}
{{
  .shared .align 1024 .b8 window[{size}];
  .shared .align 128 .b8 draft[128];
  .shared .align 8 .b64 full;
  .reg .pred one, flag, done;
  .reg .b16 h<8>;
  .reg .b32 n<8>, thread, rank, tile, bar, peer_tile, peer_bar, at, i, word;
  .reg .b64 map, tensor, io, far, spare, wide, w<2>;
  mov.u32 thread, %tid.x;
  mov.u32 rank, %ctaid.x;
  mov.u64 map, given;
  cvta.param.u64 map, map;
  mov.u64 spare, spare_map;
  cvta.global.u64 spare, spare;
  ld.param.u64 tensor, [tensor_at];
  ld.param.u64 io, [io_at];
  mad.wide.u32 io, rank, {size} + 16, io;
  {numbers}
  mad.wide.u32 far, n0, 1, tensor;
  mov.u32 bar, full;
  mov.u32 tile, window;
  ld.param.u32 at, [numbers+32];
  add.u32 tile, tile, at;
  mapa.shared::cluster.u32 peer_tile, tile, {last};
  mapa.shared::cluster.u32 peer_bar, bar, {last};
  setp.eq.u32 one, thread, 0;
  {fill}
  @one mbarrier.init.shared.b64 [bar], 1;
  fence.proxy.async;
  {meet}
  ld.param.u32 at, [numbers+36];
  setp.ne.u32 flag, rank, 0;
  @flag ld.param.u32 at, [numbers+40];
  @one mbarrier.arrive.expect_tx.shared.b64 _, [bar], at;
  setp.ge.or.u32 flag, thread, 32, flag;
  @flag bra issued;
  {text}
  cp.async.wait_all;
  cp.async.bulk.commit_group;
  cp.async.bulk.wait_group 0;
issued:
  @!one bra waited;
  mov.u32 i, 0;
again:
  mbarrier.test_wait.parity.acquire.cluster.shared.b64 done, [bar], 0;
  add.u32 i, i, 1;
  setp.lt.and.u32 flag, i, 10000, !done;
  @flag bra again;
  selp.u32 word, 1, 0, done;
  st.global.u32 [io+{size}], word;
waited:
  {meet}
  {save}
  ret;
}}
"""

EACH_CHUNK = """
  shl.b32 i, thread, 4;
{label}:
  mov.u32 at, window;
  add.u32 at, at, i;
  mad.wide.u32 wide, i, 1, io;
  ld.{source}.v2.b64 {{w0, w1}}, [{source_at}];
  st.{target}.v2.b64 [{target_at}], {{w0, w1}};
  add.u32 i, i, 2048;
  setp.lt.u32 flag, i, {size};
  @flag bra {label};
"""


def kernel_of(case):
    def chunks(label, source, target):
        at = {"shared": "at", "global": "wide"}
        places = {"source_at": at[source], "target_at": at[target], "size": SHARED_BYTES}
        return EACH_CHUNK.format(label=label, source=source, target=target, **places)

    is_cluster = len(case.expected) > 1
    return KERNEL.format(
        version="8.3" if case.target == "sm_90a" else "8.8",
        target=case.target,
        cluster=".reqnctapercluster 2" * is_cluster,
        size=SHARED_BYTES,
        last=int(is_cluster),
        numbers="".join(
            f"ld.param.u32 n{i}, [numbers+{4 * i}]; cvt.u16.u32 h{i}, n{i};\n" for i in range(8)
        ),
        fill=chunks("fill", "global", "shared"),
        save=chunks("save", "shared", "global"),
        meet="barrier.cluster.arrive; barrier.cluster.wait;" if is_cluster else "bar.sync 0;",
        text=case.text,
    )


def data(seed, size):
    """Random bytes, in which zeros, subnormals, infinities, NaNs and ties are common."""
    rng = random.Random(seed)
    special = [0, 0, 1, 0x1000, 0x3000, 0x8000, 0x8001, 0x7C00, 0xFC00, 0x7F80, 0x7FF0, 0xFFFF]
    halves = [
        rng.choice(special) if rng.random() < 0.3 else rng.getrandbits(16) for _ in range(size // 2)
    ]
    return struct.pack(f"<{len(halves)}H", *halves)


def initial_memory():
    """Of two blocks' shared memory, and of the buffer that holds the tensor."""
    return data(1, 2 * BLOCK_BYTES), data(2, TENSOR_BYTES + 2 * MARGIN)


def case_of(family, seed):
    if family == "edges":
        return EDGE_CASES[seed]
    return FAMILIES[family](random.Random(f"{family} {seed}"))


class Launcher:
    def __init__(self):
        self.driver, self.kernels = Driver(), {}
        self.initial = initial_memory()
        self.buffers = [self.driver.upload(each) for each in self.initial]
        self.tensor = self.buffers[1].value + MARGIN
        self.room = ctypes.create_string_buffer(256)
        self.map = (ctypes.addressof(self.room) + 127) & ~127

    def kernel(self, text):
        if text not in self.kernels:
            module, function = ctypes.c_void_p(), ctypes.c_void_p()
            self.driver.call("cuModuleLoadData", ctypes.byref(module), text.encode())
            self.driver.call("cuModuleGetFunction", ctypes.byref(function), module, b"kernel")
            self.kernels[text] = function
        return self.kernels[text]

    def encode(self, seed):
        """The driver's status for a doubtful map."""
        made = doubtful_map(random.Random(seed))
        return made.encode(self.driver.library, self.map, self.tensor)

    def run(self, case):
        """Each block's shared memory, and then global memory. Raises if the launch fails."""
        call = self.driver.call
        if case.map and case.map.encode(self.driver.library, self.map, self.tensor):
            return b"refused"
        for buffer, initial in zip(self.buffers, self.initial, strict=True):
            call("cuMemcpyHtoD_v2", buffer, initial, ctypes.c_size_t(len(initial)))
        numbers = [*case.numbers, *[0] * 8][:8] + [case.offset, *case.expected]
        values = [ctypes.c_void_p(self.tensor), self.buffers[0], (ctypes.c_int32 * 16)(*numbers)]
        arguments = (ctypes.c_void_p * 4)(self.map, *map(ctypes.addressof, values))
        shape = (len(case.expected), 1, 1, 128, 1, 1)
        call("cuLaunchKernel", self.kernel(kernel_of(case)), *shape, 0, None, arguments, None)
        call("cuCtxSynchronize")
        result = b""
        for buffer, initial in zip(self.buffers, self.initial, strict=True):
            room = ctypes.create_string_buffer(len(initial))
            call("cuMemcpyDtoH_v2", room, buffer, ctypes.c_size_t(len(initial)))
            result += room.raw
        return result

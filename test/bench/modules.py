"""Modules for the benchmark, each growing in one direction."""

from harness import PRELUDE, module

CUDA_KERNEL = """
extern "C" __global__ void kernel{n}(float *data, int count) {{
    __shared__ float tile[16][17];
    extern __shared__ float partial[];
    int x = threadIdx.x % 16, y = threadIdx.x / 16;
    float sum = 0;
    for (int base = 0; base < count; base += 256) {{
        tile[y][x] = data[base + threadIdx.x] * {n}.5f;
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += tile[y][k] * tile[k][x];
        __syncthreads();
    }}
    data[blockIdx.x] = reduce(partial, sum);
}}
"""
CUDA_HELPER = """
static __device__ float reduce(float *partial, float value) {
    partial[threadIdx.x] = value;
    for (int step = 128; step > 0; step /= 2) {
        __syncthreads();
        if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
    }
    return partial[0];
}
"""
STORE = "store volatile <4 x i32> zeroinitializer, ptr addrspace(3) {}, align 16\n"


def cuda_source(count):
    return CUDA_HELPER + "".join(CUDA_KERNEL.format(n=n) for n in range(count))


def variable(name):
    return f"@{name} = internal addrspace(3) global [16 x i8] undef, align 1\n"


def kernel(name, body):
    return f"define ptx_kernel void @{name}(i32 %i) {{\n{body}ret void\n}}\n"


def helper(name, body):
    return f"define void @{name}(ptr addrspace(3) %p) {{\n{body}ret void\n}}\n"


def call(name, pointer):
    return f"call void @{name}(ptr addrspace(3) {pointer})\n"


def kernels(count):
    return (
        PRELUDE
        + helper("f", STORE.format("%p"))
        + "".join(variable(f"s{n}") + kernel(f"k{n}", call("f", f"@s{n}")) for n in range(count))
    )


def symbols(count):
    body = "".join(call("f", f"@s{n}") for n in range(count))
    return (
        PRELUDE
        + "".join(variable(f"s{n}") for n in range(count))
        + helper("f", STORE.format("%p"))
        + kernel("k", body)
    )


def call_depth(count):
    chain = "".join(
        helper(f"f{n}", STORE.format("%p") + call(f"f{n + 1}", "%p")) for n in range(count)
    )
    return PRELUDE + variable("s") + chain + helper(f"f{count}", "") + kernel("k", call("f0", "@s"))


def uses(count):
    body = "".join(
        f"%j{n} = add i32 %i, {n}\n%p{n} = getelementptr i128, ptr addrspace(3) @s, i32 %j{n}\n"
        + STORE.format(f"%p{n}")
        for n in range(count)
    )
    return PRELUDE + variable("s") + kernel("k", body)


def without_shared(count):
    return PRELUDE + kernel("k", "".join(f"%j{n} = add i32 %i, {n}\n" for n in range(count)))


def for_libnvvm(count, dynamic_type):
    """In LLVM 7's dialect, unoptimised as a front end gives it."""
    head = f"""@dyn = external addrspace(3) global {dynamic_type}, align 16
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier0()
declare float @__nv_expf(float)
"""
    return module(
        head
        + "".join(
            f"""
@tile{n} = internal addrspace(3) global [256 x float] undef, align 4
define void @kernel{n}(float* %data, i32 %count) {{
entry:
  %sum = alloca float
  store float 0.0, float* %sum
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr [256 x float], [256 x float] addrspace(3)* @tile{n}, i32 0, i32 %t
  %slot = getelementptr float, float* %data, i32 %t
  %value = load float, float* %slot, align 4
  store float %value, float addrspace(3)* %own, align 4
  call void @llvm.nvvm.barrier0()
  br label %loop
loop:
  %k = phi i32 [0, %entry], [%next, %loop]
  %left = getelementptr [256 x float], [256 x float] addrspace(3)* @tile{n}, i32 0, i32 %k
  %right = getelementptr float, float addrspace(3)* bitcast ({dynamic_type} addrspace(3)* @dyn to float addrspace(3)*), i32 %k
  %a = load float, float addrspace(3)* %left, align 4
  %b = load float, float addrspace(3)* %right, align 4
  %product = fmul float %a, %b
  %old = load float, float* %sum
  %new = fadd float %old, %product
  store float %new, float* %sum
  %next = add i32 %k, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  %result = call float @__nv_expf(float %new)
  store float %result, float* %slot, align 4
  ret void
}}"""
            for n in range(count)
        )
    )

// Source as people write it, which the plugin sees unoptimised at every level.
// RUN: %clang -O2 -S %s -o - | FileCheck %s --check-prefix=BEFORE
// RUN: %clang-plugin -O0 -Werror -S %s -o - | tee %t.ptx | FileCheck %s
// RUN: %clang-plugin -O2 -Werror -S %s -o - | FileCheck %s
// RUN: %ptxas %t.ptx | FileCheck %s --check-prefix=ASSEMBLES
// ASSEMBLES: Used {{[0-9]+}} registers

// BEFORE: .shared .align 1 .b8 viaObject[256];
// CHECK-DAG: .shared .align 16 .b8 viaObject[256];
// CHECK-DAG: .shared .align 16 .b8 viaLambda[256];
// CHECK-DAG: .shared .align 8 .b8 viaArray[256];
// CHECK-DAG: .shared .align 1 .b8 besideThem[256];
// CHECK-DAG: .shared .align 1 .b8 rounded[256];
// CHECK-DAG: .shared .align 1 .b8 tested[256];
__shared__ char viaObject[256], viaLambda[256], viaArray[256];
__shared__ char besideThem[256], rounded[256], tested[256];

class Tile {
  public:
    __device__ Tile(char *flagBytes, char *dataBytes) : flags(flagBytes), data(dataBytes) {}
    __device__ void put(unsigned index, int4 value) const {
        flags[index] = 1;
        reinterpret_cast<int4 *>(data)[index] = value;
    }

  private:
    char *flags;
    char *data;
};

static __device__ char *roundUp(char *pointer, size_t boundary) {
    return pointer + ((boundary - (reinterpret_cast<size_t>(pointer) % boundary)) % boundary);
}

static __device__ void copy(char *to, const char *from) {
    if ((reinterpret_cast<size_t>(to) & 15) == 0) {
        *reinterpret_cast<int4 *>(to) = *reinterpret_cast<const int4 *>(from);
        return;
    }
    for (int i = 0; i < 16; i++)
        to[i] = from[i];
}

extern "C" __global__ void kernel(const int4 *in) {
    const unsigned t = threadIdx.x;
    const Tile tile(besideThem, viaObject);
    tile.put(t, in[t]);

    char *captured = viaLambda;
    [&] { reinterpret_cast<int4 *>(captured)[t] = in[t]; }();

    char *buffers[2];
    buffers[0] = viaArray;
    buffers[1] = viaArray + 128;
    reinterpret_cast<double *>(buffers[t % 2])[t] = 1;

    reinterpret_cast<int4 *>(roundUp(rounded, 16))[t] = in[t];
    copy(tested + 4, reinterpret_cast<const char *>(in));
}

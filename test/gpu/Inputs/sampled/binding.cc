// Makes product.cu an operator of PyTorch.
#include <ATen/core/Tensor.h>
#include <torch/library.h>

extern "C" void launch_product(void *a, void *b, float *c, int size, bool waits, void *stream);

static void product(const at::Tensor &a, const at::Tensor &b, const at::Tensor &c, bool waits,
                    int64_t stream) {
    launch_product(a.data_ptr(), b.data_ptr(), c.data_ptr<float>(), static_cast<int>(a.size(0)),
                   waits, reinterpret_cast<void *>(stream));
}

TORCH_LIBRARY(sampled, library) {
    library.def("product", product);
}

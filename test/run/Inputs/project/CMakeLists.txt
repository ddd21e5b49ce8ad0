cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 90)
project(scaling CUDA CXX)
find_package(CUDAToolkit REQUIRED)

add_executable(scaling main.cu scale.cu)
set_target_properties(scaling PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_link_libraries(scaling PRIVATE CUDA::cudart_static)

enable_testing()
add_test(NAME first COMMAND scaling)
add_test(NAME second COMMAND scaling)

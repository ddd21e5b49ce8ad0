set(SMEMFIX_CUDA "" CACHE PATH "The CUDA toolkit")
set(SMEMFIX_FILECHECK "" CACHE FILEPATH "FileCheck")
set(SMEMFIX_TOOLCHAIN "" CACHE PATH "Where tools/dev put the front ends")
find_library(SMEMFIX_LIBNVVM libnvvm.so.4 REQUIRED NO_DEFAULT_PATH PATHS ${SMEMFIX_CUDA}
             PATH_SUFFIXES nvvm/lib64 lib64 lib)
find_path(SMEMFIX_CUDA_INCLUDE cuda_runtime.h REQUIRED NO_DEFAULT_PATH PATHS ${SMEMFIX_CUDA}
          PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
include_directories(support ../tools/nvvm)
add_compile_definitions(_GNU_SOURCE)

# These find libNVVM through their run path, which LD_LIBRARY_PATH overrides.
add_executable(nvvm-compile support/nvvm_compile.c)
add_executable(nvvm-threads nvvm/threads.c)
add_executable(nvvm-time bench/nvvm_time.c)
foreach(client nvvm-compile nvvm-threads nvvm-time)
  target_link_libraries(${client} PRIVATE ${SMEMFIX_LIBNVVM} pthread)
  target_link_options(${client} PRIVATE LINKER:--enable-new-dtags)
endforeach()

# add_library_test(NAME SOURCE MAJOR [OLD=NEW...]) links to a copy of the library in which the calls
# to each OLD go to NEW.
function(add_library_test name source major)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/${name}.a)
  list(TRANSFORM ARGN PREPEND --redefine-sym= OUTPUT_VARIABLE renames)
  add_custom_command(OUTPUT ${copy} DEPENDS smemfix_static_${major}
                     COMMAND ${CMAKE_OBJCOPY} ${renames} $<TARGET_FILE:smemfix_static_${major}> ${copy})
  smemfix_static_llvm(libraries ${major} irreader target)
  add_executable(${name} ${source} ${copy})
  target_include_directories(${name} PRIVATE ../pass/include)
  target_link_libraries(${name} PRIVATE ${copy} smemfix_llvm_${major} ${libraries})
  target_link_options(${name} PRIVATE LINKER:--no-relax)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

foreach(major IN LISTS llvm_majors)
  add_library_test(api-${major} library/api.c ${major})
  add_library_test(threads-${major} library/threads.c ${major})
  add_library_test(no-memory-${major} library/no_memory.c ${major} malloc=failing_malloc
                   realloc=failing_realloc)
  smemfix_ask_llvm(llvm_bin "${llvm_${major}_config}" --bindir)
  list(APPEND llvm_bins "\"${major}\": \"${llvm_bin}\"")
endforeach()
add_library_test(pass-time bench/pass_time.c ${main_llvm} malloc=counting_malloc
                 realloc=counting_realloc free=counting_free)
add_executable(peak-memory bench/peak_memory.c)
add_executable(occupancy page/occupancy.c)
target_link_libraries(occupancy PRIVATE smemfix_common)
set_target_properties(occupancy PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(occupancy SYSTEM PRIVATE ${SMEMFIX_CUDA_INCLUDE})

# The tests build these in their own ways; here they meet the compiler's warnings and clang-tidy.
add_library(smemfix_test_parts OBJECT fuzz/binaries.c fuzz/instruction.c fuzz/names.c fuzz/options.c
            fuzz/ptx.c fuzz/simulate.c packaging/consumer/main.c flang/Inputs/runtime.c
            exec/Inputs/choosy_ptxas.c exec/Inputs/nvrtc_client.c run/Inputs/abi.c
            run/Inputs/mock_driver.c)
target_link_libraries(smemfix_test_parts PRIVATE smemfix_static smemfix_llvm_${main_llvm})
target_include_directories(smemfix_test_parts PRIVATE ../pass ../tools)
target_include_directories(smemfix_test_parts SYSTEM PRIVATE ${SMEMFIX_CUDA_INCLUDE})

if(SMEMFIX_SANITIZE)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE asan_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
list(JOIN llvm_bins ", " llvm_bins)
configure_file(cuda-flags.txt.in cuda-flags.txt @ONLY)
foreach(major IN LISTS llvm_majors)
  configure_file(site.json.in llvm${major}/site.json @ONLY)
  configure_file(lit.site.cfg.py.in llvm${major}/lit.site.cfg.py @ONLY)
endforeach()

# What `smemfix run` puts in the place of CUDA's libraries: the driver, which has the machine, and a
# runtime of each version on top of it. And what it puts before a real driver.
include(exports.cmake)
set(folder ${private_folder}/cuda)

# NAME is the library's whole file name, since a wheel cannot hold links.
function(add_stand_in target name)
  add_library(${target} SHARED errors.c ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
                        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  # Their clients have NVIDIA's prototypes.
  target_compile_options(${target} PRIVATE -Wno-missing-prototypes)
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete)
  smemfix_link_self_contained(${target})
  install(TARGETS ${target} DESTINATION ${folder})
endfunction()

file(GLOB checker_sources CONFIGURE_DEPENDS checker/*.c)
add_library(smemfix_checker OBJECT ${checker_sources} ../binaries/fatbin.c ../binaries/payload.c
            ../io/progress.c ../io/read.c ../io/terminal.c)
target_compile_options(smemfix_checker PRIVATE -Wno-missing-prototypes)
set(checker_libraries smemfix_exec smemfix_common smemfix_unpackers ${CMAKE_DL_LIBS} pthread)
target_link_libraries(smemfix_checker PRIVATE ${checker_libraries})

file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.c)
add_stand_in(smemfix_driver libcuda.so.1 ${driver_sources})
target_link_libraries(smemfix_driver PRIVATE smemfix_checker ${checker_libraries})
smemfix_add_exports(smemfix_driver driver/exports.txt smemfix_refuse "")

file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.c)
foreach(major IN ITEMS 12 13)
  add_stand_in(smemfix_runtime_${major} libcudart.so.${major} ${runtime_sources})
  target_compile_definitions(smemfix_runtime_${major} PRIVATE RUNTIME_MAJOR=${major})
  target_link_libraries(smemfix_runtime_${major} PRIVATE smemfix_driver pthread)
  smemfix_add_exports(smemfix_runtime_${major} runtime/exports.txt runtime_refuse libcudart.so.${major})
endforeach()

# For `run --gpu`. It has a folder of its own, so that no program finds a stand-in beside it.
file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*.c)
add_library(smemfix_gpu MODULE ${gpu_sources})
set_target_properties(smemfix_gpu PROPERTIES OUTPUT_NAME smemfix-gpu
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${private_folder}/gpu)
target_compile_options(smemfix_gpu PRIVATE -Wno-missing-prototypes)
target_link_options(smemfix_gpu PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete)
target_link_libraries(smemfix_gpu PRIVATE smemfix_checker ${checker_libraries})
smemfix_export_only(smemfix_gpu "cu[A-Z]*" smemfix_follow_driver smemfix_follow_compiler
                    smemfix_set_locator smemfix_keep_ptx smemfix_end_test)
smemfix_link_self_contained(smemfix_gpu)
install(TARGETS smemfix_gpu DESTINATION ${private_folder}/gpu)

# A build finds this before NVIDIA's static runtime, and so links the shared one.
configure_file(libcudart_static.ld ${PROJECT_BINARY_DIR}/${folder}/link/libcudart_static.a COPYONLY)
install(FILES ${PROJECT_BINARY_DIR}/${folder}/link/libcudart_static.a DESTINATION ${folder}/link)

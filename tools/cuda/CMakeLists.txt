# What `smemfix run` puts in the place of CUDA's libraries: the driver, which has the machine, and a
# runtime of each version on top of it.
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

file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.c)
add_stand_in(smemfix_driver libcuda.so.1 ${driver_sources} ../binaries/fatbin.c ../binaries/payload.c
             ../io/progress.c ../io/read.c ../io/terminal.c)
target_link_libraries(smemfix_driver PRIVATE smemfix_exec smemfix_common smemfix_unpackers
                      ${CMAKE_DL_LIBS} pthread)
smemfix_add_exports(smemfix_driver driver/exports.txt smemfix_refuse "")

file(GLOB runtime_sources CONFIGURE_DEPENDS runtime/*.c)
foreach(major IN ITEMS 12 13)
  add_stand_in(smemfix_runtime_${major} libcudart.so.${major} ${runtime_sources})
  target_compile_definitions(smemfix_runtime_${major} PRIVATE RUNTIME_MAJOR=${major})
  target_link_libraries(smemfix_runtime_${major} PRIVATE smemfix_driver pthread)
  smemfix_add_exports(smemfix_runtime_${major} runtime/exports.txt runtime_refuse libcudart.so.${major})
endforeach()

# A build finds this before NVIDIA's static runtime, and so links the shared one.
configure_file(libcudart_static.ld ${PROJECT_BINARY_DIR}/${folder}/link/libcudart_static.a COPYONLY)
install(FILES ${PROJECT_BINARY_DIR}/${folder}/link/libcudart_static.a DESTINATION ${folder}/link)

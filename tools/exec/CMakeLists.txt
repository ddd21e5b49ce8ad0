# What `smemfix exec` puts between a build and its compilers.

# It is loaded into programs that have no sanitizer, and its dlsym needs the optimiser's tail call.
file(GLOB hook_sources CONFIGURE_DEPENDS hook/*.c)
add_library(smemfix_hook MODULE ${hook_sources})
target_compile_options(smemfix_hook PRIVATE -O2 -fno-sanitize=all -fno-lto)
target_link_options(smemfix_hook PRIVATE -fno-sanitize=all LINKER:-z,defs LINKER:-z,now
                    LINKER:-Bsymbolic $<$<CONFIG:Release>:-s>)
target_link_libraries(smemfix_hook PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(smemfix_hook PROPERTIES OUTPUT_NAME smemfix-hook
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${private_folder}/hook)
install(TARGETS smemfix_hook DESTINATION ${private_folder}/hook)

add_library(smemfix_exec STATIC examine.c files.c process.c)
target_link_libraries(smemfix_exec PUBLIC smemfix_record)
set_target_properties(smemfix_exec PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB wrap_sources CONFIGURE_DEPENDS wrap/*.c)
add_executable(smemfix_wrap ${wrap_sources} ../io/path.c)
target_link_libraries(smemfix_wrap PRIVATE smemfix_exec smemfix_loader smemfix_common)
smemfix_link_self_contained(smemfix_wrap)
smemfix_place_privately(smemfix_wrap wrap)
set_target_properties(smemfix_wrap PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${private_folder})

file(GLOB nvrtc_sources CONFIGURE_DEPENDS ../nvrtc/*.c)
add_library(smemfix_nvrtc MODULE ${nvrtc_sources})
target_link_libraries(smemfix_nvrtc PRIVATE smemfix_exec smemfix_common ${CMAKE_DL_LIBS} pthread)
target_link_options(smemfix_nvrtc PRIVATE LINKER:-Bsymbolic)
smemfix_export_only(smemfix_nvrtc "nvrtc*" smemfix_adopt smemfix_drop_in)
smemfix_link_self_contained(smemfix_nvrtc)
smemfix_place_privately(smemfix_nvrtc nvrtc)

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} python/*.py)
foreach(script IN LISTS scripts)
  configure_file(${script} ${PROJECT_BINARY_DIR}/${private_folder}/${script} COPYONLY)
  install(FILES ${script} DESTINATION ${private_folder}/python)
endforeach()

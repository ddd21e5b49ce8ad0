# Hides every symbol of `target` but those that match the patterns after it.
function(smemfix_export_only target)
  list(JOIN ARGN "; " names)
  set(script "${CMAKE_CURRENT_BINARY_DIR}/${target}.map")
  file(CONFIGURE OUTPUT "${script}" CONTENT "{ global: ${names}; local: *; };\n")
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${script}")
endfunction()

# Builds and installs `target` as lib/smemfix/`name`.
function(smemfix_place_privately target name)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${private_folder}
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${private_folder})
  install(TARGETS ${target} DESTINATION ${private_folder})
endfunction()

# So that it needs only the C library at run time, whatever C++ runtime its host has loaded.
function(smemfix_link_self_contained target)
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  # GNU ld 2.40 "relaxes" a push from the GOT, which LLVM's static libraries have, into a jump.
  target_link_options(${target} PRIVATE LINKER:--no-relax)
  if(NOT SMEMFIX_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,defs
                        $<$<CONFIG:Release>:-s>)
  endif()
endfunction()

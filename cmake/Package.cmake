include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/smemfix)
set(llvm_libdir "${llvm_${main_llvm}_libdir}")
set(llvm_includedir "${llvm_${main_llvm}_includedir}")
set(llvm_libraries "${main_llvm_libraries}")
set(llvm_run_path "${llvm_libdir}")

set(notices ${CMAKE_INSTALL_DOCDIR}/licenses)
get_property(third_party GLOBAL PROPERTY smemfix_third_party)
file(REMOVE_RECURSE ${PROJECT_BINARY_DIR}/licenses)
if(third_party)
  include(cmake/Notices.cmake)
  list(REMOVE_DUPLICATES third_party)
  smemfix_gather_notices(${PROJECT_BINARY_DIR}/licenses ${third_party})
  configure_file(cmake/notices.md licenses/README.md COPYONLY)
  # The LGPL only adds to this text, which its packages lack.
  file(GLOB gpl /usr/share/common-licenses/GPL-3)
  file(COPY ${gpl} DESTINATION ${PROJECT_BINARY_DIR}/licenses)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/licenses/ DESTINATION ${notices})
  if(SKBUILD)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/licenses DESTINATION ${SKBUILD_METADATA_DIR})
  endif()
endif()

# The default is not cached, since a later configuration may have another LLVM.
if(NOT DEFINED SMEMFIX_CARRY_LLVM AND is_top_level AND NOT llvm_libdir MATCHES "^/(usr|lib|lib64|opt)(/|$)")
  set(SMEMFIX_CARRY_LLVM ON)
endif()
if(SMEMFIX_CARRY_LLVM AND shared_llvm)
  set(llvm_folder ${private_folder}/llvm)
  install(DIRECTORY ${llvm_includedir}/llvm ${llvm_includedir}/llvm-c
          DESTINATION ${llvm_folder}/include COMPONENT library)
  configure_file(cmake/CarryLlvm.cmake.in CarryLlvm.cmake @ONLY)
  install(SCRIPT ${PROJECT_BINARY_DIR}/CarryLlvm.cmake COMPONENT library)
  # Both smemfix.pc and smemfix-config.cmake define `prefix`.
  set(llvm_libdir "\${prefix}/${llvm_folder}/lib")
  set(llvm_includedir "\${prefix}/${llvm_folder}/include")
  set(llvm_libraries "${llvm_libdir}/libLLVM-${main_llvm}.so")
  set(llvm_run_path "$ORIGIN/smemfix/llvm/lib")
endif()
set_target_properties(smemfix_shared PROPERTIES INSTALL_RPATH "${llvm_run_path}")

file(RELATIVE_PATH prefix_from_config /${config_folder} /)
install(EXPORT smemfix NAMESPACE smemfix:: FILE smemfix-targets.cmake DESTINATION ${config_folder}
        COMPONENT library)
configure_file(cmake/smemfix-config.cmake.in smemfix-config.cmake @ONLY)
file(RELATIVE_PATH program_from_config /${config_folder} /${CMAKE_INSTALL_BINDIR}/smemfix)
configure_file(cmake/smemfix-enable.cmake.in ${config_folder}/smemfix-enable.cmake @ONLY)
write_basic_package_version_file(smemfix-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/smemfix-config.cmake
              ${PROJECT_BINARY_DIR}/${config_folder}/smemfix-enable.cmake
              ${PROJECT_BINARY_DIR}/smemfix-config-version.cmake
        DESTINATION ${config_folder} COMPONENT library)

file(RELATIVE_PATH prefix_from_pc /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
set(llvm_flags ${main_llvm_libraries})
list(TRANSFORM llvm_flags REPLACE "^.*/lib([^/]*)\\.(so|a)$" "\\1")
list(TRANSFORM llvm_flags PREPEND -l)
if(main_llvm)
  list(PREPEND llvm_flags "-L\${llvm_libdir}")
endif()
list(JOIN llvm_flags " " llvm_flags)
configure_file(cmake/smemfix.pc.in smemfix.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/smemfix.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT library)

if(is_top_level)
  install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR} FILES_MATCHING PATTERN "*.md" PATTERN "*.png")
  set(CPACK_GENERATOR TGZ)
  set(CPACK_MONOLITHIC_INSTALL ON)
  set(CPACK_PACKAGE_FILE_NAME smemfix-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()

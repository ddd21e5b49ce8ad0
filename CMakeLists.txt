cmake_minimum_required(VERSION 3.20)

file(STRINGS pass/include/smemfix.h version_line REGEX "define SMEMFIX_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(smemfix VERSION ${version} LANGUAGES C CXX
        DESCRIPTION "Finds and repairs NVPTX shared-memory faults")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(SMEMFIX_TOOLS "Build the plugin, the command line and the libNVVM drop-in" ${is_top_level})
option(SMEMFIX_TESTS "Build what the tests need" OFF)
option(SMEMFIX_WERROR "Make compiler warnings errors" OFF)
option(SMEMFIX_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(SMEMFIX_LLVM "Look for an LLVM; without one, smemfix reads only PTX" ON)
set(LLVM_DIR "" CACHE PATH "The lib/cmake/llvm folder of the LLVM for libsmemfix")
set(SMEMFIX_MORE_LLVMS "" CACHE STRING "The llvm-config of each further LLVM to build for")

if(is_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries are installed")
include(GNUInstallDirs)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wshadow -ffunction-sections -fdata-sections
                    -fno-semantic-interposition
                    "$<$<COMPILE_LANGUAGE:C>:-Wconversion;-Wstrict-prototypes;-Wmissing-prototypes>"
                    "$<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions;-fno-rtti;-fvisibility=hidden>")
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
link_libraries(m pthread)
if(SMEMFIX_WERROR)
  add_compile_options(-Werror)
endif()
if(SMEMFIX_SANITIZE)
  # More optimisation makes the build take longer than the tests.
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  # With the sanitizers' code in the way, GCC sees uninitialized values in LLVM's headers.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized>)
  add_compile_definitions(SMF_SANITIZED)
  add_link_options(-fsanitize=address,undefined)
endif()

# The build tree has the shape of an installation, so the tool finds its engines in both.
set(private_folder ${CMAKE_INSTALL_LIBDIR}/smemfix)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

# A wheel has the tools, and not the component "library", which is for linking.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME tools)
if(SKBUILD)
  include(cmake/Wheel.cmake)
endif()

include(cmake/Llvms.cmake)
include(cmake/Modules.cmake)
add_subdirectory(pass)
if(SMEMFIX_TOOLS)
  add_subdirectory(tools)
endif()
if(SMEMFIX_TESTS)
  add_subdirectory(test)
endif()
include(cmake/Package.cmake)

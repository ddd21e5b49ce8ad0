# Finds the tool's third-party libraries. It builds without them, and then says which one a feature
# needs. They are linked statically where they can be, so that an installation can be moved; but
# not libelf, whose licence is the LGPL.
#
# Makes the targets smemfix_json and smemfix_unpackers, which define SMF_HAS_JSON, SMF_HAS_UNPACKERS
# and SMF_HAS_ZIP as 0 or 1.

set(SMEMFIX_LIBRARIES "" CACHE PATH "A prefix with json-c, libelf, zstd, LZ4, zlib and miniz")

# smemfix_find_libraries(TARGET DEFINITION FEATURE NAME:HEADER...)
function(smemfix_find_libraries target definition feature)
  foreach(pair IN LISTS ARGN)
    string(REPLACE ":" ";" pair ${pair})
    list(GET pair 0 name)
    list(GET pair 1 header)
    find_path(SMEMFIX_${name}_HEADERS ${header} HINTS ${SMEMFIX_LIBRARIES} PATH_SUFFIXES include)
    set(names lib${name}.a ${name})
    if(name STREQUAL elf)
      set(names libelf.so)
    endif()
    find_library(SMEMFIX_${name}_LIBRARY NAMES ${names} NAMES_PER_DIR
                 HINTS ${SMEMFIX_LIBRARIES} PATH_SUFFIXES lib)
    if(NOT SMEMFIX_${name}_HEADERS OR NOT SMEMFIX_${name}_LIBRARY)
      list(APPEND missing lib${name})
    endif()
    list(APPEND folders ${SMEMFIX_${name}_HEADERS})
    list(APPEND files ${SMEMFIX_${name}_LIBRARY})
  endforeach()

  add_library(${target} INTERFACE)
  if(missing)
    list(JOIN missing ", " missing)
    message(STATUS "smemfix: without ${missing}, the tool will not read ${feature}")
    target_compile_definitions(${target} INTERFACE ${definition}=0)
  else()
    target_compile_definitions(${target} INTERFACE ${definition}=1)
    target_include_directories(${target} SYSTEM INTERFACE ${folders})
    target_link_libraries(${target} INTERFACE ${files})
    set_property(GLOBAL APPEND PROPERTY smemfix_third_party ${files})
  endif()
endfunction()

# What was found under one prefix must not outlive a change of it.
if(NOT SMEMFIX_LIBRARIES STREQUAL "${smemfix_searched_libraries}" OR SMEMFIX_elf_LIBRARY MATCHES "[.]a$")
  foreach(name IN ITEMS json-c elf zstd lz4 z miniz)
    unset(SMEMFIX_${name}_HEADERS CACHE)
    unset(SMEMFIX_${name}_LIBRARY CACHE)
  endforeach()
  set(smemfix_searched_libraries "${SMEMFIX_LIBRARIES}" CACHE INTERNAL "")
endif()

smemfix_find_libraries(smemfix_json SMF_HAS_JSON "launch files or baselines" json-c:json-c/json.h)
smemfix_find_libraries(smemfix_unpackers SMF_HAS_UNPACKERS "fatbins, objects or libraries"
                       elf:gelf.h zstd:zstd.h lz4:lz4.h z:zlib.h)

# A prefix may go, so the tool carries its libelf, and the zstd that this needs. Every Linux has zlib.
cmake_path(IS_PREFIX SMEMFIX_LIBRARIES "${SMEMFIX_elf_LIBRARY}" NORMALIZE is_from_prefix)
if(SMEMFIX_LIBRARIES AND is_from_prefix)
  cmake_path(GET SMEMFIX_elf_LIBRARY PARENT_PATH folder)
  foreach(name IN ITEMS libelf.so.1 libzstd.so.1)
    if(EXISTS ${folder}/${name})
      set(copy ${PROJECT_BINARY_DIR}/${private_folder}/shared/${name})
      configure_file(${folder}/${name} ${copy} COPYONLY)
      install(PROGRAMS ${copy} DESTINATION ${private_folder}/shared)
      set_property(GLOBAL APPEND PROPERTY smemfix_third_party ${folder}/${name})
    endif()
  endforeach()
endif()

# miniz is packaged only as a shared library. A private copy is loaded when a wheel is met.
find_path(SMEMFIX_miniz_HEADERS miniz.h HINTS ${SMEMFIX_LIBRARIES} PATH_SUFFIXES include/miniz miniz)
find_library(SMEMFIX_miniz_LIBRARY libminiz.so HINTS ${SMEMFIX_LIBRARIES} PATH_SUFFIXES lib)
if(SMEMFIX_miniz_HEADERS AND SMEMFIX_miniz_LIBRARY)
  file(REAL_PATH ${SMEMFIX_miniz_LIBRARY} miniz_file)
  configure_file(${miniz_file} ${PROJECT_BINARY_DIR}/${private_folder}/miniz.so COPYONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/${private_folder}/miniz.so DESTINATION ${private_folder})
  set_property(GLOBAL APPEND PROPERTY smemfix_third_party ${miniz_file})
  target_include_directories(smemfix_unpackers SYSTEM INTERFACE ${SMEMFIX_miniz_HEADERS})
  target_compile_definitions(smemfix_unpackers INTERFACE SMF_HAS_ZIP=1)
else()
  message(STATUS "smemfix: without libminiz, the tool will not read wheels")
  target_compile_definitions(smemfix_unpackers INTERFACE SMF_HAS_ZIP=0)
endif()

include_directories(.)
add_compile_definitions(_GNU_SOURCE)

set(codegen_llvm 0)
foreach(major IN LISTS llvm_majors)
  smemfix_static_llvm(libraries ${major} irreader bitwriter target)
  if(NOT libraries)
    message(WARNING "LLVM ${major} has no static libraries, so the tool will not read its IR.")
    continue()
  endif()
  list(GET libraries 0 one_of_llvm)
  set_property(GLOBAL APPEND PROPERTY smemfix_third_party ${one_of_llvm})
  add_library(smemfix_io_${major} OBJECT engine/llvm_io.cpp)
  target_link_libraries(smemfix_io_${major} PUBLIC smemfix_common smemfix_llvm_${major})

  add_library(smemfix_engine_${major} MODULE engine/engine.c)
  target_link_libraries(smemfix_engine_${major} PRIVATE
                        smemfix_io_${major} smemfix_static_${major} ${libraries})
  smemfix_export_only(smemfix_engine_${major} smemfix_engine)
  smemfix_link_self_contained(smemfix_engine_${major})
  smemfix_place_privately(smemfix_engine_${major} engine-${major})
  if(major GREATER 7 AND major GREATER codegen_llvm)
    set(codegen_llvm ${major})
  endif()
endforeach()

# The newest LLVM reads what the others write, so one code generator serves.
if(codegen_llvm)
  smemfix_static_llvm(libraries ${codegen_llvm} irreader bitwriter nvptx)
endif()
if(codegen_llvm AND libraries)
  # LLVM's object writer comes along, and may have been built to compress sections. A system's
  # static libraries are not position-independent.
  foreach(name IN ITEMS z zstd)
    find_library(SMEMFIX_${name}.so.1 lib${name}.so.1 HINTS ${llvm_${codegen_llvm}_libdir})
    if(SMEMFIX_LIBRARIES AND EXISTS ${SMEMFIX_LIBRARIES}/lib/lib${name}.a)
      list(APPEND libraries ${SMEMFIX_LIBRARIES}/lib/lib${name}.a)
      set_property(GLOBAL APPEND PROPERTY smemfix_third_party ${SMEMFIX_LIBRARIES}/lib/lib${name}.a)
    elseif(SMEMFIX_${name}.so.1)
      list(APPEND libraries ${SMEMFIX_${name}.so.1})
    endif()
  endforeach()
  add_library(smemfix_codegen MODULE engine/codegen.c)
  target_link_libraries(smemfix_codegen PRIVATE smemfix_io_${codegen_llvm} ${libraries})
  target_compile_definitions(smemfix_codegen PRIVATE
                             SMF_NEWEST_PTX="+ptx$<IF:$<EQUAL:${codegen_llvm},21>,88,90>")
  smemfix_export_only(smemfix_codegen smemfix_compile)
  smemfix_link_self_contained(smemfix_codegen)
  smemfix_place_privately(smemfix_codegen codegen)
endif()

add_library(smemfix_loader OBJECT engine/bitcode.c engine/loader.c)
target_link_libraries(smemfix_loader PUBLIC smemfix_common ${CMAKE_DL_LIBS} pthread)

add_library(smemfix_record STATIC results/carry.c results/comments.c results/launch_wire.c
            results/launches.c results/record.c results/results.c results/source.c results/wire.c)
target_link_libraries(smemfix_record PUBLIC smemfix_common)
set_target_properties(smemfix_record PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_subdirectory(exec)
add_subdirectory(python)

include(../cmake/Libraries.cmake)
add_subdirectory(cuda)
file(GLOB cli_sources CONFIGURE_DEPENDS binaries/*.c cli/*.c exec/summary.c formats/*.c io/*.c
     results/baseline*.c results/gate.c results/python.c survey/*.c)
file(RELATIVE_PATH folder_from_program /${CMAKE_INSTALL_BINDIR} /${private_folder})
add_executable(smemfix ${cli_sources})
target_link_libraries(smemfix PRIVATE smemfix_exec smemfix_loader smemfix_common smemfix_json smemfix_unpackers)
target_compile_definitions(smemfix PRIVATE SMF_FOLDER_FROM_PROGRAM="${folder_from_program}"
                           SMF_SANITIZED=$<BOOL:${SMEMFIX_SANITIZE}>)
smemfix_link_self_contained(smemfix)
set_target_properties(smemfix PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH "$ORIGIN/${folder_from_program}/shared")
set_source_files_properties(formats/rule_pages.c PROPERTIES OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/docs/rules.md
                            COMPILE_DEFINITIONS SMF_RULES_MANUAL="${PROJECT_SOURCE_DIR}/docs/rules.md")
file(GLOB page_files CONFIGURE_DEPENDS formats/page/*)
set_source_files_properties(formats/html.c PROPERTIES OBJECT_DEPENDS "${page_files}"
                            COMPILE_DEFINITIONS SMF_PAGE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/formats/page")
install(TARGETS smemfix)
install(FILES cli/smemfix.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

file(GLOB locate_sources CONFIGURE_DEPENDS locate/*.c)
add_library(smemfix_locate OBJECT ${locate_sources})
target_link_libraries(smemfix_locate PUBLIC ${CMAKE_DL_LIBS})

file(GLOB drop_in_sources CONFIGURE_DEPENDS nvvm/*.c)
add_library(smemfix_drop_in SHARED ${drop_in_sources})
target_link_libraries(smemfix_drop_in PRIVATE smemfix_locate smemfix_record smemfix_loader smemfix_common)
target_link_options(smemfix_drop_in PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete)
set_target_properties(smemfix_drop_in PROPERTIES SOVERSION 4)
smemfix_export_only(smemfix_drop_in "nvvm*" "__nvvm*" smemfix_drop_in smemfix_adopt)
smemfix_link_self_contained(smemfix_drop_in)
smemfix_place_privately(smemfix_drop_in libnvvm)

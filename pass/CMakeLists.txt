# smemfix_common is the library without LLVM: all that a program needs for PTX.
file(GLOB common_sources CONFIGURE_DEPENDS options.c device.c support/*.c report/*.c isa/*.c model/*.c
     ptx/*.c program/*.c rules/*.c explore/*.c explore/sampling/*.c)
file(GLOB_RECURSE machine_sources CONFIGURE_DEPENDS machine/*.c order/*.c)
# Registers have no type of their own, and a result must be the instruction's to the bit. Nothing
# reads errno or the exception flags, and keeping those would stop loops from being vectorised.
set_source_files_properties(${machine_sources} PROPERTIES COMPILE_OPTIONS
                            "-fno-strict-aliasing;-ffp-contract=off;-fno-math-errno;-fno-trapping-math")
add_library(smemfix_common OBJECT pipeline.c ${common_sources} ${machine_sources})
target_include_directories(smemfix_common PUBLIC . include)

# With an LLVM, the two files that lead into llvm/ are compiled again. The rest is compiled once.
file(GLOB_RECURSE ir_sources CONFIGURE_DEPENDS llvm/*.c llvm/*.cpp)
set(shared_objects "$<FILTER:$<TARGET_OBJECTS:smemfix_common>,EXCLUDE,/(pipeline|rules/table)[.]c[.]o$>")

foreach(major IN LISTS llvm_majors)
  add_library(smemfix_ir_${major} OBJECT pipeline.c rules/table.c ${ir_sources})
  target_compile_definitions(smemfix_ir_${major} PRIVATE SMF_WITH_LLVM)
  target_link_libraries(smemfix_ir_${major} PUBLIC smemfix_common smemfix_llvm_${major})
  set(objects_${major} ${shared_objects} $<TARGET_OBJECTS:smemfix_ir_${major}>)

  # For hosts that link an LLVM of their own statically.
  add_library(smemfix_static_${major} STATIC ${objects_${major}})
  target_include_directories(smemfix_static_${major} INTERFACE include)
  smemfix_place_privately(smemfix_static_${major} libsmemfix-${major})

  if(SMEMFIX_TOOLS AND major GREATER 7)
    # It links no LLVM, and so uses its host's.
    add_library(smemfix_plugin_${major} MODULE plugin.cpp)
    target_link_libraries(smemfix_plugin_${major} PRIVATE smemfix_static_${major} smemfix_llvm_${major})
    smemfix_export_only(smemfix_plugin_${major} llvmGetPassPluginInfo)
    smemfix_place_privately(smemfix_plugin_${major} SmemFix-${major})
  endif()
endforeach()

if(main_llvm)
  set(objects ${objects_${main_llvm}})
else()
  add_library(smemfix_no_llvm OBJECT no_llvm.c)
  target_link_libraries(smemfix_no_llvm PUBLIC smemfix_common)
  set(objects $<TARGET_OBJECTS:smemfix_common> $<TARGET_OBJECTS:smemfix_no_llvm>)
endif()

add_library(smemfix_shared SHARED ${objects})
target_link_libraries(smemfix_shared PRIVATE ${main_llvm_libraries} stdc++)
smemfix_export_only(smemfix_shared "smemfix_*")
set_target_properties(smemfix_shared PROPERTIES EXPORT_NAME smemfix VERSION ${PROJECT_VERSION}
                      SOVERSION 0)

add_library(smemfix_static STATIC ${objects})
target_link_libraries(smemfix_static INTERFACE stdc++)
set_target_properties(smemfix_static PROPERTIES EXPORT_NAME static)

foreach(library smemfix_shared smemfix_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME smemfix)
  target_include_directories(${library} INTERFACE
                             $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
install(TARGETS smemfix_shared smemfix_static EXPORT smemfix COMPONENT library)
if(SKBUILD)
  set_target_properties(smemfix_shared smemfix_static PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
install(FILES include/smemfix.h TYPE INCLUDE)

# The names that find_package gives, for FetchContent.
add_library(smemfix::smemfix ALIAS smemfix_shared)
add_library(smemfix::static ALIAS smemfix_static)
if(main_llvm)
  add_library(smemfix_llvm INTERFACE)
  target_link_libraries(smemfix_llvm INTERFACE smemfix_llvm_${main_llvm} ${main_llvm_libraries})
  add_library(smemfix::llvm ALIAS smemfix_llvm)
endif()

# A stand-in exports every function of the library that it stands in for, since some clients look up
# all of them at the start. An exports.txt lists them. NAME+ptsz means that NAME_ptsz, the form for
# per-thread streams, is another name of NAME.
#
# Each gets a weak definition that calls `refuser` with its name. So to carry one out, define it.
function(smemfix_add_exports target list refuser version)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
  file(STRINGS ${list} lines REGEX "^[^#]")
  string(REPLACE " " ";" words "${lines}")
  foreach(word IN LISTS words)
    string(REPLACE "+" ";" suffixes ${word})
    list(POP_FRONT suffixes name)
    string(APPEND functions "__attribute__((weak)) int ${name}(void) { return ${refuser}(\"${name}\"); }\n")
    string(APPEND rows "    {\"${name}\", ${name}},\n")
    foreach(suffix IN LISTS suffixes)
      string(APPEND aliases "${name}_${suffix} = ${name};\n")
    endforeach()
  endforeach()

  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${target})
  file(CONFIGURE OUTPUT ${stem}.c CONTENT "#include \"cuda/exports.h\"
int ${refuser}(const char *name);
${functions}const struct export exports[] = {\n${rows}    {0},\n};\n")
  file(CONFIGURE OUTPUT ${stem}.ld CONTENT "${aliases}")
  file(CONFIGURE OUTPUT ${stem}.map CONTENT "${version} {
  global: cu[A-Z]*; cuda[A-Z]*; __cuda*; smemfix_refuse; smemfix_lacks_symbol; smemfix_allocate;
    smemfix_follow_compiler; smemfix_set_locator; smemfix_lend; smemfix_take_back; smemfix_tell;
    smemfix_end_test;
  local: *;
};\n")
  target_sources(${target} PRIVATE ${stem}.c)
  target_link_options(${target} PRIVATE ${stem}.ld LINKER:--version-script=${stem}.map)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${stem}.ld ${stem}.map)
endfunction()

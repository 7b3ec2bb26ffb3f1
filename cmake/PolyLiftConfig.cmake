# Defines PolyLift::Offload, which turns offload on for whatever links it. It
# passes clang the configuration files that the drivers use.
if(TARGET PolyLift::Offload)
  return()
endif()

block()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER languages INCLUDE REGEX "^(C|CXX|Fortran)$")
  foreach(language ${languages})
    set(compiler
      "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    if(NOT compiler MATCHES "^(Clang|LLVMFlang) 22\\.")
      message(FATAL_ERROR "PolyLift needs clang-22, clang++-22 or flang-22 as "
        "CMAKE_${language}_COMPILER, but it is ${compiler}")
    endif()
  endforeach()

  cmake_path(SET folder NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../polylift)
  set(is_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
  set(uses_lto $<BOOL:$<TARGET_PROPERTY:INTERPROCEDURAL_OPTIMIZATION>>)
  add_library(PolyLift::Offload INTERFACE IMPORTED GLOBAL)
  target_compile_options(PolyLift::Offload INTERFACE
    $<$<COMPILE_LANGUAGE:C,CXX>:--config=${folder}/compile.cfg>
    $<$<COMPILE_LANGUAGE:Fortran>:--config=${folder}/plugin.cfg>)
  target_link_options(PolyLift::Offload INTERFACE
    --config=${folder}/link-$<IF:${is_program},program,library>.cfg
    $<${uses_lto}:--config=${folder}/lld.cfg>)
endblock()

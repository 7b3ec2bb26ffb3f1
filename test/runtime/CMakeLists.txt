file(GLOB test_sources CONFIGURE_DEPENDS *_test.c)
set_directory_properties(PROPERTIES CMAKE_CONFIGURE_DEPENDS "${test_sources}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(runtime-measure measure.c loop.c)
target_link_libraries(runtime-measure polylift_objects)

add_executable(runtime-test check.c loop.c ${test_sources})
target_link_libraries(runtime-test polylift_objects m)

# The same cases again, with the runtime itself built under the sanitizers.
get_target_property(runtime_sources polylift_objects SOURCES)
list(FILTER runtime_sources EXCLUDE REGEX ^reduction/)
list(TRANSFORM runtime_sources PREPEND ${PROJECT_SOURCE_DIR}/runtime/)
foreach(sanitizer address thread)
  set(program runtime-test-${sanitizer})
  set(flags -fsanitize=${sanitizer},undefined -fno-sanitize-recover=all)
  add_executable(${program} check.c loop.c ${test_sources} ${runtime_sources})
  target_include_directories(${program} PRIVATE
    $<TARGET_PROPERTY:polylift_objects,INCLUDE_DIRECTORIES>)
  target_compile_definitions(${program} PRIVATE
    $<TARGET_PROPERTY:polylift_objects,COMPILE_DEFINITIONS>)
  target_compile_options(${program} PRIVATE -O1 -g ${flags})
  target_link_options(${program} PRIVATE ${flags})
  target_link_libraries(${program} m)
  # Keeps one entry for each file in compile_commands.json.
  set_target_properties(${program} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()

# Further arguments are a prefix for the command.
function(add_variant name program case mode statistics_path)
  add_test(NAME ${name} COMMAND ${ARGN} $<TARGET_FILE:${program}> ${case})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77
    ENVIRONMENT "POLYLIFT_OFFLOAD=${mode};POLYLIFT_STATS=${statistics_path}")
endfunction()

# Takes the arguments of TEST in check.h.
function(add_case mode case)
  cmake_parse_arguments(PARSE_ARGV 2 arg
    "NEEDS_SIMULATOR;NEEDS_STATISTICS;RUN_SERIAL;THREAD_SANITIZER" "" "")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${case}: unknown marker ${arg_UNPARSED_ARGUMENTS}")
  endif()
  set(driver ${on_gpu})
  if(arg_NEEDS_SIMULATOR)
    set(driver ${on_simulator})
  endif()
  set(names runtime.${case})
  add_variant(runtime.${case} runtime-test ${case} ${mode} /dev/null ${driver})
  # Statistics disable the guard's fast path, so the case also runs without.
  if(NOT arg_NEEDS_STATISTICS)
    list(APPEND names runtime-no-stats.${case})
    add_variant(runtime-no-stats.${case} runtime-test ${case} ${mode} ""
      ${driver})
  endif()
  set_tests_properties(${names} PROPERTIES RUN_SERIAL ${arg_RUN_SERIAL})
  add_variant(runtime-asan.${case} runtime-test-address ${case} ${mode}
    /dev/null ${on_simulator})
  if(arg_THREAD_SANITIZER)
    add_variant(runtime-tsan.${case} runtime-test-thread ${case} ${mode}
      /dev/null ${on_simulator})
  endif()
endfunction()

foreach(source IN LISTS test_sources)
  file(READ ${source} text)
  string(REGEX MATCHALL "\nTEST\\([^)]*\\)" declarations "${text}")
  foreach(declaration IN LISTS declarations)
    string(REGEX MATCHALL "[A-Za-z0-9_]+" words "${declaration}")
    list(POP_FRONT words)
    add_case(${words})
  endforeach()
endforeach()

add_test(NAME runtime-layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers-test
  ${CMAKE_COMMAND} ${CMAKE_C_COMPILER} ${CMAKE_NM}
  ${PROJECT_SOURCE_DIR}/runtime/CheckLayers.cmake)

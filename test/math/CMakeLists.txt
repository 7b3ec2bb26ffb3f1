set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(bench ${PROJECT_SOURCE_DIR}/bench/math)

add_library(math-support OBJECT device_function.c)
target_include_directories(math-support PUBLIC .)
target_link_libraries(math-support PUBLIC polylift_objects m)

function(add_math_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE math-support polylift_objects)
endfunction()
add_math_program(math-libm-test libm_test.c)
add_math_program(math-machine-code-test machine_code_test.c)
add_math_program(math-check ${bench}/math_check.c)
add_math_program(math-throughput ${bench}/math_throughput.c)

add_test(NAME math-libm COMMAND ${on_gpu} $<TARGET_FILE:math-libm-test>)
add_test(NAME math-libm-without-fma COMMAND ${on_gpu}
  env GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX,-AVX2,-FMA,-FMA4
  $<TARGET_FILE:math-libm-test>)
add_test(NAME math-machine-code
  COMMAND ${on_gpu} $<TARGET_FILE:math-machine-code-test>)
set_tests_properties(math-machine-code PROPERTIES SKIP_RETURN_CODE 77)

# The input of math-throughput, built only on request.
find_file(POLYLIFT_LIBDEVICE libdevice.10.bc PATH_SUFFIXES nvvm/libdevice
  PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /usr/lib/cuda)
if(POLYLIFT_LIBDEVICE)
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/kernels.ptx)
  polylift_add_ptx(${ptx} ../../bench/math/kernels.cpp -march=sm_75
    --cuda-feature=+ptx63 -O2
    -Xclang -mlink-builtin-bitcode -Xclang ${POLYLIFT_LIBDEVICE})
  add_custom_target(math-throughput-kernels DEPENDS ${ptx})
endif()

# Compiles each kernel to PTX with clang alone, and embeds it in sum.c.
set(architecture 75)
set(target_flags -march=sm_${architecture}
  --cuda-feature=+ptx63) # The oldest version that knows sm_75.
set(device_flags ${target_flags}
  -O2 -g0 -fno-unroll-loops -fno-verbose-asm # Short text is quick to JIT.
  -mllvm -inline-threshold=100000 # Calls would pass through memory.
  # Two blocks then fit on a multiprocessor.
  -Xclang -default-function-attr -Xclang nvvm.maxnreg=128)

# The kernels share their grid barrier with those that the plugin generates.
set(barrier_source ${PROJECT_SOURCE_DIR}/lib/Target/NVPTX/GridBarrier.ll)
set(barrier_bitcode ${CMAKE_CURRENT_BINARY_DIR}/GridBarrier.bc)
add_custom_command(OUTPUT ${barrier_bitcode}
  COMMAND ${POLYLIFT_LLVM_ROOT}/bin/clang++ --target=nvptx64-nvidia-cuda
    ${target_flags} -nogpulib -Qunused-arguments -c -emit-llvm
    ${barrier_source} -o ${barrier_bitcode}
  DEPENDS ${barrier_source} VERBATIM)

# `method` is a file in device/, and in upper case a `sum_method`.
macro(add_kernel method integer double fused)
  set(name ${method}_${double}${fused})
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  polylift_add_ptx(${stem}.ptx device/${method}.cpp ${device_flags}
    -DSUM_INTEGER=${integer} -DSUM_DOUBLE=${double} -DSUM_FUSED=${fused}
    BITCODE ${barrier_bitcode})
  add_custom_command(OUTPUT ${stem}.inc
    COMMAND ${CMAKE_COMMAND} -DINPUT=${stem}.ptx -DOUTPUT=${stem}.inc
      -P ${CMAKE_CURRENT_SOURCE_DIR}/ListBytes.cmake
    DEPENDS ${stem}.ptx ListBytes.cmake VERBATIM)
  list(APPEND byte_lists ${stem}.inc)
  string(TOUPPER SUM_${method} enumerator)
  string(APPEND arrays
    "static const char ${name}[] = {\n#include \"${name}.inc\"\n0};\n")
  string(APPEND images "[${enumerator}][${double}][${fused}] = "
    "{${name}, sizeof ${name} - 1, POLYLIFT_IMAGE_PTX, ${architecture}},\n")
endmacro()

foreach(double 0 1)
  foreach(method serial ordered scatter prefix)
    add_kernel(${method} 0 ${double} 0)
    add_kernel(${method} 0 ${double} 1)
  endforeach()
  foreach(method integer_prefix fetch_add)
    add_kernel(${method} 1 ${double} 0)
  endforeach()
endforeach()

file(GENERATE OUTPUT sum_kernels.inc CONTENT
  "${arrays}static const struct polylift_image images[][2][2] = {\n${images}};\n")
add_custom_target(polylift_sum_ptx DEPENDS ${byte_lists})
add_dependencies(polylift_objects polylift_sum_ptx)
set_source_files_properties(sum.c TARGET_DIRECTORY polylift_objects PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

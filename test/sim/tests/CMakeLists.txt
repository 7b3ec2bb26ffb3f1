add_library(sim-client OBJECT Client.cpp)
target_link_libraries(sim-client PUBLIC polylift-sim)
# Keeps the tests quick to build, and the host's arithmetic as written.
target_compile_options(sim-client PUBLIC -O1 -ffp-contract=off)

add_executable(sim-conformance Conformance.cpp)
add_executable(sim-test
  DriverTests.cpp FaultTests.cpp KernelTests.cpp MemoryTests.cpp Test.cpp)
target_link_libraries(sim-conformance PRIVATE sim-client)
target_link_libraries(sim-test PRIVATE sim-client)

# Compiles a file of device/, and tells the tests in `macro` where its PTX is.
function(use_ptx macro source target)
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/${macro}.ptx)
  polylift_add_ptx(${ptx} device/${source} -march=sm_${target}
    --cuda-feature=+ptx78 -O3 -gline-tables-only ${ARGN})
  target_sources(sim-test PRIVATE ${ptx})
  target_compile_definitions(sim-test PRIVATE "${macro}=\"${ptx}\"")
endfunction()

use_ptx(KERNELS_75 Kernels.cpp 75)
use_ptx(KERNELS_90 Kernels.cpp 90)
find_file(POLYLIFT_SIM_LIBDEVICE nvvm/libdevice/libdevice.10.bc
  PATHS ENV CUDA_PATH /usr/local/cuda)
if(POLYLIFT_SIM_LIBDEVICE)
  target_sources(sim-test PRIVATE MathTests.cpp)
  use_ptx(MATH_KERNELS Math.cpp 75
    -Xclang -mlink-builtin-bitcode -Xclang ${POLYLIFT_SIM_LIBDEVICE})
endif()

add_test(NAME sim COMMAND ${on_simulator} $<TARGET_FILE:sim-test>)
add_test(NAME sim-conformance COMMAND ${on_simulator}
  $<TARGET_FILE:sim-conformance> check ${CMAKE_CURRENT_SOURCE_DIR}/instructions.txt)
set_tests_properties(sim sim-conformance PROPERTIES TIMEOUT 300)

# Prefixes for a test's command.
set(simulator ${PROJECT_BINARY_DIR}/lib/sim)
set(on_simulator env LD_LIBRARY_PATH=${simulator})
set(on_gpu ${CMAKE_CURRENT_SOURCE_DIR}/on-gpu ${simulator})

# A directory with a CMakeLists.txt registers its own tests; lit runs the rest.
file(GLOB list_files CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file ${list_files})
  cmake_path(GET list_file PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()

add_test(NAME lit
  COMMAND ${POLYLIFT_LLVM_ROOT}/bin/lit --succinct --verbose --show-unsupported
    -Dbuild=${PROJECT_BINARY_DIR} -Dllvm=${POLYLIFT_LLVM_ROOT}
    ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(lit PROPERTIES RUN_SERIAL ON TIMEOUT 3600)

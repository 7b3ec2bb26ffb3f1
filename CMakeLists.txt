cmake_minimum_required(VERSION 4.4)

set(POLYLIFT_LLVM_ROOT /usr/lib/llvm-22 CACHE PATH "Where LLVM 22 is installed")
# The default compiler is LLVM's clang. CC and CXX can choose GCC, but are
# ignored if they name a PolyLift driver, as they do in many users' shells.
if(NOT DEFINED CMAKE_C_COMPILER AND "$ENV{CC}" MATCHES "^$|polylift-")
  set(CMAKE_C_COMPILER ${POLYLIFT_LLVM_ROOT}/bin/clang)
endif()
if(NOT DEFINED CMAKE_CXX_COMPILER AND "$ENV{CXX}" MATCHES "^$|polylift-")
  set(CMAKE_CXX_COMPILER ${POLYLIFT_LLVM_ROOT}/bin/clang++)
endif()

project(PolyLift VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Runs ordinary C, C++ and Fortran loops on NVIDIA GPUs")

# A parent project's flags are for its own code: -ffast-math or LTO would break
# the runtime.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(CMAKE_C_FLAGS "")
  set(CMAKE_CXX_FLAGS "")
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  set_directory_properties(PROPERTIES
    COMPILE_DEFINITIONS "" COMPILE_OPTIONS "" LINK_OPTIONS "")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra)
include(cmake/DeviceCode.cmake)

add_subdirectory(lib)
add_subdirectory(runtime)
add_subdirectory(tools)
if(PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_subdirectory(test)
endif()
include(cmake/Packaging.cmake)

# A user's project: offload in a static library, and in a shared one.
cmake_minimum_required(VERSION 3.25)
project(User C)

if(POLYLIFT_URL)
  include(FetchContent)
  FetchContent_Declare(PolyLift GIT_REPOSITORY ${POLYLIFT_URL} GIT_TAG HEAD)
  FetchContent_MakeAvailable(PolyLift)
else()
  find_package(PolyLift 0.1 REQUIRED)
endif()

set(sources ${CMAKE_CURRENT_SOURCE_DIR}/../../driver/Inputs)
foreach(kind STATIC SHARED)
  add_library(scale_${kind} ${kind} ${sources}/scale.c)
  target_link_libraries(scale_${kind} PRIVATE PolyLift::Offload)
  add_executable(with_${kind} ${sources}/main.c)
  target_link_libraries(with_${kind} PRIVATE scale_${kind})
endforeach()

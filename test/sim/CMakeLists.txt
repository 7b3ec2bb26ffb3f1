add_library(polylift-sim SHARED
  driver/Allocations.cpp
  driver/Copies.cpp
  driver/Devices.cpp
  driver/Driver.cpp
  driver/Launches.cpp
  driver/Modules.cpp
  driver/Settings.cpp
  driver/Streams.cpp
  machine/BitOps.cpp
  machine/ControlOps.cpp
  machine/Decoder.cpp
  machine/FloatOps.cpp
  machine/HalfOps.cpp
  machine/IntegerOps.cpp
  machine/Memory.cpp
  machine/MemoryOps.cpp
  machine/MoveOps.cpp
  machine/Scheduler.cpp
  machine/WarpOps.cpp
  ptx/Lexer.cpp
  ptx/Parser.cpp
  ptx/Program.cpp)
target_include_directories(polylift-sim PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(polylift-sim PRIVATE
  -O2 -fwrapv -ffp-contract=off -fno-math-errno)
# C programs load it, and start sooner without a shared C++ library.
target_link_options(polylift-sim PRIVATE
  -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(polylift-sim PROPERTIES
  OUTPUT_NAME cuda
  SUFFIX .so.1
  CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/sim)

add_subdirectory(tests)

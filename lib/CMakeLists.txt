find_library(POLYLIFT_LIBLLVM LLVM PATHS ${POLYLIFT_LLVM_ROOT}/lib
             NO_DEFAULT_PATH REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(PolyLift MODULE ${sources})
set_target_properties(PolyLift PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(PolyLift PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(PolyLift SYSTEM PRIVATE ${POLYLIFT_LLVM_ROOT}/include
                           ${POLYLIFT_LLVM_ROOT}/include/polly)

# Embed the grid barrier's IR as a string literal.
set(grid_barrier ${CMAKE_CURRENT_SOURCE_DIR}/Target/NVPTX/GridBarrier.ll)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${grid_barrier})
file(READ ${grid_barrier} grid_barrier_text)
file(CONFIGURE OUTPUT GridBarrier.inc CONTENT "R\"ir(\${grid_barrier_text})ir\"\n")
set_source_files_properties(Target/NVPTX/NVPTXTargetInfo.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

# The time goes inside libLLVM, so more than -O1 only slows the build.
target_compile_options(PolyLift PRIVATE -O1 -fno-rtti -fno-exceptions
  # libstdc++ 12's own stable_sort uses what it deprecates.
  -Wno-deprecated-declarations
  # At -O1 clang cannot always honour the unroll pragmas in libstdc++'s headers.
  $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
target_compile_definitions(PolyLift PRIVATE
                           POLYLIFT_VERSION="${PROJECT_VERSION}")
option(POLYLIFT_ASSERTIONS
  "Check assertions in the plugin, and verify the IR that it rewrites" OFF)
if(POLYLIFT_ASSERTIONS)
  target_compile_options(PolyLift PRIVATE -UNDEBUG)
endif()
target_precompile_headers(PolyLift PRIVATE
  <polly/Support/GICHelper.h> <llvm/Analysis/IVDescriptors.h>
  <llvm/Analysis/LoopInfo.h> <llvm/Analysis/ValueTracking.h>
  <llvm/IR/Dominators.h> <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h>
  <llvm/IR/Module.h> <llvm/IR/PassManager.h> <llvm/IR/PatternMatch.h>
  <llvm/Support/CommandLine.h> <llvm/Transforms/Utils/Cloning.h>)
# Polly and its isl are inside libLLVM; a second copy of either would clash.
target_link_libraries(PolyLift PRIVATE ${POLYLIFT_LIBLLVM})
target_link_options(PolyLift PRIVATE -Wl,--no-undefined)

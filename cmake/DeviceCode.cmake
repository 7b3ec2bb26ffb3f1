# Compiles freestanding C++ to PTX. That takes clang, whichever compiler builds
# the host's code. BITCODE names a library whose functions are linked in where
# they are used; further arguments are clang's.
function(polylift_add_ptx output source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" BITCODE "")
  set(flags ${arg_UNPARSED_ARGUMENTS})
  if(arg_BITCODE)
    list(APPEND flags -Xclang -mlink-builtin-bitcode -Xclang ${arg_BITCODE})
  endif()
  add_custom_command(OUTPUT ${output}
    COMMAND ${POLYLIFT_LLVM_ROOT}/bin/clang++ -std=c++${CMAKE_CXX_STANDARD}
      --target=nvptx64-nvidia-cuda -S -Qunused-arguments -Wall -Wextra
      $<$<BOOL:${CMAKE_COMPILE_WARNING_AS_ERROR}>:-Werror>
      -ffreestanding -fno-exceptions -nogpulib -ffp-contract=off ${flags}
      -MD -MF ${output}.d ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output}
    DEPENDS ${source} ${arg_BITCODE}
    DEPFILE ${output}.d
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

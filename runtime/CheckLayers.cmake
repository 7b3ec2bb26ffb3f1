# usage: cmake -DSOURCE_DIR=DIR -DLAYERS=LIST -DOBJECTS=LIST -DNM=PROGRAM
#          -P CheckLayers.cmake
# Prints each violation of these rules, and fails if there is any:
# 1. A file includes only headers of its own layer and of earlier LAYERS.
# 2. An object uses only symbols that earlier OBJECTS define.
# 3. Only device/cuda mentions CUDA or NVRTC, in text or in symbols.
cmake_minimum_required(VERSION 4.4)

set(vendor_directory device/cuda/)
# These are compiled for the GPU.
set(device_code_directory reduction/device/)
set(vendor_pattern
  "[A-Za-z0-9_]*([Cc]uda|CUDA|nvrtc|NVRTC)[A-Za-z0-9_]*|[^A-Za-z0-9_](cu[A-Z_]|CU[a-z_])[A-Za-z0-9_]*")

function(report_violation text)
  message(NOTICE "error: ${text}")
  set_property(GLOBAL PROPERTY has_violation TRUE)
endfunction()

# Sets `result` to the index in LAYERS of the relative `path`, or -1.
function(get_layer_index path result)
  string(REGEX MATCH "^[^/]*" layer "${path}")
  list(FIND LAYERS "${layer}" ${result})
  return(PROPAGATE ${result})
endfunction()

function(check_includes file layer)
  cmake_path(GET file PARENT_PATH directory)
  set(pattern "^[ \t]*#[ \t]*include[ \t]*[\"<]([^\">]+)")
  file(STRINGS "${SOURCE_DIR}/${file}" lines REGEX "${pattern}")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "${pattern}" line "${line}")
    set(header "${CMAKE_MATCH_1}")
    if(EXISTS "${SOURCE_DIR}/${directory}/${header}")
      cmake_path(SET header NORMALIZE "${directory}/${header}")
    endif()
    get_layer_index("${header}" header_layer)
    if(header_layer GREATER layer AND EXISTS "${SOURCE_DIR}/${header}")
      report_violation("${file} includes ${header}, which is in a later layer")
    endif()
  endforeach()
endfunction()

function(check_sources)
  file(GLOB_RECURSE files RELATIVE "${SOURCE_DIR}" "${SOURCE_DIR}/*.[ch]")
  list(FILTER files EXCLUDE REGEX "^${device_code_directory}")
  foreach(file IN LISTS files)
    get_layer_index("${file}" layer)
    if(layer EQUAL -1)
      report_violation("${file} is in no layer")
    endif()
    check_includes("${file}" ${layer})
    file(READ "${SOURCE_DIR}/${file}" text)
    if(NOT file MATCHES "^${vendor_directory}" AND
       " ${text}" MATCHES "${vendor_pattern}")
      string(REGEX MATCH "[A-Za-z0-9_]+" word "${CMAKE_MATCH_0}")
      report_violation("${file} mentions ${word} outside ${vendor_directory}")
    endif()
  endforeach()
endfunction()

# Sets `result` to the global symbols that the nm option `filter` selects.
function(get_symbols object filter result)
  execute_process(COMMAND "${NM}" --extern-only --portability ${filter} "${object}"
    OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE " [^\n]*\n" ";" ${result} "${listing}")
  return(PROPAGATE ${result})
endfunction()

# Visits OBJECTS from last to first, recording which defines each symbol.
function(check_objects)
  list(REVERSE OBJECTS)
  foreach(object IN LISTS OBJECTS)
    string(REGEX MATCH "[^/]*/[^/]*$" name "${object}")
    get_symbols("${object}" --undefined-only undefined)
    foreach(symbol ${undefined})
      if(DEFINED definer_${symbol})
        report_violation(
          "${name} uses ${symbol}, which the later ${definer_${symbol}} defines")
      endif()
      if(NOT object MATCHES "/${vendor_directory}[^/]*$" AND
         " ${symbol}" MATCHES "${vendor_pattern}")
        report_violation("${name} uses ${symbol} outside ${vendor_directory}")
      endif()
    endforeach()
    get_symbols("${object}" --defined-only defined)
    foreach(symbol ${defined})
      set(definer_${symbol} "${name}")
    endforeach()
  endforeach()
endfunction()

check_sources()
check_objects()
get_property(has_violation GLOBAL PROPERTY has_violation)
if(has_violation)
  message(FATAL_ERROR "The runtime's layers are violated; "
    "docs/internals/runtime.md has the rules.")
endif()

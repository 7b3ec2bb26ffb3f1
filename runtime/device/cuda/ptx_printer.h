// Prints one translated math function as PTX.
#ifndef POLYLIFT_RUNTIME_DEVICE_CUDA_PTX_PRINTER_H
#define POLYLIFT_RUNTIME_DEVICE_CUDA_PTX_PRINTER_H

#include "math/translation.h"

#include <stdio.h>

// The module's variables, which the caller declares. A number follows the
// prefix.
#define TABLE_PREFIX "polylift_table_"
#define BAIL_OUT_FLAG_NAME "polylift_bail_out_flag"

// The registers through which a body takes its arguments, and returns its
// results and then its status. An index follows the prefix.
#define ARGUMENT_PREFIX "math_argument"
#define RESULT_PREFIX "math_result"

// A body that bails out jumps to this label, which the caller defines.
#define BAIL_OUT_LABEL "L0"

// Prints the variable that holds the function's constants.
void print_math_constants(FILE *stream, const struct math_function *function);

// Prints a block of statements. `table_numbers` has the number of the variable
// for each of the IR's tables.
void print_math_body(FILE *stream, const struct math_function *function,
                     const size_t table_numbers[IR_MAX_TABLES]);

#endif

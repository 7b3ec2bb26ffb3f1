// Adds translated math functions to a PTX module.
#ifndef POLYLIFT_RUNTIME_DEVICE_CUDA_MATH_PTX_H
#define POLYLIFT_RUNTIME_DEVICE_CUDA_MATH_PTX_H

#include "device/cuda/connection.h"
#include "math/ir.h"

// A module's text, and the data to copy to its variables once it is loaded.
struct math_ptx {
  char *text;
  struct ir_table *tables;
  size_t table_count;
  bool has_bail_out_flag;
};

// Returns `ptx` with the `.extern` declaration of each function in `math`
// replaced by its definition. A call within one module follows no call ABI.
struct math_ptx define_math_functions(const char *ptx,
                                      const struct math_imports *math);

// Copies the tables to `module`, which was loaded from ptx->text, and sets
// math->bail_out_flag.
bool initialize_math_variables(struct driver *driver,
                               const struct math_ptx *ptx, cu_module module,
                               struct math_imports *math);

void free_math_ptx(struct math_ptx *ptx);

#endif

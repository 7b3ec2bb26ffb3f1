#include "device/cuda/math_ptx.h"

#include "device/cuda/math_calls.h"
#include "device/cuda/ptx_printer.h"
#include "support/allocation.h"

#include <stdlib.h>

// Returns the number of the variable for `table`, and declares it if it is new.
static size_t declare_table(FILE *stream, struct math_ptx *module,
                            struct ir_table table) {
  for (size_t number = 0; number < module->table_count; number++)
    if (module->tables[number].data == table.data)
      return number;
  fprintf(stream, ".visible .global .align 16 .b8 " TABLE_PREFIX "%zu[%zu];\n",
          module->table_count, 2 * ir_get_period(table));
  module->tables[module->table_count] = table;
  return module->table_count++;
}

// Replaces the declaration from `begin` to `end` in module->text.
static void define_function(struct math_ptx *module,
                            const struct math_function *function,
                            const char *begin, const char *end) {
  char *text, *body;
  size_t text_bytes, body_bytes, table_numbers[IR_MAX_TABLES] = {};
  FILE *stream = open_text_stream(&text, &text_bytes);
  fwrite(module->text, 1, begin - module->text, stream);
  for (unsigned i = 0; i < function->ir->table_count; i++)
    table_numbers[i] = declare_table(stream, module, function->ir->tables[i]);
  if (function->may_bail_out && !module->has_bail_out_flag)
    fputs(".visible .global .u32 " BAIL_OUT_FLAG_NAME " = 0;\n", stream);
  module->has_bail_out_flag |= function->may_bail_out;
  print_math_constants(stream, function);

  FILE *body_stream = open_text_stream(&body, &body_bytes);
  print_math_body(body_stream, function, table_numbers);
  close_text_stream(body_stream);
  print_math_callers(stream, function, body, end);
  close_text_stream(stream);
  free(body);
  free(module->text);
  module->text = text;
}

// Returns the function that the text up to `end` declares, or null.
static const struct math_function *
find_declared_function(const char *declaration, const char *end,
                       const struct math_imports *math) {
  constexpr size_t PREFIX_LENGTH = sizeof POLYLIFT_MATH_PREFIX - 1;
  const char *name = memmem(declaration, end - declaration,
                            POLYLIFT_MATH_PREFIX, PREFIX_LENGTH);
  if (!name)
    return nullptr;
  name += PREFIX_LENGTH;
  size_t length = strcspn(name, " \t\n(");
  for (size_t i = 0; i < math->count; i++) {
    const char *candidate = math->functions[i]->signature->name;
    if (strlen(candidate) == length && memcmp(candidate, name, length) == 0)
      return math->functions[i];
  }
  return nullptr;
}

struct math_ptx define_math_functions(const char *ptx,
                                      const struct math_imports *math) {
  struct math_ptx module = {
      .text = copy_string(ptx),
      .tables =
          allocate_array(math->count * IR_MAX_TABLES, sizeof *module.tables)};
  const char *declaration, *end;
  for (size_t offset = 0;
       (declaration = strstr(module.text + offset, ".extern .func")) &&
       (end = strchr(declaration, ';'));) {
    offset = declaration + 1 - module.text;
    const struct math_function *function =
        find_declared_function(declaration, ++end, math);
    if (function)
      define_function(&module, function, declaration, end);
  }
  return module;
}

bool initialize_math_variables(struct driver *driver,
                               const struct math_ptx *ptx, cu_module module,
                               struct math_imports *math) {
  cu_stream stream = driver->streams[UPLOAD_STREAM];
  size_t bytes;
  for (size_t i = 0; i < ptx->table_count; i++) {
    char name[sizeof TABLE_PREFIX + 20];
    snprintf(name, sizeof name, TABLE_PREFIX "%zu", i);
    uint64_t address;
    if (!CALL_CUDA(cuModuleGetGlobal, &address, &bytes, module, name))
      return false;
    struct ir_table table = ptx->tables[i];
    if (!CALL_CUDA(cuMemcpyHtoDAsync, address, table.data, table.bytes,
                   stream) ||
        !CALL_CUDA(cuMemcpyHtoDAsync, address + ir_get_period(table),
                   table.data, table.bytes, stream) ||
        !CALL_CUDA(cuStreamSynchronize, stream))
      return false;
  }
  return !ptx->has_bail_out_flag ||
         CALL_CUDA(cuModuleGetGlobal, &math->bail_out_flag, &bytes, module,
                   BAIL_OUT_FLAG_NAME);
}

void free_math_ptx(struct math_ptx *ptx) {
  free(ptx->text);
  free(ptx->tables);
}

#include "device/module_math.h"

#include "math/translation.h"
#include "support/error.h"
#include "support/library.h"

#include <dlfcn.h>

void module_math_init(struct module_math *math,
                      const struct polylift_region *region) {
  size_t count = region->math_import_count;
  math->host_functions = allocate_array(count, sizeof *math->host_functions);
  math->imports.functions =
      allocate_array(count, sizeof *math->imports.functions);
  math->imports.count = count;
  for (size_t i = 0; i < count; i++)
    math->host_functions[i] = (struct host_function){
        .signature = find_math_signature(region->math_imports[i].name),
        .address = region->math_imports[i].host_function};
}

bool module_math_matches(const struct module_math *math,
                         const struct polylift_region *region) {
  if (math->imports.count != region->math_import_count)
    return false;
  for (size_t i = 0; i < math->imports.count; i++)
    if (math->host_functions[i].address !=
        region->math_imports[i].host_function)
      return false;
  return true;
}

void module_math_retain_libraries(struct module_math *math) {
  for (size_t i = 0; i < math->imports.count; i++) {
    struct host_function *function = &math->host_functions[i];
    Dl_info info;
    if (dladdr(function->address, &info))
      function->library = open_library(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }
}

void module_math_release_libraries(struct module_math *math) {
  for (size_t i = 0; i < math->imports.count; i++) {
    if (math->host_functions[i].library)
      dlclose(math->host_functions[i].library);
    math->host_functions[i].library = nullptr;
  }
}

bool module_math_translate(struct module_math *math) {
  for (size_t i = 0; i < math->imports.count; i++) {
    const struct host_function *function = &math->host_functions[i];
    if (!function->signature)
      return set_error(REASON_MathNotTranslated,
                       "the loop calls a math function that this version of "
                       "the runtime does not know");
    math->imports.functions[i] = translate_math_function(
        function->signature, (uintptr_t)function->address);
    if (!math->imports.functions[i])
      return false;
  }
  return true;
}

const char *module_math_find_partial(const struct module_math *math) {
  for (size_t i = 0; i < math->imports.count; i++)
    if (math->imports.functions[i]->may_bail_out)
      return math->imports.functions[i]->signature->name;
  return nullptr;
}

bool module_math_take_bail_out(struct driver *driver,
                               const struct module_math *math,
                               bool *has_bailed_out) {
  uint32_t flag = 0;
  struct row_copy copy = {.host = &flag,
                          .device_address = math->imports.bail_out_flag,
                          .row_bytes = sizeof flag,
                          .row_count = 1};
  if (copy.device_address && !(driver_copy_rows(driver, MAIN_STREAM, &copy) &&
                               driver_synchronize(driver, MAIN_STREAM)))
    return false;
  *has_bailed_out = flag;
  return !flag || driver_fill(driver, copy.device_address, 0, sizeof flag);
}

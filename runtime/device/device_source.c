#include "device/device_source.h"

#include "support/error.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct device_source {
  struct device_source *next;
  polylift_source source;
  // The first thread to lock `mutex` sets one of the other two.
  pthread_mutex_t mutex;
  char *assembly;
  char *error_message;
};

struct device_source *device_source_intern(struct device_source **list,
                                           const char *name, const char *text) {
  if (!text)
    return nullptr;
  for (auto source = *list; source; source = source->next)
    if (strcmp(source->source.text, text) == 0)
      return source;
  struct device_source *source = allocate_array(1, sizeof *source);
  source->source.name = copy_string(name);
  source->source.text = copy_string(text);
  pthread_mutex_init(&source->mutex, nullptr);
  source->next = *list;
  return *list = source;
}

static void compile_source(const struct driver *driver,
                           struct device_source *source) {
  struct string_list flags = {};
  // Without contraction, the arithmetic rounds as the source is written.
  driver_add_compiler_flags(&flags, &(polylift_options){.relocatable = true},
                            /*allows_contraction=*/false);
  struct compilation compilation;
  polylift_result result = driver_compile_source(driver, &source->source,
                                                 &flags, nullptr, &compilation);
  if (result == POLYLIFT_COMPILE_ERROR)
    dprintf(STDERR_FILENO,
            "polylift: %s does not compile, so the loops that call it run on "
            "the CPU:\n%s\n",
            source->source.name,
            compilation.log ? compilation.log : last_error.message);
  source->assembly = compilation.assembly;
  source->error_message = result ? copy_string(last_error.message) : nullptr;
  free(compilation.log);
  string_list_free(&flags);
}

bool device_source_compile(const struct driver *driver,
                           struct device_source *source,
                           struct link_input *input) {
  pthread_mutex_lock(&source->mutex);
  if (!source->assembly && !source->error_message)
    compile_source(driver, source);
  pthread_mutex_unlock(&source->mutex);
  if (!source->assembly)
    return set_error(REASON_JitFailure, "%s", source->error_message);
  *input = (struct link_input){CODE_ASSEMBLY, source->source.name,
                               source->assembly, strlen(source->assembly) + 1};
  return true;
}

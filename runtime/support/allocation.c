#include "support/allocation.h"

#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *check_allocation(void *memory) {
  if (!memory)
    exit_with_error("out of host memory");
  return memory;
}

void *allocate_array(size_t count, size_t size) {
  return check_allocation(calloc(MAX(count, 1), size));
}

void *reallocate_array(void *items, size_t count, size_t size) {
  return check_allocation(reallocarray(items, MAX(count, 1), size));
}

void *copy_array(const void *items, size_t count, size_t size) {
  void *copy = allocate_array(count, size);
  return count ? memcpy(copy, items, count * size) : copy;
}

char *copy_string(const char *string) {
  return check_allocation(strdup(string ? string : ""));
}

char *format_string(const char *format, ...) {
  char *string = nullptr;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&string, format, arguments);
  va_end(arguments);
  return check_allocation(length < 0 ? nullptr : string);
}

FILE *open_text_stream(char **text, size_t *bytes) {
  FILE *stream = open_memstream(text, bytes);
  if (!stream)
    exit_with_error("out of host memory");
  return stream;
}

void close_text_stream(FILE *stream) {
  if (fclose(stream))
    exit_with_error("out of host memory");
}

void string_list_add(struct string_list *list, const char *prefix,
                     const char *string) {
  RESERVE(list->items, list->capacity, list->count + 1);
  list->items[list->count++] = format_string("%s%s", prefix, string);
}

void string_list_free(struct string_list *list) {
  for (size_t i = 0; i < list->count; i++)
    free(list->items[i]);
  free(list->items);
  *list = (struct string_list){};
}

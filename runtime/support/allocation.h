// Host allocation. These functions end the program instead of returning null.
#ifndef POLYLIFT_RUNTIME_SUPPORT_ALLOCATION_H
#define POLYLIFT_RUNTIME_SUPPORT_ALLOCATION_H

#include "support/common.h"

#include <stdio.h>

// Returns zero-filled memory.
void *allocate_array(size_t count, size_t size);
void *reallocate_array(void *items, size_t count, size_t size);
void *copy_array(const void *items, size_t count, size_t size);

// A null `string` is copied as an empty one.
char *copy_string(const char *string);
PRINTF_LIKE(1) char *format_string(const char *format, ...);

// As open_memstream and fclose.
FILE *open_text_stream(char **text, size_t *bytes);
void close_text_stream(FILE *stream);

// Grows the array `items` to hold at least `count` elements.
#define RESERVE(items, capacity, count)                                        \
  do {                                                                         \
    if ((count) > (capacity)) {                                                \
      (capacity) = 2 * (size_t)(count);                                        \
      (items) = reallocate_array((items), (capacity), sizeof *(items));        \
    }                                                                          \
  } while (0)

// Owns its items.
struct string_list {
  char **items;
  size_t count;
  size_t capacity;
};

// Appends the concatenation of `prefix` and `string`.
void string_list_add(struct string_list *list, const char *prefix,
                     const char *string);
void string_list_free(struct string_list *list);

#endif

// Dynamic loading.
#ifndef POLYLIFT_RUNTIME_SUPPORT_LIBRARY_H
#define POLYLIFT_RUNTIME_SUPPORT_LIBRARY_H

// Calls dlopen without linking to it, which would add a warning to static
// links.
void *open_library(const char *name, int flags);

// Stores the address of `symbol` in `*address`. `library_name` is for the
// error.
bool find_symbol(void *library, const char *library_name, const char *symbol,
                 void **address);

// Returns whether the program has no dynamic linker.
bool is_fully_static(void);

// Makes dlclose keep the library that contains the runtime, whose threads never
// exit.
void pin_runtime_library(void);

#endif

#include "support/settings.h"

#include "support/allocation.h"
#include "support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct settings settings = {.log_descriptor = -1};

// Treats an empty value as unset.
static const char *get_variable(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : nullptr;
}

static void read_mode(void) {
  static const char *const names[] = {"auto", "always", "never", "verify"};
  const char *value = get_variable("POLYLIFT_OFFLOAD");
  for (enum offload_mode mode = MODE_AUTO; mode <= MODE_VERIFY; mode++) {
    if (strcmp(value ? value : "auto", names[mode]) == 0) {
      settings.mode = mode;
      settings.mode_name = names[mode];
      return;
    }
  }
  exit_with_error("POLYLIFT_OFFLOAD is '%s'; valid values are auto, always, "
                  "never and verify",
                  value);
}

int create_output_file(const char *pattern, int flags) {
  char *path = nullptr;
  size_t length = 0;
  FILE *stream = open_memstream(&path, &length);
  if (!stream)
    return -1;
  for (const char *c = pattern; *c; c++) {
    if (c[0] == '%' && c[1] == 'p') {
      fprintf(stream, "%d", getpid());
      c++;
    } else {
      fputc(*c, stream);
    }
  }
  fclose(stream);
  int descriptor =
      open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | flags, 0666);
  free(path);
  return descriptor;
}

static void open_log(void) {
  const char *path = get_variable("POLYLIFT_LOG");
  if (!path)
    return;
  settings.log_descriptor =
      strcmp(path, "-") ? create_output_file(path, O_APPEND) : STDERR_FILENO;
  if (settings.log_descriptor < 0)
    exit_with_error("cannot write POLYLIFT_LOG '%s': %s", path,
                    strerror(errno));
}

// The path is made absolute, since the program may call chdir before it exits.
static void read_statistics_path(void) {
  const char *path = get_variable("POLYLIFT_STATS");
  if (!path)
    return;
  char *directory = *path == '/' ? nullptr : getcwd(nullptr, 0);
  settings.statistics_path = format_string("%s%s%s", directory ? directory : "",
                                           directory ? "/" : "", path);
  free(directory);
}

void read_settings(void) {
  read_mode();
  open_log();
  read_statistics_path();
}

unsigned long get_local_rank(void) {
  static const char *const names[] = {
      "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
      "MV2_COMM_WORLD_LOCAL_RANK", "PALS_LOCAL_RANKID", "SLURM_LOCALID"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    const char *value = getenv(names[i]);
    if (value)
      return strtoul(value, nullptr, 10);
  }
  return 0;
}

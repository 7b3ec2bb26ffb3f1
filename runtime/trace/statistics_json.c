// Writes the file that POLYLIFT_STATS names.
#include "trace/statistics.h"

#include <inttypes.h>

// Returns the length of the well-formed UTF-8 sequence at `text`, or zero.
static int get_utf8_length(const unsigned char *text) {
  static const uint32_t min_code[] = {0, 0, 0x80, 0x800, 0x10000};
  int length = __builtin_clz(~((uint32_t)*text << 24));
  if (length < 2 || length > 4)
    return length == 0;
  uint32_t code = *text & (0x7fU >> length);
  for (int i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80)
      return 0;
    code = (code << 6) | (text[i] & 0x3f);
  }
  bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= min_code[length] && code <= 0x10ffff && !is_surrogate ? length
                                                                       : 0;
}

static void write_string(FILE *file, const char *key, const char *text) {
  fprintf(file, "\"%s\": \"", key);
  for (const unsigned char *c = (const unsigned char *)text; *c;) {
    int length = get_utf8_length(c);
    if (length == 0)
      fputs("\\ufffd", file);
    else if (*c == '"' || *c == '\\')
      fprintf(file, "\\%c", *c);
    else if (*c < ' ')
      fprintf(file, "\\u%04x", *c);
    else
      fwrite(c, 1, length, file);
    c += length ? length : 1;
  }
  fputc('"', file);
}

static void write_count(FILE *file, const char *key, uint64_t count) {
  fprintf(file, ", \"%s\": %" PRIu64, key, count);
}

// Formats integers, since the program's locale may have a decimal comma.
static void write_seconds(FILE *file, const char *key, double seconds) {
  uint64_t nanoseconds = seconds > 0 ? (uint64_t)(seconds * 1e9) : 0;
  fprintf(file, ", \"%s\": %" PRIu64 ".%09" PRIu64, key,
          nanoseconds / 1000000000, nanoseconds % 1000000000);
}

static void write_totals(FILE *file, const struct totals *totals,
                         const char *kernel_key) {
  write_count(file, "launches", totals->launches);
  write_count(file, "bytes_to_device", totals->bytes_to_device);
  write_count(file, "bytes_to_host", totals->bytes_to_host);
  write_seconds(file, kernel_key, totals->kernel_seconds);
  write_seconds(file, "transfer_seconds", totals->transfer_seconds);
  write_seconds(file, "jit_seconds", totals->jit_seconds);
}

static void write_region(FILE *file, const struct region_statistics *region) {
  write_string(file, "file", region->location.file);
  write_count(file, "line", region->location.line);
  fputs(", ", file);
  write_string(file, "function", region->location.function);
  write_count(file, "device_runs", region->totals.device_runs);
  write_count(file, "cpu_runs", region->totals.cpu_runs);
  write_totals(file, &region->totals, "kernel_seconds");
  fputs(", \"cpu_reasons\": [", file);
  for (const struct event_counter *reason = region->cpu_reasons; reason;
       reason = reason->next) {
    fputc('{', file);
    write_string(file, "reason", reason->message);
    write_count(file, "runs", reason->count);
    fputs(", ", file);
    write_string(file, "tag", reason->tag);
    fputs(reason->next ? "}, " : "}", file);
  }
  fputc(']', file);
}

static void write_write_backs(FILE *file) {
  for (const struct event_counter *cause = statistics.write_backs; cause;
       cause = cause->next) {
    fputs("\n  {", file);
    write_string(file, "cause", cause->message);
    write_count(file, "count", cause->count);
    write_count(file, "bytes", cause->bytes);
    fputs(cause->next ? "}," : "}", file);
  }
}

static void write_timeline(FILE *file) {
  for (size_t i = 0; i < statistics.timeline_count; i++) {
    const struct timeline_entry *entry = &statistics.timeline[i];
    fputs(i ? ",\n  {" : "\n  {", file);
    write_string(file, "kind", entry->kind);
    fprintf(file, ", \"region\": %d", entry->region_index);
    write_seconds(file, "start", entry->start);
    write_seconds(file, "seconds", entry->seconds);
    write_count(file, "bytes", entry->bytes);
    fputc('}', file);
  }
}

void write_statistics_json(FILE *file) {
  fputc('{', file);
  write_string(file, "mode", settings.mode_name);
  write_totals(file, &statistics.totals, "device_seconds");
  write_seconds(file, "startup_seconds", statistics.startup_seconds);
  fputs(",\n \"regions\": [", file);
  for (const struct region_statistics *region = statistics.regions; region;
       region = region->next) {
    fputs("\n  {", file);
    write_region(file, region);
    fputs(region->next ? "}," : "}", file);
  }
  fputs("],\n \"write_backs\": [", file);
  write_write_backs(file);
  fputs("],\n \"timeline\": [", file);
  write_timeline(file);
  fputs("]}\n", file);
}

#include "device/cuda/math_calls.h"

#include "device/cuda/ptx_printer.h"
#include "support/allocation.h"

#include <stdlib.h>

// LLVM encloses a call and its parameters in these lines.
#define SEQUENCE_BEGIN "{ // callseq"
#define SEQUENCE_END "} // callseq"

struct math_return_layout
get_math_return_layout(const struct math_signature *signature) {
  struct math_return_layout layout = {.field_count =
                                          strlen(signature->results) + 1};
  for (size_t i = 0; i < layout.field_count; i++) {
    char type = signature->results[i];
    unsigned bytes = get_type_bits(type ? type : 'i') / 8;
    layout.field_bits[i] = 8 * bytes;
    layout.offsets[i] = round_up(layout.bytes, bytes);
    layout.bytes = layout.offsets[i] + bytes;
    layout.alignment = MAX(layout.alignment, bytes);
  }
  layout.bytes = round_up(layout.bytes, layout.alignment);
  return layout;
}

static void declare_interface(FILE *stream,
                              const struct math_signature *signature) {
  struct math_return_layout layout = get_math_return_layout(signature);
  for (size_t i = 0; signature->arguments[i]; i++)
    fprintf(stream, ".reg .b%u %%" ARGUMENT_PREFIX "%zu;\n",
            get_type_bits(signature->arguments[i]), i);
  for (size_t i = 0; i < layout.field_count; i++)
    fprintf(stream, ".reg .b%u %%" RESULT_PREFIX "%zu;\n", layout.field_bits[i],
            i);
}

static void print_definition(FILE *stream, const struct math_function *function,
                             const char *body) {
  const struct math_signature *signature = function->signature;
  struct math_return_layout layout = get_math_return_layout(signature);
  fprintf(stream,
          ".func (.param .align %u .b8 result[%u]) " POLYLIFT_MATH_PREFIX "%s(",
          layout.alignment, layout.bytes, signature->name);
  for (size_t i = 0; signature->arguments[i]; i++)
    fprintf(stream, "%s.param .b%u argument%zu", i ? "," : "",
            get_type_bits(signature->arguments[i]), i);
  fputs(")\n{\n", stream);
  declare_interface(stream, signature);
  for (size_t i = 0; signature->arguments[i]; i++)
    fprintf(stream, "ld.param.b%u %%" ARGUMENT_PREFIX "%zu,[argument%zu];\n",
            get_type_bits(signature->arguments[i]), i, i);
  fputs(body, stream);
  for (size_t i = 0; i < layout.field_count; i++)
    fprintf(stream, "st.param.b%u [result+%u],%%" RESULT_PREFIX "%zu;\n",
            layout.field_bits[i], layout.offsets[i], i);
  // With a separate return, the JIT still reconverges a warp at the joins that
  // a bail-out bypasses.
  if (function->may_bail_out) {
    fputs("ret;\n" BAIL_OUT_LABEL ":\nst.global.u32 [" BAIL_OUT_FLAG_NAME
          "],1;\n",
          stream);
    for (size_t i = 0; i < layout.field_count; i++)
      fprintf(stream, "st.param.b%u [result+%u],%d;\n", layout.field_bits[i],
              layout.offsets[i],
              i + 1 == layout.field_count ? POLYLIFT_MATH_BAIL_OUT : 0);
  }
  fputs("ret;\n}", stream);
}

// Prints the inlined equivalent of one `line` of a call sequence. Returns false
// if the line is not recognised.
static bool inline_line(FILE *stream, const struct math_signature *signature,
                        const char *body, const char *line) {
  if (strncmp(line, "call", 4) == 0)
    return strchr(line, ';') && fputs(body, stream) >= 0;
  if (strncmp(line, ".param", 6) == 0)
    return true;
  if (!strstr(line, "param") && !strstr(line, "retval"))
    return fprintf(stream, "%s\n", line) > 0;
  char width[3], number[3] = "0", operand[32];
  if (sscanf(line, "st.param.b%2[0-9] [param%1[0-9]], %31[^;]", width, number,
             operand) == 3) {
    size_t index = number[0] - '0';
    fprintf(stream, "mov.b%s %%" ARGUMENT_PREFIX "%zu,%s;\n", width, index,
            operand);
    return index < strlen(signature->arguments) &&
           get_type_bits(signature->arguments[index]) ==
               strtoul(width, nullptr, 10);
  }
  if (!strstr(line, "[retval0") ||
      sscanf(line, "ld.param.b%2[0-9] %31[^,], [retval0+%2[0-9]]", width,
             operand, number) < 2)
    return false;
  struct math_return_layout layout = get_math_return_layout(signature);
  for (size_t i = 0; i < layout.field_count; i++)
    if (layout.offsets[i] == strtoul(number, nullptr, 10) &&
        layout.field_bits[i] == strtoul(width, nullptr, 10))
      return fprintf(stream, "mov.b%s %s,%%" RESULT_PREFIX "%zu;\n", width,
                     operand, i) > 0;
  return false;
}

// Returns the inlined equivalent of the lines from `begin` to `end`, or null.
static char *inline_sequence(const struct math_signature *signature,
                             const char *body, const char *begin,
                             const char *end) {
  char *text, *lines = format_string("%.*s", (int)(end - begin), begin);
  size_t bytes;
  FILE *stream = open_text_stream(&text, &bytes);
  declare_interface(stream, signature);
  bool is_recognised = true;
  for (char *rest = lines, *line;
       is_recognised && (line = strsep(&rest, "\n"));)
    is_recognised =
        inline_line(stream, signature, body, line + strspn(line, " \t"));
  close_text_stream(stream);
  free(lines);
  if (is_recognised)
    return text;
  free(text);
  return nullptr;
}

// Returns the first mention of `name` in `ptx` as a whole identifier, or null.
static const char *find_identifier(const char *ptx, const char *name) {
  size_t length = strlen(name);
  while ((ptx = strstr(ptx, name)) && !strchr(" \t\n,;(", ptx[length]))
    ptx += length;
  return ptx;
}

// Returns the second line of the call sequence of the only call, or null.
static const char *find_only_call(const struct math_signature *signature,
                                  const char *ptx) {
  char *name = format_string(POLYLIFT_MATH_PREFIX "%s", signature->name);
  const char *call = find_identifier(ptx, name);
  if (call && find_identifier(call + 1, name))
    call = nullptr;
  free(name);
  const char *brace = call ? memrchr(ptx, '{', call - ptx) : nullptr;
  return brace && strncmp(brace, SEQUENCE_BEGIN, strlen(SEQUENCE_BEGIN)) == 0
             ? strchrnul(brace, '\n')
             : nullptr;
}

void print_math_callers(FILE *stream, const struct math_function *function,
                        const char *body, const char *ptx) {
  const struct math_signature *signature = function->signature;
  const char *begin =
      !function->may_bail_out ? find_only_call(signature, ptx) : nullptr;
  const char *end = begin ? strstr(begin, SEQUENCE_END) : nullptr;
  char *inlined = end ? inline_sequence(signature, body, begin, end) : nullptr;
  if (inlined) {
    fprintf(stream, "%.*s\n%s%s", (int)(begin - ptx), ptx, inlined, end);
  } else {
    print_definition(stream, function, body);
    fputs(ptx, stream);
  }
  free(inlined);
}

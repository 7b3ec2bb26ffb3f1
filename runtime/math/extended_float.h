// x87 arithmetic with 64-bit significands, built from integer operations and
// rounded to nearest. Infinities, NaNs, subnormal `double` values and results
// out of range bail out.
#ifndef POLYLIFT_RUNTIME_MATH_EXTENDED_FLOAT_H
#define POLYLIFT_RUNTIME_MATH_EXTENDED_FLOAT_H

#include "math/machine.h"

struct extended_float add_extended(struct machine *machine,
                                   struct extended_float a,
                                   struct extended_float b);
struct extended_float multiply_extended(struct machine *machine,
                                        struct extended_float a,
                                        struct extended_float b);
struct extended_float divide_extended(struct machine *machine,
                                      struct extended_float a,
                                      struct extended_float b);

struct extended_float convert_from_double(struct machine *machine, ir_id value);
ir_id convert_to_double(struct machine *machine, struct extended_float value);

#endif

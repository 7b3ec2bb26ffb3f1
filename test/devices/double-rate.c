// The cost model's FP64 rate follows a loop's arithmetic, not its arrays'
// types. The flags are the 14th field, and POLYLIFT_USES_DOUBLE is 128.
// RUN: %ir "%s" | %opt -passes=polylift -S | grep '^@polylift.region' \
// RUN:   | sed -E 's/.* \{ ptr null(, ptr [^,]+)+, i32 0, i32 ([0-9]+),.*/\2/' \
// RUN:   | awk '{ print int($1 / 128) %% 2 }' | FileCheck %s

// CHECK: 0
void copy_doubles(int count, double *to, const double *from) {
  for (int i = 0; i < count; i++)
    to[i] = from[count - i];
}

// CHECK-NEXT: 0
void scale_floats(int count, float *values) {
  for (int i = 0; i < count; i++)
    values[i] *= 0.1f;
}

// CHECK-NEXT: 1
void scale_floats_in_double(int count, float *values) {
  for (int i = 0; i < count; i++)
    values[i] *= 0.1;
}

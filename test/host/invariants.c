// The loads and divisions that the guard hoists must be safe even if the loop
// would not have executed them.
//
// RUN: %ir "%s" | %opt -passes=polylift -S | FileCheck %s

// CHECK-LABEL: define {{.*}} @read_if_any(
// CHECK-NOT:     @polylift_probe_address_abi_v2
// CHECK:         %[[SAFE:.*]] = select i1 %{{.*}}, ptr %value, ptr @
// CHECK:         load double, ptr %[[SAFE]]
// CHECK:         call i32 @polylift.offload
void read_if_any(int n, double *a, const double *value) {
  for (int i = 0; i < n; i++)
    a[i] = *value;
}

// CHECK-LABEL: define {{.*}} @read_if_negative(
// CHECK:         %[[SAFE:.*]] = call ptr @polylift_probe_address_abi_v2(ptr %value, i64 8)
// CHECK:         load double, ptr %[[SAFE]]
// CHECK:         call i32 @polylift.offload
void read_if_negative(int n, double *a, const double *value) {
  for (int i = 0; i < n; i++)
    if (a[i] < 0)
      a[i] = *value;
}

// CHECK-LABEL: define {{.*}} @divide_if_negative(
// CHECK:         %[[SAFE:.*]] = select i1 %{{.*}}, i32 1, i32 %
// CHECK:         sdiv i32 %{{.*}}, %[[SAFE]]
// CHECK:         call i32 @polylift.offload
void divide_if_negative(int n, int *a, int x, int y) {
  for (int i = 0; i < n; i++)
    if (a[i] < 0)
      a[i] = x / y;
}

// Live-outs are returned in scalar slots, and row pointers have an inspector.
//
// RUN: %ir "%s" | %opt -passes=polylift -S -o %t.ll
// RUN: FileCheck %s < %t.ll
// RUN: FileCheck %s --check-prefix=INSPECTOR < %t.ll

// CHECK-LABEL: define {{.*}} @gathered_sum(
// CHECK:         call i32 @polylift.offload{{.*}}(ptr %[[SLOTS:[0-9]+]],
// CHECK:         %[[SLOT:.*]] = getelementptr {{.*}} ptr %[[SLOTS]], i64 0
// CHECK:         %[[BITS:.*]] = load i64, ptr %[[SLOT]]
// CHECK:         %[[DEVICE:.*]] = bitcast i64 %[[BITS]] to double
// CHECK:         %[[SUM:.*]] = phi double {{.*}}%[[DEVICE]],
// CHECK:         ret double %[[SUM]]
// CHECK:       define internal i32 @polylift.offload
// CHECK:         call void @polylift_launch_grid_abi_v2
// CHECK:         call void @polylift_sum_terms_abi_v2

// The inspector loads the indices, but not the gathered elements.
// INSPECTOR:     define internal i32 @polylift.inspect
// INSPECTOR-NOT:   load double
// INSPECTOR-DAG:   load i32
// INSPECTOR-DAG:   call void @polylift_record_range_abi_v2
// INSPECTOR-NOT:   load double
// INSPECTOR:     {{^}}}
double gathered_sum(int n, double *const *x, const int *index) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[index[i]][0];
  return sum;
}

// A sequential loop runs on the host around its launches, within one region, so
// that the data stays on the device.
//
// RUN: %ir "%s" | %opt -passes=polylift -polylift-disable=persistence -S \
// RUN:   | FileCheck %s
// RUN: %cc -O2 -mllvm -polylift-disable=persistence "%s" -o %t
// RUN: %gpu POLYLIFT_OFFLOAD=always POLYLIFT_STATS=%t.json %t
// RUN: %stats %t.json 'launches == 99 and bytes_to_device <= 100 * 100 * 8'

// CHECK-LABEL: define internal i32 @polylift.offload
// CHECK:         call i32 @polylift_begin_invocation_abi_v2
// CHECK:         %[[STEP:.*]] = phi i64
// CHECK:         icmp slt i64 %[[STEP]],
// CHECK-NOT:     call {{.*}}@polylift_{{begin|end|flush}}
// CHECK:         call void @polylift_launch_grid_abi_v2
// CHECK:         add nsw i64 %[[STEP]], 1
// CHECK:         br label %{{.*}}, !llvm.loop
// CHECK:         call i32 @polylift_end_invocation_abi_v2
void row_by_row(int n, double a[][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n - 1; j++)
      a[i][j] = a[i - 1][j - 1] + a[i - 1][j + 1];
}

int main(void) {
  static double a[100][100] = {{[50] = 1}};
  row_by_row(100, a);
  return a[4][50] != 6;
}

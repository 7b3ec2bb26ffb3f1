// RUN: %cc -O0 -Rpass-missed=polylift -S -emit-llvm "%s" -o %t.ll 2>&1 \
// RUN:   | FileCheck %s
// RUN: not grep polylift_begin_invocation %t.ll
// RUN: %opt -passes=polylift -disable-output -pass-remarks-missed=polylift \
// RUN:   %t.ll 2>&1 | FileCheck %s --check-prefix=OPT

void clear(int n, double *a) {
  // CHECK: unoptimised.c:[[@LINE+3]]:3: remark: loop stays on the CPU:
  // CHECK-SAME: offloading needs optimisation; compile with -O1 or higher
  // OPT: unoptimised.c:[[@LINE+1]]:3: {{.*}} its function is not optimised
  for (int i = 0; i < n; i++)
    a[i] = 0;
}

// A missed remark has its reason's tag, in its text and as its name.
//
// RUN: %cc -O2 -c "%s" -o %t.o -Rpass-missed=polylift \
// RUN:   -foptimization-record-file=%t.yaml \
// RUN:   -foptimization-record-passes=polylift 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=RECORD < %t.yaml
//
// The manual lists every tag.
// RUN: sed -n 's/^REJECT_REASON(\(.*\))/`\1`/p' \
// RUN:   %root/lib/Support/RejectReasons.def > %t.tags
// RUN: grep -q EarlyExit %t.tags
// RUN: xargs -a %t.tags -I{} grep -q {} %root/docs/reasons.md

// CHECK: remark: loop stays on the CPU: {{.*}} [BlockingDependence]
// RECORD: Name: BlockingDependence
void smooth_values(int count, double *values) {
  for (int i = 1; i < count; i++)
    values[i] += values[i - 1] / 2;
}

// CHECK: remark: loop stays on the CPU: {{.*}} [IndirectCall]
// RECORD: Name: IndirectCall
void apply_function(int count, double *values, double (*function)(double)) {
  for (int i = 0; i < count; i++)
    values[i] = function(values[i]);
}

// CHECK: remark: loop stays on the CPU: {{.*}} [UnsupportedType]
// RECORD: Name: UnsupportedType
void scale_values(int count, long double *values) {
  for (int i = 0; i < count; i++)
    values[i] *= 3;
}

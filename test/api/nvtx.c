// RUN: %clang -shared -fPIC %S/Inputs/profiler.c -o %t.so
// RUN: %cc -O2 %s -o %t
// RUN: %sim POLYLIFT_OFFLOAD=always NVTX_INJECTION64_PATH=%t.so %t \
// RUN:   | FileCheck %s
int squares[1000];

int main(void) {
  // CHECK: push main ({{.*}}nvtx.c:[[#@LINE+2]])
  // CHECK-NEXT: pop
  for (int i = 0; i < 1000; i++)
    squares[i] = i * i;
}

; A function that reads a clock, or uses a C++ stream or MPI, is cloned from the
; full budget. Any other function of the same size exceeds its eighth.
; RUN: %opt -passes=polylift-residency -polylift-twin-allowance=8 -S %s \
; RUN:   | FileCheck %s --implicit-check-not='define internal'
target triple = "x86_64-unknown-linux-gnu"

; CHECK: define internal void @read_clock.instrumented(
define void @read_clock(ptr %result) {
  call i64 @time(ptr %result)
  ret void
}

; CHECK: define internal void @flush_stream.instrumented(
define void @flush_stream(ptr %stream) {
  call ptr @_ZNSo5flushEv(ptr %stream)
  ret void
}

; CHECK: define internal void @wait_for_request.instrumented(
define void @wait_for_request(ptr %request) {
  call i32 @MPI_Wait(ptr %request, ptr null)
  ret void
}

define void @measure_string(ptr %string) {
  call i64 @strlen(ptr %string)
  ret void
}

declare i64 @time(ptr)
declare ptr @_ZNSo5flushEv(ptr)
declare i32 @MPI_Wait(ptr, ptr)
declare i64 @strlen(ptr)

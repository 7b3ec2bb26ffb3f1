; A doubly parallel loop, end to end: the embedded PTX, a guard with one
; comparison and one call, and the unchanged fallback loop.
;
; RUN: %opt -passes=polylift -S "%s" -o %t.ll
; RUN: FileCheck %s < %t.ll
;
; Running the pass again, as link-time optimisation may, adds nothing.
; RUN: %opt -passes=polylift -S %t.ll | grep 'call i32 @polylift_begin_invocation_abi_v2' | count 1

; CHECK: constant {{.*}}.target sm_75{{.*}}.entry scale_
; CHECK: @[[REGION:polylift.region[.0-9]*]] = private global

; CHECK-LABEL: define void @scale(
; CHECK-NOT:     call {{.*}}@polylift
; CHECK:         load i32, ptr {{.*}}@polylift_min_work_threshold_abi_v2
; CHECK:         %[[RESULT:.*]] = call i32 @[[OFFLOAD:polylift.offload[.0-9]*]]({{.*}}ptr %a
; CHECK:         %[[DONE:.*]] = icmp eq i32 %[[RESULT]], 1
; CHECK:         br i1 %[[DONE]], label %{{.*}}, label %[[CPU:.*]]
; CHECK:       {{^}}[[CPU]]:
; CHECK:         br label %rows
; CHECK:         %new = fmul double %old, 2.0
; CHECK:         store double %new, ptr %element
; CHECK:         call void @polylift_end_cpu_loop_abi_v2(ptr @[[REGION]],
; CHECK:         ret void

; CHECK:       define internal i32 @[[OFFLOAD]](
; CHECK:         call void @polylift_record_guard_failure_abi_v2(ptr @[[REGION]],
; CHECK:         call i32 @polylift_begin_invocation_abi_v2(ptr @[[REGION]], ptr %[[STATE:[0-9a-z.]+]])
; CHECK:         call void @polylift_launch_grid_abi_v2(ptr %[[STATE]], i32 0,
; CHECK-NOT:     call void @polylift_launch_grid_abi_v2
; CHECK:         %[[OUTCOME:.*]] = call i32 @polylift_end_invocation_abi_v2(ptr %[[STATE]])
; CHECK:         call void @polylift_flush_abi_v2()
; CHECK:         ret i32 %[[OUTCOME]]

target triple = "x86_64-unknown-linux-gnu"

; for (i = 0; i < n; i++)
;   for (j = 0; j < n; j++)
;     a[i * n + j] *= 2;
define void @scale(i64 %n, ptr %a) {
entry:
  br label %rows

rows:
  %i = phi i64 [ 0, %entry ], [ %i.next, %row.done ]
  %more.rows = icmp slt i64 %i, %n
  br i1 %more.rows, label %columns, label %done

columns:
  %j = phi i64 [ 0, %rows ], [ %j.next, %body ]
  %more.columns = icmp slt i64 %j, %n
  br i1 %more.columns, label %body, label %row.done

body:
  %row = mul nsw i64 %i, %n
  %index = add nsw i64 %row, %j
  %element = getelementptr inbounds double, ptr %a, i64 %index
  %old = load double, ptr %element, align 8
  %new = fmul double %old, 2.0
  store double %new, ptr %element, align 8
  %j.next = add nsw i64 %j, 1
  br label %columns

row.done:
  %i.next = add nsw i64 %i, 1
  br label %rows

done:
  ret void
}

; The barrier for all threads of a cooperative launch. The plugin inlines it into
; persistent kernels, and the build links it into the runtime's sum kernels.
;
; %state is a 32-bit word whose low 31 bits are zero between barriers. The blocks
; add 2^31 to it in total, so the last to arrive flips its sign, and it never
; needs to be reset.
;
; %is_low_latency is a constant, for kernels that do little between barriers. It
; lets a single block skip the protocol, and polls with acquire loads in place
; of a second fence. With that skip, the sum kernels take up to twice as long.
target triple = "nvptx64-nvidia-cuda"

define void @polylift_grid_barrier(ptr %state, i1 zeroext %is_low_latency) convergent nounwind {
entry:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %blocks = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %has_other_blocks = icmp sgt i32 %blocks, 1
  %must_arrive = select i1 %is_low_latency, i1 %has_other_blocks, i1 true
  br i1 %must_arrive, label %select_thread, label %exit

select_thread:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %is_first_thread = icmp eq i32 %thread, 0
  br i1 %is_first_thread, label %arrive, label %release

arrive:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %is_first_block = icmp eq i32 %block, 0
  %remainder = sub i32 u0x80000001, %blocks
  %increment = select i1 %is_first_block, i32 %remainder, i32 1
  fence syncscope("device") acq_rel
  %before = atomicrmw add ptr %state, i32 %increment syncscope("device") monotonic, align 4
  br i1 %is_low_latency, label %spin, label %relaxed_spin

relaxed_spin:
  %polled = load atomic i32, ptr %state syncscope("device") monotonic, align 4
  %polled_bits = xor i32 %before, %polled
  %is_complete = icmp slt i32 %polled_bits, 0
  br i1 %is_complete, label %acquire, label %relaxed_spin

acquire:
  fence syncscope("device") acq_rel
  br label %release

spin:
  %current = load atomic i32, ptr %state syncscope("device") acquire, align 4
  %changed_bits = xor i32 %before, %current
  %has_flipped = icmp slt i32 %changed_bits, 0
  br i1 %has_flipped, label %release, label %spin

release:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %exit

exit:
  ret void
}

#include "CodeGen/Host/Launcher.h"
#include "CodeGen/Kernel/KernelMapping.h"
#include "CodeGen/Layout.h"
#include "Schedule/Strategy.h"

using namespace llvm;

namespace polylift {

Launcher::Launcher(HostBuilder &B, const Plan &P, const DeviceCode &Device,
                   const Numbering &Numbers, Value *Invocation, Value *Layouts)
    : B(B), P(P), Device(Device), Numbers(Numbers), Invocation(Invocation),
      Layouts(Layouts), Slots(B.allocateBytes(8 * Device.Slots.size())) {}

Int Launcher::loadInvocationField(size_t Offset) {
  return B.wrap(
      B.CreateLoad(B.getInt64Ty(), B.getFieldAddress(Invocation, Offset)));
}

Int Launcher::loadLayoutField(const Array &A, size_t Offset) {
  return B.wrap(B.CreateLoad(
      B.getInt64Ty(),
      B.getFieldAddress(
          Layouts, Numbers.getIndex(&A) * sizeof(polylift_layout) + Offset)));
}

void Launcher::allocateScratch(const void *Key, Int IsNeeded, Int Bytes) {
  Scratch[Key] =
      callRuntime(B, runtime::polylift_allocate_scratch,
                  {Invocation, IsNeeded.select(Bytes, B.getLiteral(0)).max(8)});
}

void Launcher::reallocateScratch(const ParallelReduction &Red, StringRef Name,
                                 Int Count, int64_t ElementBytes) {
  setParameter(Name, Count);
  allocateScratch(&Red, B.wrap(B.getTrue()), Count * ElementBytes);
  const auto Field =
      find(Device.Slots,
           ParameterSlot{ParameterSlot::SlotKind::ReductionScratch, &Red});
  if (Field != Device.Slots.end())
    B.CreateStore(getScratch(&Red),
                  B.getFieldAddress(Slots, 8 * (Field - Device.Slots.begin())));
}

Int Launcher::getDeviceAddress(const Array &A) {
  if (A.Kind == Array::StorageKind::Temporary)
    return getScratch(&A);
  if (A.Kind == Array::StorageKind::Scalar)
    return loadInvocationField(
               offsetof(polylift_invocation, device_scalar_slots)) +
           8 * int64_t{Numbers.getIndex(&A)};
  return loadLayoutField(A, offsetof(polylift_layout, device_base));
}

Int Launcher::getDeviceAddress(const Array &A,
                               ArrayRef<isl::pw_aff> Subscripts) {
  return B.wrap(B.toBits(
      emitElementAddress(B, B.fromBits(getDeviceAddress(A), B.getPtrTy()), A,
                         P.getStorage(A), B.evaluate(Subscripts))));
}

Value *Launcher::getSlotValue(const ParameterSlot &S) {
  switch (S.Kind) {
  case ParameterSlot::SlotKind::Parameter:
    return B.getParameter(S.Name);
  case ParameterSlot::SlotKind::Input:
    return B.toBits(B.MaterializeInvariant(
        const_cast<Value *>(static_cast<const Value *>(S.Key))));
  case ParameterSlot::SlotKind::Address:
    return getDeviceAddress(*static_cast<const Array *>(S.Key));
  case ParameterSlot::SlotKind::ReductionScratch:
    return getScratch(S.Key);
  case ParameterSlot::SlotKind::LaunchConstant:
    return B.getInt64(0);
  case ParameterSlot::SlotKind::Status:
    return loadInvocationField(offsetof(polylift_invocation, device_status));
  case ParameterSlot::SlotKind::Windows:
    return loadInvocationField(offsetof(polylift_invocation, device_windows));
  case ParameterSlot::SlotKind::InvocationField:
    return loadInvocationField(S.Offset);
  case ParameterSlot::SlotKind::LayoutField:
    return loadLayoutField(*static_cast<const Array *>(S.Key), S.Offset);
  }
  llvm_unreachable("unknown slot");
}

void Launcher::emitLaunch(const KernelVariant &Variant, Int Blocks,
                          unsigned Flags) {
  for (auto [Index, S] : enumerate(Device.Slots))
    if (Value *Computed = S.Kind == ParameterSlot::SlotKind::LaunchConstant
                              ? B.LaunchConstants.lookup(S.Name)
                              : nullptr)
      B.CreateStore(Computed, B.getFieldAddress(Slots, 8 * Index));
  B.LaunchConstants.clear();
  if (MaxBlockCount)
    Blocks = Blocks.min(B.wrap(MaxBlockCount));
  if (LaunchCount) {
    Int Number = B.wrap(B.CreateLoad(B.getInt64Ty(), LaunchCount)) + 1;
    B.CreateStore(Number, LaunchCount);
  }
  callRuntime(B, runtime::polylift_launch_grid,
              {Invocation, B.getInt32(Variant.KernelIndex), Blocks,
               B.getInt32(Variant.Mapping->Threads),
               B.getInt32(Variant.Mapping->SharedBytes), B.getInt32(Flags),
               Slots});
}

/// Returns null if no kernel uses the parameter `Name`.
Value *Launcher::findParameterSlot(StringRef Name) {
  const auto Field =
      find(Device.Slots, ParameterSlot{ParameterSlot::SlotKind::Parameter,
                                       nullptr, Name.str()});
  return Field == Device.Slots.end()
             ? nullptr
             : B.getFieldAddress(Slots, 8 * (Field - Device.Slots.begin()));
}

void Launcher::setParameter(StringRef Name, Int Value) {
  B.defineParameter(Name, Value);
  if (llvm::Value *Slot = findParameterSlot(Name))
    B.CreateStore(Value, Slot);
}

void Launcher::emitHostLoop(const LaunchSite &Site, Int Stride,
                            function_ref<void(Int)> Body) {
  BasicBlock *Exit = B.addBlock();
  B.emitLoop(B.wrap(Site.Begin), B.wrap(Site.End), Stride, [&](Int Counter) {
    if (B.mayBailOut()) {
      BasicBlock *Continue = B.addBlock();
      B.CreateCondBr(B.CreateIsNotNull(callRuntime(
                         B, runtime::polylift_is_stopped, {Invocation})),
                     Exit, Continue);
      B.SetInsertPoint(Continue);
    }
    setParameter(Site.Node.Counter.name(), Counter);
    Body(Counter);
  });
  B.CreateBr(Exit);
  B.SetInsertPoint(Exit);
}

void Launcher::emitLaunchOr(const KernelVariant &Variant,
                            function_ref<void()> Otherwise) {
  Int Blocks = Variant.Mapping->emitBlockCount(B);
  B.emitIf(Blocks > 0, [&] { emitLaunch(Variant, Blocks, 0); }, Otherwise);
}

void Launcher::emitBatchedLaunches(const KernelVariant &Variant,
                                   const LaunchSite &Site) {
  const KernelMapping &Mapping = *Variant.Mapping;
  Int Blocks = Mapping.emitBlockCount(B), Begin = B.wrap(Site.Begin);
  Int Stride = B.getLiteral(Mapping.StepsPerLaunch);
  Int Stop =
      (Blocks > 0).select(Begin + Mapping.emitLaunchCount(B) * Stride, Begin);
  emitHostLoop({Site.Node, Site.StrategyIndex, Begin, Stop}, Stride,
               [&](Int) { emitLaunch(Variant, Blocks, 0); });
  B.emitIf(Stop < B.wrap(Site.End), [&] {
    emitFallback({Site.Node, Site.StrategyIndex, Stop, Site.End});
  });
}

void Launcher::emitCooperativeLaunches(const KernelVariant &Variant,
                                       const LaunchSite &Site) {
  Int Blocks = Variant.Mapping->emitBlockCount(B);
  auto EmitLaunches = [&] {
    // One launch for all iterations could neither stop after a bail-out nor
    // meet a watchdog's timeout.
    Int Stride =
        B.wrap(callRuntime(B, runtime::polylift_get_step_limit, {Invocation})) *
        Site.Node.Stride;
    emitHostLoop(Site, Stride, [&](Int Counter) {
      setParameter(LoopEndParameter, (Counter + Stride).min(B.wrap(Site.End)));
      emitLaunch(Variant, Blocks, POLYLIFT_COOPERATIVE);
    });
  };
  B.emitIf(Blocks > 0, EmitLaunches, [&] { emitFallback(Site); });
}

void Launcher::emitFallback(LaunchSite Site) {
  if (++Site.StrategyIndex < Site.Node.Strategies.size())
    Site.Node.Strategies[Site.StrategyIndex]->emitLaunches(*this, Site);
}

void Launcher::emitNodes(ArrayRef<PlanNode> Nodes) {
  for (const PlanNode &Node : Nodes) {
    if (Node.Launch) {
      Node.getStrategy().emitLaunches(*this, {Node});
      continue;
    }
    B.emitIf(B.emitSetCondition(Node.Range.params()), [&] {
      Interval Range = getBounds(Node.Range, 0);
      Node.getStrategy().emitLaunches(*this, {Node, 0, B.evaluate(Range.First),
                                              B.evaluate(Range.Last) + 1});
    });
  }
}

void Launcher::emit() {
  B.defineParameter(ProcessorsParameter, loadInvocationField(offsetof(
                                             polylift_invocation, processors)));
  B.defineParameter(LoopEndParameter, B.getLiteral(0));
  B.defineParameter(LaunchNumberParameter, B.getLiteral(0));
  LaunchCount = findParameterSlot(LaunchNumberParameter);
  for (const auto &[Temporary, Allocation] : P.Temporaries)
    if (!Allocation.IsPrivate)
      allocateScratch(Temporary, B.emitSetCondition(Allocation.Context),
                      emitVolume(B, Allocation.Bounds, Temporary->UnitSize));
  forEachNode(P.Body, [&](const PlanNode &Node, EnclosingLoops Loops) {
    for (const Strategy &S : make_pointee_range(Node.Strategies))
      S.emitAllocations(*this, Node, Loops);
    if (!Node.Launch)
      B.defineParameter(Node.Counter, B.getLiteral(0));
  });
  for (auto [Index, S] : enumerate(Device.Slots))
    B.CreateStore(getSlotValue(S), B.getFieldAddress(Slots, 8 * Index));
  emitNodes(P.Body);
}

} // namespace polylift

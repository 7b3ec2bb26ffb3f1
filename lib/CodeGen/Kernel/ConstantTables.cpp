#include "CodeGen/Kernel/ConstantTables.h"
#include "llvm/Analysis/ConstantFolding.h"

using namespace llvm;

namespace polylift {

constexpr Align TableAlignment = Align::Constant<16>();

/// Returns true if `A` is independent of the last thread coordinate, in which a
/// warp's threads differ.
static bool isUniform(const Access &A, const StatementSlice &Slice) {
  if (Slice.ThreadCoords.empty())
    return true;
  for (unsigned Level = 0; Level < Slice.Stmt->getDepth(); ++Level)
    if (involves(Slice.ThreadCoords.back(), Level) &&
        any_of(A.Subscripts, [&](const isl::pw_aff &Subscript) {
          return involves(Subscript, Level);
        }))
      return false;
  return true;
}

static bool isUniform(const Access &A, const Plan &P) {
  bool Uniform = true;
  forEachKernel(P.Body, [&](const Kernel &K, EnclosingLoops) {
    for (const StatementSlice &Slice : K.Slices)
      if (is_contained(make_pointer_range(Slice.Stmt->Accesses), &A))
        Uniform &= isUniform(A, Slice);
  });
  return Uniform;
}

/// Returns null if constant memory is full, or if `Table` holds addresses.
static GlobalVariable *getOrCreateDeviceCopy(const GlobalVariable &Table,
                                             const Array &Target,
                                             KernelBuilder &B) {
  Module &Code = B.getModule();
  unsigned ConstantSpace = B.Target.getAddressSpace(MemorySpace::Constant);
  std::string Name = "table" + std::to_string(Target.Index);
  if (GlobalVariable *Existing = Code.getNamedGlobal(Name))
    return Existing;
  auto GetSize = [](const GlobalVariable &V) {
    return alignTo(V.getDataLayout().getTypeAllocSize(V.getValueType()),
                   TableAlignment);
  };
  uint64_t Needed = GetSize(Table);
  for (const GlobalVariable &Other : Code.globals())
    Needed += Other.getAddressSpace() == ConstantSpace ? GetSize(Other) : 0;
  Constant *Bytes = Needed <= B.Target.getProperties().MaxConstantBytes
                        ? ReadByteArrayFromGlobal(&Table, 0)
                        : nullptr;
  if (!Bytes)
    return nullptr;
  auto *Copy = new GlobalVariable(
      Code, Bytes->getType(), true, GlobalValue::InternalLinkage, Bytes, Name,
      nullptr, GlobalValue::NotThreadLocal, ConstantSpace);
  Copy->setAlignment(TableAlignment);
  // Prevent constant folding: an operand in constant memory is free, but an
  // immediate may need a move.
  Copy->setExternallyInitialized(true);
  return Copy;
}

Value *getConstantMemoryBase(KernelBuilder &B, const Plan &P, const Access &A) {
  const Array &Target = *A.Target;
  if (Target.Kind != Array::StorageKind::Memory || !Target.Base ||
      Target.IsWritten || A.getAlignment() > TableAlignment)
    return nullptr;
  auto *Table = dyn_cast<GlobalVariable>(getUnderlyingObject(Target.Base));
  if (!Table || !Table->isConstant() || !Table->hasDefinitiveInitializer() ||
      Table->isThreadLocal() || !isUniform(A, P))
    return nullptr;
  GlobalVariable *Copy = getOrCreateDeviceCopy(*Table, Target, B);
  if (!Copy)
    return nullptr;
  Value *Start = B.CreateAddrSpaceCast(Copy, B.getPtrTy());
  if (Target.Base == Table)
    return Start;
  return B.CreatePtrAdd(Start, B.CreateSub(B.toBits(B.getInput(Target.Base)),
                                           B.toBits(B.getInput(Table))));
}

} // namespace polylift

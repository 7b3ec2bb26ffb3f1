#include "CodeGen/Kernel/AccessChecker.h"
#include "Model/RuntimeChecks.h"

using namespace llvm;

namespace polylift {

/// The low bits of a miss's tag, which hold the access's size.
constexpr unsigned SizeBits = 8;
/// A record has two fields of this width, and above them a bit for a write.
constexpr unsigned IterationBits = 31;
constexpr uint64_t IterationMask = (uint64_t{1} << IterationBits) - 1;

AccessChecker::AccessChecker(KernelBuilder &B, const Model &M)
    : B(B), M(M), HasMissed(B.createVariable(B.getInt1Ty())),
      MissAddress(B.createVariable(B.getInt64Ty())),
      MissTag(B.createVariable(B.getInt32Ty())) {
  B.CreateStore(B.getFalse(), HasMissed);
  B.CreateStore(B.getInt64(0), MissAddress);
  B.CreateStore(B.getInt32(0), MissTag);
}

bool AccessChecker::addTranslation(CallInst &Translation, const Statement &S,
                                   Value *Iteration) {
  const Access &A = S.Accesses[getAccessIndex(Translation)];
  if (!isCheckedOnDevice(M, S, A))
    return false;
  Sites.push_back({&Translation, &A, Iteration});
  return true;
}

Value *AccessChecker::toPointer(Value *DeviceAddress) {
  return B.getGlobalPointer(DeviceAddress);
}

Value *AccessChecker::getReportAddress(size_t Offset) {
  return B.CreateAdd(
      B.getInvocationField(offsetof(polylift_invocation, device_report)),
      B.getInt64(Offset));
}

AccessChecker::Range AccessChecker::getOnlyRange(const Array &Target) {
  auto Get = [&](size_t Offset) -> Value * {
    return B.getLayoutField(Target, offsetof(polylift_layout, range) + Offset);
  };
  return {Get(offsetof(polylift_range, begin)),
          Get(offsetof(polylift_range, size)),
          Get(offsetof(polylift_range, device_begin)),
          Get(offsetof(polylift_range, device_records))};
}

/// Returns the range that contains `Address`, or the table's empty last one.
AccessChecker::Range AccessChecker::emitRangeSearch(const Array &Target,
                                                    Value *Address) {
  Value *Table = toPointer(
      B.getLayoutField(Target, offsetof(polylift_layout, device_ranges)));
  BasicBlock *Before = B.GetInsertBlock(), *Found = B.addBlock(),
             *Search = B.addBlock();
  B.CreateBr(Search);
  B.SetInsertPoint(Search);
  PHINode *Entry = B.CreatePHI(Table->getType(), 2);
  auto Get = [&](size_t Offset) -> Value * {
    LoadInst *Field = B.CreateAlignedLoad(
        B.getInt64Ty(), B.CreatePtrAdd(Entry, B.getInt64(Offset)), Align(8));
    Field->setMetadata(LLVMContext::MD_invariant_load,
                       MDNode::get(B.getContext(), {}));
    return Field;
  };
  Value *Begin = Get(offsetof(polylift_range, begin)),
        *Size = Get(offsetof(polylift_range, size));
  Entry->addIncoming(Table, Before);
  Entry->addIncoming(B.CreatePtrAdd(Entry, B.getInt64(sizeof(polylift_range))),
                     Search);
  Value *IsInside = B.CreateICmpULT(B.CreateSub(Address, Begin), Size);
  B.CreateCondBr(B.CreateOr(IsInside, B.CreateIsNull(Size)), Found, Search);
  B.SetInsertPoint(Found);
  return {Begin, Size, Get(offsetof(polylift_range, device_begin)),
          Get(offsetof(polylift_range, device_records))};
}

/// Each access ors its iteration, and the complement of that, into the record.
/// The two fields have a bit in common exactly if two iterations have done so,
/// in whatever order.
void AccessChecker::emitRecord(Value *Record, Value *Iteration, bool IsWrite) {
  Int Number = B.wrap(Iteration) & static_cast<int64_t>(IterationMask);
  Int Mark = Number | (B.wrap(B.CreateXor(Number, IterationMask))
                       << int64_t{IterationBits});
  // A counter that does not fit conflicts with itself.
  Mark = Mark | B.wrap(B.CreateSExt(B.CreateICmpNE(Number, Iteration),
                                    B.getInt64Ty()));
  if (IsWrite)
    Mark = Mark | INT64_MIN;
  Int Known = B.wrap(B.CreateAlignedLoad(B.getInt64Ty(), Record, Align(8),
                                         /*isVolatile=*/true));
  B.emitIf(B.CreateICmpNE(Known | Mark, Known), [&] {
    Int All = Mark | B.wrap(B.CreateAtomicRMW(
                         AtomicRMWInst::Or, Record, Mark, Align(8),
                         AtomicOrdering::Monotonic, B.getDeviceScope()));
    Int Common = All & (All >> int64_t{IterationBits}) &
                 static_cast<int64_t>(IterationMask);
    B.emitIf((All < 0) & (Common > 0), [&] {
      B.CreateStore(B.getInt64(1),
                    toPointer(getReportAddress(
                        offsetof(polylift_check_report, has_conflict))),
                    /*isVolatile=*/true);
      B.emitPublishBailOut();
    });
  });
}

void AccessChecker::noteMiss(Value *IsInside, Value *Address, uint32_t Tag) {
  Value *HadMissed = emitHasMissed();
  for (auto [Variable, V] :
       {std::pair(MissAddress, Address), {MissTag, B.getInt32(Tag)}})
    B.CreateStore(
        B.CreateSelect(HadMissed, B.CreateLoad(V->getType(), Variable), V),
        Variable);
  B.CreateStore(B.CreateOr(HadMissed, B.CreateNot(IsInside)), HasMissed);
}

Value *AccessChecker::emitCheck(const Site &Where) {
  const Access &A = *Where.Checked;
  const auto Checked = find_if(M.Footprints, [&](const Footprint &F) {
    return F.Target == A.Target && F.InspectedAccess;
  });
  const DataLayout &Layout = M.BodyModule->getDataLayout();
  uint64_t Bytes = Layout.getTypeStoreSize(A.Type);

  Value *Address =
      B.CreateFreeze(B.toBits(Where.Translation->getArgOperand(1)));
  Range Resident = A.Target->Base ? getOnlyRange(*A.Target)
                                  : emitRangeSearch(*A.Target, Address);
  Value *Offset = B.CreateSub(Address, Resident.Begin);
  Value *Limit = B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Resident.Size,
                                         B.getInt64(Bytes - 1));
  Value *IsAligned =
      B.CreateIsNull(B.CreateAnd(Address, A.getAlignment().value() - 1));
  Value *IsInside = B.CreateAnd(IsAligned, B.CreateICmpULT(Offset, Limit));
  noteMiss(IsInside, Address,
           (Checked - M.Footprints.begin()) << SizeBits | Bytes);

  if (Checked->Flags & POLYLIFT_RECORDED) {
    uint64_t ElementBytes = Layout.getTypeStoreSize(Checked->Type);
    Value *IsRecording = B.CreateIsNotNull(Resident.Records);
    B.emitIf(B.CreateAnd(IsRecording, B.CreateNot(emitHasMissed())), [&] {
      Int First = B.wrap(B.CreateLShr(Offset, Log2_64(ElementBytes)));
      for (int64_t Element : seq<int64_t>(divideCeil(Bytes, ElementBytes)))
        emitRecord(B.CreateGEP(B.getInt64Ty(), toPointer(Resident.Records),
                               {First + Element}),
                   Where.Iteration, A.IsWrite);
    });
  }
  Value *Substitute =
      getReportAddress(A.IsWrite ? offsetof(polylift_check_report, sink)
                                 : offsetof(polylift_check_report, zeros));
  return toPointer(B.CreateSelect(
      IsInside, B.CreateAdd(Resident.DeviceBegin, Offset), Substitute));
}

void AccessChecker::lowerTranslations() {
  for (const Site &Where : Sites) {
    BasicBlock *Before = Where.Translation->getParent(),
               *After = Before->splitBasicBlock(Where.Translation);
    Before->getTerminator()->eraseFromParent();
    B.SetInsertPoint(Before);
    Where.Translation->replaceAllUsesWith(emitCheck(Where));
    B.CreateBr(After);
    Where.Translation->eraseFromParent();
  }
}

Value *AccessChecker::emitHasMissed() {
  return B.CreateLoad(B.getInt1Ty(), HasMissed);
}

/// Most threads skip the atomic operation, for which all would contend.
void AccessChecker::emitAtomicMax(Value *Pointer, Value *V) {
  Value *Known = B.CreateAlignedLoad(B.getInt64Ty(), Pointer, Align(8),
                                     /*isVolatile=*/true);
  B.emitIf(B.CreateICmpUGT(V, Known), [&] {
    B.CreateAtomicRMW(AtomicRMWInst::UMax, Pointer, V, Align(8),
                      AtomicOrdering::Monotonic, B.getDeviceScope());
  });
}

void AccessChecker::emitMissReport() {
  B.emitIf(emitHasMissed(), [&] {
    B.emitPublishBailOut();
    Int Launch = B.getParameter(LaunchNumberParameter);
    Value *FirstLaunch = toPointer(
        getReportAddress(offsetof(polylift_check_report, first_launch)));
    Int First = B.wrap(B.CreateAlignedLoad(B.getInt64Ty(), FirstLaunch,
                                           Align(8), /*isVolatile=*/true));
    B.emitIf(First.equals(0) | First.equals(Launch), [&] {
      B.CreateAlignedStore(Launch, FirstLaunch, Align(8), /*isVolatile=*/true);
      Int Tag = B.wrap(B.CreateLoad(B.getInt32Ty(), MissTag)).castToWidth(64);
      Value *Address = B.CreateLoad(B.getInt64Ty(), MissAddress);
      Int Miss = B.wrap(getReportAddress(sizeof(polylift_check_report))) +
                 (Tag >> int64_t{SizeBits}) * int64_t{sizeof(polylift_miss)};
      emitAtomicMax(toPointer(Miss + int64_t{offsetof(polylift_miss,
                                                      complemented_begin)}),
                    B.CreateNot(Address));
      emitAtomicMax(toPointer(Miss + int64_t{offsetof(polylift_miss, end)}),
                    B.CreateAdd(Address, Tag & ((1 << SizeBits) - 1)));
    });
  });
}

} // namespace polylift

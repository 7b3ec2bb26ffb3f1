// Variables that repeat with a short period: buffers that are swapped or
// rotated after each time step, `current = 1 - current`, `sign = -sign`, or
// `step % 2 ? a : b`. A loop around others is unrolled by the period, so that
// each copy of its body has invariant arrays. Elsewhere the counter selects the
// value.
#include "Frontend/Canonical/TripCount.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace polylift {
namespace {

constexpr unsigned MaxPeriod = 4, MaxUpdateDepth = 4;

/// For each periodic value, what it is in each iteration of a period.
using Phases = MapVector<Instruction *, SmallVector<Value *, MaxPeriod + 1>>;

/// Returns the loop invariant that `V` equals in iteration `Phase`, or null.
Value *foldInPhase(Value *V, const Loop &L, const Phases &Values,
                   unsigned Phase, unsigned Depth = 0) {
  if (L.isLoopInvariant(V))
    return V;
  auto *I = cast<Instruction>(V);
  if (const auto *Found = Values.find(I); Found != Values.end())
    return Found->second[Phase];
  if (Depth == MaxUpdateDepth ||
      !isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst>(I))
    return nullptr;
  SmallVector<Value *, 3> Operands;
  for (Value *Operand : I->operands())
    if (!Operands.emplace_back(
            foldInPhase(Operand, L, Values, Phase, Depth + 1)))
      return nullptr;
  Value *Result =
      simplifyInstructionWithOperands(I, Operands, I->getDataLayout());
  return Result && L.isLoopInvariant(Result) && !isa<UndefValue>(Result)
             ? Result
             : nullptr;
}

/// Returns the header phis of `L` that have their initial values again after
/// `Period` iterations, or nothing if none of them changes.
Phases findPeriodicPhis(const Loop &L, unsigned Period) {
  Phases Values;
  for (PHINode &Phi : L.getHeader()->phis())
    Values[&Phi] = {Phi.getIncomingValueForBlock(L.getLoopPreheader())};
  for (size_t Count = 0; Count != Values.size();) {
    Count = Values.size();
    for (unsigned Phase = 0; Phase < Period; ++Phase)
      for (auto &[Phi, History] : Values) {
        History.resize(Phase + 1);
        History.push_back(foldInPhase(
            cast<PHINode>(Phi)->getIncomingValueForBlock(L.getLoopLatch()), L,
            Values, Phase));
      }
    Values.remove_if([](const auto &Entry) {
      return is_contained(Entry.second, nullptr) ||
             Entry.second.front() != Entry.second.back();
    });
  }
  for (auto &[Phi, History] : Values)
    History.pop_back();
  return all_of(make_second_range(Values),
                [](const auto &History) { return all_equal(History); })
             ? Phases()
             : Values;
}

/// Adds the phis whose update is its own inverse, for any initial value.
void addInvolutions(const Loop &L, Phases &Values) {
  for (PHINode &Phi : L.getHeader()->phis()) {
    Value *Next = Phi.getIncomingValueForBlock(L.getLoopLatch());
    if (Values.contains(&Phi) ||
        !match(Next, m_CombineOr(
                         m_CombineOr(m_Sub(m_ConstantInt(), m_Specific(&Phi)),
                                     m_Xor(m_Specific(&Phi), m_ConstantInt())),
                         m_FNeg(m_Specific(&Phi)))))
      continue;
    Value *Start = Phi.getIncomingValueForBlock(L.getLoopPreheader());
    Instruction *Second = cast<Instruction>(Next)->clone();
    Second->replaceUsesOfWith(&Phi, Start);
    Second->dropPoisonGeneratingFlags();
    Second->insertBefore(L.getLoopPreheader()->getTerminator()->getIterator());
    Values[&Phi] = {Start, Second};
  }
}

/// Returns true if `V` chooses among pointers, or among the elements of a
/// pointer table.
bool selectsPointer(Value *V, unsigned Depth = 0) {
  return Depth <= MaxUpdateDepth && any_of(V->users(), [&](User *U) {
           return isa<SelectInst, LoadInst>(U)
                      ? U->getType()->isPointerTy()
                      : !isa<PHINode>(U) && selectsPointer(U, Depth + 1);
         });
}

/// Adds the remainders of `L`'s induction variables that select a pointer.
void addRemainders(NestRewriter &R, const Loop &L, unsigned Period,
                   Phases &Values) {
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      Value *Dividend = nullptr;
      if (!match(&I, m_IRem(m_Value(Dividend), m_SpecificInt(Period))) &&
          !(isPowerOf2_32(Period) &&
            match(&I, m_And(m_Value(Dividend), m_SpecificInt(Period - 1)))))
        continue;
      const SCEVAddRecExpr *Variable = R.getAffineRecurrence(Dividend, L);
      const auto *Start =
          Variable ? dyn_cast<SCEVConstant>(Variable->getStart()) : nullptr;
      if (Start && Start->getAPInt().isIntN(16) &&
          I.getType()->getIntegerBitWidth() >= 32 &&
          Variable->getOperand(1)->isOne() && selectsPointer(&I))
        for (unsigned Phase = 0; Phase < Period; ++Phase)
          Values[&I].push_back(ConstantInt::get(
              I.getType(),
              (Start->getAPInt().getZExtValue() + Phase) % Period));
    }
}

Value *emitPhaseSelect(ArrayRef<Value *> History, Value *Iteration,
                       Instruction *InsertBefore) {
  IRBuilder<> B(InsertBefore);
  Value *Phase = B.CreateURem(Iteration, B.getInt64(History.size()));
  Value *Result = History.front();
  for (unsigned Index = 1; Index < History.size(); ++Index)
    Result = B.CreateSelect(B.CreateICmpEQ(Phase, B.getInt64(Index)),
                            History[Index], Result);
  return Result;
}

/// Makes each iteration of the normalized `L` run `Period` of the former
/// `Count` iterations.
void unrollByPeriod(Loop &L, PHINode &Counter, Value *Count,
                    const Phases &Values, unsigned Period) {
  BasicBlock *Header = L.getHeader(), *Latch = L.getLoopLatch();
  auto *ExitBranch = cast<BranchInst>(Header->getTerminator());
  BasicBlock *Body = ExitBranch->getSuccessor(0);
  auto CreateBlock = [&] {
    return BasicBlock::Create(Header->getContext(), "", Header->getParent());
  };
  IRBuilder<> B(ExitBranch);
  Value *First = B.CreateNSWMul(&Counter, B.getInt64(Period));
  ExitBranch->setCondition(B.CreateICmpSLT(First, Count));
  MapVector<PHINode *, Value *> Carried;
  for (PHINode &Phi : Header->phis())
    if (&Phi != &Counter && !Values.contains(&Phi))
      Carried[&Phi] = &Phi;

  BasicBlock *Test = CreateBlock();
  ExitBranch->setSuccessor(0, Test);
  for (unsigned Phase = 0; Phase < Period; ++Phase) {
    B.SetInsertPoint(Test);
    ValueToValueMapTy Copies;
    Value *Iteration = B.CreateNSWAdd(First, B.getInt64(Phase));
    Copies[&Counter] = Iteration;
    SmallVector<BasicBlock *, 16> Blocks;
    for (BasicBlock *Block : drop_begin(L.blocks()))
      Copies[Block] = Blocks.emplace_back(
          CloneBasicBlock(Block, Copies, "", Header->getParent()));
    for (auto [Phi, Current] : Carried)
      Copies[Phi] = Current;
    for (const auto &[I, History] : Values)
      Copies[I] = History[Phase];
    BasicBlock *Merge = CreateBlock();
    Copies[Header] = Merge;
    remapInstructionsInBlocks(Blocks, Copies);
    auto *LatchCopy = cast<BasicBlock>(Copies[Latch]);
    LatchCopy->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);

    if (Phase)
      B.CreateCondBr(B.CreateICmpSLT(Iteration, Count),
                     cast<BasicBlock>(Copies[Body]), Merge);
    else
      B.CreateBr(cast<BasicBlock>(Copies[Body]));
    B.SetInsertPoint(Merge);
    for (auto &[Phi, Current] : Carried) {
      PHINode *Merged = B.CreatePHI(Phi->getType(), 2, Phi->getName());
      Value *Next = Phi->getIncomingValueForBlock(Latch);
      Merged->addIncoming(L.isLoopInvariant(Next) ? Next : &*Copies[Next],
                          LatchCopy);
      if (Phase)
        Merged->addIncoming(Current, Test);
      Current = Merged;
    }
    Test = Merge;
  }
  Carried[&Counter] = B.CreateNSWAdd(&Counter, B.getInt64(1));
  for (PHINode &Phi : Header->phis())
    Phi.addIncoming(Carried.contains(&Phi) ? Carried[&Phi] : &Phi, Test);
  B.CreateBr(Header)->copyMetadata(*Latch->getTerminator());
  DeleteDeadBlocks(L.getBlocks().drop_front());
}

bool replacePeriodicValues(NestRewriter &R, Loop &L, Phases &Values,
                           unsigned Period) {
  // A remainder always selects a pointer, so only phis take this path.
  if (L.isInnermost() || none_of(make_first_range(Values), feedsAddress)) {
    PHINode *Counter = R.getCounter(L);
    for (const auto &[I, History] : Values) {
      I->replaceAllUsesWith(emitPhaseSelect(
          History, Counter, &*L.getHeader()->getFirstInsertionPt()));
      I->eraseFromParent();
    }
    return true;
  }
  std::optional<TripCount> Count = TripCount::analyze(R, L);
  if (!Count || !Count->canNormalize() || separatesTileFromPoints(L))
    return false;
  // A product with an invariant operand may be contracted differently.
  Values.remove_if([](const auto &Entry) {
    return !Entry.first->getType()->isIntOrPtrTy();
  });
  const SCEV *Iterations = Count->emit();
  Instruction *Preheader = L.getLoopPreheader()->getTerminator();
  // No induction variable that has a remainder taken wraps.
  R.requireRange(Iterations, 0, INT32_MAX / 2, Preheader);
  Value *Total = R.emit(Iterations, Preheader);
  Count->normalize(Iterations);
  for (PHINode &Result : Count->getExit()->phis())
    if (const auto *Found =
            Values.find(dyn_cast<Instruction>(Result.getIncomingValue(0)));
        Found != Values.end())
      Result.setIncomingValue(0,
                              emitPhaseSelect(Found->second, Total, Preheader));
  unrollByPeriod(L, *R.getCounter(L), Total, Values, Period);
  R.markLoadsSpeculated();
  return true;
}

} // namespace

bool rewritePeriodicValues(NestRewriter &R, Loop &L) {
  for (unsigned Period = 2; Period <= MaxPeriod; ++Period) {
    Phases Values = findPeriodicPhis(L, Period);
    // An induction variable of a few bits is left to `normalize`.
    Values.remove_if([&](const auto &Entry) {
      return R.getAffineRecurrence(Entry.first, L) != nullptr;
    });
    if (Period == 2)
      addInvolutions(L, Values);
    if (!L.isInnermost())
      addRemainders(R, L, Period, Values);
    if (!Values.empty())
      return replacePeriodicValues(R, L, Values, Period);
  }
  return false;
}

} // namespace polylift

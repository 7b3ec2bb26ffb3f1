// The clone's blocks move into a body function that starts with a switch over
// its entry points. The values that are live at an entry are passed as
// arguments. The body has no static allocas: it uses those of its caller.
#include "Residency/Resume.h"
#include "Residency/CallInstrumentation.h"
#include "Residency/HookEmitter.h"
#include "Residency/InstrumentedClone.h"
#include "Residency/OffloadReachability.h"
#include "Support/SourceNames.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/StackLifetime.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace polylift::residency {

/// Each resume point passes all live values, and one outside a loop saves only
/// a single round trip of the data.
constexpr unsigned MaxPointsOutsideLoops = 48;
/// Code size grows with the number of points times the number of live values.
/// After a region without a point, a loop resumes at its header.
constexpr unsigned MaxPointsAfterRegions = 16;
constexpr uint64_t MaxStackGrowthBytes = 256 << 10;

bool canResume(const Function &F) {
  return none_of(instructions(F), IsaPred<VAStartInst>);
}

static bool isStaticAlloca(const Instruction &I) {
  const auto *Variable = dyn_cast<AllocaInst>(&I);
  return Variable && Variable->isStaticAlloca();
}

static void hoistStaticAllocas(Function &F) {
  BasicBlock &Entry = F.getEntryBlock();
  BasicBlock::iterator Start = find_if_not(Entry, isStaticAlloca);
  for (Instruction &I : make_early_inc_range(make_range(Start, Entry.end())))
    if (isStaticAlloca(I))
      I.moveBefore(Start);
}

ResumePoints insertResumePoints(Function &F,
                                const OffloadReachabilityAnalysis &Reachability,
                                FunctionAnalysisManager &Analyses) {
  LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
  ResumePoints Points;
  SmallVector<CallBase *> Regions;
  SmallSetVector<Instruction *, 8> Positions;
  unsigned CountOutsideLoops = 0;
  // The first iteration of a time loop is often peeled, in the source or by
  // LLVM.
  bool DrivesTimeLoop = F.getName() == "main" ||
                        (isLikelyNumerical(F) && any_of(Loops, [&](Loop *L) {
                           return Reachability.mayOffload(*L);
                         }));
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    bool IsRegion =
        Call && Reachability.classifyOperation(I) == OperationKind::Region;
    if (IsRegion && Regions.size() < MaxPointsAfterRegions) {
      Regions.push_back(Call);
      continue;
    }
    if (IsRegion)
      Points.SkippedRegions.push_back(Call);
    else if (!Reachability.mayOffload(I))
      continue;
    Loop *Innermost = Loops.getLoopFor(I.getParent());
    for (Loop *L = Innermost; L; L = L->getParentLoop())
      Positions.insert(&*L->getHeader()->getFirstInsertionPt());
    if (!Innermost && !IsRegion &&
        (DrivesTimeLoop ||
         Reachability.reachesRegion(getDefinedCallee(*Call))) &&
        CountOutsideLoops++ < MaxPointsOutsideLoops)
      Positions.insert(Call);
  }
  if (Regions.empty() && Positions.empty())
    return {};
  hoistStaticAllocas(F);
  for (CallBase *Region : Regions)
    Positions.insert(getInsertionPointAfter(*Region));
  for (Instruction *Position : Positions)
    Points.Blocks.push_back(Position->getParent()->splitBasicBlock(Position));
  return Points;
}

bool exceedsStackGrowthLimit(Function &F) {
  SmallVector<const AllocaInst *> Variables;
  auto GetSize = [&](const AllocaInst *Variable) -> uint64_t {
    return *Variable->getAllocationSize(F.getDataLayout());
  };
  uint64_t Total = 0;
  for (Instruction &I : F.getEntryBlock())
    if (isStaticAlloca(I)) {
      Variables.push_back(cast<AllocaInst>(&I));
      Total += GetSize(Variables.back());
    }
  if (Total <= MaxStackGrowthBytes)
    return false;
  // The original frame holds at least the variables whose lifetimes overlap the
  // largest variable's and each other's.
  StackLifetime Lifetimes(F, Variables, StackLifetime::LivenessType::May);
  Lifetimes.run();
  sort(Variables, [&](auto *A, auto *B) { return GetSize(A) > GetSize(B); });
  SmallVector<const AllocaInst *> Overlapping;
  for (const AllocaInst *Variable : Variables)
    if (all_of(Overlapping, [&](const AllocaInst *Other) {
          return Lifetimes.getLiveRange(Variable).overlaps(
              Lifetimes.getLiveRange(Other));
        })) {
      Overlapping.push_back(Variable);
      Total -= GetSize(Variable);
    }
  return Total > MaxStackGrowthBytes;
}

namespace {

struct Entry {
  BasicBlock *Target;
  /// Maps each value that is live at \c Target to its parameter index.
  MapVector<Value *, unsigned> Live;
};

class BodyBuilder {
public:
  BodyBuilder(Function &Clone, ArrayRef<BasicBlock *> Targets);

  Function *createBody();
  /// Calls the body at entry \p Index. \p MapValue maps a value of the clone to
  /// the caller's equivalent.
  CallInst *emitEntryCall(IRBuilderBase &B, unsigned Index,
                          function_ref<Value *(Value *)> MapValue);

private:
  void findEntriesWhereLive(Value &V, const BasicBlock *DefiningBlock);
  SmallVector<Type *> assignParameters();
  void rewriteUses(Value &V,
                   ArrayRef<std::pair<BasicBlock *, Value *>> IncomingValues);

  Function &Clone;
  Function *Body = nullptr;
  SmallVector<Entry> Entries;
  DenseMap<const BasicBlock *, unsigned> EntryIndices;
};

} // namespace

static bool isStackSave(const Value *V) {
  const auto *Call = dyn_cast<IntrinsicInst>(V);
  return Call && Call->getIntrinsicID() == Intrinsic::stacksave;
}

static BasicBlock *getUseBlock(const Use &U) {
  auto *Phi = dyn_cast<PHINode>(U.getUser());
  return Phi ? Phi->getIncomingBlock(U)
             : cast<Instruction>(U.getUser())->getParent();
}

BodyBuilder::BodyBuilder(Function &Clone, ArrayRef<BasicBlock *> Targets)
    : Clone(Clone) {
  for (Instruction &I : make_early_inc_range(instructions(Clone)))
    if (isa<LifetimeIntrinsic>(I))
      I.eraseFromParent();
  hoistStaticAllocas(Clone);
  BasicBlock &Frame = Clone.getEntryBlock();
  Entries.push_back(
      {Frame.splitBasicBlock(find_if_not(Frame, isStaticAlloca), "start"), {}});
  for (BasicBlock *Target : Targets)
    Entries.push_back({Target, {}});
  for (auto [Index, E] : enumerate(Entries))
    EntryIndices[E.Target] = Index;
  for (Argument &Parameter : Clone.args())
    findEntriesWhereLive(Parameter, &Frame);
  for (Instruction &I : instructions(Clone))
    findEntriesWhereLive(I, I.getParent());
}

void BodyBuilder::findEntriesWhereLive(Value &V,
                                       const BasicBlock *DefiningBlock) {
  SmallVector<const BasicBlock *> Worklist(map_range(V.uses(), getUseBlock));
  SmallPtrSet<const BasicBlock *, 16> Visited = {DefiningBlock};
  while (!Worklist.empty()) {
    const BasicBlock *Block = Worklist.pop_back_val();
    if (!Visited.insert(Block).second)
      continue;
    if (auto Found = EntryIndices.find(Block); Found != EntryIndices.end())
      Entries[Found->second].Live[&V] = 0;
    append_range(Worklist, predecessors(Block));
  }
}

/// The first parameter selects the entry, and all entries share the others. A
/// value that has the same parameter at every entry needs no phi.
SmallVector<Type *> BodyBuilder::assignParameters() {
  SmallVector<Type *> Parameters = {Type::getInt32Ty(Clone.getContext())};
  DenseMap<Value *, unsigned> Previous;
  for (Entry &E : Entries) {
    SmallVector<bool> IsAssigned(Parameters.size() + E.Live.size());
    IsAssigned[0] = true;
    for (auto &[V, ParameterIndex] : E.Live)
      if (!std::exchange(IsAssigned[Previous.lookup(V)], true))
        ParameterIndex = Previous.lookup(V);
    for (auto &[V, ParameterIndex] : E.Live) {
      if (ParameterIndex || isStackSave(V))
        continue;
      while (ParameterIndex < Parameters.size() &&
             (IsAssigned[ParameterIndex] ||
              Parameters[ParameterIndex] != V->getType()))
        ++ParameterIndex;
      if (ParameterIndex == Parameters.size())
        Parameters.push_back(V->getType());
      IsAssigned[ParameterIndex] = true;
      Previous[V] = ParameterIndex;
    }
  }
  return Parameters;
}

void BodyBuilder::rewriteUses(
    Value &V, ArrayRef<std::pair<BasicBlock *, Value *>> IncomingValues) {
  auto *Definition = dyn_cast<Instruction>(&V);
  BasicBlock *DefiningBlock = Definition ? Definition->getParent() : nullptr;
  bool IsDefinedInBody = DefiningBlock && DefiningBlock->getParent() == Body;
  if (!IsDefinedInBody && all_equal(make_second_range(IncomingValues)))
    return V.replaceAllUsesWith(IncomingValues.front().second);
  SSAUpdater Updater;
  Updater.Initialize(V.getType(), V.getName());
  if (IsDefinedInBody)
    Updater.AddAvailableValue(DefiningBlock, &V);
  for (auto [Stub, IncomingValue] : IncomingValues)
    Updater.AddAvailableValue(Stub, IncomingValue);
  for (Use *U : to_vector(make_pointer_range(V.uses())))
    if (getUseBlock(*U) != DefiningBlock)
      Updater.RewriteUse(*U);
}

Function *BodyBuilder::createBody() {
  LLVMContext &Context = Clone.getContext();
  Body = Function::Create(
      FunctionType::get(Clone.getReturnType(), assignParameters(), false),
      GlobalValue::InternalLinkage, Clone.getName() + ".body",
      Clone.getParent());
  Body->copyAttributesFrom(&Clone);
  Body->setAttributes(
      AttributeList::get(Context, Clone.getAttributes().getFnAttrs(), {}, {})
          .removeFnAttribute(Context, Attribute::AllocSize)
          .removeFnAttribute(Context, Attribute::AllocKind)
          .removeFnAttribute(Context, Attribute::AlwaysInline)
          .addFnAttribute(Context, Attribute::NoInline));
  Body->setCallingConv(CallingConv::C);
  Body->setComdat(Clone.getComdat());
  Body->copyMetadata(&Clone, 0);
  Clone.setSubprogram(nullptr);

  IRBuilder<> B(BasicBlock::Create(Context, "dispatch", Body));
  Body->splice(Body->end(), &Clone, std::next(Clone.begin()), Clone.end());
  Clone.getEntryBlock().getTerminator()->eraseFromParent();
  for (Instruction &Variable : Clone.getEntryBlock())
    Variable.setDebugLoc({});

  SwitchInst *Dispatch = nullptr;
  MapVector<Value *, SmallVector<std::pair<BasicBlock *, Value *>>>
      IncomingValues;
  for (auto [Index, E] : enumerate(Entries)) {
    BasicBlock *Stub = BasicBlock::Create(Context, "entry", Body, E.Target);
    if (Index == 0)
      Dispatch = B.CreateSwitch(Body->getArg(0), Stub);
    else
      Dispatch->addCase(B.getInt32(Index), Stub);
    B.SetInsertPoint(Stub);
    // The caller's dynamic allocas are above this frame, and stay allocated
    // until the caller returns.
    for (auto [V, ParameterIndex] : E.Live)
      IncomingValues[V].emplace_back(
          Stub, isStackSave(V) ? static_cast<Value *>(B.CreateStackSave())
                               : Body->getArg(ParameterIndex));
    B.CreateBr(E.Target);
  }
  for (auto &[V, Incoming] : IncomingValues)
    rewriteUses(*V, Incoming);
  return Body;
}

CallInst *BodyBuilder::emitEntryCall(IRBuilderBase &B, unsigned Index,
                                     function_ref<Value *(Value *)> MapValue) {
  SmallVector<Value *> Arguments;
  for (Argument &Parameter : Body->args())
    Arguments.push_back(PoisonValue::get(Parameter.getType()));
  Arguments[0] = B.getInt32(Index);
  for (auto [V, ParameterIndex] : Entries[Index].Live)
    if (!isStackSave(V))
      Arguments[ParameterIndex] = MapValue(V);
  return B.CreateCall(Body, Arguments);
}

static void emitReturn(IRBuilderBase &B, CallInst *Call) {
  B.CreateRet(Call->getType()->isVoidTy() ? nullptr : Call);
}

Function *makeResumable(Function &Original, Function &Clone,
                        ArrayRef<BasicBlock *> Points,
                        ValueToValueMapTy &ValueMap, HookEmitter &Runtime) {
  DenseMap<Value *, Value *> Originals;
  for (Argument &Parameter : Original.args())
    Originals[ValueMap[&Parameter]] = &Parameter;
  for (Instruction &I : instructions(Original))
    Originals[ValueMap[&I]] = &I;
  SmallVector<BasicBlock *> Targets;
  for (BasicBlock *Point : Points)
    Targets.push_back(cast<BasicBlock>(ValueMap[Point]));

  BodyBuilder Builder(Clone, Targets);
  Function *Body = Builder.createBody();
  IRBuilder<> B(&Clone.getEntryBlock());
  emitReturn(B, Builder.emitEntryCall(B, 0, [](Value *V) { return V; }));

  Original.setAttributes(
      dropMemoryAttributes(Original.getContext(), Original.getAttributes()));
  for (auto [Index, Point] : enumerate(Points)) {
    Instruction *EnabledEnd = Runtime.branchIfInstrumentationEnabled(
        Point->getSinglePredecessor()->getTerminator());
    B.SetInsertPoint(EnabledEnd);
    if (DISubprogram *Scope = Original.getSubprogram())
      B.SetCurrentDebugLocation(
          DILocation::get(Original.getContext(), 0, 0, Scope));
    CallInst *BodyCall = Builder.emitEntryCall(
        B, Index + 1, [&](Value *V) { return Originals.at(V); });
    Runtime.emitWriteBackAll(B, "return from " +
                                    getSourceName(Original.getName()));
    emitReturn(B, BodyCall);
    EnabledEnd->eraseFromParent();
  }
  return Body;
}

} // namespace polylift::residency

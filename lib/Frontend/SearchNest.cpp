#include "Frontend/SearchNest.h"
#include "Model/ControlFlow.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace polylift {

constexpr StringLiteral HistoryMetadata = "polylift.expected_trip_count";
constexpr unsigned MaxEarlyExits = 8;
/// Shorter searches leave the history at zero, and so never store to it.
constexpr uint64_t MinRecordedTripCount = 256;

Value *getExpectedTripCount(const Loop &Nest) {
  for (PHINode &Phi : Nest.getHeader()->phis())
    for (Value *Incoming : Phi.incoming_values())
      if (auto *Load = dyn_cast<LoadInst>(Incoming);
          Load && Load->getMetadata(HistoryMetadata))
        return Load;
  return nullptr;
}

/// Returns the instructions by which `Phi` advances, last first, if they add
/// only invariants.
static SmallVector<Instruction *, 2> getIncrements(PHINode &Phi, Value *Next,
                                                   const Loop &Nest) {
  SmallVector<Instruction *, 2> Steps;
  for (; Next != &Phi; Next = Steps.back()->getOperand(0)) {
    auto *Step = dyn_cast<Instruction>(Next);
    if (!Step || !isa<AddOperator, SubOperator, GetElementPtrInst>(Step) ||
        !all_of(drop_begin(Step->operands()),
                [&](Value *V) { return Nest.isLoopInvariant(V); }))
      return {};
    Steps.push_back(Step);
  }
  return Steps;
}

/// Sends `Edges` to the latch, and the counted exit to a block that continues
/// at the target of the exit that was taken.
void SearchNest::redirectExits(ArrayRef<Loop::Edge> Edges) {
  LLVMContext &Context = Header->getContext();
  Function *F = Header->getParent();
  auto *Test = cast<BranchInst>(Header->getTerminator());
  BasicBlock *Counted =
      Test->getSuccessor(Nest.contains(Test->getSuccessor(0)));
  SetVector<BasicBlock *> Targets;
  Targets.insert(Counted);
  IRBuilder<> B(Context);
  Results.push_back({B.getInt32(0), {}});
  for (auto [From, To] : Edges) {
    Targets.insert(To);
    ExitBlocks.push_back(BasicBlock::Create(Context, "", F, Latch));
    Nest.addBasicBlockToLoop(ExitBlocks.back(), Loops);
    Results[0].Early.push_back(B.getInt32(ExitBlocks.size()));
  }
  SmallVector<PHINode *, 4> OldPhis;
  for (BasicBlock *To : Targets)
    for (PHINode &Phi : To->phis()) {
      OldPhis.push_back(&Phi);
      Results.push_back(
          {To == Counted ? Phi.getIncomingValueForBlock(Header) : nullptr, {}});
      for (auto [Edge, Block] : zip(Edges, ExitBlocks)) {
        Value *V = Edge.second == To ? Phi.getIncomingValueForBlock(Edge.first)
                                     : nullptr;
        // An inner loop's value needs an LCSSA phi.
        if (V && Loops.getLoopFor(Edge.first) != &Nest) {
          PHINode *Closed = PHINode::Create(V->getType(), 1, "", Block);
          Closed->addIncoming(V, Edge.first);
          V = Closed;
        }
        Results.back().Early.push_back(V);
      }
    }
  for (auto [Edge, Block] : zip(Edges, ExitBlocks)) {
    Edge.first->getTerminator()->replaceSuccessorWith(Edge.second, Block);
    BranchInst::Create(Latch, Block);
  }
  mergeHeaderValues();

  Exit = BasicBlock::Create(Context, "", F, Counted);
  if (Loop *Parent = Nest.getParentLoop())
    Parent->addBasicBlockToLoop(Exit, Loops);
  Test->replaceSuccessorWith(Counted, Exit);
  B.SetInsertPoint(Exit);
  SwitchInst *Dispatch = B.CreateSwitch(B.getInt32(0), Counted);
  for (auto [Number, Edge] : zip(Results[0].Early, Edges))
    if (Edge.second != Counted)
      Dispatch->addCase(cast<ConstantInt>(Number), Edge.second);
  Dispatch->setCondition(
      addResultPhi(Results[0], addPayload(B.getInt32(0), Results[0].Early)));
  for (auto [Phi, R] : zip(OldPhis, drop_begin(Results))) {
    Constant *Unused = Constant::getNullValue(Phi->getType());
    PHINode *Carrier = findCarrier(R);
    for (Value *&V : concat<Value *>(MutableArrayRef(R.Counted), R.Early))
      if (!V || isa<UndefValue>(V))
        V = Unused;
    PHINode *Merged =
        addResultPhi(R, Carrier ? Carrier : addPayload(Unused, R.Early));
    Merged->takeName(Phi);
    Phi->replaceAllUsesWith(Merged);
    Phi->eraseFromParent();
  }
}

/// Gives each header phi a next value after an early exit. Counters advance,
/// and other variables keep what they had at the exit.
void SearchNest::mergeHeaderValues() {
  for (PHINode &Phi : Header->phis()) {
    // Verification compares a result even after an exit that does not use it.
    for (Use &Incoming : Phi.incoming_values())
      if (isa<UndefValue>(Incoming))
        Incoming.set(Constant::getNullValue(Phi.getType()));
    Value *Next = Phi.getIncomingValueForBlock(Latch), *Merged = &Phi;
    for (Instruction *Step : reverse(getIncrements(Phi, Next, Nest))) {
      Instruction *Copy = Step->clone();
      Copy->setOperand(0, Merged);
      Merged =
          IRBuilder<>(Latch->getTerminator()).Insert(Copy, Step->getName());
    }
    if (Merged == &Phi) {
      PHINode *Join = PHINode::Create(Phi.getType(), 2, "", Latch->begin());
      Join->addIncoming(Next, OldLatch);
      for (auto [Index, Block] : enumerate(ExitBlocks)) {
        bool IsUpdated = any_of(
            Results, [&](const Result &R) { return R.Early[Index] == Next; });
        Join->addIncoming(IsUpdated ? Next : &Phi, Block);
      }
      Merged = Join;
    }
    Phi.setIncomingValueForBlock(Latch, Merged);
  }
}

/// Returns a header phi that already holds `R` after every early exit, or null.
/// Using it keeps a sum a reduction. Fills in the unused values of `R`.
PHINode *SearchNest::findCarrier(Result &R) const {
  for (PHINode &Phi : Header->phis()) {
    auto *Join = dyn_cast<PHINode>(Phi.getIncomingValueForBlock(Latch));
    if (!Join || Join->getParent() != Latch || is_contained(Payloads, &Phi) ||
        all_of(R.Early, [&](Value *V) { return !V && R.Counted != &Phi; }) ||
        !all_of(zip(R.Early, ExitBlocks), [&](const auto &Pair) {
          auto [V, Block] = Pair;
          return !V || V == Join->getIncomingValueForBlock(Block);
        }))
      continue;
    for (auto [V, Block] : zip(R.Early, ExitBlocks))
      V = Join->getIncomingValueForBlock(Block);
    return &Phi;
  }
  return nullptr;
}

/// Returns a header phi that takes the value in `Early` at each early exit.
PHINode *SearchNest::addPayload(Value *Initial, ArrayRef<Value *> Early) {
  PHINode *Payload =
      PHINode::Create(Initial->getType(), 2, "", Header->begin());
  PHINode *Join = PHINode::Create(Initial->getType(), 2, "", Latch->begin());
  Payload->addIncoming(Initial, Nest.getLoopPreheader());
  Payload->addIncoming(Join, Latch);
  Join->addIncoming(Payload, OldLatch);
  for (auto [V, Block] : zip(Early, ExitBlocks))
    Join->addIncoming(V, Block);
  return Payloads.emplace_back(Payload);
}

PHINode *SearchNest::addResultPhi(Result &R, Value *Payload) {
  IRBuilder<> B(Header->getTerminator());
  R.Choice = B.Insert(SelectInst::Create(B.CreateIsNotNull(Payloads.front()),
                                         Payload, R.Counted));
  PHINode *Phi = PHINode::Create(Payload->getType(), 1, "", Exit->begin());
  Phi->addIncoming(R.Choice, Header);
  return Phi;
}

/// Keeps a moving average of the trip counts, for the cost model.
void SearchNest::addTripCountHistory() {
  IRBuilder<> B(Nest.getLoopPreheader()->getTerminator());
  auto *History = new GlobalVariable(*Header->getModule(), B.getInt64Ty(),
                                     false, GlobalValue::PrivateLinkage,
                                     B.getInt64(0), "polylift.trip_count");
  HistoryLoad = B.CreateLoad(B.getInt64Ty(), History);
  HistoryLoad->setMetadata(HistoryMetadata, MDNode::get(B.getContext(), {}));
  HistoryLoad->setNoSanitizeMetadata();

  PHINode *Counter = PHINode::Create(B.getInt64Ty(), 2, "", Header->begin());
  Counter->addIncoming(B.getInt64(1), B.GetInsertBlock());
  B.SetInsertPoint(Latch->getTerminator());
  Counter->addIncoming(B.CreateNSWAdd(Counter, B.getInt64(1)), Latch);
  Result &R = Results.emplace_back(
      Result{Counter, SmallVector<Value *, 2>(ExitBlocks.size(), Counter)});
  PHINode *TripCount = addResultPhi(R, addPayload(HistoryLoad, R.Early));

  B.SetInsertPoint(Exit->getTerminator());
  Value *Average = B.CreateLShr(B.CreateAdd(HistoryLoad, TripCount), 1);
  Value *IsLong = B.CreateICmpUGE(Average, B.getInt64(MinRecordedTripCount));
  Value *Recorded = B.CreateSelect(IsLong, Average, B.getInt64(0));
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      B.CreateICmpNE(Recorded, HistoryLoad), B.GetInsertPoint(), false, nullptr,
      nullptr, &Loops));
  HistoryStore = B.CreateStore(Recorded, History);
  HistoryStore->setNoSanitizeMetadata();
}

std::unique_ptr<SearchNest> SearchNest::create(Loop &Nest, LoopInfo &Loops,
                                               DominatorTree &Dominators) {
  SmallVector<Loop::Edge, 4> Edges;
  Nest.getExitEdges(Edges);
  BasicBlock *Header = Nest.getHeader();
  auto *Counted =
      find_if(Edges, [&](Loop::Edge Edge) { return Edge.first == Header; });
  if (Counted == Edges.end() || !Nest.isLoopSimplifyForm() ||
      !all_of(Edges, [](Loop::Edge Edge) {
        return isa<BranchInst>(Edge.first->getTerminator());
      }))
    return nullptr;
  erase_if(Edges, [&, CountedExit = Counted->second](Loop::Edge Edge) {
    return Edge.first == Header ||
           (Edge.second != CountedExit && isErrorPath(*Edge.second));
  });
  if (Edges.empty() || Edges.size() > MaxEarlyExits)
    return nullptr;

  std::unique_ptr<SearchNest> Search(new SearchNest(Nest, Loops, Dominators));
  MDNode *LoopId = Nest.getLoopID();
  BasicBlock *OldLatch = Search->OldLatch = Nest.getLoopLatch();
  BasicBlock *Latch = Search->Latch = BasicBlock::Create(
      Header->getContext(), "", Header->getParent(), OldLatch->getNextNode());
  BranchInst::Create(Header, Latch);
  OldLatch->getTerminator()->replaceSuccessorWith(Header, Latch);
  OldLatch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
  Header->replacePhiUsesWith(OldLatch, Latch);
  Nest.addBasicBlockToLoop(Latch, Loops);
  Nest.setLoopID(LoopId);

  Search->redirectExits(Edges);
  Search->addTripCountHistory();
  for (PHINode &Join : make_early_inc_range(Latch->phis()))
    if (Value *Same = Join.hasConstantValue()) {
      Join.replaceAllUsesWith(Same);
      Join.eraseFromParent();
    }
  Dominators.recalculate(*Header->getParent());
  return Search;
}

void SearchNest::restore(bool HasGuard) {
  // The exits merge before the guard's code, which reads their results.
  BasicBlock *Merge =
      BasicBlock::Create(Header->getContext(), "", Header->getParent(), Exit);
  IRBuilder<> B(Merge);
  for (const Result &R : Results) {
    PHINode *Phi = B.CreatePHI(R.Choice->getType(), 2);
    Phi->addIncoming(R.Counted, Header);
    for (auto [V, Block] : zip(R.Early, ExitBlocks))
      Phi->addIncoming(V, Block);
    auto *HasExited = cast<Instruction>(R.Choice->getOperand(0));
    R.Choice->replaceAllUsesWith(Phi);
    R.Choice->eraseFromParent();
    HasExited->eraseFromParent();
  }
  B.CreateBr(Exit);
  Header->getTerminator()->replaceSuccessorWith(Exit, Merge);
  Exit->replacePhiUsesWith(Header, Merge);
  Loop *Parent = Nest.getParentLoop();
  for (BasicBlock *Block : ExitBlocks) {
    Latch->removePredecessor(Block, /*KeepOneInputPHIs=*/true);
    Block->getTerminator()->setSuccessor(0, Merge);
    Nest.removeBlockFromLoop(Block);
    Loops.changeLoopFor(Block, Parent);
  }
  if (Parent)
    Parent->addBasicBlockToLoop(Merge, Loops);
  FoldSingleEntryPHINodes(Latch);
  for (PHINode *Payload : Payloads) {
    Payload->dropAllReferences();
    Payload->eraseFromParent();
  }
  if (!HasGuard) {
    auto *History = cast<GlobalVariable>(HistoryLoad->getPointerOperand());
    HistoryLoad->replaceAllUsesWith(B.getInt64(0));
    HistoryLoad->eraseFromParent();
    HistoryStore->eraseFromParent();
    History->eraseFromParent();
  }
  Dominators.recalculate(*Header->getParent());
}

} // namespace polylift

// Flang emits a common block as one array of bytes, but names each member's
// byte range in its alias metadata. A wrong range is harmless: the runtime
// checks that arrays are disjoint.
#include "Frontend/CommonBlocks.h"
#include "Support/PassRunner.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include <map>

using namespace llvm;

namespace polylift {
namespace {

struct Member {
  int64_t LastOffset;
  Instruction *Pointer = nullptr;
};
/// Keyed by the first offset.
using MemberMap = std::map<int64_t, Member>;

/// Parses a type name such as `global data/block_/bytes_8_to_15`.
std::optional<std::pair<int64_t, int64_t>>
getMemberRange(const Instruction &I) {
  const MDNode *Tag = I.getMetadata(LLVMContext::MD_tbaa);
  const auto *Type = Tag ? dyn_cast<MDNode>(Tag->getOperand(0)) : nullptr;
  const auto *Name = Type ? dyn_cast<MDString>(Type->getOperand(0)) : nullptr;
  if (!Name)
    return std::nullopt;
  auto [FirstText, LastText] =
      Name->getString().rsplit("/bytes_").second.split("_to_");
  int64_t First = 0, Last = 0;
  if (FirstText.getAsInteger(10, First) || LastText.getAsInteger(10, Last))
    return std::nullopt;
  return std::pair(First, Last);
}

/// Merges the members that `equivalence` or another declaration overlaps.
void mergeOverlappingMembers(MemberMap &Members) {
  for (auto Current = Members.begin(); Current != Members.end(); ++Current)
    for (auto Next = std::next(Current);
         Next != Members.end() && Next->first <= Current->second.LastOffset;
         Next = Members.erase(Next))
      Current->second.LastOffset =
          std::max(Current->second.LastOffset, Next->second.LastOffset);
}

DenseMap<Value *, MemberMap> findMembers(Function &F) {
  DenseMap<Value *, MemberMap> Blocks;
  for (Instruction &I : instructions(F)) {
    Value *Pointer = getLoadStorePointerOperand(&I);
    auto Range = Pointer ? getMemberRange(I) : std::nullopt;
    if (!Range || !isa<GlobalVariable>(getUnderlyingObject(Pointer)))
      continue;
    int64_t &Last =
        Blocks[getUnderlyingObject(Pointer)][Range->first].LastOffset;
    Last = std::max(Last, Range->second);
  }
  for (MemberMap &Members : make_second_range(Blocks))
    mergeOverlappingMembers(Members);
  return Blocks;
}

} // namespace

void splitCommonBlocks(Function &F) {
  DenseMap<Value *, MemberMap> Blocks = findMembers(F);
  if (Blocks.empty())
    return;
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  auto CreateOffset = [&](Value *Base, int64_t Offset, InsertPosition Before) {
    return GetElementPtrInst::Create(
        Type::getInt8Ty(F.getContext()), Base,
        {ConstantInt::getSigned(Type::getInt64Ty(F.getContext()), Offset)}, "",
        Before);
  };
  for (Instruction &I : instructions(F)) {
    if (!isa<LoadInst, StoreInst, GetElementPtrInst>(I) ||
        !Loops.getLoopFor(I.getParent()))
      continue;
    Use &Address = I.getOperandUse(isa<StoreInst>(I) ? 1 : 0);
    if (!isa<Constant>(Address))
      continue;
    APInt Offset(64, 0);
    Value *Block = Address->stripAndAccumulateConstantOffsets(F.getDataLayout(),
                                                              Offset, true);
    MemberMap &Members = Blocks[Block];
    auto Next = Members.upper_bound(Offset.getSExtValue());
    if (Next == Members.begin() ||
        std::prev(Next)->second.LastOffset < Offset.getSExtValue())
      continue;
    auto &[First, Found] = *std::prev(Next);
    if (!Found.Pointer)
      Found.Pointer = CreateOffset(
          Block, First, F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Address.set(Offset.getSExtValue() == First
                    ? Found.Pointer
                    : CreateOffset(Found.Pointer, Offset.getSExtValue() - First,
                                   I.getIterator()));
  }
}

} // namespace polylift

#include "Model/Recurrences/Recurrence.h"
#include "Model/Reductions/RecurrenceChain.h"

using namespace llvm;

namespace polylift {
namespace {

/// The most statements that the search for one recurrence slices.
constexpr unsigned MaxSliceCount = 12;

using Chain = SmallVector<ChainLink, 1>;

bool mayOverlap(const Access &A, const Access &B) {
  return A.Target == B.Target &&
         !isEmpty(A.Relation.range().intersect(B.Relation.range()));
}

/// Follows a value backwards through the statements of one iteration.
class ChainFinder {
public:
  ChainFinder(const RecurrenceContext &Context, const Statement &Writer,
              const Access &Carried)
      : Context(Context), Writer(Writer), Carried(Carried) {}

  /// Returns the last statement before `Position` that may write `Element` in
  /// the same iteration, null if there is none, or nothing if it is unknown.
  std::optional<Statement *> findProducer(const Access &Element,
                                          int Position) const;
  /// Returns the links from `Carried` to the value of `Element` at `Position`.
  std::optional<Chain> follow(const Access &Element, int Position);

private:
  const RecurrenceContext &Context;
  const Statement &Writer;
  const Access &Carried;
  unsigned SliceCount = 0;
};

std::optional<Statement *> ChainFinder::findProducer(const Access &Element,
                                                     int Position) const {
  Statement *Producer = nullptr;
  for (AccessRef A : Context.M.getAccessesTo(*Element.Target)) {
    if (!A->IsWrite || !mayOverlap(*A, Element))
      continue;
    if (!hasSameIterations(*A.Stmt, Writer))
      return std::nullopt;
    if (A.Stmt->Order.back() >= Position ||
        isEmpty(A->Relation.intersect(Element.Relation)))
      continue;
    if (!isSameElement(*A, Element, Writer.Domain) ||
        !findNormalReturn(*A.Stmt))
      return std::nullopt;
    if (!Producer || A.Stmt->Order.back() > Producer->Order.back())
      Producer = A.Stmt;
  }
  return Producer;
}

std::optional<Chain> ChainFinder::follow(const Access &Element, int Position) {
  std::optional<Statement *> Producer = findProducer(Element, Position);
  if (Producer && !*Producer && isSameElement(Element, Carried, Writer.Domain))
    return Chain();
  if (!Producer || !*Producer || ++SliceCount > MaxSliceCount)
    return std::nullopt;

  Statement Slice = cloneStatement(**Producer);
  auto IsResult = [&](const Access &A) {
    return A.IsWrite && isSameElement(A, Element, Slice.Domain);
  };
  promoteElement(Slice, Element, /*IsWritten=*/true, Context.Optimizer);
  if (!sliceStatement(Slice, IsResult, Context.Optimizer))
    return std::nullopt;

  std::optional<Chain> Links;
  Access Input;
  for (const Access &A : Slice.Accesses) {
    if (A.IsWrite || !A.Target->IsWritten ||
        A.AddressingMode != Access::Addressing::Element ||
        (Links && isSameElement(A, Input, Slice.Domain)))
      continue;
    std::optional<Chain> Earlier = follow(A, Slice.Order.back());
    if (Earlier && Links)
      return std::nullopt;
    if (Earlier)
      std::tie(Links, Input) = std::pair(Earlier, A);
  }
  if (!Links)
    return std::nullopt;
  if (!isSameElement(Input, Element, Slice.Domain))
    promoteElement(Slice, Input, /*IsWritten=*/false, Context.Optimizer);
  Update Step{};
  for (auto [Index, A] : enumerate(Slice.Accesses)) {
    User *First = Slice.getAccessPointer(Index)->getUniqueUndroppableUser();
    if (A.IsWrite)
      std::tie(Step.Accesses.Write, Step.Store) =
          std::pair(Index, dyn_cast_or_null<StoreInst>(First));
    else if (isSameElement(A, Input, Slice.Domain))
      std::tie(Step.Accesses.Read, Step.Load) =
          std::pair(Index, dyn_cast_or_null<LoadInst>(First));
  }
  if (!Step.Load || !Step.Store)
    return std::nullopt;
  Links->push_back({*Producer, std::move(Slice), Step});
  return Links;
}

/// Returns a read, in a single loop, of what `Write` stored in the previous
/// iteration, or null.
const Access *findReadOfPrevious(Model &M, AccessRef Write) {
  const Statement &Writer = *Write.Stmt;
  if (Writer.getDepth() > 1 || !Write->IsMustAccess)
    return nullptr;
  const Access *Found = nullptr;
  for (AccessRef A : M.getAccessesTo(*Write->Target)) {
    if (A->IsWrite || !A->IsMustAccess || A->Type != Write->Type ||
        A->AddressingMode != Access::Addressing::Element ||
        !hasSameIterations(*A.Stmt, Writer))
      continue;
    isl::map Previous =
        makeMap(Writer.Domain,
                {getDimension(Writer.Domain, 0).add_constant(-1)})
            .intersect_range(Writer.Domain);
    if (A->Relation.apply_range(Write->Relation.reverse())
            .is_equal(Previous)
            .is_true() &&
        Previous.apply_range(makeMap(Writer.Domain, Write->Subscripts))
            .is_subset(makeMap(Writer.Domain, A->Subscripts))
            .is_true())
      Found = &*A;
  }
  // Every other store to the recurrence's elements must be to the current one.
  return Found &&
                 getBoundingBox(Writer.Domain)
                     .is_subset(Writer.Domain)
                     .is_true() &&
                 all_of(M.getAccessesTo(*Write->Target),
                        [&](AccessRef A) {
                          return !A->IsWrite || !mayOverlap(*A, *Found) ||
                                 (hasSameIterations(*A.Stmt, Writer) &&
                                  isSameElement(*A, *Write, Writer.Domain));
                        })
             ? Found
             : nullptr;
}

/// Returns true if `Accesses` are those of reductions that the planner runs in
/// parallel as they are.
bool areReductions(ArrayRef<AccessRef> Accesses) {
  return all_of(Accesses, [&](AccessRef A) {
    return A.Stmt->getReduction(A.Index) ||
           any_of(findUpdates(*A.Stmt), [&](const Update &U) {
             if (U.Accesses.Read != A.Index && U.Accesses.Write != A.Index)
               return false;
             RecurrenceChain Steps(U);
             return Steps.isReduction() && !A->Type->isPointerTy() &&
                    (!Steps.isOrdered() || Accesses.size() == 2);
           });
  });
}

/// Returns, for each instance of `Reader`, the counters of the last iteration
/// in `Iterations` whose instance of `Writer` precedes it.
Affs getPrecedingIteration(const Statement &Reader, const Statement &Writer,
                           const isl::set &Iterations) {
  isl::map All = isl::map::from_domain_and_range(Reader.Domain, Iterations);
  unsigned Common = getCommonDepth(Reader, Writer);
  isl::map Earlier = Writer.Order[Common] < Reader.Order[Common]
                         ? equateLeadingDimensions(All, Common)
                         : isl::map::empty(All.space());
  for (int Dim = 0; Dim < static_cast<int>(Common); ++Dim)
    Earlier = Earlier.unite(equateLeadingDimensions(All, Dim).order_lt(
        isl::dim::out, Dim, isl::dim::in, Dim));
  Affs Initial(Writer.getDepth(), makeConstant(Reader.Domain, 0));
  Initial[0] = makeConstant(Reader.Domain, -1);
  isl::pw_multi_aff Last = Earlier.unite(makeMap(Reader.Domain, Initial))
                               .coalesce()
                               .lexmax_pw_multi_aff();
  Affs Counters;
  for (int Dim = 0; Dim < static_cast<int>(Writer.getDepth()); ++Dim)
    Counters.push_back(Last.at(Dim).coalesce().gist(Reader.Domain));
  return Counters;
}

unsigned countLongLoops(const Statement &S) {
  return count_if(getBounds(S.Domain),
                  [](const Interval &Range) { return hasLargeExtent(Range); });
}

} // namespace

Access Recurrence::getInitialElement(const Statement &S) const {
  Access Element = Carried;
  Element.Subscripts =
      solveForParameters(getWriter().Domain.lexmin(), Carried.Subscripts);
  for (isl::pw_aff &Subscript : Element.Subscripts)
    Subscript = Subscript.insert_domain(S.Domain.space());
  return Element;
}

bool hasSameIterations(const Statement &A, const Statement &B) {
  return A.getDepth() == B.getDepth() && getCommonDepth(A, B) == A.getDepth() &&
         A.Domain.is_equal(B.Domain).is_true();
}

bool isFixedElement(const Statement &S, const Access &A) {
  return all_of(A.Subscripts, [&](const isl::pw_aff &Subscript) {
    return none_of(seq(S.getDepth()),
                   [&](unsigned Dim) { return involves(Subscript, Dim); });
  });
}

bool isAmongDeepest(const Model &M, const Statement &S) {
  unsigned LoopCount = countLongLoops(S);
  return LoopCount > 0 && all_of(M.Statements, [&](const Statement &Other) {
           // A dimension that a transformation added is not a loop.
           return Other.getDepth() <= LoopCount || !Other.Loops.back() ||
                  countLongLoops(Other) <= LoopCount;
         });
}

SmallVector<AccessRef, 8> getOverlappingAccesses(Model &M,
                                                 const Access &Other) {
  SmallVector<AccessRef, 8> Accesses = M.getAccessesTo(*Other.Target);
  erase_if(Accesses, [&](AccessRef A) { return !mayOverlap(*A, Other); });
  return Accesses;
}

std::optional<Recurrence> findRecurrence(const RecurrenceContext &Context,
                                         AccessRef Write) {
  const Statement &Writer = *Write.Stmt;
  const Array &Target = *Write->Target;
  if (!Write->IsWrite || !Writer.Loops.back() ||
      Write->AddressingMode != Access::Addressing::Element ||
      !mayCarryAcrossNest(Target))
    return std::nullopt;
  Recurrence R{{}, *Write, *Write, isFixedElement(Writer, *Write)};
  if (R.IsFixedElement) {
    SmallVector<AccessRef, 8> Accesses =
        getOverlappingAccesses(Context.M, R.Written);
    isl::set Element = makeMap(Writer.Domain, Write->Subscripts).range();
    if (areReductions(Accesses) || !all_of(Accesses, [&](AccessRef A) {
          return A->AddressingMode == Access::Addressing::Element &&
                 A->Type == Write->Type &&
                 makeMap(A.Stmt->Domain, A->Subscripts)
                     .range()
                     .intersect_params(Element.params())
                     .is_subset(Element)
                     .is_true() &&
                 (Target.InitialValue || A.Stmt->Domain.params()
                                             .is_subset(Element.params())
                                             .is_true());
        }))
      return std::nullopt;
    // The program may never access an element that it updates conditionally.
    R.Carried.IsMustAccess = Target.InitialValue || Write->IsMustAccess;
  } else if (const Access *Read = findReadOfPrevious(Context.M, Write)) {
    R.Carried = *Read;
  } else {
    return std::nullopt;
  }

  ChainFinder Finder(Context, Writer, R.Carried);
  if (Finder.findProducer(R.Written, INT_MAX) != Write.Stmt ||
      !isAmongDeepest(Context.M, Writer))
    return std::nullopt;
  std::optional<Chain> Links = Finder.follow(R.Written, INT_MAX);
  if (!Links)
    return std::nullopt;
  R.Links = std::move(*Links);
  return R;
}

void promoteInWriters(const RecurrenceContext &Context, const Recurrence &R) {
  SmallSetVector<Statement *, 2> Writers;
  if (R.IsFixedElement)
    for (AccessRef A : getOverlappingAccesses(Context.M, R.Written))
      if (A->IsWrite)
        Writers.insert(A.Stmt);
  for (Statement *S : Writers)
    promoteElement(*S, R.Written, /*IsWritten=*/true, Context.Optimizer);
}

void replaceCarriedReads(const RecurrenceContext &Context, const Recurrence &R,
                         const isl::set &Iterations,
                         function_ref<void(AccessRef, const Affs &)> Replace) {
  Statement &Writer = R.getWriter();
  SmallVector<AccessRef, 8> Accesses;
  if (R.IsFixedElement)
    Accesses = getOverlappingAccesses(Context.M, R.Written);
  else
    for (AccessRef A : Context.M.getAccessesTo(*R.Carried.Target))
      if (!A->IsWrite && hasSameIterations(*A.Stmt, Writer) &&
          isSameElement(*A, R.Carried, Writer.Domain))
        Accesses.push_back(A);

  unsigned Depth = Writer.getDepth();
  int FirstWrite = Writer.Order[Depth];
  for (AccessRef A : Accesses)
    if (A->IsWrite)
      FirstWrite = std::min(FirstWrite, A.Stmt->Order[Depth]);
  // Between two writes in an iteration, the value is in a scalar.
  Array *Intermediate = nullptr;
  SmallSetVector<Statement *, 4> Changed;
  for (AccessRef A : Accesses) {
    Changed.insert(A.Stmt);
    if (A->IsWrite && A.Stmt == &Writer) {
      for (Instruction *Store : getAccessUsers(Writer, A.Index))
        Store->eraseFromParent();
    } else if (A->IsWrite || (getCommonDepth(*A.Stmt, Writer) == Depth &&
                              A.Stmt->Order[Depth] > FirstWrite &&
                              A.Stmt->Order[Depth] <= Writer.Order[Depth])) {
      if (!Intermediate)
        Intermediate = &addScalar(Context.M, A->Target->Name, A->Type);
      Access Renamed = makeScalarAccess(*Intermediate, *A.Stmt);
      Renamed.IsWrite = A->IsWrite;
      Renamed.Relation = makeMap(A.Stmt->Domain, Renamed.Subscripts);
      *A = Renamed;
    } else {
      Replace(A, getPrecedingIteration(*A.Stmt, Writer, Iterations));
    }
  }
  for (Statement *S : Changed)
    removeDeadCode(*S, Context.Optimizer);
}

bool reserveRewriteWork() {
  constexpr unsigned long OperationCount = 1'000'000;
  IslScope::extendWorkLimit(OperationCount);
  return !errorToBool(checkWorkLimit());
}

Statement makeSingleStatement(Model &M, const isl::set &Context) {
  return makeEmptyStatement(
      M, makeUniverse(1).fix_si(isl::dim::set, 0, 0).intersect_params(Context));
}

void insertSlice(Model &M, Statement Slice, Statement &Source) {
  for (const Access &A : Slice.Accesses)
    A.Target->SpansKernels = true;
  Slice.Cost = Source.Cost /= 2;
  insertStatement(M, std::move(Slice), Side::Before, Source, Source.getDepth());
}

/// Returns false if no recurrence is left to replace.
static bool replaceNextRecurrence(const RecurrenceContext &Context) {
  for (Statement &S : Context.M.Statements)
    for (unsigned Index = 0; Index < S.Accesses.size(); ++Index)
      if (std::optional<Recurrence> R = findRecurrence(Context, {&S, Index});
          R &&
          (replaceWithJumpAhead(Context, *R) || replaceWithScan(Context, *R)))
        return true;
  return replaceWithFetchAdd(Context) || replaceWithTermList(Context) ||
         replaceWithLastStore(Context);
}

void replaceRecurrences(const RecurrenceContext &Context) {
  while (!errorToBool(checkWorkLimit()) && replaceNextRecurrence(Context))
    renumberStatements(Context.M);
}

} // namespace polylift

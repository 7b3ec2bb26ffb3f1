// Matches a kernel whose threads each run a prologue, one serial loop and an
// epilogue, and classifies the loop's accesses into streams.
#include "Schedule/Kernels.h"
#include "Schedule/ThreadMapping.h"

using namespace llvm;

namespace polylift {
namespace {

constexpr unsigned MaxCarriedDistance = 2;

bool areEqualOn(const isl::set &Domain, ArrayRef<isl::pw_aff> A,
                ArrayRef<isl::pw_aff> B) {
  return A.size() == B.size() && all_of(zip(A, B), [&](const auto &Pair) {
           return Domain.is_subset(std::get<0>(Pair).eq_set(std::get<1>(Pair)))
               .is_true();
         });
}

/// Returns true if the accesses of `S` can be redirected to registers. A
/// statement with branches needs a must-read of each element that it may
/// access, and a single access relation for each array that it writes.
bool fitsRegisters(const Statement &S) {
  auto IsSame = [](const Access &A, const Access &B) {
    return A.Target == B.Target && A.Type == B.Type &&
           A.Relation.is_equal(B.Relation).is_true();
  };
  return !S.IsOpaque ||
         (!S.hasInnerLoop() && all_of(S.Accesses, [&](const Access &A) {
           return any_of(S.Accesses,
                         [&](const Access &B) {
                           return B.IsMustAccess && !B.IsWrite && IsSame(A, B);
                         }) &&
                  all_of(S.Accesses, [&](const Access &B) {
                    return !A.IsWrite || A.Target != B.Target || IsSame(A, B);
                  });
         }));
}

class SerialLoopMatcher {
public:
  SerialLoopMatcher(const Kernel &K, const DependenceGraph &G) : K(K), G(G) {}
  std::optional<SerialLoop> match();

private:
  bool partitionSlices();
  bool addStreams(const StatementSlice &P);
  bool classifyStream(AccessStream &Stream);
  bool findSource(AccessStream &Stream, AccessRef Writer);
  void extendAcrossKernel(AccessStream &Stream);
  isl::set bindInstance(const StatementSlice &P, bool Loops) const;
  AccessStream *findStream(AccessRef A);
  bool isLoopVariant(const AccessStream &S) const {
    return S.dependsOn(Result.Counter) ||
           any_of(Result.OuterCounters,
                  [&](const isl::id &Counter) { return S.dependsOn(Counter); });
  }

  const Kernel &K;
  const DependenceGraph &G;
  SerialLoop Result;
  unsigned Level = 0;
  SmallVector<unsigned, 2> OuterLevels, LoopSlices;
};

isl::set SerialLoopMatcher::bindInstance(const StatementSlice &P,
                                         bool Loops) const {
  isl::set Bound = bindToParameters(P.Domain, P.ThreadCoords, K.Counters);
  if (!Loops)
    return Bound;
  for (auto [OuterLevel, Counter] : zip(OuterLevels, Result.OuterCounters))
    Bound =
        bindToParameters(Bound, {P.Stmt->Coordinates[OuterLevel]}, {Counter});
  return bindToParameters(Bound, {P.Stmt->Coordinates[Level]},
                          {Result.Counter});
}

bool SerialLoopMatcher::partitionSlices() {
  for (auto [Index, P] : enumerate(K.Slices)) {
    SmallVector<unsigned, 2> Levels = getSerialLevels(P);
    if (Levels.empty())
      continue;
    const StatementSlice &First =
        LoopSlices.empty() ? P : K.Slices[LoopSlices.front()];
    if (!fitsRegisters(*P.Stmt) || P.Stmt->Loops != First.Stmt->Loops ||
        !P.Domain.is_equal(First.Domain).is_true() ||
        !areEqualOn(P.Domain, P.ThreadCoords, First.ThreadCoords))
      return false;
    Level = Levels.pop_back_val();
    OuterLevels = Levels;
    LoopSlices.push_back(Index);
  }
  for (unsigned OuterLevel : OuterLevels)
    Result.OuterCounters.push_back(makeId("serial.outer." + Twine(OuterLevel)));
  sort(LoopSlices, [&](unsigned A, unsigned B) {
    return K.Slices[A].Stmt->Order < K.Slices[B].Stmt->Order;
  });

  // Phases are 0 (prologue), 1 (loop) and 2 (epilogue). Slices are in
  // dependence order except within cycles, which the check below rejects.
  SmallVector<int, 8> Phase(K.Slices.size());
  for (unsigned Index : LoopSlices)
    Phase[Index] = 1;
  for (unsigned Index = 0; Index < Phase.size(); ++Index)
    for (const DependenceEdge &E : G.Edges)
      if (E.To == Index && Phase[Index] == 0 && Phase[E.From] > 0)
        Phase[Index] = 2;
  if (any_of(G.Edges, [&](const DependenceEdge &E) {
        return Phase[E.From] > Phase[E.To] ||
               (Phase[E.From] == Phase[E.To] && Phase[E.To] != 1 &&
                E.From > E.To);
      }))
    return false;

  auto Add = [&](SmallVectorImpl<StatementInstance> &To, unsigned Index) {
    To.emplace_back(K.Slices[Index].Stmt,
                    bindInstance(K.Slices[Index], Phase[Index] == 1));
  };
  for (unsigned Index = 0; Index < Phase.size(); ++Index)
    if (Phase[Index] != 1)
      Add(Phase[Index] ? Result.Epilogue : Result.Prologue, Index);
  for (unsigned Index : LoopSlices)
    Add(Result.Body, Index);
  if (Result.Body.empty())
    return false;
  Result.Domain = Result.Body.front().Context;
  Result.ActiveThreads = Result.projectOutCounters(Result.Domain);
  return toUnsigned(Result.Domain.n_basic_set()) == 1 &&
         Result.Domain.involves_locals().is_false();
}

AccessStream *SerialLoopMatcher::findStream(AccessRef A) {
  auto *Found = find_if(Result.Streams, [&](const AccessStream &S) {
    return is_contained(S.Users, A);
  });
  return Found == Result.Streams.end() ? nullptr : Found;
}

bool SerialLoopMatcher::addStreams(const StatementSlice &P) {
  isl::set Bound = bindInstance(P, true);
  for (auto [Index, A] : enumerate(P.Stmt->Accesses)) {
    if (A.AddressingMode != Access::Addressing::Element ||
        A.Target->DeclaredDepth ||
        !(A.Type->isIntOrPtrTy() || A.Type->isFloatingPointTy()))
      return false;
    AccessRef Ref{P.Stmt, static_cast<unsigned>(Index)};
    AccessStream New{AccessStream::StreamKind::Invariant,
                     {Ref},
                     solveForParameters(Bound, A.Subscripts)};
    if (isLoopVariant(New) && A.IsWrite &&
        (P.Stmt->IsOpaque || !OuterLevels.empty()))
      return false;
    if (isLoopVariant(New))
      New.Kind = A.IsWrite ? AccessStream::StreamKind::Stored
                 : is_contained(K.DependentReads, Ref)
                     ? AccessStream::StreamKind::Carried
                     : AccessStream::StreamKind::Loaded;
    auto *Existing = find_if(Result.Streams, [&](const AccessStream &Old) {
      return Old.getAccess().Target == A.Target &&
             Old.getAccess().Type == A.Type && Old.Kind == New.Kind &&
             New.Kind != AccessStream::StreamKind::Carried &&
             areEqualOn(Result.Domain, Old.Subscripts, New.Subscripts);
    });
    if (Existing == Result.Streams.end())
      Result.Streams.push_back(New);
    else
      Existing->Users.push_back(Ref);
  }
  return true;
}

bool SerialLoopMatcher::findSource(AccessStream &Stream, AccessRef Writer) {
  AccessStream *Source = findStream(Writer);
  AccessRef Reader = Stream.Users.front();
  if (Source->Kind != AccessStream::StreamKind::Stored ||
      Source->Users.size() > 1 || Writer->Type != Reader->Type)
    return false;
  Stream.Source = Source - Result.Streams.begin();
  isl::pw_aff Written = Writer.Stmt->Coordinates[Level];
  for (Stream.Distance = 0; Stream.Distance <= MaxCarriedDistance;
       ++Stream.Distance) {
    // Every instance with an iteration `Distance` earlier must read the value
    // of that iteration.
    const StatementSlice &P = K.Slices[LoopSlices.front()];
    Affs Later = P.ThreadCoords, Current = P.ThreadCoords;
    Later.push_back(Written.add_constant(static_cast<long>(Stream.Distance)));
    Current.push_back(Written);
    isl::map Expected = makeMap(P.Domain, Later)
                            .apply_range(makeMap(P.Domain, Current).reverse());
    if (all_of(G.Edges, [&](const DependenceEdge &E) {
          return E.Cause->Sink != Reader || !findStream(E.Cause->Source) ||
                 (E.Cause->Source == Writer &&
                  E.Pairs.is_equal(Expected).is_true());
        }))
      return true;
  }
  return false;
}

bool SerialLoopMatcher::classifyStream(AccessStream &Stream) {
  std::optional<AccessRef> Writer;
  for (const DependenceEdge &E : G.Edges) {
    const Dependence &D = *E.Cause;
    AccessStream *Source = findStream(D.Source);
    if (findStream(D.Sink) != &Stream || !Source)
      continue;
    if (Stream.Kind == AccessStream::StreamKind::Carried)
      Writer = D.Source;
    else if (Source->Kind == AccessStream::StreamKind::Invariant ||
                     Stream.Kind == AccessStream::StreamKind::Invariant
                 ? Source != &Stream
                 : D.Source->IsWrite &&
                       !(Source == &Stream &&
                         preservesValues(E, {D.Source.Stmt->Coordinates[Level]},
                                         {D.Sink.Stmt->Coordinates[Level]})))
      return false;
  }
  return Stream.Kind != AccessStream::StreamKind::Carried ||
         (Writer && findSource(Stream, *Writer));
}

/// Keeps the invariant `Stream` in its register through the prologue and
/// epilogue, which saves a store and a load on each side of the loop. Every
/// access that may alias it must be a must-alias.
void SerialLoopMatcher::extendAcrossKernel(AccessStream &Stream) {
  DenseMap<const Statement *, const StatementSlice *> SliceOf;
  for (const StatementSlice &P : K.Slices)
    if (!SliceOf.try_emplace(P.Stmt, &P).second)
      return;
  AccessStream Extended = Stream;
  for (isl::pw_aff &Subscript : Extended.Subscripts)
    Subscript = getFirstPiece(Subscript);
  if (!areEqualOn(Result.Domain, Extended.Subscripts, Stream.Subscripts) ||
      isLoopVariant(Extended))
    return;
  isl::set Defined = Extended.LoadingThreads = Extended.StoringThreads =
      isl::set::empty(Result.ActiveThreads.space());
  auto RecordAccess = [&](const isl::set &Threads, bool Writes) {
    if (!Writes)
      Extended.LoadingThreads =
          Extended.LoadingThreads.unite(Threads.subtract(Defined)).coalesce();
    else
      Defined = Extended.StoringThreads =
          Extended.StoringThreads.unite(Threads).coalesce();
  };
  auto AddUsers = [&](ArrayRef<StatementInstance> Instances) {
    for (const StatementInstance &I : Instances)
      for (auto [Index, A] : enumerate(I.Stmt->Accesses))
        if (A.Target == Stream.getAccess().Target &&
            A.Type == Stream.getAccess().Type && !I.Stmt->IsOpaque &&
            A.AddressingMode == Access::Addressing::Element &&
            areEqualOn(I.Context,
                       solveForParameters(bindInstance(*SliceOf[I.Stmt], false),
                                          A.Subscripts),
                       Extended.Subscripts)) {
          Extended.Users.push_back({I.Stmt, static_cast<unsigned>(Index)});
          RecordAccess(I.Context, A.IsWrite);
        }
  };
  AddUsers(Result.Prologue);
  RecordAccess(Result.ActiveThreads, false);
  RecordAccess(Result.ActiveThreads, true);
  AddUsers(Result.Epilogue);
  Extended.SpansKernel = all_of(G.Edges, [&](const DependenceEdge &E) {
    return is_contained(Extended.Users, E.Cause->Source) ==
           is_contained(Extended.Users, E.Cause->Sink);
  });
  if (Extended.SpansKernel)
    Stream = Extended;
}

std::optional<SerialLoop> SerialLoopMatcher::match() {
  Result.Counter = makeId("serial.inner");
  if (!partitionSlices() ||
      !all_of(LoopSlices,
              [&](unsigned P) { return addStreams(K.Slices[P]); }) ||
      !all_of(Result.Streams,
              [&](AccessStream &S) { return classifyStream(S); }))
    return std::nullopt;
  for (AccessStream &S : Result.Streams) {
    S.LoadingThreads = S.StoringThreads = Result.ActiveThreads;
    if (S.Kind == AccessStream::StreamKind::Invariant && S.isWritten())
      extendAcrossKernel(S);
  }
  return Result;
}

} // namespace

std::optional<SerialLoop> findSerialLoop(const Kernel &K,
                                         const DependenceGraph &G) {
  return SerialLoopMatcher(K, G).match();
}

} // namespace polylift

#include "Schedule/Plan.h"
#include "Schedule/Strategy.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace polylift {

unsigned AccessStream::getElementBytes() const {
  return Users.front().Stmt->Body->getDataLayout().getTypeAllocSize(
      getAccess().Type);
}

bool AccessStream::isWritten() const {
  return any_of(Users, [](AccessRef A) { return A->IsWrite; });
}

bool AccessStream::dependsOn(const isl::id &Counter) const {
  return any_of(Subscripts,
                [&](const isl::pw_aff &S) { return involves(S, Counter); });
}

bool AccessStream::isContiguousIn(const isl::id &Counter) const {
  // Skip constant subscripts: a struct field, or the unit below a run-time
  // stride.
  for (size_t Dim = Subscripts.size(); Dim-- > 0;)
    if (!getConstantValue(Subscripts[Dim]))
      return involves(Subscripts[Dim], Counter);
  return false;
}

isl::set SerialLoop::projectOutCounters(isl::set Set, size_t First) const {
  for (const isl::id &Outer : drop_begin(OuterCounters, First))
    Set = projectOutParameter(Set, Outer);
  return projectOutParameter(Set, Counter);
}

double SerialLoop::getIterationCost() const {
  double Cost = 0;
  for (const StatementInstance &I : Body)
    Cost += I.Stmt->Cost;
  return Cost;
}

bool SerialLoop::isCoalesced(const isl::id &ThreadCounter) const {
  return all_of(Streams, [&](const AccessStream &S) {
    return S.Kind == AccessStream::StreamKind::Invariant ||
           !S.dependsOn(ThreadCounter) || S.isContiguousIn(ThreadCounter);
  });
}

bool Kernel::writesTo(const Array &Target) const {
  return any_of(Slices, [&](const StatementSlice &P) {
    return any_of(P.Stmt->Accesses, [&](const Access &A) {
      return A.IsWrite && A.Target == &Target;
    });
  });
}

const Statement *Kernel::getIterationStatement() const {
  for (const StatementSlice &P : Slices)
    if (P.Stmt->Iteration)
      return P.Stmt;
  return nullptr;
}

void Kernel::moveDimToEnd(unsigned Dim) {
  auto Move = [&](auto &List) {
    std::rotate(List.begin() + Dim, List.begin() + Dim + 1, List.end());
  };
  Move(Counters);
  for (StatementSlice &P : Slices)
    Move(P.ThreadCoords);
}

bool PlanNode::hasOnlyShortKernels() const {
  return all_of(Body, [](const PlanNode &Inner) {
    return Inner.Launch && Inner.Launch->Reductions.empty() &&
           Inner.Launch->SerialDepth == 0;
  });
}

static void
visitNodes(ArrayRef<PlanNode> Nodes, SmallVectorImpl<const PlanNode *> &Loops,
           function_ref<void(const PlanNode &, EnclosingLoops)> Visit) {
  for (const PlanNode &Node : Nodes) {
    Visit(Node, Loops);
    Loops.push_back(&Node);
    visitNodes(Node.Body, Loops, Visit);
    Loops.pop_back();
  }
}

void forEachNode(ArrayRef<PlanNode> Nodes,
                 function_ref<void(const PlanNode &, EnclosingLoops)> Visit) {
  SmallVector<const PlanNode *, 4> Loops;
  visitNodes(Nodes, Loops, Visit);
}

void forEachKernel(ArrayRef<PlanNode> Nodes,
                   function_ref<void(const Kernel &, EnclosingLoops)> Visit) {
  forEachNode(Nodes, [&](const PlanNode &Node, EnclosingLoops Loops) {
    if (Node.Launch)
      Visit(*Node.Launch, Loops);
  });
}

static std::string describeKernel(const PlanNode &Node) {
  unsigned Rank = Node.Launch->getRank();
  std::string Text = Rank ? utostr(Rank) + "-D" : "serial";
  StringRef Name = Node.getStrategy().getName();
  return Name.empty() ? Text : Text + " " + Name.str();
}

void Plan::print(raw_ostream &OS) const {
  forEachNode(Body, [&](const PlanNode &Node, EnclosingLoops Loops) {
    unsigned Indent = 2 + 2 * Loops.size();
    OS.indent(Indent);
    if (!Node.Launch) {
      OS << Node.getStrategy().getName() << " loop " << Node.Counter.name()
         << " by " << Node.Stride << " in " << Node.Range << "\n";
      return;
    }
    OS << "kernel " << describeKernel(Node)
       << (Node.NeedsBarrier ? "" : ", unfenced") << "\n";
    for (const StatementSlice &P : Node.Launch->Slices)
      OS.indent(Indent + 2) << "S" << P.Stmt->Index << " "
                            << makeMap(P.Domain, P.ThreadCoords) << "\n";
  });
  for (const auto &[Temporary, Allocation] : Temporaries)
    OS << "  " << Temporary->Name << " is "
       << (Allocation.IsPrivate ? "private" : "scratch") << "\n";
}

std::string Plan::getSummary() const {
  SmallVector<std::string, 4> Kinds;
  unsigned KernelCount = 0;
  bool HasLoop = false;
  forEachNode(Body, [&](const PlanNode &Node, EnclosingLoops) {
    if (!Node.Launch) {
      HasLoop = true;
      return;
    }
    ++KernelCount;
    if (std::string Kind = describeKernel(Node); !is_contained(Kinds, Kind))
      Kinds.push_back(Kind);
  });
  return utostr(KernelCount) + (KernelCount == 1 ? " kernel (" : " kernels (") +
         join(Kinds, ", ") + (HasLoop ? ") in a sequential loop" : ")");
}

} // namespace polylift

#include "CodeGen/Kernel/DeviceCode.h"
#include "CodeGen/Kernel/AccessChecker.h"
#include "CodeGen/Kernel/DebugInfo.h"
#include "CodeGen/Kernel/KernelMapping.h"
#include "Schedule/Strategy.h"
#include "Support/Options.h"
#include "Support/RejectReason.h"
#include "polylift/math.h"

using namespace llvm;

namespace polylift {
namespace {

class DeviceCodeGenerator {
public:
  DeviceCodeGenerator(const Model &M, const Plan &P, StringRef Name)
      : M(M), P(P), Name(Name) {}
  Expected<DeviceCode> generate();

private:
  struct KernelFunction {
    const KernelMapping *Mapping;
    const PlanNode *Node;
  };

  KernelVariant addKernel(const PlanNode &Node,
                          std::shared_ptr<const KernelMapping> Mapping);
  void addNodes(ArrayRef<PlanNode> Nodes);
  std::unique_ptr<Module> buildModule(const TargetInfo &Target);
  Error addImage(const TargetInfo &Target);

  const Model &M;
  const Plan &P;
  StringRef Name;
  /// Parallel to Result.KernelNames.
  std::vector<KernelFunction> Functions;
  DeviceCode Result;
};

KernelVariant
DeviceCodeGenerator::addKernel(const PlanNode &Node,
                               std::shared_ptr<const KernelMapping> Mapping) {
  unsigned Index = Functions.size();
  Functions.push_back({Mapping.get(), &Node});
  Result.KernelNames.push_back((Name + "_" + Twine(Index)).str());
  if (options::Dump.isSet(options::Stage::Kernels))
    errs() << "kernel " << Result.KernelNames.back() << ": " << Mapping->Name
           << "\n";
  return {Index, std::move(Mapping)};
}

void DeviceCodeGenerator::addNodes(ArrayRef<PlanNode> Nodes) {
  for (const PlanNode &Node : Nodes)
    for (const Strategy &S : make_pointee_range(Node.Strategies)) {
      SmallVector<KernelVariant, 1> Kernels;
      for (auto &Mapping : S.createMappings(Node))
        Kernels.push_back(addKernel(Node, std::move(Mapping)));
      Result.Kernels[&S] = std::move(Kernels);
      if (S.launchesBody())
        addNodes(Node.Body);
    }
}

std::unique_ptr<Module>
DeviceCodeGenerator::buildModule(const TargetInfo &Target) {
  std::unique_ptr<Module> Code =
      Target.createModule(M.BodyModule->getContext());
  for (auto [F, KernelName] : zip_equal(Functions, Result.KernelNames)) {
    KernelBuilder B(*Code, Target, P, Result.Slots);
    forEachKernel(*F.Node, [&](const Kernel &K, EnclosingLoops) {
      for (const Array &A : M.Arrays)
        if (K.writesTo(A))
          B.Written.insert(&A);
    });
    B.MayExitEarly = M.Flags & POLYLIFT_MAY_BAIL_OUT;
    std::optional<AccessChecker> Checker;
    if (M.Flags & POLYLIFT_CHECKS_ACCESSES)
      B.Checker = &Checker.emplace(B, M);
    F.Mapping->emit(B);
    Target.markKernel(*B.finishKernel(KernelName), F.Mapping->Threads,
                      F.Mapping->BlocksPerProcessor);
  }
  attachDebugInfo(*Code, M.Nest.getStartLoc());
  return Code;
}

Error DeviceCodeGenerator::addImage(const TargetInfo &Target) {
  std::unique_ptr<Module> Code = buildModule(Target);
  if (Error Err = checkWorkLimit())
    return Err;
  if (unsigned MaxSlots = Target.getProperties().MaxParameterBytes / 8;
      Result.Slots.size() > MaxSlots)
    return reject(RejectTag::TooManyKernelArguments, {},
                  "the nest uses more than " + Twine(MaxSlots) +
                      " variables; split it");
  Expected<std::string> Image = Target.emitImage(*Code);
  if (!Image)
    return Image.takeError();
  Result.Images.push_back({&Target, std::move(*Image)});
  for (const Function &F : *Code)
    if (StringRef Name = F.getName(); Name.consume_front(POLYLIFT_MATH_PREFIX))
      Result.MathImports.insert(MathFunction::find(Name));
  return Error::success();
}

Expected<DeviceCode> DeviceCodeGenerator::generate() {
  addNodes(P.Body);
  for (const TargetInfo *Target : TargetInfo::getArchitectures())
    if (Target == &TargetInfo::getBaseline() ||
        any_of(Functions, [&](const KernelFunction &F) {
          return F.Mapping->isSpecializedFor(*Target);
        }))
      if (Error Err = addImage(*Target))
        return Err;
  return std::move(Result);
}

} // namespace

Expected<DeviceCode> generateDeviceCode(const Model &M, const Plan &P,
                                        StringRef Name) {
  return DeviceCodeGenerator(M, P, Name).generate();
}

} // namespace polylift

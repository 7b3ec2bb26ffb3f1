#include "Target/NVPTX/Math.h"
#include "Support/Options.h"
#include "Support/RejectReason.h"
#include "Target/MathFunctions.h"
#include "polylift/math.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace polylift::nvptx {

constexpr StringLiteral LibdevicePrefix = "__nv_";

static std::string findLibdevice() {
  if (options::Libdevice.getNumOccurrences())
    return sys::fs::exists(options::Libdevice) ? options::Libdevice.getValue()
                                               : "";
  for (const std::string &Toolkit :
       {sys::Process::GetEnv("CUDA_HOME").value_or(""),
        sys::Process::GetEnv("CUDA_PATH").value_or(""),
        std::string("/usr/local/cuda"), std::string("/usr/lib/cuda")})
    if (std::string Path = Toolkit + "/nvvm/libdevice/libdevice.10.bc";
        sys::fs::exists(Path))
      return Path;
  return "";
}

/// Returns an empty string if libdevice is not installed.
static const std::string &getLibdevicePath() {
  static const std::string Path = findLibdevice();
  return Path;
}

static void callLibdevice(CallInst &Call, const MathFunction &Math) {
  IRBuilder<> B(&Call);
  FunctionCallee Callee = Call.getModule()->getOrInsertFunction(
      (LibdevicePrefix + Math.Name).str(), Math.getValueType(B.getContext()));
  CallInst *Lowered =
      B.CreateCall(Callee, SmallVector<Value *, 2>(Call.args()));
  Lowered->setAttributes(Call.getAttributes());
  Call.replaceAllUsesWith(
      B.CreateInsertValue(Constant::getNullValue(Call.getType()), Lowered, 0));
  Call.eraseFromParent();
}

void lowerMathCalls(Module &Kernels) {
  for (Function &F : make_early_inc_range(Kernels)) {
    const MathFunction *Math = MathFunction::findForCallee(F);
    if (!Math)
      continue;
    for (User *U : make_early_inc_range(F.users()))
      if (auto *Call = cast<CallInst>(U);
          Call->hasFnAttr(ApproximateAttribute) && !getLibdevicePath().empty())
        callLibdevice(*Call, *Math);
    F.setName(POLYLIFT_MATH_PREFIX + Math->Name);
  }
}

Error linkMathLibrary(Module &Kernels) {
  if (none_of(Kernels, [](const Function &F) {
        return F.getName().starts_with(LibdevicePrefix);
      }))
    return Error::success();
  SMDiagnostic Diagnostic;
  std::unique_ptr<Module> Library =
      getLazyIRFileModule(getLibdevicePath(), Diagnostic, Kernels.getContext());
  if (Library) {
    Library->setTargetTriple(Kernels.getTargetTriple());
    Library->setDataLayout(Kernels.getDataLayout());
  }
  if (!Library ||
      Linker::linkModules(Kernels, std::move(Library), Linker::LinkOnlyNeeded))
    return reject(RejectTag::MathLibraryUnavailable, {},
                  "cannot read libdevice at " + getLibdevicePath() + ": " +
                      Diagnostic.getMessage());
  for (GlobalObject &Linked : Kernels.global_objects()) {
    auto *F = dyn_cast<Function>(&Linked);
    if (!Linked.isDeclaration() &&
        !(F && F->getCallingConv() == CallingConv::PTX_Kernel))
      Linked.setLinkage(GlobalValue::InternalLinkage);
  }
  return Error::success();
}

} // namespace polylift::nvptx

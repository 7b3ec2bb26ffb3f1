#include "CodeGen/Kernel/DebugInfo.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace polylift {

void attachDebugInfo(Module &Code, const DebugLoc &Nest) {
  // Without -g the compiler tracks lines only for its remarks.
  DICompileUnit *Host =
      Nest ? Nest->getScope()->getSubprogram()->getUnit() : nullptr;
  if (!Host || Host->getEmissionKind() == DICompileUnit::NoDebug) {
    for (Function &Kernel : Code)
      stripDebugInfo(Kernel);
    return;
  }

  Code.addModuleFlag(Module::Warning, "Debug Info Version",
                     DEBUG_METADATA_VERSION);
  DIBuilder Info(Code);
  // Recreate the files without checksums, which device assembly cannot express.
  auto GetFile = [&](const DebugLoc &Location) {
    return Info.createFile(Location->getFilename(), Location->getDirectory());
  };
  // Emit line directives only, so that the driver still optimises.
  Info.createCompileUnit(Host->getSourceLanguage(), GetFile(Nest), "PolyLift",
                         true, "", 0, "", DICompileUnit::DebugDirectivesOnly);
  for (Function &Kernel : Code) {
    if (Kernel.isDeclaration())
      continue;
    DISubprogram *Scope = Info.createFunction(
        GetFile(Nest), Kernel.getName(), "", GetFile(Nest), Nest.getLine(),
        Info.createSubroutineType(Info.getOrCreateTypeArray({})),
        Nest.getLine(), DINode::FlagZero,
        DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized);
    Kernel.setSubprogram(Scope);
    for (Instruction &I : instructions(Kernel)) {
      DebugLoc Location = I.getDebugLoc();
      Location = Location && Location.getLine() ? Location : Nest;
      I.setDebugLoc(DILocation::get(
          Code.getContext(), Location.getLine(), Location.getCol(),
          Info.createLexicalBlockFile(Scope, GetFile(Location))));
    }
  }
  Info.finalize();
}

} // namespace polylift

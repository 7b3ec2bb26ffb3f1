// A function with a symbol is imported as an available_externally definition,
// which the plugin discards after offloading. The local functions and constants
// that it uses are copied. A static variable must not be duplicated, so its own
// file is recompiled to give it a symbol.
#include "Import.h"
#include "Support/Attributes.h"
#include "Support/SourceNames.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/IRMover.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/GlobalStatus.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace polylift {

/// Returns the globals that the body or initializer of \p Definition uses.
static SmallVector<const GlobalValue *>
findReferences(const GlobalValue &Definition) {
  SetVector<const Value *> Values(from_range, Definition.operand_values());
  if (const auto *F = dyn_cast<Function>(&Definition))
    for (const Instruction &I : instructions(*F))
      Values.insert_range(
          make_filter_range(I.operand_values(), IsaPred<Constant>));
  SmallVector<const GlobalValue *> Globals;
  for (size_t Index = 0; Index < Values.size(); ++Index)
    if (const auto *Global = dyn_cast<GlobalValue>(Values[Index]))
      Globals.push_back(Global);
    else
      Values.insert_range(cast<Constant>(Values[Index])->operand_values());
  return Globals;
}

/// Whether the program cannot distinguish a copy of \p Global from it.
static bool isCopyable(const GlobalValue &Global) {
  if (const auto *F = dyn_cast<Function>(&Global))
    return !F->hasAddressTaken(nullptr, false, true, /*IgnoreLLVMUsed=*/true);
  const auto *Variable = dyn_cast<GlobalVariable>(&Global);
  if (!Variable || Variable->isExternallyInitialized())
    return false;
  // The linker merges the copies of a constant that has a symbol.
  if (!Variable->hasLocalLinkage() || Variable->hasGlobalUnnamedAddr())
    return Variable->isConstant();
  GlobalStatus Status;
  return !GlobalStatus::analyzeGlobal(Variable, Status) && !Status.IsCompared &&
         Status.StoredType <= GlobalStatus::InitializerStored;
}

static Error rejectReference(const GlobalValue &Global) {
  return createStringError("which uses `" + getSourceName(Global.getName()) +
                           "` in a way that another file cannot");
}

Error ImportPlan::addReference(InputObject &Owner, const GlobalValue &Global) {
  if (Global.isDiscardableIfUnused() &&
      !Global.hasAvailableExternallyLinkage()) {
    if (isCopyable(Global))
      return addDefinition(Owner, Global);
    if (!isa<GlobalVariable>(Global) || !Global.hasLocalLinkage() ||
        !Global.hasName() || Global.hasComdat())
      return rejectReference(Global);
    SharedStatics[&Owner].insert(&Global);
    return Error::success();
  }
  if (!Inputs->isReferenceMovable(Global.getName()))
    return rejectReference(Global);
  if (!isa<Function>(Global))
    return Error::success();
  // The plugin may inline the caller's definition of the same name.
  const GlobalValue *Own =
      Caller->Recorded->getModule(*Context)->getNamedValue(Global.getName());
  if (Own && Own->hasExternalLinkage() && !Own->isDeclaration())
    return expectedToOptional(Inputs->findDefinition(Global.getName())) ==
                   Caller
               ? Error::success()
               : rejectReference(Global);
  // If this fails, a call remains, which is harmless on an error path.
  consumeError(addFunction(Global.getName()));
  return Error::success();
}

Error ImportPlan::addDefinition(InputObject &Owner, const GlobalValue &Root) {
  if (const auto *F = dyn_cast<Function>(&Root);
      F && (isAnnotatedCpuOnly(*F) || hasAddressTakenBlock(*F)))
    return rejectReference(Root);
  if (Copies[&Owner].insert(&Root))
    for (const GlobalValue *Global : findReferences(Root))
      if (Error Failure = addReference(Owner, *Global))
        return Failure;
  return Error::success();
}

Error ImportPlan::addFunction(StringRef Name) {
  Expected<InputObject *> Owner = Inputs->findImportable(Name);
  if (!Owner)
    return Owner.takeError();
  if (*Owner == Caller)
    return Error::success();
  const Module &Program = *Caller->Recorded->getModule(*Context);
  const Module *Source = (*Owner)->Recorded->getModule(*Context);
  const Function *Callee = Source ? Source->getFunction(Name) : nullptr;
  if (!Callee || Source->getDataLayout() != Program.getDataLayout())
    return createStringError("whose object has no usable bitcode for it");
  if (const GlobalValue *Declared = Program.getNamedValue(Name);
      Declared && !Declared->hasLocalLinkage() &&
      Declared->getValueType() != Callee->getFunctionType())
    return createStringError("whose definition has another type");

  ImportPlan Saved = *this;
  Error Failure = addDefinition(**Owner, *Callee);
  if (Failure)
    *this = std::move(Saved);
  return Failure;
}

void exportStatics(Module &Program, const InputObject &Owner,
                   ArrayRef<const GlobalValue *> Statics) {
  for (const GlobalValue *Original : Statics) {
    GlobalValue *Copy = Program.getNamedValue(Original->getName());
    Copy->setName(Original->getName() + ".polylift." + Twine(Owner.Index));
    Copy->setLinkage(GlobalValue::ExternalLinkage);
    Copy->setVisibility(GlobalValue::HiddenVisibility);
  }
}

/// Separate compilation hides type punning across files. New roots keep the
/// type-based alias information of \p Owner unrelated to that of other files.
static void renameAliasRoots(const InputObject &Owner, LLVMContext &Context,
                             ValueToValueMapTy &ValueMap) {
  auto GetRoot = [&](const Twine &Name) {
    return MDNode::get(Context, MDString::get(Context, Name.str()));
  };
  for (StringRef Name : {"Simple C/C++ TBAA", "Simple C++ TBAA"})
    ValueMap.MD()[GetRoot(Name)].reset(
        GetRoot(Name + " " + Twine(Owner.Index)));
}

/// Removes all that would change the importing module as a whole.
static void removeModuleProperties(Module &Source) {
  if (any_of(Source.debug_compile_units(), [](const DICompileUnit *Unit) {
        return Unit->getEmissionKind() == DICompileUnit::FullDebug;
      }))
    stripNonLineTableDebugInfo(Source);
  for (NamedMDNode &Node : make_early_inc_range(Source.named_metadata()))
    if (Node.getName() != "llvm.dbg.cu")
      Source.eraseNamedMetadata(&Node);
  Source.setModuleInlineAsm("");
}

static void setImportedLinkage(GlobalObject &Copy, const InputObject &Owner) {
  auto *F = dyn_cast<Function>(&Copy);
  if (!F)
    return;
  F->setComdat(nullptr);
  F->setLinkage(F->isDiscardableIfUnused()
                    ? GlobalValue::InternalLinkage
                    : GlobalValue::AvailableExternallyLinkage);
  F->addFnAttr(ImportedAttribute, std::to_string(Owner.Index));
}

/// Makes the linker extract the archive members that define \p Callees, and so
/// run their constructors, even if no call remains.
static void keepReferences(Module &Program, ArrayRef<StringRef> Callees) {
  SmallVector<Constant *> Addresses;
  for (StringRef Name : Callees)
    Addresses.push_back(Program.getNamedValue(Name));
  Constant *Table = ConstantStruct::getAnon(Program.getContext(), Addresses);
  auto *References = new GlobalVariable(
      Program, Table->getType(), /*isConstant=*/true,
      GlobalValue::PrivateLinkage, Table, "polylift.references");
  References->setSection(".polylift.references");
  References->setMetadata(LLVMContext::MD_exclude,
                          MDNode::get(Program.getContext(), {}));
  appendToCompilerUsed(Program, References);
}

Error ImportPlan::importInto(Module &Program) const {
  IRMover Mover(Program);
  SmallVector<StringRef> Callees;
  for (const auto &[Owner, Globals] : Copies) {
    ValueToValueMapTy ValueMap;
    renameAliasRoots(*Owner, *Context, ValueMap);
    std::unique_ptr<Module> Source = CloneModule(
        *Owner->Recorded->getModule(*Context), ValueMap,
        [&](const GlobalValue *Global) { return Globals.contains(Global); });
    exportStatics(*Source, *Owner, SharedStatics.lookup(Owner).getArrayRef());
    removeModuleProperties(*Source);
    Source->setTargetTriple(Program.getTargetTriple());

    SmallVector<GlobalValue *> Moved;
    for (const GlobalValue *Original : Globals) {
      auto *Copy = cast<GlobalObject>(ValueMap[Original]);
      setImportedLinkage(*Copy, *Owner);
      const GlobalValue *Own = Program.getNamedValue(Copy->getName());
      if (!Copy->hasLocalLinkage() &&
          (!Own || Own->hasLocalLinkage() || Own->isDeclaration()))
        Moved.push_back(Copy);
      if (Original->hasExternalLinkage())
        Callees.push_back(Original->getName());
    }
    // The caller may be compiled with another relocation model.
    for (GlobalValue &Global : Source->global_values())
      Global.setDSOLocal(Global.isImplicitDSOLocal());
    if (Error Failure = Mover.move(std::move(Source), Moved, nullptr,
                                   /*IsPerformingImport=*/false))
      return Failure;
  }
  keepReferences(Program, Callees);
  return Error::success();
}

} // namespace polylift

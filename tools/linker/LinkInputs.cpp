#include "LinkInputs.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/Archive.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace polylift {

InputFile::InputFile() = default;
InputFile::~InputFile() = default;

LinkInputs::LinkInputs(const LinkCommand &Link)
    : Link(Link), HasUnknownInput(Link.HasUnknownInput) {
  std::map<sys::fs::UniqueID, InputFile *> Known;
  for (const LinkCommand::Input &Input : Link.Inputs) {
    sys::fs::UniqueID Identity;
    auto Buffer = MemoryBuffer::getFile(Input.Path, /*IsText=*/false,
                                        /*RequiresNullTerminator=*/false);
    if (!Buffer || sys::fs::getUniqueID(Input.Path, Identity)) {
      HasUnknownInput = true;
      continue;
    }
    InputFile *&File = Known[Identity];
    if (!File) {
      File = &Files.emplace_back();
      File->Buffer = std::move(*Buffer);
    }
    File->Uses.push_back(&Input);
  }
  for (InputFile &File : Files)
    addObjects(File);
}

void LinkInputs::addObjects(InputFile &File) {
  file_magic Magic = identify_magic(File.Buffer->getBuffer());
  bool IsShared = Magic == file_magic::elf_shared_object;
  // A linker script would go on naming the original file.
  bool IsReplaceable = !IsShared && all_of(File.Uses, [](const auto *Use) {
    return Use->ArgumentIndex.has_value();
  });
  bool IsLazy = all_of(File.Uses, [&](const LinkCommand::Input *Use) {
    return Magic == file_magic::archive ? Use->AreMembersLazy
                                        : Use->AreObjectsLazy;
  });
  auto AddObject = [&](MemoryBufferRef Contents) {
    File.Objects.push_back(&Objects.emplace_back(
        InputObject{Contents, Objects.size(), IsLazy, IsShared, false,
                    IsReplaceable ? RecordedModule::read(Contents) : nullptr}));
  };
  if (Magic != file_magic::archive)
    return AddObject(*File.Buffer);

  Error Failure = Error::success();
  File.Archive = std::make_unique<object::Archive>(*File.Buffer, Failure);
  if (!Failure)
    for (const object::Archive::Child &Member : File.Archive->children(Failure))
      AddObject(expectedToOptional(Member.getMemoryBufferRef())
                    .value_or(MemoryBufferRef()));
  HasUnknownInput |= errorToBool(std::move(Failure));
}

void LinkInputs::readSymbols() {
  for (InputObject &Object : Objects)
    HasUnknownInput |= !visitSymbols(Object.Contents, [&](const Symbol &Entry) {
      if (Entry.IsDefined)
        Definitions[Entry.Name].push_back(
            {&Object, Entry.IsWeak, Entry.HasDefaultVisibility});
    });

  SmallVector<InputObject *> Worklist;
  auto MarkLinked = [&](InputObject &Object) {
    Object.IsLinked = true;
    Worklist.push_back(&Object);
  };
  for (InputObject &Object : Objects)
    if (!Object.IsLazy)
      MarkLinked(Object);
  while (!Worklist.empty())
    visitSymbols(Worklist.pop_back_val()->Contents, [&](const Symbol &Entry) {
      auto Found = Definitions.find(Entry.Name);
      if (!Entry.IsDefined && !Entry.IsWeak && Found != Definitions.end() &&
          none_of(Found->second,
                  [](const Definition &D) { return D.Object->IsLinked; }))
        MarkLinked(*Found->second.front().Object);
    });
}

/// Returns the definition that every linker chooses, in any order of inputs.
const LinkInputs::Definition *
LinkInputs::findPrevailing(ArrayRef<Definition> Candidates) const {
  if (Candidates.size() == 1 && !HasUnknownInput)
    return &Candidates.front();
  // A second strong definition would be a link error.
  const Definition *Strong = find_if(Candidates, [](const Definition &D) {
    return !D.IsWeak && !D.Object->IsLazy && !D.Object->IsShared;
  });
  return Strong == Candidates.end() || Link.AllowsMultipleDefinitions ? nullptr
                                                                      : Strong;
}

Expected<InputObject *> LinkInputs::findDefinition(StringRef Name) const {
  if (Link.RedirectedSymbols.contains(Name))
    return createStringError("which a linker option or script redirects");
  auto Found = Definitions.find(Name);
  if (Found == Definitions.end())
    return createStringError("which no object of this link defines");
  const Definition *Prevailing = findPrevailing(Found->second);
  if (!Prevailing)
    return createStringError("which may have several definitions in this link");
  if (Prevailing->Object->IsShared)
    return createStringError("which is defined in a shared library");
  if (Link.allowsInterposition() && Prevailing->HasDefaultVisibility)
    return createStringError("which another shared library may interpose; make "
                             "it hidden, or link with -Wl,-Bsymbolic");
  return Prevailing->Object;
}

Expected<InputObject *> LinkInputs::findImportable(StringRef Name) const {
  Expected<InputObject *> Owner = findDefinition(Name);
  if (Owner && (!(*Owner)->Recorded ||
                !(*Owner)->Recorded->Summary.Functions.contains(Name.str())))
    return createStringError("which is weak, makes calls that a GPU cannot "
                             "run, or has no usable bitcode");
  return Owner;
}

bool LinkInputs::isReferenceMovable(StringRef Name) const {
  if (Link.RedirectedSymbols.contains(Name))
    return false;
  // An earlier reference may extract another archive member.
  auto Found = Definitions.find(Name);
  return Found == Definitions.end() || Found->second.size() == 1 ||
         findPrevailing(Found->second) ||
         none_of(Found->second, [](const Definition &D) {
           return D.Object->IsLazy && !D.IsWeak;
         });
}

} // namespace polylift

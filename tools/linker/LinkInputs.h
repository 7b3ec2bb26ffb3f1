#ifndef POLYLIFT_LINKER_LINKINPUTS_H
#define POLYLIFT_LINKER_LINKINPUTS_H

#include "LinkCommand.h"
#include "RecordedModule.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include <deque>

namespace llvm::object {
class Archive;
} // namespace llvm::object

namespace polylift {

/// An object, an archive member or a shared library.
struct InputObject {
  llvm::MemoryBufferRef Contents;
  /// Its position among all objects of the link.
  size_t Index = 0;
  /// Whether it is linked only if referenced.
  bool IsLazy = false;
  bool IsShared = false;
  /// An estimate, valid after LinkInputs::readSymbols.
  bool IsLinked = false;
  /// Null unless the link step may read and replace the object.
  std::unique_ptr<RecordedModule> Recorded;
};

/// A file that a link reads, however often the command names it.
struct InputFile {
  InputFile();
  ~InputFile();

  std::unique_ptr<llvm::MemoryBuffer> Buffer;
  /// Null unless the file is an archive.
  std::unique_ptr<llvm::object::Archive> Archive;
  llvm::SmallVector<const LinkCommand::Input *, 1> Uses;
  llvm::SmallVector<InputObject *, 1> Objects;
};

/// The inputs of a link, and the symbols whose resolution is certain.
class LinkInputs {
public:
  /// Reads the manifests, but no symbols.
  explicit LinkInputs(const LinkCommand &Link);

  void readSymbols();
  /// Returns the object whose definition every call of \p Name reaches, or a
  /// relative clause that says why there may be none.
  llvm::Expected<InputObject *> findDefinition(llvm::StringRef Name) const;
  /// The same, but the object's manifest must list the function.
  llvm::Expected<InputObject *> findImportable(llvm::StringRef Name) const;
  /// Whether a reference to \p Name resolves alike from every object, and so
  /// may be copied to another.
  bool isReferenceMovable(llvm::StringRef Name) const;

  std::deque<InputFile> Files;
  std::deque<InputObject> Objects;

private:
  struct Definition {
    InputObject *Object;
    bool IsWeak, HasDefaultVisibility;
  };

  void addObjects(InputFile &File);
  const Definition *findPrevailing(llvm::ArrayRef<Definition> Candidates) const;

  const LinkCommand &Link;
  bool HasUnknownInput;
  llvm::StringMap<llvm::SmallVector<Definition, 1>> Definitions;
};

} // namespace polylift

#endif
